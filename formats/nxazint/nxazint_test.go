package nxazint_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxazint"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func profile(intensity float64) *curve.Curve {
	return &curve.Curve{Unit: "2theta", X: []float64{1, 3}, Y: []float64{intensity, math.NaN()}, Error: []float64{0.5, math.NaN()}}
}

func writeSample(t *testing.T) {
	w, err := nxazint.Create("p.h5", nxazint.Description{
		Names: frame.Names{Sample: "LaB₆", Instrument: "I11"}, Wavelength: 0.5, Polarisation: true, PolarisationFactor: 0.95,
		Parameters: []nxazint.Parameter{{Name: "bins", Value: 2}, {Name: "split", Value: "bbox"}, {Name: "log", Value: true}},
	})
	if err == nil {
		err = errors.Join(w.AddFrame(4, profile(1)), w.AddFrame(6, profile(2)), w.Finish(profile(1.5), "two frames", true))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// The fields are those that the definition of NeXus 2025.11 requires.
func TestTheFileFollowsTheDefinition(t *testing.T) {
	t.Chdir(t.TempDir())
	writeSample(t)
	filetest.Python(t, ".", `
import silx.io.nxdata as nx
f = h5py.File("p.h5")
e, nan = f["entry"], np.nan
for name, want in {
    "definition": b"NXazint1d", "solid_angle_applied": 0, "polarization_applied": 1, "normalization_applied": 1, "instrument/name": b"I11",
    "instrument/monochromator/wavelength": 0.5, "instrument/source/name": b"unknown", "instrument/source/type": b"unknown", "instrument/source/probe": b"x-ray",
    "reduction/program": b"baton", "reduction/partial": 1, "reduction/input/unit": b"2th", "reduction/input/polarization_factor": 0.95,
    "data/I": [[1.5, nan]], "data/I_errors": [[0.5, nan]], "data/radial_axis": [1, 3], "frames/I": [[1, nan], [2, nan]], "frames/frame": [4, 6],
}.items():
    np.testing.assert_equal(e[name][()], np.array(want), name)
    assert e[name].shape == np.shape(want), name
assert abs(e["instrument/monochromator/energy"][()] - 24.79684) < 1e-5
assert all(e["reduction"][name][()] for name in ("version", "date", "reference"))
for name, kind in {"instrument": "NXinstrument", "instrument/monochromator": "NXmonochromator", "instrument/source": "NXsource", "reduction": "NXprocess", "reduction/input": "NXparameters"}.items():
    assert e[name].attrs["NX_class"] == kind
assert list(e["data"].attrs["axes"]) == [".", "radial_axis"] and e["data"].attrs["interpretation"] == "spectrum"
assert dict(e["data/I"].attrs) == {"long_name": "intensity", "units": "arbitrary units"} and e["data/radial_axis"].attrs["long_name"] == "2theta"
assert nx.get_default(f).signal.name == "/entry/data/I" and nx.NXdata(e["frames"]).errors.shape == (2, 2)
`)
}

// The stored file is the first of its format. Later releases may add to it, and change nothing.
func TestTheStoredFormatIsStillWritten(t *testing.T) {
	stored, _ := filepath.Abs("testdata/format-1.h5.gz")
	t.Chdir(t.TempDir())
	writeSample(t)
	filetest.Python(t, ".", fmt.Sprintf(`keeps("p.h5", %q, more_than=30, changing=("date", "version"))`, stored))
}

func TestOnlyEarlierProfilesAreReplaced(t *testing.T) {
	filetest.Fixtures(t, `h5py.File("frames.h5", "w")["data"] = [1]`)
	_, err := nxazint.Create("frames.h5", nxazint.Description{})
	filetest.Mentions(t, err, "frames.h5", "not overwritten")
	writeSample(t)
	writeSample(t)
	w, err := nxazint.Create("d.h5", nxazint.Description{})
	if err == nil {
		err = w.Finish(&curve.Curve{Unit: "d", X: []float64{1}, Y: []float64{1}}, "", false)
	}
	filetest.Mentions(t, err, "q or 2θ")
	if left, _ := os.ReadDir("."); len(left) != 2 {
		t.Errorf("the folder has %v", left)
	}
}
