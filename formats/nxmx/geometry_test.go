package nxmx_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// masters starts the scripts that write a master of three frames of 6 by 8 pixels.
const masters = `
import contextlib, json
PLAIN = dict(x_pixel_size=(75, "um"), y_pixel_size=(np.float32(0.075), np.bytes_("mm")), beam_center_x=(100, "pixels"), beam_center_y=(15, "mm"))
def put(path, value, units=None, **attributes):
    f[path] = value
    f[path].attrs.update(attributes | ({"units": units} if units is not None else {}))
def group(path, kind):
    f.require_group(path).attrs["NX_class"] = "NX" + kind
def shift(path, value, vector, on=".", units="mm", **more):
    put(path, value, units, transformation_type="translation", vector=vector, depends_on=on, **more)
def turn(path, value, vector, on=".", units="deg", **more):
    put(path, value, units, transformation_type="rotation", vector=vector, depends_on=on, **more)
def module(path, on, origin=(0, 0), size=(6, 8), fast=[-1, 0, 0], slow=[0, -1, 0], **more):
    group(path, "detector_module")
    put(path + "/data_origin", origin), put(path + "/data_size", size)
    shift(path + "/fast_pixel_direction", 0.075, fast, on, **more), shift(path + "/slow_pixel_direction", 0.075, slow, on, **more)
@contextlib.contextmanager
def case(stem, detector=D, shape=(3, 6, 8), dtype="u2", **fields):
    global f
    with h5py.File(stem + ".h5", "w") as f:
        f[DATA] = np.zeros(shape, dtype)
        for name, (value, units) in (PLAIN | {"distance": (0.2, "m")} | fields).items():
            put(detector + name, value, units)
        yield
`

func framesOf(t *testing.T, name string) (frames []filetest.Frame, warnings string) {
	t.Helper()
	dataset := open(t, name, nxmx.Options{})
	return filetest.Drain(t, dataset, 1<<20), strings.Join(dataset.Warnings(), "\n")
}

func TestPlainGeometry(t *testing.T) {
	filetest.Fixtures(t, masters+`
with case("units", distance=([200], "mm")): put("entry/sample/beam/incident_wavelength", 0.1, "nm")
with case("negative", distance=(-0.2, "m")): put("entry/instrument/beam/incident_energy", 12.398419843, "keV")
with case("against the beam", distance=(9, "m")):
    put("entry/instrument/beam/incident_wavelength", [0.9, 1.2]), put("entry/instrument/beam/incident_wavelength_weights", [2, 1])
    module(D + "module", "module_offset")
    shift(D + "module/module_offset", 1, [7.5, 15, 0], "/" + D + "z"), shift(D + "z", [-200], [0, 0, 1])
with case("chain never filled in"):
    put("entry/instrument/monochromator/wavelength", [1, 1, 1], "A")
    module(D + "module", "."), shift(D + "module/module_offset", [0, 0, 0], [0, 0, 0], "/" + D + "z"), shift(D + "z", 0, [0, 0, 1])
with case("chain of the distance alone", distance=(9, "m")):
    put("entry/instrument/beam/incident_wavelength", 1)
    module(D + "module", D + "z", size=(8, 6)), shift(D + "z", [200, 200.001, 199.999], [0, 0, 1])
with case("other names", detector="entry/beamline/pilatus/"):
    group("entry/beamline", "instrument"), group("entry/beamline/diode", "detector"), group("entry/beamline/pilatus", "detector")
    group("entry/beamline/xrays", "beam"), put("entry/beamline/xrays/incident_wavelength", 1, "angstrom")
`)
	for _, stem := range []string{"units", "negative", "against the beam", "chain never filled in", "chain of the distance alone", "other names"} {
		frames, warnings := framesOf(t, stem+".h5")
		g, want := frames[2].Series.Geometry, []float64{1, 0.2, 75e-6, 75e-6, 100, 200}
		for i, got := range []float64{g.Wavelength, g.Distance, g.PixelX, g.PixelY, g.BeamX, g.BeamY} {
			if math.Abs(got-want[i]) > 1e-6*want[i] || warnings != "" || frames[0].Series != frames[2].Series {
				t.Fatalf("%s: got %+v, want %v; %s", stem, g, want, warnings)
			}
		}
	}
}

func TestPlainFieldsMayMoveOrStandForABrokenChain(t *testing.T) {
	filetest.Fixtures(t, masters+`
with case("jitter", distance=([200, 200.03, 199.97], "mm")): pass
with case("moving", distance=([100, 200, 300], "mm")): pass
with case("stopped", distance=([100, 200, 300], "mm")): put(DS + "nimages", 5)
with case("broken"): module(D + "module", "/nowhere")
`)
	for stem, want := range map[string]float64{"jitter": 0.2, "moving": 0.3, "stopped": 0.3, "broken": 0.2} {
		frames, warnings := framesOf(t, stem+".h5")
		if got := frames[2].Series.Geometry.Distance; math.Abs(got-want) > 1e-12 || strings.Contains(warnings, "/nowhere does not exist") != (stem == "broken") {
			t.Errorf("%s: the last distance is %g, with the warnings %q", stem, got, warnings)
		}
	}
}

func TestWhatCannotBePlacedHasNoDistanceAndSaysWhy(t *testing.T) {
	filetest.Fixtures(t, masters+`
with case("furlong", distance=(1, "furlong")): pass
with case("does not exist"): module(D + "module", "/nowhere"), turn(D + "transformations/arm", 30, [1, 0, 0])
with case("loop"): module(D + "module", "/a"), shift("a", 1, [0, 0, 1], "b"), shift("b", 1, [0, 0, 1], "a")
with case("grad"): module(D + "module", "/z"), shift("z", 99, [0, 0, 1], "/arm"), turn("arm", 30, [1, 0, 0], units="grad")
with case("swung by 25.0"): put(D + "goniometer/two_theta", [25, 25, 25], "degree")
with case("no NXdetector_module"): put(D + "depends_on", "arm"), turn(D + "arm", 25, [1, 0, 0])
with case("several values", distance=([0.1, 0.2], "m")): pass
with case("same pixels"): module(D + "a", "/z"), module(D + "b", "/z"), shift("z", 99, [0, 0, 1])
with case("has 6 rows from row 3"): module(D + "a", "/z", size=(3, 8)), module(D + "b", "/z", (3, 0)), shift("z", 99, [0, 0, 1])
with case("has several", detector="entry/instrument/saxs/"):
    group("entry/instrument/saxs", "detector"), group("entry/instrument/waxs", "detector"), put("entry/instrument/waxs/x_pixel_size", 1)
`)
	for _, cause := range []string{
		"furlong", "does not exist", "loop", "grad", "swung by 25.0", "no NXdetector_module", "several values", "same pixels", "has 6 rows from row 3", "has several",
	} {
		frames, warnings := framesOf(t, cause+".h5")
		if s := frames[0].Series; s.Geometry.Distance != 0 || s.Setup != nil || frames[0].Err != nil {
			t.Errorf("%s: %+v, %v", cause, s, frames[0].Err)
		}
		filetest.Mentions(t, errors.New(strings.ReplaceAll(warnings, cause+".h5", "")), cause)
	}
}

// The expected corners are products of 4 by 4 matrices, as the NeXus manual defines a chain.
func TestChainsPlaceEveryPanelOfEveryFrame(t *testing.T) {
	filetest.Fixtures(t, masters+`
def T(*v):
    m = np.eye(4); m[:3, 3] = v
    return m
def R(axis, degrees):
    m, (i, j), a = np.eye(4), ((1, 2), (2, 0), (0, 1))["xyz".index(axis)], np.radians(degrees)
    m[i, i], m[i, j], m[j, i], m[j, j] = np.cos(a), -np.sin(a), np.sin(a), np.cos(a)
    return m
want = {}
def panel(m, column=0, row=0, width=8, height=6):
    corners = [(m @ [-0.075 * x, -0.075 * y, 0, 1])[:3] / 1e3 for x, y in ((0, 0), (width, 0), (0, height))]
    return {"Area": [column, row, width, height], "Corners": [dict(zip("XYZ", c)) for c in corners]}
def always(*panels): return [panels] * 3

with case("offsets"):
    module(D + "module", "module_offset", offset=[1, 2, 0], offset_units="cm")
    shift(D + "module/module_offset", 3, [0, 1, 0], "../stage/roll", offset=[4, 0, 0])
    turn(D + "stage/roll", np.radians(10), [0, 0, 2], "z", "rad", offset=[0, 0.005, 0], offset_units="m")
    shift(D + "stage/z", 0.1, [0, 0, 1], "/entry/arm", "m"), turn("entry/arm", 40, [0, 1, 0])
    want["offsets"] = always(panel(R("y", 40) @ T(0, 0, 100) @ T(0, 5, 0) @ R("z", 10) @ T(4, 3, 0) @ T(10, 20, 0)))
with case("modules"):
    shift(D + "z", 100, [0, 0, 1])
    turn(D + "quadrant", 90, [0, 0, 1], "z", offset=[5, 0, 0], offset_units="mm"), shift(D + "beside", 7, [1, 0, 0], "z")
    module(D + "first", "/" + D + "quadrant", size=(2, 8)), module(D + "second", "/" + D + "beside", (3, 1), (3, 5))
    want["modules"] = always(panel(T(5, 0, 100) @ R("z", 90), height=2), panel(T(7, 0, 100), 1, 3, 5, 3))
with case("planes", shape=(3, 2, 6, 8)):
    shift(D + "z", 100, [0, 0, 1]), shift(D + "beside", 7, [1, 0, 0], "z")
    module(D + "first", "/" + D + "z", (1, 2, 0), (1, 4, 8)), module(D + "second", "/" + D + "beside", (0, 0, 0), (1, 6, 8))
    want["planes"] = always(panel(T(0, 0, 100), row=8, height=4), panel(T(7, 0, 100)))
with case("moving"):
    module(D + "module", "/z"), shift("z", 100, [0.1, 0.2, 1], "/arm"), turn("arm", [0, 20, 120], [1, 0, 0])
    want["moving"] = [[panel(R("x", angle) @ T(10, 20, 100))] for angle in (0, 20, 120)]
for stem, swing in ("laboratory", R("x", 30)), ("laboratory without the arm", np.eye(4)):
    with case(stem):
        module(D + "module", ".", fast=swing[:3, :3] @ [-1, 0, 0], slow=swing[:3, :3] @ [0, -1, 0])
        put(D + "depends_on", "/" + D + "geometry/orientation"), turn(D + "geometry/orientation", np.pi, [0, 0, 1], "translation", "rad")
        shift(D + "geometry/translation", 0.1, [0.1, 0.2, 1], "/" + D + "transformations/two_theta", "m")
        turn(D + "transformations/two_theta", [30, 30, 30], [1, 0, 0], units="degree")
        want[stem] = always(panel(R("x", 30) @ T(10, 20, 100)))
with case("behind, on stages"):
    module(D + "module", "/pitch"), turn("pitch", 110, [1, 0, 0], "z"), shift("z", 100, [0.1, -1, -0.3])
    want["behind, on stages"] = always(panel(T(10, -100, -30) @ R("x", 110)))
with case("behind, in the laboratory"):
    swing = R("x", 150)
    module(D + "module", "/z", fast=swing[:3, :3] @ [-1, 0, 0], slow=swing[:3, :3] @ [0, -1, 0]), shift("z", 100, [0.1, -0.5, -1])
    want["behind, in the laboratory"] = always(panel(T(10, -50, -100) @ swing))
json.dump(want, open("want.json", "w"))
`)
	var cases map[string][][]struct {
		Area    [4]int
		Corners [3]geometry.Vector
	}
	if text, err := os.ReadFile("want.json"); err != nil || json.Unmarshal(text, &cases) != nil || len(cases) < 5 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for stem, want := range cases {
		frames, warnings := framesOf(t, stem+".h5")
		for i, f := range frames {
			panels := f.Series.Setup.Panels
			if len(panels) != len(want[i]) || warnings != "" {
				t.Fatalf("%s: %d panels; %s", stem, len(panels), warnings)
			}
			for j, p := range panels {
				left, top := float64(p.Column), float64(p.Row)
				for k, corner := range []geometry.Vector{p.At(left, top), p.At(left+float64(p.Width), top), p.At(left, top+float64(p.Height))} {
					if w := want[i][j]; corner.Plus(-1, w.Corners[k]).Length() > 1e-12 || w.Area != [4]int{p.Column, p.Row, p.Width, p.Height} {
						t.Errorf("%s, frame %d: corner %d of %+v is at %v, want %v", stem, i, k, p, corner, w)
					}
				}
			}
		}
		if distance := frames[2].Series.Geometry.Distance; distance != 0 {
			t.Errorf("%s: the plain geometry, which faces the beam, has a distance of %g", stem, distance)
		}
	}
}

func TestEachFrameHasItsOwnWavelength(t *testing.T) {
	filetest.Fixtures(t, masters+`
W = "entry/instrument/beam/incident_wavelength"
with case("shots"): put(W, [0.125, 0.1, np.nan], "nm")
with case("spectra"): put(W, [1, 1.5], "A"), put(W + "_weights", [[1, 1], [1, 0], [0, 0]])
with case("lcls"): put("LCLS/photon_energy_eV", [12398.419843 / 1.25, 12398.419843, 0])
with case("too few"): put(W, [1, 1.25], "A")
`)
	for stem, want := range map[string][3]float64{"shots": {1.25, 1, 0}, "spectra": {1.25, 1, 0}, "lcls": {1.25, 1, 0}, "too few": {}} {
		frames, warnings := framesOf(t, stem+".h5")
		for i, f := range frames {
			if s := f.Series; math.Abs(s.Geometry.Wavelength-want[i]) > 1e-9 || want[0] != 0 && math.Abs(s.Setup.Beam.Nominal-want[0]) > 1e-9 || (warnings != "") != (want[0] == 0) {
				t.Errorf("%s, frame %d: %+v of %+v, want %g; %s", stem, i, s.Geometry, s.Setup, want[i], warnings)
			}
		}
	}
}

func shotsOf(frames []filetest.Frame) (shots []frame.Shot) {
	for _, f := range frames {
		if all := f.Image.Meta.(*frame.Meta).Shots; all != nil {
			shots = append(shots, all[len(shots)%len(all)])
		}
	}
	return shots
}

func TestFramesCarryTheirTimesAnglesAndMotors(t *testing.T) {
	filetest.Fixtures(t, masters+`
S = "entry/sample/"
with case("chain", count_time=(90, "ms"), frame_time=(0.1, "s")):
    put("entry/start_time", "2024-07-24T12:09:13+02:00"), put(S + "depends_on", "phi")
    turn(S + "phi", 15, [0, 1, 0], "x"), shift(S + "x", [1, 2, 4], [1, 0, 0], "omega"), turn(S + "omega", [10, 10.5, 11], [-2, 0, 0])
with case("dectris", count_time=(0.09, "s"), start_time=([0, 0.15, 0.2], "s")):
    put(DS + "data_collection_date", "2024-07-24T10:09:13.000"), put(DS + "ntrigger", 3)
    put(S + "goniometer/omega", [10, 10.5, 11], "degree"), put(S + "goniometer/omega_end", [10.25, 10.75, 11.25], "degree")
with case("triggers", frame_time=(0.1, "s")): put("entry/start_time", "2024-07-24T10:09:13Z"), put(DS + "ntrigger", 3)
`)
	for stem, want := range map[string]string{
		"chain": `{"Start":"2024-07-24T10:09:13.2Z","Exposure":90000000,"Angle":11,"Turn":0.5,"HasAngle":true,"Motors":[{"Name":"x","Unit":"mm","Position":4}]}` +
			`[{"Name":"phi","Direction":{"X":0,"Y":1,"Z":0},"Angle":15,"Scanned":false},{"Name":"omega","Direction":{"X":-1,"Y":0,"Z":0},"Angle":0,"Scanned":true}]`,
		"dectris": `{"Start":"2024-07-24T10:09:13.2Z","Exposure":90000000,"Angle":11,"Turn":0.25,"HasAngle":true,"Motors":null}` +
			`[{"Name":"omega","Direction":{"X":0,"Y":0,"Z":0},"Angle":0,"Scanned":true}]`,
		"triggers": `{"Start":"0001-01-01T00:00:00Z","Exposure":0,"Angle":0,"Turn":0,"HasAngle":false,"Motors":null}null`,
	} {
		frames, _ := framesOf(t, stem+".h5")
		last := shotsOf(frames)[2]
		last.Start = last.Start.UTC()
		shot, _ := json.Marshal(last)
		axes, _ := json.Marshal(cmp.Or(frames[2].Series.Setup, &geometry.Setup{}).Goniometer)
		if got := string(shot) + string(axes); got != want {
			t.Errorf("%s:\n got %s\nwant %s", stem, got, want)
		}
	}
}

func TestPixelsBelowTheUnderloadOrOfAPilatusOrEigerAreMasked(t *testing.T) {
	filetest.Fixtures(t, masters+`
with case("zero", dtype="i4", underload_value=(0, None)): pass
with case("negative", dtype="i2", underload_value=(-5, None)): pass
with case("unsigned", underload_value=(0.5, None), description=("Dectris EIGER2", None)): pass
with case("described", dtype="i4", underload_value=(-1, None), description=("Eiger 16M", None)): pass
with case("areadetector", dtype="i4"): put("entry/instrument/NDAttributes/CameraModel", np.array([b"Pilatus"] * 300))
with case("attribute", dtype="i4"): f[DATA].attrs["Model"] = "Pilatus3"
with case("exchange", dtype="i4"): put("measurement/instrument/detector/model", "Eiger2 1M")
with case("path", dtype="i4"): f.move(DATA, "1.1/instrument/pilatus/data")
with case("other", dtype="i4", description=("JUNGFRAU", None)): pass
`)
	type floor struct {
		negative  bool
		underload int64
	}
	for stem, want := range map[string]floor{
		"zero": {true, 0}, "negative": {false, -5}, "unsigned": {false, 1}, "described": {true, -1}, "areadetector": {true, 0}, "other": {},
		"attribute": {true, 0}, "exchange": {true, 0}, "path": {true, 0},
	} {
		frames, _ := framesOf(t, stem+".h5")
		if got := (floor{frames[0].Series.MaskNegative, frames[0].Series.Underload}); got != want {
			t.Errorf("%s: %+v, want %+v", stem, got, want)
		}
	}
}
