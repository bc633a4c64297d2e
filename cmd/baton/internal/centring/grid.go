package centring

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

const (
	maxSide   = 1_000_000
	maxCells  = 1 << 24
	maxMotors = 16
	maxName   = 200

	// maxNumber keeps the sums and squares of positions finite.
	maxNumber = 1e15
)

func usable(number float64) bool { return math.Abs(number) <= maxNumber }

// Validate names what is wrong with the grid, if anything is.
func (g Grid) Validate() error {
	switch {
	case g.Columns < 1 || g.Columns > maxSide:
		return fmt.Errorf("columns is %d, but must be from 1 to %d", g.Columns, maxSide)
	case g.Rows < 0 || g.Rows > maxSide:
		return fmt.Errorf("rows is %d, but must be from 1 to %d", g.Rows, maxSide)
	case g.Columns*g.Rows > maxCells:
		return fmt.Errorf("%d columns and %d rows make more than %d cells", g.Columns, g.Rows, maxCells)
	case g.Direction != "" && g.Direction != "rows" && !g.downwards():
		return fmt.Errorf(`direction is %.40q, but must be "rows" or "columns"`, g.Direction)
	case g.downwards() && g.Rows == 0:
		return errors.New(`direction "columns" needs rows`)
	case g.Angle != nil && !usable(*g.Angle):
		return fmt.Errorf("angle is %g, but must be finite and within ±%g", *g.Angle, maxNumber)
	case utf8.RuneCountInString(g.Sample) > maxName:
		return fmt.Errorf("sample has more than %d characters", maxName)
	case len(g.Origin) > maxMotors:
		return fmt.Errorf("origin has %d motors, but may have at most %d", len(g.Origin), maxMotors)
	}
	fields := []string{"origin", "column_step", "row_step"}
	for i, motors := range []Motors{g.Origin, g.ColumnStep, g.RowStep} {
		for _, name := range slices.Sorted(maps.Keys(motors)) {
			switch _, placed := g.Origin[name]; {
			case name == "" || utf8.RuneCountInString(name) > maxName:
				return fmt.Errorf("a motor's name in %s must have from 1 to %d characters", fields[i], maxName)
			case !placed:
				return fmt.Errorf("%s moves %q, which has no origin", fields[i], name)
			case !usable(motors[name]):
				return fmt.Errorf("%s of %q is %g, but must be finite and within ±%g", fields[i], name, motors[name], maxNumber)
			}
		}
	}
	// Without a step, every crystal would be said to lie at the origin.
	switch {
	case len(g.Origin) > 0 && g.Columns > 1 && g.ColumnStep.length() == 0:
		return errors.New("origin needs a column_step that moves a motor, unless columns is 1")
	case len(g.Origin) > 0 && g.Rows != 1 && g.RowStep.length() == 0:
		return errors.New("origin needs a row_step that moves a motor, unless rows is 1")
	}
	return nil
}

func (g *Grid) downwards() bool { return g.Direction == "columns" }

// A line is a row or a column, whichever the frames follow.
func (g *Grid) lineLength() int {
	if g.downwards() {
		return g.Rows
	}
	return g.Columns
}

// unwind turns a place in the order of a line's frames into one from the grid's edge, and back.
func (g *Grid) unwind(line, place int) int {
	if g.Snake && line%2 == 1 {
		return g.lineLength() - 1 - place
	}
	return place
}

// orient puts a figure along a line and one across the lines in the order column, row.
func orient[T any](g *Grid, along, across T) [2]T {
	if g.downwards() {
		return [2]T{across, along}
	}
	return [2]T{along, across}
}

// Cell returns the column and row of the frame at a place in the scan.
func (g Grid) Cell(index int) [2]int {
	line := index / g.lineLength()
	return orient(&g, g.unwind(line, index%g.lineLength()), line)
}
