package photo

import (
	"fmt"
	"slices"
)

// A spline is a smooth curve through points, which never overshoots them and is level beyond them.
type spline [][2]float64

const mostPoints = 256

func (s spline) check() error {
	if len(s) == 1 || len(s) > mostPoints {
		return fmt.Errorf("points has %d pairs, and must have from 2 to %d", len(s), mostPoints)
	}
	for i, point := range s {
		if inRange := min(point[0], point[1]) >= 0 && max(point[0], point[1]) <= 1; !inRange {
			return fmt.Errorf("points has %v, and must lie from 0 to 1", point)
		}
		if i > 0 && point[0] <= s[i-1][0] {
			return fmt.Errorf("points has %v after %v, and must go from left to right", point, s[i-1])
		}
	}
	return nil
}

func (s spline) at(x float64) float64 {
	right := slices.IndexFunc(s, func(point [2]float64) bool { return point[0] > x })
	switch right {
	case -1:
		return s[len(s)-1][1]
	case 0:
		return s[0][1]
	}
	left := right - 1
	width, chord := s[right][0]-s[left][0], s.chord(left)
	t := (x - s[left][0]) / width
	return s[left][1] + width*t*(chord+(1-t)*((s.slope(left)-chord)*(1-t)-(s.slope(right)-chord)*t))
}

// chord returns the slope of the line from a point to the next.
func (s spline) chord(i int) float64 {
	return (s[i+1][1] - s[i][1]) / (s[i+1][0] - s[i][0])
}

// slope is the harmonic mean of the chords beside a point, as Butland chose it.
func (s spline) slope(i int) float64 {
	before, after := s.chord(max(i-1, 0)), s.chord(min(i, len(s)-2))
	if before*after <= 0 {
		return 0
	}
	return 2 / (1/before + 1/after)
}
