package kept

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
)

const (
	instrument, source = "/entry/instrument", "/entry/source"

	detector   = instrument + "/detector"
	maskPath   = detector + "/pixel_mask"
	wavelength = instrument + "/beam/incident_wavelength"
)

// describe writes what the frames share. first is the first frame's shot, or nil.
func (m *master) describe(format Format, first *frame.Shot) error {
	m.format = format
	setup := m.format.setup()
	m.makeFrames(m.format.layout())
	m.writer.Group(detector, "NXdetector")
	m.describeNames(format.Series.Names)
	m.describePixels()
	m.describeSensor(setup.Sensor)
	m.describePlace(&setup)
	m.describeBeam(setup.Beam)
	m.describeGoniometer(setup.Goniometer, first)
	var lacking []string
	if setup.Panels == nil {
		lacking = append(lacking, "the detector's place")
	}
	if setup.Beam == (geometry.Beam{}) {
		lacking = append(lacking, "the wavelength")
	}
	if lacking != nil {
		m.options.Notify(fmt.Sprintf("%s lacks %s, so DIALS cannot import it, and it gets no .geom", m.path, strings.Join(lacking, " and ")))
		return nil
	}
	_, err := writeFile(m.stem+".geom", os.O_EXCL, strings.NewReader(crystFELGeometry(m.format, &setup, m.options.Peaks)))
	return err
}

// correctedByDIALS matches the instruments whose files DIALS corrects for the habits of their own writers.
var correctedByDIALS = regexp.MustCompile(`(?i)^(i03|i04|i24|vmxi)$|^(dls|diamond)|i19-2|ebic`)

func (m *master) describeNames(names frame.Names) {
	if correctedByDIALS.MatchString(names.Instrument) {
		m.writer.Value(instrument+"/original_name", names.Instrument)
		names.Instrument = ""
	}
	for _, field := range [][2]string{{instrument, names.Instrument}, {sample, names.Sample}, {source, names.Source}} {
		if path, name := field[0]+"/name", field[1]; name == "" {
			m.assume(path, "unknown", "")
		} else {
			m.writer.Value(path, name)
		}
	}
	if names.Detector != "" {
		m.writer.Value(detector+"/description", names.Detector)
	}
}

// describePixels gives other programs Baton's pixel rule, as far as NXmx can.
func (m *master) describePixels() {
	w, series, sample := m.writer, m.format.Series, m.format.Sample
	bits := int32(8 * sample.Bytes())
	if w.Value(detector+"/bit_depth_image", bits); m.format.unsigned() {
		w.Value(detector+"/bit_depth_readout", bits) // by which DIALS knows the error marker
	}
	// Other programs take a pixel at the saturation_value for valid.
	if series.StrictLimit {
		w.Value(detector+"/saturation_value", series.Limit-1)
		w.Value(detector+"/least_saturated", series.Limit)
	} else if series.Limit > 0 {
		w.Value(detector+"/saturation_value", series.Limit)
	}
	if floor, ok := m.format.floor(); ok {
		w.Value(detector+"/underload_value", floor)
	}
	if dummy := series.Dummy; dummy.Set {
		w.Value(detector+"/dummy_value", dummy.Value)
		w.Value(detector+"/dummy_tolerance", dummy.Tolerance)
	}
	if mask := m.format.mask(); mask != nil {
		flags, packed := make([]uint32, m.format.Width*m.format.Height), mask.Table().Bytes()
		for i := range flags {
			flags[i] = uint32(packed[i/8] >> (i % 8) & 1)
		}
		w.Mask(maskPath, m.format.Width, m.format.Height, flags)
	}
}

func (f Format) unsigned() bool { return !f.Sample.Signed() && f.Sample != messages.Float32 }

// floor returns the least valid pixel, if any is too low.
func (f Format) floor() (least int64, ok bool) {
	if f.Series.MaskNegative || f.unsigned() {
		return max(f.Series.Underload, 0), true
	}
	return f.Series.Underload, f.Series.Underload != 0
}

// describeSensor stands in for an unknown one with silicon that is too thin to shift a spot, as Baton takes it.
func (m *master) describeSensor(sensor geometry.Sensor) {
	const thin = 1e-9
	if sensor.Material == "" {
		m.assume(detector+"/sensor_material", "Si", "")
	} else {
		m.writer.Value(detector+"/sensor_material", sensor.Formula())
	}
	if sensor.Thickness == 0 {
		m.assume(detector+"/sensor_thickness", thin, "m")
	} else {
		m.writer.Quantity(detector+"/sensor_thickness", sensor.Thickness, "m")
	}
	if sensor.Attenuation != 0 {
		m.writer.Quantity(detector+"/sensor_attenuation", sensor.Attenuation, "1/m")
	}
}

func (m *master) describeBeam(beam geometry.Beam) {
	m.writer.Group(instrument+"/beam", "NXbeam")
	switch {
	case beam.Nominal != 0:
		m.writer.Quantity(instrument+"/beam/nominal_wavelength", beam.Nominal, "angstrom")
		makeColumn[float64](m, wavelength, "angstrom")
	case beam.Wavelength != 0:
		m.writer.Quantity(wavelength, beam.Wavelength, "angstrom")
	}
}

// describePlace writes the plain fields that are known, and a chain for each panel.
func (m *master) describePlace(setup *geometry.Setup) {
	const arm = detector + "/transformations/detector_z"
	w, g := m.writer, m.format.Series.Geometry
	if setup.Panels != nil && g.Distance == 0 {
		g = frame.GeometryOf(setup)
	}
	for _, field := range []struct {
		name, units string
		value       float64
	}{
		{"distance", "m", g.Distance}, {"x_pixel_size", "m", g.PixelX}, {"y_pixel_size", "m", g.PixelY},
		{"beam_center_x", "pixel", g.BeamX}, {"beam_center_y", "pixel", g.BeamY},
	} {
		if field.value != 0 {
			w.Quantity(detector+"/"+field.name, field.value, field.units)
		}
	}
	if setup.Panels == nil {
		if m.makeModule("module", geometry.FlatPanel{Width: m.format.Width, Height: m.format.Height}); m.format.Series.Unplaced != "" {
			w.Value(detector+"/unplaced", m.format.Series.Unplaced)
		}
		return
	}
	along, z := geometry.Vector{Z: 1}, setup.Central().Origin.Z
	w.Group(detector+"/transformations", "NXtransformations")
	m.translate(arm, z, along, ".")
	w.Value(detector+"/depends_on", arm)
	for i, panel := range setup.Panels {
		name := "module"
		if len(setup.Panels) > 1 {
			name = fmt.Sprintf("module_%04d", i) // readers take them in the order of their names
		}
		module := m.makeModule(name, panel)
		offset := module + "/module_offset"
		m.translate(offset, 0, along, arm)
		w.Attribute(offset, "offset", numbersOf(panel.Origin.Plus(-z, along)))
		m.translate(module+"/fast_pixel_direction", panel.Fast.Length(), panel.Fast.Unit(), offset)
		m.translate(module+"/slow_pixel_direction", panel.Slow.Length(), panel.Slow.Unit(), offset)
	}
}

func (m *master) makeModule(name string, panel geometry.FlatPanel) (path string) {
	path = detector + "/" + name
	m.writer.Group(path, "NXdetector_module")
	m.writer.Value(path+"/data_origin", []int32{int32(panel.Row), int32(panel.Column)})
	m.writer.Value(path+"/data_size", []int32{int32(panel.Height), int32(panel.Width)})
	return path
}

func (m *master) translate(path string, metres float64, direction geometry.Vector, dependsOn string) {
	m.writer.Quantity(path, metres, "m")
	m.makeStep(path, "translation", direction, dependsOn)
}

// makeStep makes a data set one of a chain of transformations.
func (m *master) makeStep(path, kind string, direction geometry.Vector, dependsOn string) {
	m.writer.Attribute(path, "transformation_type", kind)
	m.writer.Attribute(path, "vector", numbersOf(direction))
	m.writer.Attribute(path, "offset", []float64{0, 0, 0})
	m.writer.Attribute(path, "offset_units", "m")
	m.writer.Attribute(path, "depends_on", cmp.Or(dependsOn, "."))
}

func numbersOf(v geometry.Vector) []float64 { return []float64{v.X, v.Y, v.Z} }
