package pixelmap

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels"
)

const writers = `
def hdf5(name, sets, **settings):
    with h5py.File(name, "w") as f:
        for path, data in sets.items():
            f.create_dataset(path, data=data, **settings)
def edf(name, frames, kind, keys=""):
    with open(name, "wb") as f:
        for frame in frames:
            f.write(f"{{\nByteOrder = LowByteFirst ;\nDataType = {kind} ;\nDim_1 = 7 ;\nDim_2 = 5 ;\n{keys}\n}}\n".encode() + frame.tobytes())
`

// compare checks maps of 5 rows of 7 against the float32 values that expect() wrote.
func compare(t *testing.T, expected string, names ...string) {
	t.Helper()
	want, _ := os.ReadFile(expected + ".raw")
	for _, name := range names {
		var m Map
		if err := m.UnmarshalText([]byte(name)); err != nil {
			t.Error(err)
			continue
		}
		if width, height := m.Size(); width != 7 || height != 5 || m.Name() != name {
			t.Fatalf("%s has %d rows of %d, and the name %q", name, height, width, m.Name())
		}
		for i, got := range kernels.View[float32](m.Table().Bytes()) {
			if want := kernels.View[float32](want)[i]; got != want && (!math.IsNaN(float64(got)) || !math.IsNaN(float64(want))) {
				t.Errorf("pixel %d of %s is %g, and NumPy has %g", i, name, got, want)
				break
			}
		}
	}
}

func TestEveryWayToSaveAStackGivesItsMean(t *testing.T) {
	filetest.Fixtures(t, writers+`
s = rng.integers(0, 120, (4, 5, 7))
mean = s.mean(0)
expect("want", mean.astype("f4"))
data_file("run_1.h5", s[:2].astype("u2")), data_file("run_2.h5", s[2:].astype("u2"))
master("run", 2, flatfield=mean, pixel_mask=np.ones((5, 7), "u4")).close()
hdf5("two.h5", {"dark": s + 1, "flat": s})
os.mkdir("maps")
os.chdir("maps")
for dtype in "u1", "i1", ">u2", "i2", "u4", ">i4", "u8", "i8", "f2", ">f2", "f4", ">f4", "f8", ">f8":
    np.save(dtype, s.astype(dtype))
    hdf5(dtype + ".h5", {"any/name": s.astype(dtype)}, compression="gzip", chunks=(3, 2, 4))
np.save("one", mean), np.save("columns", np.asfortranarray(s)), np.save("one_by_columns", np.asfortranarray(mean))
hdf5("flatfield.h5", {"flatfield": mean})
edf("long.edf", s, "Signed64"), edf("short.edf", s.astype("u2"), "UnsignedShort"), edf("double.edf", [mean], "DoubleValue")
`)
	names, _ := filepath.Glob("maps/*")
	compare(t, "want", append(names, "run_master.h5", "run_master.h5:/entry/instrument/detector/detectorSpecific/flatfield", "two.h5::/flat")...)
}

func TestPixelsWithNoDataAreUnknown(t *testing.T) {
	filetest.Fixtures(t, writers+`
s = rng.integers(0, 120, (2, 5, 7))
mean = s.mean(0).astype("f4")
mean[:, 6] = np.nan
expect("want", mean)
def marked(dtype, value):
    frames = s.astype(dtype)
    frames[1, :, 6] = value
    return frames
for dtype, value in dict(u2=65535, i4=-2**31, u8=2**64 - 1, f4=np.inf, f8=1e300, f2=np.nan).items():
    np.save(dtype, marked(dtype, value))
    hdf5(dtype + ".h5", {"data": marked(dtype, value)})
edf("integer.edf", marked("i2", -9), "SignedShort", "Dummy = -10 ;\nDDummy = 1 ;")
edf("float.edf", marked("f4", -10.05), "FloatValue", "Dummy = -10 ;")
edf("gaps.edf", marked("i4", -1), "SignedInteger", "detector = PILATUS 1M ;")
hdf5("part", {"data": s[:, :, :6]})
with h5py.File("virtual.h5", "w") as f:
    layout = h5py.VirtualLayout(s.shape, s.dtype)
    layout[:, :, :6] = h5py.VirtualSource("part", "data", (2, 5, 6))
    f.create_virtual_dataset("dark", layout)
`)
	names, _ := filepath.Glob("*.[nhe]*")
	compare(t, "want", names...)
}

func TestFloatsOfAPilatusMayBeNegative(t *testing.T) {
	filetest.Fixtures(t, writers+`
dark = np.arange(-20, 15, dtype="f4").reshape(5, 7) / 4
edf("dark.edf", [dark], "FloatValue", "detector = PILATUS 1M ;")
expect("want", np.where(np.isin(dark, [-1, -2]), np.float32(np.nan), dark))
`)
	compare(t, "want", "dark.edf")
}

func TestAMapKnowsItsFiles(t *testing.T) {
	filetest.Fixtures(t, `run("dark", [1, 1]).close()`)
	if m, err := Read("dark_master.h5"); err != nil || !slices.Equal(m.Files(), []string{"dark_1.h5", "dark_2.h5", "dark_master.h5"}) {
		t.Error(m.Files(), err)
	}
}

func TestRefusalsNameTheFile(t *testing.T) {
	filetest.Fixtures(t, writers+`
s = np.ones((2, 5, 7), "u2")
np.save("line", s[0, 0])
hdf5("two.h5", {"a": s, "b": s})
hdf5("channels.h5", {DATA: [s, s]})
run("short", [2, 2], absent=[2], nimages=4).close()
run("bare", [2], absent=[1], flatfield=s[0]).close()
edf("cut.edf", [s[0], s[0, :2]], "UnsignedShort")
edf("mixed.edf", [s[0]], "UnsignedShort", "Dim_1 = 5 ; Dim_2 = 7 ;"), edf("other", [s[0]], "UnsignedShort")
open("mixed.edf", "ab").write(open("other", "rb").read())
open("notes.txt", "w").write("not a picture of any kind")
`)
	for name, cause := range map[string]string{
		"line.npy": "(7,)", "two.h5": "choose one", "channels.h5": "2 channels", "cut.edf": "cut short", "mixed.edf": "(7, 5)",
		"notes.txt": "may be a .npy", "absent.npy": "no such file",
	} {
		_, err := Read(name)
		filetest.Mentions(t, err, "the dark or flat", name, cause)
	}
	for name, absent := range map[string]string{"short_master.h5": "short_2.h5", "bare_master.h5": "bare_1.h5"} {
		_, err := Read(name)
		filetest.Mentions(t, err, "missing", absent)
	}
}

func TestARootConfinesAndLimits(t *testing.T) {
	filetest.Fixtures(t, writers+`
os.mkdir("root")
s = np.ones((2, 5, 7), "u2")
np.save("outside", s), np.save("root/inside", s), data_file("outside.h5", s)
os.symlink("../outside.npy", "root/link.npy")
with h5py.File("root/link.h5", "w") as f:
    f[DATA] = h5py.ExternalLink("../outside.h5", DATA)
np.lib.format.open_memmap("root/huge.npy", "w+", "u1", (9000, 9000))
`)
	var m Map
	if err := m.UnmarshalUnder("root", "inside.npy"); err != nil || m.Name() != "inside.npy" {
		t.Error(m, err)
	}
	for name, cause := range map[string]string{
		"../outside.npy": "under root", "link.npy": "under root", "link.h5": "under root", "link.h5:/entry/data/data": "under root", "huge.npy": "over 256 MiB",
	} {
		filetest.Mentions(t, m.UnmarshalUnder("root", name), name, cause)
	}
}
