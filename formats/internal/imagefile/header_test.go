package imagefile

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
)

func compare(t *testing.T, what string, want, got any) {
	t.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-11)); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

func header(t *testing.T, content []byte) Header {
	t.Helper()
	got := load(t, content)
	if got.err != nil {
		t.Fatal(got.err)
	}
	return got.Header
}

func edf(keys string, pixels ...byte) []byte {
	return slices.Concat([]byte("{\nByteOrder = LowByteFirst ;\nDataType = Signed8 ;\nDim_1 = 4 ;\n"+keys+"\n}\n"), pixels, make([]byte, 4-len(pixels)))
}

func smv(keys string) []byte {
	return append([]byte("{\nHEADER_BYTES=512;\nSIZE1=2;\nSIZE2=1;\n"+keys+"\n}\n"), make([]byte, 512)...)
}

func withLines(t *testing.T, lines string) []byte {
	return edit(t, recorded(t, "int32.cbf"), "# Count", strings.ReplaceAll(lines, "\n", "\r\n")+"\r\n# Count")
}

func TestPlainGeometry(t *testing.T) {
	cbf := recorded(t, "int32.cbf")
	pilatus := frame.Geometry{Wavelength: 1.542, Distance: 0.04, PixelX: 172e-6, PixelY: 172e-6, BeamX: 244, BeamY: 308.5}
	noDistance, noBeam := pilatus, pilatus
	noDistance.Distance, noBeam.BeamX, noBeam.BeamY = 0, 0, 0
	neither := frame.Geometry{Wavelength: 1.542, PixelX: 172e-6, PixelY: 172e-6}
	const saxs = "PSize_1 = 172e-6 ; Psize_2 = 0.172 mm ; Center_1 = 244 ; Center_2 = 308.5 pixel ; SampleDistance = 0.04_m ; WaveLength = 1.542e-10 ;"
	const adsc = "PIXEL_SIZE=0.172;\nDISTANCE=40;\nWAVELENGTH=1.542;\nBEAM_CENTER_X=10;\nBEAM_CENTER_Y=20;\n"
	const denzo = "DENZO_X_BEAM=53.062;\nDENZO_Y_BEAM=41.968;\n"
	for name, c := range map[string]struct {
		content  []byte
		want     frame.Geometry
		unplaced string
	}{
		"CBF":             {cbf, pilatus, ""},
		"TIFF":            {recorded(t, "pilatus.tif"), pilatus, ""},
		"byte order mark": {edit(t, cbf, "###CBF", "\uFEFF###CBF"), pilatus, ""},
		"millimetres":     {edit(t, cbf, "distance 0.04000 m", "distance: -40 mm"), pilatus, ""},
		"not swung":       {withLines(t, "# Detector_2theta 0.0000 deg."), pilatus, ""},
		"no arm":          {withLines(t, "# Detector_2theta -9999.0000 deg."), pilatus, ""},
		"swung":           {withLines(t, "# Detector_2theta -20.0000 deg."), noDistance, "swung by -20°"},
		"NaN":             {edit(t, cbf, "0.04000 m", "NaN m"), noDistance, ""},
		"12M":             {edit(t, cbf, "PILATUS 300K", "PILATUS 12M"), frame.Geometry{Wavelength: 1.542}, "curved"},
		"12M in TIFF":     {edit(t, recorded(t, "pilatus.tif"), "PILATUS 300K", "Pilatus2 12M"), frame.Geometry{Wavelength: 1.542}, "curved"},
		"EDF":             {edf(saxs + "DetectorRotation_1 = 0.0_deg ; ProjectionType = Saxs ;"), pilatus, ""},
		"EDF, turned":     {edf(saxs + "DetectorRotation_2 = 0.3 ;"), neither, "DetectorRotation_2"},
		"EDF, projected":  {edf(saxs + "ProjectionType = Waxs ;"), neither, "ProjectionType"},
		"EDF, other uses": {edf("wavelength = 1.542 ; PSize_1 = 172 ; SampleDistance = 300 ;"), frame.Geometry{}, ""},
		"SMV":             {smv(adsc), noBeam, "beam centre"},
		"SMV for Denzo":   {smv(adsc + denzo + "TWOTHETA=-0.009;"), pilatus, ""},
		"SMV, swung":      {smv(adsc + denzo + "TWOTHETA=15;"), noDistance, "swung by 15°"},
		"d*TREK":          {smv("DETECTOR_NAMES=CCD_;\nSOURCE_WAVELENGTH= 1.0 1.542;"), frame.Geometry{Wavelength: 1.542}, "d*TREK"},
	} {
		got := header(t, c.content).Series
		if compare(t, name, c.want, got.Geometry); !strings.Contains(got.Unplaced, c.unplaced) || c.unplaced == "" && got.Unplaced != "" {
			t.Errorf("%s is unplaced: %q", name, got.Unplaced)
		}
	}
}

func TestLimitsNameTheirKeys(t *testing.T) {
	for _, c := range []struct {
		content []byte
		limit   int64
		from    string
	}{
		{recorded(t, "int32.cbf"), 1302749, "Count_cutoff"},
		{recorded(t, "pilatus.tif"), 1302749, "Count_cutoff"},
		{edf("# Count_cutoff 99 counts"), 99, "Count_cutoff"},
		{recorded(t, "axes.cbf"), 60000, "_array_intensities.overload"},
		{smv("CCD_IMAGE_SATURATION=65000;"), 65000, "CCD_IMAGE_SATURATION"},
		{smv("SATURATED_VALUE= 1048576.0;"), 1048576, "SATURATED_VALUE"},
		{edf(""), 0, ""},
	} {
		if got := header(t, c.content).Series; got.Limit != c.limit || got.LimitFrom != c.from {
			t.Errorf("got %d from %q, want %d from %q", got.Limit, got.LimitFrom, c.limit, c.from)
		}
	}
}

func TestWhoseNegativePixelsAreMasked(t *testing.T) {
	cbf, full := recorded(t, "int32.cbf"), recorded(t, "axes.cbf")
	private := edit(t, stackHeader("CameraModel:Eiger2 500K", 1, 1, 0), "\x01\x0E\x00\x02", "\xFD\xFB\x00\x02") // tag 270 becomes 65019
	for name, c := range map[string]struct {
		content []byte
		want    bool
	}{
		"PILATUS CBF":         {cbf, true},
		"EIGER CBF":           {edit(t, cbf, "PILATUS 300K", "Dectris Eiger 16M"), true},
		"nameless CBF":        {edit(t, cbf, "# Detector: PILATUS 300K", "#"), true},
		"another CBF":         {edit(t, cbf, "PILATUS 300K", "Rayonix MX300"), false},
		"another imgCIF":      {full, false},
		"PILATUS imgCIF":      {edit(t, full, "'Maker's CCD'", "Pilatus2M"), true},
		"an underload of 0":   {edit(t, full, "_array_intensities.o", "_array_intensities.underload 0 _array_intensities.o"), true},
		"PILATUS TIFF":        {recorded(t, "pilatus.tif"), true},
		"areaDetector's TIFF": {append(private, 0, 0), true},
		"another TIFF":        {recorded(t, "big_endian.tif"), false},
		"EIGER EDF":           {edf("DetectorModel = Dectris EIGER2 Si 1M ;"), true},
		"another EDF":         {edf("DetectorModel = FReLoN ;"), false},
		"a motor's name":      {edf("DetectorModel = FReLoN ;\nmotor_mne = pilatusx th ;\npilatus_z = 3 ;"), false},
		"a user and a folder": {edf("Model = Geiger ;\nUserName = Steiger ;\ndet_dir = /data/eiger ;"), false},
		"PILATUS SMV":         {smv("PILT_DETECTOR_DESCRIPTION=Pilatus 200K;"), true},
		"another SMV":         {smv(""), false},
	} {
		if got := header(t, c.content).Series.MaskNegative; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if second := loadAll(t, "a.edf", append(edf("model = Pilatus ;"), edf("")...))[1]; !second.Series.MaskNegative {
		t.Error("the detector that a file's first header names does not count for the next")
	}
}

func TestDummiesBecomeErrorMarkers(t *testing.T) {
	for keys, want := range map[string][]int8{
		"Dummy = -1 ;":                 {math.MinInt8, -2, 0, 100},
		"Dummy = -1.5 ; DDummy = 0.6;": {math.MinInt8, math.MinInt8, 0, 100},
		"Dummy = 100 ;":                {-1, -2, 0, math.MinInt8},
		"Dummy = 0 ; DDummy = 0.1 ;":   {-1, -2, 0, 100},
		"Dummy = 356 ;":                {-1, -2, 0, 100},
	} {
		stored, _ := binary.Append(nil, binary.LittleEndian, want)
		if got := load(t, edf(keys, 0xFF, 0xFE, 0, 100)); !bytes.Equal(got.pixels, stored) {
			t.Errorf("%s gives %v and %v", keys, got.pixels, got.err)
		}
	}
}

func TestShots(t *testing.T) {
	moment := time.Date(2011, 11, 1, 17, 59, 4, 0, time.UTC)
	degrees := func(name string, position float64) frame.Motor {
		return frame.Motor{Name: name, Unit: "deg", Position: position}
	}
	for name, c := range map[string]struct {
		content []byte
		want    frame.Shot
		scanned string
	}{
		"old PILATUS": {withLines(t, "# 2011-Nov-01T17:59:04.733\n# Exposure_time 0.0964000 s\n# Start_angle 0 deg\n# Angle_increment -0.1 deg\n# Oscillation_axis X, CW\n# Phi -9999.0 deg."),
			frame.Shot{Start: moment.Add(733 * time.Millisecond), Exposure: 96400 * time.Microsecond, Turn: -0.1, HasAngle: true}, "rotation"},
		"phi scan": {withLines(t, "# 2011/Nov/01 17:59:04\n# Omega 5 deg.\n# Phi 7 deg.\n# Phi_increment 0.5 deg."),
			frame.Shot{Start: moment, Angle: 7, Turn: 0.5, HasAngle: true, Motors: []frame.Motor{degrees("omega", 5)}}, "phi"},
		"time zone": {withLines(t, "# 2011-11-01T19:59:04.000+02:00"), frame.Shot{Start: moment}, ""},
		"imgCIF": {recorded(t, "axes.cbf"),
			frame.Shot{Start: time.Date(2021, 3, 4, 4, 6, 7, 5e8, time.UTC), Exposure: time.Second / 4, Angle: 34, Turn: 0.5, HasAngle: true}, "PHI"},
		"ADSC": {smv("DATE=Tue Nov  1 10:59:04 PDT 2011;\nTIME=2.5;\nAXIS=phi;\nPHI=10;\nKAPPA=3;\nOSC_START=10;\nOSC_RANGE=1;"),
			frame.Shot{Start: moment, Exposure: 2500 * time.Millisecond, Angle: 10, Turn: 1, HasAngle: true, Motors: []frame.Motor{degrees("kappa", 3)}}, "phi"},
		"unknown zone": {smv("DATE=Tue Nov  1 10:59:04 IST 2011;"), frame.Shot{}, ""},
		"d*TREK": {smv("DTREK_DATE_TIME=01-Nov-2011 17:59:04;\nROTATION=5 5.5 0.5 30 0;\nROTATION_AXIS_NAME=Omega;"),
			frame.Shot{Start: moment, Exposure: 30 * time.Second, Angle: 5, Turn: 0.5, HasAngle: true}, "omega"},
		"Lima": {edf("time = Tue Nov  1 18:59:04 2011 ;\ntime_of_day = 1320170344.250000 ;\ncount_time = 0.1 ;\nmotor_mne = samx th ;\nmotor_pos = -1.5 2e1 ;"),
			frame.Shot{Start: moment.Add(time.Second / 4), Exposure: time.Second / 10, Motors: []frame.Motor{{Name: "samx", Position: -1.5}, {Name: "th", Position: 20}}}, ""},
		"SAXS": {edf("Time = 2011-11-01 17:59:04.0 ;\nExposureTime = 2 s (Seconds) ;"), frame.Shot{Start: moment, Exposure: 2 * time.Second}, ""},
	} {
		got, scanned := header(t, c.content), ""
		if setup := got.Series.Setup; setup != nil && setup.Goniometer[0].Scanned {
			scanned = setup.Goniometer[0].Name
		}
		compare(t, name, c.want, got.Shot)
		compare(t, name, c.scanned, scanned)
	}
}

func TestSensors(t *testing.T) {
	for line, want := range map[string]*geometry.Setup{
		"# Silicon sensor, thickness 0.000320 m": {Sensor: geometry.Sensor{Material: "Si", Thickness: 320e-6}},
		"# CdTe sensor, thickness 750 um":        {Sensor: geometry.Sensor{Material: "CdTe", Thickness: 750e-6}},
		"# Silicon sensor, thickness 0.450 m":    nil,
	} {
		compare(t, line, want, header(t, withLines(t, line)).Series.Setup)
	}
}

func TestAxesEqualDxtbx(t *testing.T) {
	var cases []struct {
		Name    string
		Changes []string
		Setup   *geometry.Setup
	}
	readJSON(t, "want_axes.json", &cases)
	content := recorded(t, "axes.cbf")
	for _, c := range cases {
		compare(t, c.Name, c.Setup, header(t, edit(t, content, c.Changes...)).Series.Setup)
	}

	want, start, data := cases[0].Setup, bytes.Index(content, []byte("_diffrn.id")), bytes.Index(content, []byte("_array_data.array_id"))
	axesLast := slices.Concat(content[:start], []byte("# CBF file written by CBFlib v0.9.7\n"), content[data:], content[start:data])
	for name, same := range map[string][]byte{
		"axes after the pixels": axesLast,
		"those, compressed":     gzipped(t, axesLast),
		"only the scan's start": bytes.ReplaceAll(content, []byte("_diffrn_scan_frame_axis."), []byte("_other.")),
		"a swung PILATUS":       edit(t, content, "_diffrn.id", "_array_data.header_contents\n;\n# Detector_2theta 20 deg.\n# Wavelength 2 A\n;\n_diffrn.id"),
	} {
		got := header(t, same).Series
		compare(t, name, want, got.Setup)
		compare(t, name, "", got.Unplaced)
	}
}

func TestSectionsAreEachAPanel(t *testing.T) {
	whole := header(t, recorded(t, "axes.cbf")).Series.Setup.Panels[0]
	upper, lower := whole, whole
	upper.Height, lower.Row, lower.Height, lower.Origin = 2, 2, 3, whole.At(0, 10)
	got := header(t, edit(t, recorded(t, "axes.cbf"),
		"A 1 7 1 increasing X\nA 2 5 2 increasing Y", `_array_structure_list.array_section_id
			A 1 7 1 increasing X UP A 2 2 2 increasing Y UP A 1 7 1 increasing X LOW A 2 3 2 increasing Y2 LOW
			loop_ _array_structure_list_section.id _array_structure_list_section.index _array_structure_list_section.start _array_structure_list_section.end
			UP 1 1 7 UP 2 1 2 LOW 1 1 7 LOW 2 3 5`,
		"Y Y 0 0.2", "Y Y 0 0.2 Y2 Y 2 0.2"))
	compare(t, got.Series.Unplaced, []geometry.FlatPanel{upper, lower}, got.Series.Setup.Panels)
}

func TestAxesThatCannotBeModelledPlaceNothing(t *testing.T) {
	for why, changes := range map[string][]string{
		"curved about the axis X": {"X translation", "X rotation"},
		"along 2 axes":            {"Y Y 0 0.2", "Y Y 0 0.2 Y X 0 0.1"},
		"depends on itself":       {"ARM rotation detector .", "ARM rotation detector Z"},
		"depends on rail":         {"detector ARM", "detector RAIL"},
		"depends on the other":    {"Y translation detector X", "Y translation detector PITCH"},
		`"9,5"`:                   {"F1 Z 0 90", "F1 Z 0 9,5"},
		"no type or direction":    {"ARM 0 0 -1", "ARM 0 0 0"},
		"5 rows of 6 pixels":      {"A 1 7 1", "A 1 6 1"},
		"no two pixel directions": {"X X 0 0.15", "X X 0 ."},
		"several arrays":          {"A 2 5 2 increasing Y", "A 2 5 2 increasing Y B 1 7 1 increasing X", "_array_data.array_id A", ""},
		"12M is curved":           {"Maker's CCD", "PILATUS 12M"},
	} {
		content := edit(t, recorded(t, "axes.cbf"), "_diffrn.id", "_array_data.header_contents\n;\n# Detector_distance 0.1 m\n;\n_diffrn.id")
		got := header(t, edit(t, content, changes...)).Series
		if !strings.Contains(got.Unplaced, why) || got.Setup.Panels != nil || got.Geometry != (frame.Geometry{Wavelength: 0.9795}) {
			t.Errorf("want %q, got %+v", why, got)
		}
	}
}

func TestDummiesOfFloats(t *testing.T) {
	floats := func(keys string) []byte { return edf("DataType = FloatValue ; Dim_1 = 1 ;" + keys) }
	dummy := func(value, tolerance float64) frame.Dummy {
		return frame.Dummy{Set: true, Value: value, Tolerance: tolerance}
	}
	for name, c := range map[string]struct {
		content []byte
		want    frame.Dummy
	}{
		"EDF":          {recorded(t, "double.edf"), dummy(-1, 0.01)},
		"fabio's TIFF": {recorded(t, "float_keys.tif"), dummy(-1, 0.01)},
		"GDAL's TIFF":  {recorded(t, "float_lzw.tif"), dummy(-9999, 0)},
		"imgCIF":       {edit(t, recorded(t, "float.cbf"), "_array_data.data", "_array_intensities.undefined_value -3\n_array_data.data"), dummy(-3, 0)},
		"no margin":    {floats("Dummy = -10 ;"), dummy(-10, 0.1)},
		"large":        {floats("Dummy = 1e7 ;"), dummy(1e7, 100)},
		"zero":         {floats("Dummy = 0 ; DDummy = 0 ;"), frame.Dummy{}},
		"none":         {floats(""), frame.Dummy{}},
	} {
		got := header(t, c.content).Series
		if compare(t, name, c.want, got.Dummy); got.MaskNegative {
			t.Errorf("%s: negative floats are masked", name)
		}
	}
}
