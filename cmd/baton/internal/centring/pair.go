package centring

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// slack is how far, in degrees, two angles or directions may be from square or parallel.
const slack = 5

func parallel(a, b Motors) bool {
	return math.Abs(a.direction().dot(b.direction())) >= math.Cos(slack*math.Pi/180)
}

func square(a, b Motors) bool {
	return a.length() > 0 && b.length() > 0 && math.Abs(a.direction().dot(b.direction())) <= math.Sin(slack*math.Pi/180)
}

// A view is one of two grids, seen from the axis that they share.
type view struct {
	plane
	size     [2]int
	crystals []Crystal

	// axis is 0 if the shared axis runs from column to column, and 1 if from row to row.
	axis int

	// A point so many cells along that axis is at shift + scale*cells in the first grid.
	shift, scale float64
}

func viewOf(s *Scan) *view {
	g := s.Grid()
	return &view{plane: s.plane(), size: [2]int{g.Columns, g.Rows}, scale: 1}
}

func (v *view) moves() bool                 { return v.steps[0].length()+v.steps[1].length() > 0 }
func (v *view) along() Motors               { return v.steps[v.axis] }
func (v *view) across() Motors              { return v.steps[1-v.axis] }
func (v *view) place(cells float64) float64 { return v.shift + v.scale*cells }
func (v *view) centre(c Crystal) float64    { return v.place(c.CentreOfMass[v.axis]) }

// Pair reports whether two scans show one sample at right angles, by their angles or by their motors.
// If so it returns the crystals that both show, greatest total first, and never nil.
func Pair(first, second *Scan) (positions []Position, rightAngles bool) {
	if first.grid.Sample != second.grid.Sample {
		return nil, false
	}
	a, b := viewOf(first), viewOf(second)
	shared, byMotors := align(a, b)
	fixed := byMotors && square(a.across(), b.across())
	if !fixed && !turned(first.Grid(), second.Grid()) {
		return nil, false
	}
	positions = []Position{}
	if !shared {
		return positions, true
	}
	a.crystals, b.crystals = first.Crystals(), second.Crystals()
	for _, pair := range match(a, b) {
		p, q := a.crystals[pair[0]], b.crystals[pair[1]]
		along := (a.centre(p) + b.centre(q)) / 2
		if a.size[a.axis] > 1 && b.size[b.axis] == 1 {
			along = a.centre(p)
		} else if a.size[a.axis] == 1 && b.size[b.axis] > 1 {
			along = b.centre(q)
		}
		position := Position{
			CentreOfMass: [3]float64{along, p.CentreOfMass[1-a.axis], q.CentreOfMass[1-b.axis]},
			Crystals:     pair, Total: p.Total + min(q.Total, math.MaxInt64-p.Total),
		}
		if fixed {
			position.Motors = meet(a, b, p, q, along)
		}
		positions = append(positions, position)
	}
	slices.SortStableFunc(positions, func(p, q Position) int { return cmp.Compare(q.Total, p.Total) })
	return positions, true
}

func turned(a, b Grid) bool {
	return a.Angle != nil && b.Angle != nil && math.Abs(math.Remainder(*a.Angle-*b.Angle, 180)) >= 90-slack
}

// align finds the axis that two grids share, and where the second lies along it. Unless both move
// motors, and name one in common, it is taken to be their columns.
func align(a, b *view) (shared, byMotors bool) {
	common := slices.ContainsFunc(slices.Collect(maps.Keys(a.origin)), func(name string) bool { _, both := b.origin[name]; return both })
	if !common || !a.moves() || !b.moves() {
		return true, false
	}
	a.origin, b.origin = a.origin.or(b.origin), b.origin.or(a.origin)
	a.widen(b)
	b.widen(a)
	for _, axes := range [][2]int{{a.axis, b.axis}, {0, 0}, {0, 1}, {1, 0}, {1, 1}} {
		if a.axis, b.axis = axes[0], axes[1]; parallel(a.along(), b.along()) {
			step := a.along()
			b.scale = b.along().dot(step) / step.dot(step)
			b.shift = 0.5 + b.origin.plus(-1, a.origin).dot(step)/step.dot(step) - b.scale/2
			return true, true
		}
	}
	return false, false
}

// widen gives a single line of cells, which crosses the other grid's columns, the width of one of them.
func (v *view) widen(other *view) {
	thin := slices.Index(v.size[:], 1)
	if thin >= 0 && min(other.size[0], other.size[1]) > 1 && v.steps[thin].length() == 0 && square(other.steps[0], v.steps[1-thin]) {
		v.axis, v.steps[thin] = thin, other.steps[0]
	}
}

// meet returns where the beam through p crosses the beam through q, so many cells along the shared axis.
// It names the motors that the grids move.
func meet(a, b *view, p, q Crystal, along float64) Motors {
	u, w := a.along().direction(), b.across().direction()
	v := a.across().plus(-a.across().dot(u), u).direction()
	beam := w.plus(-w.dot(u), u).plus(-w.dot(v), v)
	if beam.dot(w) < 0.5 {
		return nil
	}
	point := p.Motors.or(a.at(p.CentreOfMass)).plus(along-a.centre(p), a.along())
	target := q.Motors.or(b.at(q.CentreOfMass))
	point = point.plus(target.plus(-1, point).dot(w)/beam.dot(w), beam)
	maps.DeleteFunc(point, func(name string, _ float64) bool {
		return max(math.Abs(u[name]), math.Abs(v[name]), math.Abs(w[name])) < 0.01
	})
	return point
}
