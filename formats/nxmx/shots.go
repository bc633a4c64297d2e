package nxmx

import (
	"cmp"
	"math"
	"path"
	"slices"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// shots is when the frames were taken, and where the sample stood.
type shots struct {
	// Frames start at their offsets from began, or else one period after another. All are in seconds.
	began              time.Time
	offsets, exposures perFrame
	period             float64

	goniometer []geometry.Axis
	scanned    *step
	ends       perFrame // of each frame's turn, in degrees
	increment  float64
	motors     []*step
}

// of returns the shots of some frames, or nil if nothing is known of any.
func (s *shots) of(first, count int) []frame.Shot {
	if s.began.IsZero() && s.exposures == nil && s.scanned == nil && s.motors == nil {
		return nil
	}
	all, motors := make([]frame.Shot, count), make([]frame.Motor, 0, count*len(s.motors))
	for i := range all {
		shot, number := &all[i], first+i
		offset := s.offsets.at(number)
		if s.offsets == nil && s.period > 0 {
			offset = float64(number) * s.period
		}
		if elapsed, ok := duration(offset); ok && !s.began.IsZero() {
			shot.Start = s.began.Add(elapsed)
		}
		shot.Exposure, _ = duration(s.exposures.at(number))
		if s.scanned != nil {
			shot.Angle, shot.Turn, shot.HasAngle = s.turn(number)
		}
		for _, motor := range s.motors {
			if position := motor.amounts.at(number); !math.IsNaN(position) {
				motors = append(motors, frame.Motor{Name: path.Base(motor.path), Unit: motor.unit, Position: position})
			}
		}
		if len(motors) > 0 {
			shot.Motors, motors = slices.Clip(motors), motors[len(motors):]
		}
	}
	return all
}

func duration(seconds float64) (d time.Duration, ok bool) {
	const century = 3e9
	if !(seconds >= 0 && seconds < century) {
		return 0, false
	}
	return time.Duration(math.Round(seconds * 1e9)), true
}

func (s *shots) turn(number int) (angle, turn float64, ok bool) {
	angles, scale := s.scanned.amounts, s.scanned.scale
	angle, turn = angles.at(number)*scale, s.increment
	switch {
	case len(angles) == 1:
		angle += float64(number) * s.increment
	case number < len(s.ends):
		turn = s.ends[number] - angle
	case turn == 0 && number < len(angles):
		next := min(number+1, len(angles)-1)
		turn = (angles[next] - angles[next-1]) * scale
	}
	if math.IsNaN(angle + turn) {
		return 0, 0, false
	}
	return angle, turn, true
}

func (m *master) readShots() {
	m.readTimes()
	s, steps := &m.experiment.shots, m.sampleSteps()
	rotations := slices.DeleteFunc(slices.Clone(steps), func(step *step) bool { return !step.rotation })
	// The scanned axis is the one that moves, else one with an angle for each frame, else the outermost.
	for _, chosen := range []func(*step) bool{
		func(r *step) bool { return r.moves || m.incrementOf(r) != 0 },
		func(r *step) bool { return len(r.amounts) > 1 },
		func(r *step) bool { return r == rotations[len(rotations)-1] },
	} {
		if i := slices.IndexFunc(rotations, chosen); i >= 0 && s.scanned == nil {
			s.scanned, s.increment = rotations[i], m.incrementOf(rotations[i])
			s.ends = m.degrees(s.scanned, "_end")
		}
	}
	for _, step := range steps {
		if step != s.scanned && len(step.amounts) > 1 {
			s.motors = append(s.motors, step)
		}
		if step.rotation {
			axis := geometry.Axis{Name: path.Base(step.path), Direction: step.vector.Unit(), Scanned: step == s.scanned}
			if !axis.Scanned {
				axis.Angle = step.amount(0)
			}
			s.goniometer = append(s.goniometer, axis)
		}
	}
}

// sampleSteps returns the sample's chain or, in a file that has none, the axes that go by the usual names.
func (m *master) sampleSteps() chain {
	// Kept frames that are no sweep have their chain where other programs do not follow it.
	for _, group := range []string{m.sampleGroup, m.sampleGroup + "/transformations"} {
		if steps, err := m.chainOf(group); err == nil && steps != nil {
			return steps
		}
	}
	var steps chain
	for _, name := range []string{"sam_x", "sam_y", "sam_z", "phi", "kappa", "chi", "omega"} {
		for _, group := range []string{"/transformations/", "/goniometer/"} {
			if step, err := m.step(m.sampleGroup + group + name); err == nil {
				steps = append(steps, step)
				break
			}
		}
	}
	return steps
}

// degrees reads a field that is named after an axis.
func (m *master) degrees(axis *step, suffix string) perFrame {
	values, unit := m.numbers(axis.path + suffix)
	return values.scaled(degreesOf(cmp.Or(unit, axis.unit, "deg")))
}

// incrementOf returns by how much an axis was set to turn in a frame, or 0.
func (m *master) incrementOf(axis *step) float64 {
	for _, suffix := range []string{"_increment_set", "_range_average"} {
		if values := m.degrees(axis, suffix); len(values) > 0 {
			return values[0]
		}
	}
	if ends := m.degrees(axis, "_end"); len(ends) == 1 && len(axis.amounts) == 1 {
		return ends[0] - axis.amount(0)
	}
	return 0
}

func (m *master) readTimes() {
	s, specific := &m.experiment.shots, m.detector+"/detectorSpecific/"
	seconds := func(path string) perFrame {
		if values, unit := m.numbers(path); len(values) > 0 && input.Seconds(unit) != 0 {
			return values.scaled(input.Seconds(unit))
		}
		return nil
	}
	// NeXus's name, and then those of Lima, BLISS and areaDetector.
	for _, path := range []string{
		m.detector + "/count_time", m.detector + "/acquisition/exposure_time", m.detector + "/acq_parameters/acq_expo_time",
		m.detector + "/NDAttributes/AcquireTime", m.instrument + "/NDAttributes/AcquireTime",
	} {
		if s.exposures == nil {
			s.exposures = seconds(path)
		}
	}
	began := cmp.Or(m.text(m.entry+"/start_time"), m.text(specific+"data_collection_date"))
	for _, path := range []string{m.detector + "/start_time", m.entry + "/data/start_time"} {
		if offsets := seconds(path); s.offsets == nil && len(offsets) >= m.framesTaken() && offsets != nil {
			node, _ := m.root.Find(path)
			s.offsets, began = offsets, cmp.Or(node.Attribute("start").Text(), began)
		}
	}
	// Nothing says when a later trigger came.
	if triggers, _ := m.numbers(specific + "ntrigger"); len(triggers) == 0 || triggers[0] <= 1 {
		if periods := seconds(m.detector + "/frame_time").settled(0); len(periods) == 1 {
			s.period = periods[0]
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime} {
		if parsed, err := time.Parse(layout, began); err == nil {
			s.began = parsed
		}
	}
}
