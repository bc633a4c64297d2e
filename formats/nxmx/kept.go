package nxmx

import (
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/h5file"
)

// noteKept recognises a master that Baton wrote. It is whole at every instant, so it may change while it is read.
func (m *master) noteKept() error {
	version, kept := m.root.Attribute(h5file.KeptAttribute).Number()
	if version > h5file.KeptVersion {
		return fmt.Errorf("%s was kept by a later release of Baton, in version %g of the layout", m.path, version)
	}
	m.kept, m.unfinished = kept, m.unfinished || kept
	return nil
}

// readKept restores what NXmx has no field for.
func (m *master) readKept() {
	e := &m.experiment
	if m.isAssumed(m.detector + "/sensor_material") {
		e.sensor.Material = ""
	}
	if m.isAssumed(m.detector + "/sensor_thickness") {
		e.sensor.Thickness = 0
	}
	e.sensor.Attenuation, _, _ = m.quantity(m.detector + "/sensor_attenuation")
	e.nominal, _, _ = m.quantity(m.instrument + "/beam/nominal_wavelength")
	if e.unplaced == "" {
		e.unplaced = m.text(m.detector + "/unplaced")
	}
	for i, axis := range e.goniometer {
		if m.isAssumed(m.sampleGroup + "/transformations/" + axis.Name) {
			e.goniometer[i].Direction.X = 0
		}
	}
	m.readKeptTimes()
	names, _ := m.names(m.entry + "/shots")
	for _, name := range names {
		if motor, ok := strings.CutPrefix(name, "motor_"); ok {
			s := &step{}
			s.path, _ = url.PathUnescape(motor)
			s.amounts, s.unit = m.numbers(m.entry + "/shots/" + name)
			e.motors = append(e.motors, s)
		}
	}
	if lost, _ := m.numbers(m.entry + "/missing/frame"); len(lost) > 0 {
		m.warn(fmt.Sprintf("%s lacks %d frames of its run, which /entry/missing lists", m.path, len(lost)))
	}
}

// readOriginals reads those of kept frames, or of the images in a results file.
func (m *master) readOriginals() {
	if m.kept {
		m.experiment.originals, _ = m.numbers(m.entry + "/frames/frame")
	} else if m.root.Attribute("creator").Text() == "baton" {
		m.experiment.originals, _ = m.numbers(m.entry + "/data/frame")
	}
}

// originalsOf returns nil unless all the frames have one.
func (e *experiment) originalsOf(first, count int) (numbers []int) {
	if first+count > len(e.originals) {
		return nil
	}
	for _, number := range e.originals[first:][:count] {
		numbers = append(numbers, int(number))
	}
	return numbers
}

func (m *master) readKeptLimit(series *frame.Series) {
	if limit, _, from := m.quantity(m.detector + "/least_saturated"); limit >= 1 {
		series.Limit, series.LimitFrom, series.StrictLimit = int64(min(limit, 1<<62)), from, true
	}
}

func (m *master) readKeptDummy() (dummy frame.Dummy) {
	if m.kept {
		_, value := m.value(m.detector + "/dummy_value")
		_, tolerance := m.value(m.detector + "/dummy_tolerance")
		dummy.Value, dummy.Set = value.Number()
		dummy.Tolerance, _ = tolerance.Number()
	}
	return dummy
}

// readKeptTimes takes each frame's own, since NXmx's count from the first frame, which may have none or be the latest.
func (m *master) readKeptTimes() {
	s := &m.experiment.shots
	times, _ := m.numbers(m.entry + "/shots/time")
	s.exposures, _ = m.numbers(m.entry + "/shots/exposure")
	earliest := math.Inf(1)
	for _, seconds := range times {
		if seconds < earliest {
			earliest = math.Floor(seconds)
		}
	}
	if s.began, s.offsets, s.period = (time.Time{}), nil, 0; math.IsInf(earliest, 0) {
		return
	}
	s.began = time.Unix(int64(earliest), 0).UTC()
	for _, seconds := range times {
		s.offsets = append(s.offsets, math.Round((seconds-earliest)*1e6)/1e6) // they were whole microseconds
	}
}

// isAssumed reports whether a field holds only what other programs need to find there.
func (m *master) isAssumed(path string) bool {
	node, err := m.root.Find(path)
	return err == nil && node.Attribute(h5file.AssumedAttribute).Texts != nil
}

// refreshKept reads the shots again of a master that has gained frames.
func (d *Dataset) refreshKept() bool {
	now, err := describe(d.name, d.options)
	if err == nil {
		d.experiment = &now.experiment
	}
	return err == nil
}
