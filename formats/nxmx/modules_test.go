package nxmx_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/mask"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels/geometry"
)

const withModules = `
a = counts((3, 4, 5, 7))
def place(f, origins, size=(1, 5, 7)):
    for i, origin in enumerate(origins):
        module = f.create_group(f"{D}part{i}")
        module.attrs["NX_class"], module["data_origin"], module["data_size"] = "NXdetector_module", origin, size
four = [(i, 0, 0) for i in range(4)]
def case(name, frames=a, origins=four, size=(1, 5, 7), mask=None, **settings):
    with h5py.File(name + ".h5", "w") as f:
        f.create_dataset(DATA, data=frames, **settings) if settings else direct(f, frames)
        place(f, origins, size)
        if mask is not None:
            f.create_dataset(D + "pixel_mask", data=mask, compression="gzip")
    expect(name + ".h5", frames)
`

// masks checks one mask of every frame, or zeros where there is none, against a file of expect().
func masks(t *testing.T, frames []filetest.Frame, name string, of func(*frame.Series) *frame.Mask) {
	t.Helper()
	var got []byte
	for _, f := range frames {
		if mask := of(f.Series); mask != nil {
			got = append(got, filetest.MaskBytes(mask)...)
		} else {
			got = append(got, make([]byte, f.Image.Width*f.Image.Height)...)
		}
	}
	if want, _ := os.ReadFile(name + ".raw"); !bytes.Equal(got, want) {
		t.Errorf("%s: got the masks %v, want %v", name, got, want)
	}
}

func TestModulesAreStacked(t *testing.T) {
	filetest.Fixtures(t, withModules+`
case("whole")
case("contiguous", chunks=None)
case("each", chunks=(1, 1, 5, 7), compression="gzip")
case("tiles", chunks=(2, 3, 2, 7), compression="gzip")
case("library", a % 100, chunks=(1, 4, 5, 7), scaleoffset=0)
case("quadrants", a.reshape(3, 2, 2, 5, 7), [(i // 2, i % 2, 0, 0) for i in range(4)], (1, 1, 5, 7))
case("one_group", origins=[(0, 0, 0)], size=(4, 5, 7))
case("one_frame", a[0])
case("unstated", origins=[])
case("unstated_quadrants", a.reshape(3, 2, 2, 5, 7), [])
case("frame_in_origin", a[0], [(0, 0, 0)], (4, 5, 7))
case("beyond", a[:, 0])
case("slab", a.reshape(3, 20, 7), [])
with master("run", 2) as f:
    place(f, four)
data_file("run_1.h5", a[:2])
data_file("run_2.h5", a[2:].reshape(2, 2, 5, 7))
expect("run_master.h5", a)
`)
	for _, c := range []struct {
		name          string
		modules, rows int
		statuses      string
	}{
		{"whole", 0, 20, "ooo"}, {"contiguous", 4, 20, "ooo"}, {"each", 1, 20, "ooo"}, {"tiles", 0, 20, "ooo"}, {"library", 0, 20, "ooo"},
		{"quadrants", 0, 20, "ooo"}, {"one_group", 0, 20, "ooo"}, {"one_frame", 0, 20, "o"}, {"run_master", 0, 20, "ood"},
		{"unstated", 4, 20, "ooo"}, {"unstated_quadrants", 4, 20, "ooo"}, {"slab", 4, 20, "ooo"},
		{"frame_in_origin", 0, 5, "oooo"}, {"beyond", 0, 5, "ooo"},
	} {
		frames := filetest.Drain(t, open(t, c.name+".h5", nxmx.Options{Storage: geometry.Storage{Modules: c.modules}}), 1<<20)
		if got, first := filetest.Statuses(frames), frames[0]; got != c.statuses || first.Image.Height != c.rows || c.name == "whole" && !first.Chunk {
			t.Errorf("%s: got %s of %d rows, compressed %v", c.name, got, first.Image.Height, first.Chunk)
		}
		filetest.Compare(t, frames, 0, c.name+".h5")
	}
	for _, name := range []string{"whole.h5", "unstated.h5"} {
		_, err := nxmx.Open(t.Context(), name, nxmx.Options{Storage: geometry.Storage{Modules: 5}})
		filetest.Mentions(t, err, name, "(3, 4, 5, 7)", "modules")
	}
}

func TestMasksOfModulesAreStacked(t *testing.T) {
	filetest.Fixtures(t, withModules+`
m = (rng.random(a.shape) < 0.3).astype("u1")
for name, mask in ("fixed", m[0]), ("slab", m[0].reshape(20, 7)), ("each", m):
    case(name, mask=mask)
    expect(name, m if name == "each" else m[[0, 0, 0]])
case("one_module", mask=m[0, 0])
with h5py.File("own.h5", "w") as f:
    f["dark"], f["mask"] = m[1, 0], m[0]
`)
	own := func(s *frame.Series) *frame.Mask { return s.Mask }
	for _, name := range []string{"fixed", "slab", "each"} {
		masks(t, read(t, name+".h5", "ooo"), name, own)
	}
	_, err := nxmx.Open(t.Context(), "one_module.h5", nxmx.Options{})
	filetest.Mentions(t, err, "(5, 7)", "(4, 5, 7)")
	for _, name := range []string{"own.h5", "fixed.h5"} {
		given, err := mask.Read(name)
		if err != nil {
			t.Fatal(err)
		}
		masks(t, filetest.Drain(t, open(t, "one_module.h5", nxmx.Options{Mask: given}), 1<<20), "fixed", own)
	}
}

func TestPixelsWithNoSourceAreUncovered(t *testing.T) {
	filetest.Fixtures(t, withModules+`
with h5py.File("source.h5", "w") as f:
    f[DATA] = a.reshape(12, 5, 7) % 99
source = h5py.VirtualSource("source.h5", DATA, (12, 5, 7))
def virtual(name, layout, origins=()):
    with h5py.File(name + ".h5", "w") as f:
        f.create_virtual_dataset(DATA, layout, fillvalue=100)
        place(f, origins)
    with h5py.File(name + ".h5") as f:
        expect(name + ".h5", f[DATA][...])
        expect(name, f[DATA][...] == 100)
layout = h5py.VirtualLayout((6, 10, 7), "u2")
layout[:, :5], layout[1:3, 5:], layout[4, 6:9, 2:5] = source[:6], source[6:8], source[8, :3, :3]
virtual("varying", layout)
layout = h5py.VirtualLayout((6, 11, 18), "u2")
layout[:, 1:, 2:9], layout[:, :5, 10:17] = h5py.VirtualSource("varying.h5", DATA, (6, 10, 7)), source[6:]
virtual("nested", layout)
layout = h5py.VirtualLayout((6, 4, 5, 7), "u2")
layout[:, 1], layout[:, 3] = source[:6], source[6:]
virtual("modules", layout, four)
`)
	uncovered := func(s *frame.Series) *frame.Mask { return s.Uncovered }
	for _, name := range []string{"varying", "nested", "modules"} {
		masks(t, read(t, name+".h5", "oooooo"), name, uncovered)
	}
	frames := filetest.Drain(t, open(t, "varying.h5", nxmx.Options{Mask: frame.NewMask(7, 10, make([]bool, 70))}), 1)
	if masks(t, frames, "varying", uncovered); frames[1].Series.Uncovered != nil || frames[1].Series != frames[2].Series {
		t.Errorf("frames that are covered have the series %+v and %+v", frames[1].Series, frames[2].Series)
	}
}
