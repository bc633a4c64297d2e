package centring

import (
	"maps"
	"math"
	"slices"
)

// dot treats motors as axes at right angles, with one unit. It sums in a fixed order, so that answers repeat.
func (m Motors) dot(other Motors) (sum float64) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		sum += m[name] * other[name]
	}
	return sum
}

// length is 0 for a step too small to divide by.
func (m Motors) length() float64 {
	if length := math.Sqrt(m.dot(m)); length >= 1/maxNumber {
		return length
	}
	return 0
}

// plus returns m moved by so many steps.
func (m Motors) plus(times float64, step Motors) Motors {
	sum := make(Motors, len(m))
	maps.Copy(sum, m)
	for name, distance := range step {
		sum[name] += times * distance
	}
	return sum
}

// direction is nil if m has no length.
func (m Motors) direction() Motors {
	if m.length() == 0 {
		return nil
	}
	return Motors{}.plus(1/m.length(), m)
}

// or returns m, with the other's positions for the motors that it lacks.
func (m Motors) or(other Motors) Motors {
	all := Motors{}
	maps.Copy(all, other)
	maps.Copy(all, m)
	return all
}

// A plane places a grid among the motors. Its steps are for a column and for a row, and may be nil.
type plane struct {
	origin Motors
	steps  [2]Motors
}

func (g *Grid) plane() plane { return plane{g.Origin, [2]Motors{g.ColumnStep, g.RowStep}} }

// at takes a point in cells, where the first cell's centre is [0.5, 0.5].
func (p plane) at(point [2]float64) Motors {
	return p.origin.plus(point[0]-0.5, p.steps[0]).plus(point[1]-0.5, p.steps[1])
}

// A fit finds by least squares the plane of the positions that frames record. It keeps means and
// sums of products about them, by Welford's method.
type fit struct {
	count    float64
	cell     [2]float64
	spread   [2][2]float64
	position [maxMotors]float64
	scatter  [maxMotors]float64
	trend    [maxMotors][2]float64
}

func (f *fit) add(cell [2]int, positions []float64) {
	f.count++
	var before, after [2]float64
	for i := range cell {
		before[i] = float64(cell[i]) - f.cell[i]
		f.cell[i] += before[i] / f.count
		after[i] = float64(cell[i]) - f.cell[i]
	}
	for i := range cell {
		f.spread[i][0] += before[i] * after[0]
		f.spread[i][1] += before[i] * after[1]
	}
	for m, position := range positions {
		off := position - f.position[m]
		f.position[m] += off / f.count
		f.scatter[m] += off * (position - f.position[m])
		f.trend[m][0] += off * after[0]
		f.trend[m][1] += off * after[1]
	}
}

// slopes returns how far a motor moves for a column and for a row: 0 if the frames span only one,
// or if the motor only trembles.
func (f *fit) slopes(motor int) (slopes [2]float64) {
	s, t := f.spread, f.trend[motor]
	switch determinant := s[0][0]*s[1][1] - s[0][1]*s[1][0]; {
	case determinant > 1e-9*s[0][0]*s[1][1]:
		slopes = [2]float64{(t[0]*s[1][1] - t[1]*s[0][1]) / determinant, (t[1]*s[0][0] - t[0]*s[1][0]) / determinant}
	case s[0][0] > 0 && s[1][1] == 0:
		slopes[0] = t[0] / s[0][0]
	case s[1][1] > 0 && s[0][0] == 0:
		slopes[1] = t[1] / s[1][1]
	}
	if explained := slopes[0]*t[0] + slopes[1]*t[1]; explained < f.scatter[motor]/2 {
		return [2]float64{}
	}
	return slopes
}

// plane is the grid's own, or else that of the frames' motors, without those that turn the sample.
func (s *Scan) plane() plane {
	if len(s.grid.Origin) > 0 || s.fit.count == 0 {
		return s.grid.plane()
	}
	p := plane{Motors{}, [2]Motors{{}, {}}}
	for m, motor := range s.motors {
		if !slices.Contains([]string{"deg", "degree", "degrees", "rad"}, motor.Unit) {
			slopes := s.fit.slopes(m)
			p.origin[motor.Name] = s.fit.position[m] - slopes[0]*s.fit.cell[0] - slopes[1]*s.fit.cell[1]
			p.steps[0][motor.Name], p.steps[1][motor.Name] = slopes[0], slopes[1]
		}
	}
	return p
}
