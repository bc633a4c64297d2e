package nxmx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// An experiment is what a master says of the detector's place, the beam and the sample.
type experiment struct {
	// plain holds the detector's own fields. They count if there are no modules.
	plain    frame.Geometry
	modules  []module
	unplaced string

	sensor      geometry.Sensor
	wavelengths perFrame // in ångström, and 0 where a shot has none
	nominal     float64
	shots

	// These are set where a plain field has a value for each frame.
	distances, beamXs, beamYs perFrame

	// skipped counts the run's frames before the first that is read.
	skipped int

	// originals has the number that each frame had in its run, if Baton chose the frames.
	originals perFrame

	// varies is set if frames differ in their geometry.
	varies bool
}

// place gives a series the geometry of a frame.
func (e *experiment) place(series *frame.Series, number int) {
	number += e.skipped
	setup := &geometry.Setup{Sensor: e.sensor, Goniometer: e.goniometer, Beam: geometry.Beam{Nominal: e.nominal}}
	if wavelength := e.wavelengths.at(number); wavelength > 0 {
		setup.Beam.Wavelength = wavelength
	}
	for i := range e.modules {
		setup.Panels = append(setup.Panels, e.modules[i].at(number))
	}
	series.Geometry, series.Unplaced = e.plain, e.unplaced
	g, p := &series.Geometry, e.plain
	g.Distance, g.BeamX, g.BeamY = e.distances.or(p.Distance, number), e.beamXs.or(p.BeamX, number), e.beamYs.or(p.BeamY, number)
	if g.Wavelength = setup.Beam.Wavelength; setup.Panels == nil {
		if e.sensor != (geometry.Sensor{}) || e.goniometer != nil || e.nominal != 0 {
			series.Setup = setup
		}
		return
	}
	series.Place(setup)
	// Where the chain agrees with the plain fields, those have no error of rounding.
	exact := func(placed, plain float64) float64 {
		if math.Abs(placed-plain) <= 1e-12*math.Abs(plain) {
			return plain
		}
		return placed
	}
	g.Distance, g.PixelX, g.PixelY = exact(g.Distance, p.Distance), exact(g.PixelX, p.PixelX), exact(g.PixelY, p.PixelY)
	g.BeamX, g.BeamY = exact(g.BeamX, p.BeamX), exact(g.BeamY, p.BeamY)
}

// framesTaken is how many values a setting of each frame needs. A run that was stopped has fewer than it planned.
func (m *master) framesTaken() int {
	taken := 0
	for _, p := range m.initial.parts {
		if p.held > 0 {
			taken = p.first + p.held
		}
	}
	return m.experiment.skipped + taken
}

func (m *master) readExperiment() {
	e, d := &m.experiment, m.detector
	e.plain = frame.Geometry{
		Distance: m.length(d+"/distance", d+"/detector_distance"),
		PixelX:   m.length(d+"/x_pixel_size", d+"/module/fast_pixel_direction"),
		PixelY:   m.length(d+"/y_pixel_size", d+"/module/slow_pixel_direction"),
	}
	e.plain.BeamX, e.plain.BeamY = m.pixels(d+"/beam_center_x", e.plain.PixelX), m.pixels(d+"/beam_center_y", e.plain.PixelY)
	// With no unit, a thickness is in metres in some files and in millimetres or micrometres in others.
	if e.sensor.Material, e.sensor.Thickness = m.text(d+"/sensor_material"), m.length(d+"/sensor_thickness"); e.sensor.Thickness > 0.02 {
		e.sensor.Thickness = 0
	}
	e.skipped = m.framesBefore()
	m.readWavelengths()
	m.readShots()
	if err := m.placeDetector(); err != nil {
		e.modules, e.distances, e.plain.Distance, e.unplaced = nil, nil, 0, "the detector cannot be placed: "+err.Error()
		m.warn(fmt.Sprintf("%s: %s; give its geometry with --geometry or --poni", m.path, e.unplaced))
	}
	if m.readOriginals(); m.kept {
		m.readKept()
	}
	e.varies = m.kept && e.nominal != 0 || max(len(e.wavelengths), len(e.distances), len(e.beamXs), len(e.beamYs)) > 1 ||
		slices.ContainsFunc(e.modules, func(o module) bool { return o.origin.moves() || o.slow.moves() })
}

// placeDetector reads the modules, or makes sure that the plain fields tell the whole story.
func (m *master) placeDetector() (err error) {
	e := &m.experiment
	if m.ambiguous != nil {
		return m.ambiguous
	}
	m.steps = nil // which are the sample's
	if e.modules, err = m.readModules(); err != nil {
		return m.passOverBroken(err)
	}
	var setup geometry.Setup
	for i := range e.modules {
		setup.Panels = append(setup.Panels, e.modules[i].at(0))
	}
	if len(setup.Panels) == 1 {
		const none = 1e-9 // metres
		switch panel := &setup.Panels[0]; {
		case panel.Distance() < none && facesBeam(panel.Normal()):
			e.modules, setup.Panels = nil, nil // a chain that was never filled in
		case panel.Origin.Cross(panel.Normal()).Length() < none: // one that gives the distance, and leaves the rest to the beam centre
			e.modules[0].x, e.modules[0].y = e.plain.BeamX, e.plain.BeamY
		}
	}
	if setup.Panels == nil {
		return cmp.Or(m.checkStanding(), m.readPlainMoves(), m.checkArm())
	}
	if m.width > 0 {
		if err := setup.Check(m.width, m.height); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(e.modules[0].origin, func(s *step) bool { return s.rotation }) && facesBeam(setup.Panels[0].Normal()) {
		return m.checkArm()
	}
	return nil
}

func facesBeam(normal geometry.Vector) bool {
	return math.Abs(normal.Unit().Z) >= math.Cos(input.MaxTilt*math.Pi/180)
}

// checkStanding refuses plain fields where the detector's own chain turns or moves it.
func (m *master) checkStanding() error {
	c, err := m.chainOf(m.detector)
	switch {
	case err != nil:
		return m.passOverBroken(err)
	case c.moves() || !facesBeam(c.turn(geometry.Vector{Z: 1}, 0)):
		return errors.New("its chain turns or moves it, and it has no NXdetector_module that says how its pixels lie")
	}
	return nil
}

// passOverBroken lets the plain fields stand for a chain that leads nowhere, as many writers' do, if
// there is one module and no sign that it is turned or moved. Otherwise it returns the error.
func (m *master) passOverBroken(broken error) error {
	if !errors.Is(broken, errAbsentStep) || m.experiment.plain.Distance == 0 || len(m.groups(m.detector, "NXdetector_module")) > 1 {
		return broken
	}
	for _, group := range append(m.groups(m.detector, "NXtransformations"), m.detector+"/transformations", m.instrument+"/transformations") {
		names, _ := m.names(group)
		for _, name := range names {
			_, _ = m.step(group + "/" + name) // which keeps it, if it is a transformation
		}
	}
	for _, s := range m.steps {
		if s.moves || s.rotation && math.Abs(s.amount(0)) > input.MaxTilt && !facesBeam(s.vector) {
			return broken
		}
	}
	err := cmp.Or(m.readPlainMoves(), m.checkArm())
	if err == nil {
		m.warn(fmt.Sprintf("%s: the detector is taken to face the beam at its distance, since its chain is broken: %v", m.path, broken))
	}
	return err
}

// readPlainMoves reads the plain fields that change by half a pixel or more from frame to frame.
func (m *master) readPlainMoves() error {
	e := &m.experiment
	for _, field := range []struct {
		names        []string
		first, pixel float64
		each         *perFrame
	}{
		{[]string{"distance", "detector_distance"}, e.plain.Distance, e.plain.PixelX, &e.distances},
		{[]string{"beam_center_x"}, e.plain.BeamX, 1, &e.beamXs},
		{[]string{"beam_center_y"}, e.plain.BeamY, 1, &e.beamYs},
	} {
		for _, name := range field.names {
			values, _ := m.numbers(m.detector + "/" + name)
			if len(values) == 0 || field.first == 0 {
				continue
			}
			if values = values.scaled(field.first / values[0]).settled(field.pixel / 2); len(values) > 1 {
				if *field.each = values; len(values) < m.framesTaken() {
					return fmt.Errorf("its %s has several values, and not one for each frame", name)
				}
			}
			break
		}
	}
	return nil
}

// checkArm refuses a swing that is recorded outside any chain, and so has no axis.
func (m *master) checkArm() error {
	for _, name := range []string{"goniometer/two_theta", "goniometer/two_theta_start", "transformations/two_theta", "two_theta"} {
		angles, unit := m.numbers(m.detector + "/" + name)
		for _, angle := range angles {
			if angle *= degreesOf(cmp.Or(unit, "deg")); math.Abs(angle) > input.MaxTilt {
				return fmt.Errorf("it is swung by %.1f° (%s), and no chain says about which axis", angle, name)
			}
		}
	}
	return nil
}
