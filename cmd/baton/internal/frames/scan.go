package frames

import (
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// A motor has a position for each frame.
type motor struct {
	name, unit string
	positions  []float64
}

// A scan is a raster that was found in the positions of two motors.
type scan struct {
	report.Raster
	fast, slow motor
}

// gridOf returns the grid that a master's sample positions trace, as Diamond records them, or nil.
func gridOf(path string) report.Grid {
	file, err := hdf5.Open(path, hdf5.ReadMode{})
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	var motors []motor
	for _, name := range []string{"sam_x", "sam_y", "sam_z"} {
		place := "/entry/sample/transformations/" + name
		if link, err := file.Link(place); err != nil || link.Kind != hdf5.HardLink && link.Kind != hdf5.SoftLink {
			continue
		}
		if value, err := file.Value(place); err == nil && len(value.Numbers) >= 4 {
			unit, _ := file.Attribute(place, "units")
			motors = append(motors, motor{name: name, unit: unit.Text(), positions: value.Numbers})
		}
	}
	return scanOf(motors)
}

func (m motor) move(frame int) float64 { return m.positions[frame] - m.positions[frame-1] }

func (m motor) longestMove() (longest float64) {
	for frame := 1; frame < len(m.positions); frame++ {
		longest = max(longest, math.Abs(m.move(frame)))
	}
	return longest
}

// scanOf takes the motor that moves first for the fast one, and of the others the one that jumps
// farthest for the slow one, whose jumps must come at even intervals.
func scanOf(motors []motor) report.Grid {
	if len(motors) < 2 {
		return nil
	}
	greatest := func(measure func(motor) float64) motor {
		best := 0
		for i, m := range motors {
			if measure(m) > measure(motors[best]) {
				best = i
			}
		}
		chosen := motors[best]
		motors = slices.Delete(slices.Clone(motors), best, best+1)
		return chosen
	}
	s := scan{fast: greatest(func(m motor) float64 { return math.Abs(m.move(1)) }), slow: greatest(motor.longestMove)}
	rowStep, frames := s.slow.longestMove(), len(s.slow.positions)
	for frame := 1; frame < frames; frame++ {
		jumps := math.Abs(s.slow.move(frame)) > rowStep/2
		if jumps && s.Columns == 0 {
			s.Columns = frame
		}
		if s.Columns > 0 && jumps != (frame%s.Columns == 0) {
			return nil
		}
	}
	if s.Columns < 2 || len(s.fast.positions) != frames {
		return nil
	}
	s.Snake = math.Abs(s.fast.move(s.Columns)) < math.Abs(s.fast.move(1))/2
	return s
}

func (s scan) Where(frame int) string {
	where := s.Raster.Where(frame)
	if frame < len(s.fast.positions) {
		for _, m := range []motor{s.fast, s.slow} {
			where += fmt.Sprintf(", %s %.5g %s", m.name, m.positions[frame], m.unit)
		}
	}
	return where
}
