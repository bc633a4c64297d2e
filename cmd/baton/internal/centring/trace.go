package centring

import (
	"math"
	"slices"
)

// A Motor has a position for each frame.
type Motor struct {
	Name      string
	Positions []float64
}

func (m Motor) move(frame int) float64 { return m.Positions[frame] - m.Positions[frame-1] }

func (m Motor) longestMove() (longest float64) {
	for frame := 1; frame < len(m.Positions); frame++ {
		longest = max(longest, math.Abs(m.move(frame)))
	}
	return longest
}

// GridOf returns the raster that recorded positions trace. The motor that moves first makes the columns.
// Of the others, the one that jumps farthest makes the rows, and must jump at even intervals.
// The grid has an origin and steps only if they give every position to a hundredth of a step.
func GridOf(motors []Motor) (Grid, bool) {
	motors = slices.DeleteFunc(slices.Clone(motors), func(m Motor) bool {
		return len(m.Positions) < 2 || slices.ContainsFunc(m.Positions, func(p float64) bool { return !usable(p) })
	})
	if len(motors) < 2 {
		return Grid{}, false
	}
	fast, others := takeGreatest(motors, func(m Motor) float64 { return math.Abs(m.move(1)) })
	slow, _ := takeGreatest(others, Motor.longestMove)
	var g Grid
	rowStep, frames := slow.longestMove(), len(slow.Positions)
	for frame := 1; frame < frames; frame++ {
		jumps := math.Abs(slow.move(frame)) > rowStep/2
		if jumps && g.Columns == 0 {
			g.Columns = frame
		}
		if g.Columns > 0 && jumps != (frame%g.Columns == 0) {
			return Grid{}, false
		}
	}
	if g.Columns < 2 || len(fast.Positions) != frames {
		return Grid{}, false
	}
	g.Rows = ceilDiv(frames, g.Columns)
	g.Snake = math.Abs(fast.move(g.Columns)) < math.Abs(fast.move(1))/2
	if placed, even := g.placed(motors, frames); even && placed.Validate() == nil {
		return placed, true
	}
	return g, g.Validate() == nil
}

func takeGreatest(motors []Motor, measure func(Motor) float64) (greatest Motor, others []Motor) {
	best := 0
	for i, m := range motors {
		if measure(m) > measure(motors[best]) {
			best = i
		}
	}
	return motors[best], slices.Delete(slices.Clone(motors), best, best+1)
}

// placed adds the origin and the steps, and reports whether the motors keep to them.
func (g Grid) placed(motors []Motor, frames int) (_ Grid, even bool) {
	motors = slices.DeleteFunc(slices.Clone(motors), func(m Motor) bool { return len(m.Positions) != frames })
	g.Origin, g.ColumnStep, g.RowStep = Motors{}, Motors{}, Motors{}
	lastRow := (g.Rows - 1) * g.Columns
	for _, m := range motors {
		p := m.Positions
		g.Origin[m.Name] = p[0]
		g.ColumnStep[m.Name] = (p[g.Columns-1] - p[0]) / float64(g.Columns-1)
		g.RowStep[m.Name] = (p[lastRow] - p[g.Cell(lastRow)[0]]) / float64(g.Rows-1)
	}
	tolerance := min(g.ColumnStep.length(), g.RowStep.length()) / 100
	for _, m := range motors {
		origin, columnStep, rowStep := g.Origin[m.Name], g.ColumnStep[m.Name], g.RowStep[m.Name]
		for frame, position := range m.Positions {
			cell := g.Cell(frame)
			if math.Abs(origin+float64(cell[0])*columnStep+float64(cell[1])*rowStep-position) > tolerance {
				return g, false
			}
		}
	}
	return g, true
}
