// Package centring finds the crystals of grid scans.
package centring

// A Grid says where the frames of a scan were taken.
type Grid struct {
	Columns   int    `json:"columns" minimum:"1" maximum:"1000000"`
	Rows      int    `json:"rows,omitempty" minimum:"1" maximum:"1000000" doc:"Without it, the scan has as many as its frames fill."`
	Direction string `json:"direction,omitempty" enum:"rows,columns" doc:"Whether frames follow each other along the rows, which is the default, or down the columns, which needs rows."`
	Snake     bool   `json:"snake,omitempty" doc:"Every second row, or column, runs backwards."`

	Origin     Motors `json:"origin,omitempty" doc:"Where each motor stands at the centre of the first cell."`
	ColumnStep Motors `json:"column_step,omitempty" doc:"How far each moves from one column to the next. It may be negative."`
	RowStep    Motors `json:"row_step,omitempty" doc:"How far each moves from one row to the next."`

	Angle  *float64 `json:"angle,omitempty" doc:"Of the goniometer, in degrees. The default is what the frames say."`
	Sample string   `json:"sample,omitempty" maxLength:"200" doc:"Only grids of one sample are paired."`
}

// Motors gives a position for each motor's name.
type Motors map[string]float64

// A Crystal is a connected group of hits. Pairs are a column and a row.
type Crystal struct {
	CentreOfMass [2]float64 `json:"centre_of_mass" doc:"[column, row], weighted by spots. The first cell's centre is [0.5, 0.5]."`
	BoundingBox  [2][2]int  `json:"bounding_box" doc:"The first [column, row], and those just past the last."`
	BestCell     [2]int     `json:"best_cell" doc:"[column, row] of the cell with most spots."`
	BestFrame    int        `json:"best_frame"`
	BestSpots    int        `json:"best_spots"`
	Total        int64      `json:"total" doc:"The spots of all its cells."`
	Cells        int        `json:"cells"`
	Motors       Motors     `json:"motors,omitempty" doc:"At the centre of mass."`
}

// A Position is a crystal that two grids at right angles both show.
type Position struct {
	CentreOfMass [3]float64 `json:"centre_of_mass" doc:"In cells: along the axis that the grids share, across it in the first, and across it in the second."`
	Crystals     [2]int     `json:"crystals" doc:"Its place in each grid's list, from 0."`
	Total        int64      `json:"total"`
	Motors       Motors     `json:"motors,omitempty" doc:"Where the motors bring it into the beam at both angles."`
}

// A Map has a score for each cell of a scan, or for each square of cells if there are many.
type Map struct {
	Columns int     `json:"columns" doc:"Of the map."`
	Rows    int     `json:"rows"`
	Step    int     `json:"step" doc:"The scan's cells along the side of one of the map."`
	Scores  []int64 `json:"scores" doc:"Row by row: the greatest score in each."`
	Frames  []int   `json:"frames" doc:"The frame that has it, or -1 if none has come."`
	Lost    []int   `json:"lost" doc:"The places in scores where every frame was lost."`
}
