package kept

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
)

const (
	sample = "/entry/sample"
	axes   = sample + "/transformations"
)

// shots is what a master remembers of when and where its frames were taken.
type shots struct {
	first, last frame.Shot

	// scanned is the path of the axis that has an angle for each frame, and innermost that of the one that holds the sample.
	scanned, innermost string

	// sweep is set while each frame starts where the one before it ended.
	sweep bool
}

func (m *master) describeGoniometer(goniometer []geometry.Axis, first *frame.Shot) {
	w, s := m.writer, &m.shots
	if s.first = *cmp.Or(first, &frame.Shot{}); !s.first.Start.IsZero() {
		m.setTimes(s.first.Start, s.first.Start)
	}
	if s.first.HasAngle && !slices.ContainsFunc(goniometer, func(axis geometry.Axis) bool { return axis.Scanned }) {
		goniometer = append(slices.Clip(goniometer), geometry.Axis{Name: "omega", Scanned: true})
	}
	if len(goniometer) == 0 {
		return
	}
	w.Group(axes, "NXtransformations")
	taken := []string{axes + "/depends_on"}
	for i, axis := range slices.Backward(goniometer) {
		path := axes + "/" + label(axis.Name)
		if slices.Contains(taken, path) {
			path += fmt.Sprint("_", i)
		}
		if taken = append(taken, path, path+"_end"); axis.Scanned && s.scanned == "" {
			s.scanned = path
			makeColumn[float64](m, path, "deg")
		} else if w.Quantity(path, []float64{axis.Angle}, "deg"); axis.Direction == (geometry.Vector{}) {
			continue // it cannot be part of a chain
		}
		// An axis of no known direction lies as DIALS takes that of a miniCBF file to.
		if m.makeStep(path, "rotation", cmp.Or(axis.Direction, geometry.Vector{X: -1}), s.innermost); axis.Direction == (geometry.Vector{}) {
			m.markAssumed(path)
		}
		s.innermost = path
	}
	w.Value(axes+"/depends_on", cmp.Or(s.innermost, "."))
	// Programs take the frames for one sweep if the sample depends on its axes, and else for stills.
	if s.sweep = m.options.Sweeps && s.first.HasAngle && s.first.Turn != 0; s.sweep {
		w.Value(sample+"/depends_on", s.innermost)
		w.Quantity(s.scanned+"_increment_set", s.first.Turn, "deg")
		if slices.ContainsFunc(goniometer, func(axis geometry.Axis) bool { return axis.Scanned && axis.Direction == geometry.Vector{} }) {
			m.options.Notify(fmt.Sprintf("the input does not say which way its rotation axis points, and %s has it horizontal", m.path))
		}
	}
}

func (m *master) addShot(f *row) {
	s, shot, nan := &m.shots, *cmp.Or(f.Shot, &frame.Shot{}), math.NaN()
	if m.columns[wavelength] != nil {
		appendTo(m, wavelength, "", f.setup().Beam.Wavelength)
	}
	if !s.first.Start.IsZero() {
		const starts = detector + "/start_time"
		offset := shot.Start.Sub(s.first.Start).Seconds()
		if shot.Start.IsZero() {
			offset = nan
		}
		if appendTo(m, starts, "s", offset); m.rows == 0 {
			m.writer.Attribute(starts, "start", s.first.Start.UTC().Format(time.RFC3339Nano))
		}
	}
	if s.first.Exposure > 0 {
		appendTo(m, detector+"/count_time", "s", cmp.Or(shot.Exposure.Seconds(), nan))
	}
	if s.scanned != "" {
		if !shot.HasAngle {
			shot.Angle = nan
		}
		appendTo(m, s.scanned, "", shot.Angle)
		appendTo(m, s.scanned+"_end", "deg", shot.Angle+shot.Turn)
	}
	if s.sweep && m.rows > 0 && !follows(shot, s.last) {
		s.sweep = false
		m.writer.Value(sample+"/depends_on", ".")
		m.options.Notify(fmt.Sprintf("frame %d does not start at the angle where the one before it in %s ended, so programs will read that as stills, and not as a sweep",
			f.Number, m.path))
	}
	s.last = shot
}

// follows allows for an encoder's noise, and not for a frame that is left out.
func follows(shot, before frame.Shot) bool {
	noise := math.Abs(before.Turn) / 2
	return math.Abs(math.Remainder(shot.Angle-before.Angle-before.Turn, 360)) < noise && math.Abs(shot.Turn-before.Turn) < noise
}

func (m *master) endShots() {
	s, end := &m.shots, time.Now()
	if !s.first.Start.IsZero() && !s.last.Start.IsZero() {
		end = s.last.Start.Add(s.last.Exposure)
		if period := s.last.Start.Sub(s.first.Start).Seconds() / float64(m.rows-1); s.sweep && period > 0 {
			m.writer.Quantity(detector+"/frame_time", period, "s")
		}
	}
	for _, name := range []string{"/entry/end_time", "/entry/end_time_estimated"} {
		m.writer.Value(name, end.UTC().Format(time.RFC3339Nano))
	}
}
