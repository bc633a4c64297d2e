package report

import (
	"fmt"
	"html/template"
	"image"
	"image/color"
	"math"
)

// A Grid places the frames of a grid scan.
type Grid interface {
	// Cell returns a frame's column and row, counted from 0.
	Cell(frame int) image.Point

	// Where describes a frame's position for a reader.
	Where(frame int) string
}

// A Raster is a grid that is scanned row by row. A snake goes back along every second row.
type Raster struct {
	Columns int
	Snake   bool
}

// Cell implements Grid.
func (r Raster) Cell(frame int) image.Point {
	cell := image.Pt(frame%r.Columns, frame/r.Columns)
	if r.Snake && cell.Y%2 == 1 {
		cell.X = r.Columns - 1 - cell.X
	}
	return cell
}

// Where implements Grid.
func (r Raster) Where(frame int) string {
	cell := r.Cell(frame)
	return fmt.Sprintf("column %d, row %d", cell.X, cell.Y)
}

// heatSide is the most cells that a heat map has along either side.
const heatSide = 256

// A heat map keeps the greatest score in each of its cells, which double in size as the scan outgrows it.
type heat struct {
	cells  []float64 // heatSide rows; -Inf where there is no frame
	shift  uint
	extent image.Point // of the scan, in its own cells
}

func emptyCells() []float64 {
	cells := make([]float64, heatSide*heatSide)
	for i := range cells {
		cells[i] = math.Inf(-1)
	}
	return cells
}

func (h *heat) add(cell image.Point, score float64) {
	if h.cells == nil {
		h.cells = emptyCells()
	}
	for ; max(cell.X, cell.Y)>>h.shift >= heatSide; h.shift++ {
		coarse := emptyCells()
		for i, value := range h.cells {
			at := i/heatSide/2*heatSide + i%heatSide/2
			coarse[at] = max(coarse[at], value)
		}
		h.cells = coarse
	}
	at := cell.Y>>h.shift*heatSide + cell.X>>h.shift
	h.cells[at] = max(h.cells[at], score)
	h.extent = image.Pt(max(h.extent.X, cell.X+1), max(h.extent.Y, cell.Y+1))
}

// viridis holds evenly spaced colours of the scale by Stéfan van der Walt and Nathaniel Smith (CC0).
// The page's legend repeats them.
var viridis = [...][3]float64{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}

func heatColour(fraction float64) color.NRGBA {
	position := fraction * float64(len(viridis)-1)
	stop := min(int(position), len(viridis)-2)
	mix := func(channel int) uint8 {
		from, to := viridis[stop][channel], viridis[stop+1][channel]
		return uint8(math.Round(from + (to-from)*(position-float64(stop))))
	}
	return color.NRGBA{R: mix(0), G: mix(1), B: mix(2), A: 255}
}

type heatView struct {
	Image           template.URL
	Size, Best      image.Point
	Extent          image.Point
	Where, Measure  string
	Frame           int
	Least, Greatest string
	MarkRadius      float64
	Flat            bool // every position has the same score
}

func (h *heat) view(grid Grid, best merit) (*heatView, error) {
	size := image.Pt((h.extent.X-1)>>h.shift+1, (h.extent.Y-1)>>h.shift+1)
	var scores spread
	for _, score := range h.cells {
		if !math.IsInf(score, -1) {
			scores.merge(single(score))
		}
	}
	picture := image.NewNRGBA(image.Rectangle{Max: size})
	for i, score := range h.cells {
		if !math.IsInf(score, -1) {
			picture.SetNRGBA(i%heatSide, i/heatSide, heatColour((score-scores.least)/max(scores.greatest-scores.least, 1)))
		}
	}
	view := &heatView{
		Size: size, Extent: h.extent, Best: grid.Cell(best.number).Div(1 << h.shift), Where: grid.Where(best.number), Frame: best.number,
		Measure: best.measure(), Least: grouped(int64(scores.least)), Greatest: grouped(int64(scores.greatest)),
		MarkRadius: max(0.32, float64(max(size.X, size.Y))/70), Flat: scores.least == scores.greatest,
	}
	var err error
	view.Image, err = dataURL(picture)
	return view, err
}
