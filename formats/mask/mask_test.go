package mask

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/internal/npy"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestEveryWayToSaveAMaskGivesTheSame(t *testing.T) {
	filetest.Fixtures(t, `
m = rng.random((37, 41)) < 0.1
expect("want", m)
os.mkdir("masks")
os.chdir("masks")
for name, dtype in dict(bool="?", u1="u1", i2="<i2", big=">i4", i8="i8", f2="f2", f4="f4", big_float=">f8").items():
    np.save(name, np.where(m, -1, -0.0 if "f" in dtype else 0).astype(dtype))
np.save("high_bit", m.astype("u4") << 31)
np.save("nan", np.where(m, np.nan, 0))
np.save("fortran", np.asfortranarray(m))
np.save("stack_of_one", m[None])
with open("version_3 without a suffix", "wb") as f:
    np.lib.format.write_array(f, m, (3, 0))
def hdf5(name, sets, **settings):
    with h5py.File(name, "w") as f:
        for path, data in sets.items():
            f.create_dataset(path, data=data, **settings)
hdf5("only.h5", {"any/name": m}, compression="gzip")
hdf5("named.h5", {"dark": ~m, "Mask": m.astype("f4")})
hdf5("master.h5", {DS + "pixel_mask": m.astype("u4") << 31, DS + "other_mask": ~m})
hdf5("../two.h5", {"a": ~m, "b": m[None]})
with h5py.File("virtual.h5", "w") as f:
    layout = h5py.VirtualLayout(m.shape, "u1")
    hdf5("../part.h5", {"data": m.astype("u1")})
    layout[:9], layout[9:] = (h5py.VirtualSource("../part.h5", "data", m.shape)[rows] for rows in (slice(9), slice(9, None)))
    f.create_virtual_dataset("mask", layout, fillvalue=1)
`)
	want, _ := os.ReadFile("want.raw")
	names, _ := filepath.Glob("masks/*")
	for _, name := range append(names, "two.h5:/b", "two.h5::/b") {
		mask, err := Read(name)
		if err != nil {
			t.Error(err)
		} else if width, height := mask.Size(); width != 41 || height != 37 || !bytes.Equal(filetest.MaskBytes(mask), want) {
			t.Errorf("%s differs from NumPy's", name)
		}
	}
}

func TestAMaskOfModulesIsStacked(t *testing.T) {
	filetest.Fixtures(t, `
m = rng.random((3, 4, 5)) < 0.4
expect("want", m.reshape(12, 5))
np.save("rows", m), np.save("columns", np.asfortranarray(m))
`)
	want, _ := os.ReadFile("want.raw")
	for _, name := range []string{"rows.npy", "columns.npy"} {
		if mask, err := Read(name); err != nil || !bytes.Equal(filetest.MaskBytes(mask), want) {
			t.Errorf("%s differs from NumPy's: %v", name, err)
		}
	}
}

func TestTIFFMasks(t *testing.T) {
	// NumPy's counts of the pixels that are not zero; the floats include -0.
	for name, want := range map[string]int{"bits.tif": 131, "float.tif": 121, "big_endian.tif": 218} {
		mask, err := Read(filetest.Image(name))
		if err != nil {
			t.Fatal(err)
		}
		if got := bytes.Count(filetest.MaskBytes(mask), []byte{1}); got != want {
			t.Errorf("%s masks %d pixels, want %d", name, got, want)
		}
	}
}

// The masks are lopsided, and mask.npy is how they lie on the frame.
func TestOtherProgramsMasks(t *testing.T) {
	want, err := Read(filetest.Image("mask.npy"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"mask.edf", "float_mask.edf", "fit2d.msk", "fit2d.msk.gz", "dioptas.mask"} {
		mask, err := Read(filetest.Image(name))
		if err != nil {
			t.Error(err)
		} else if width, _ := mask.Size(); width != 37 || !bytes.Equal(filetest.MaskBytes(mask), filetest.MaskBytes(want)) {
			t.Errorf("%s differs from NumPy's", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	filetest.Fixtures(t, `
m = np.zeros((5, 7), "u1")
for name, array in dict(line=m[0], stack=[[m, m]] * 2, text=m.astype("U1"), objects=m.astype(object), none=m[:0], cut=m).items():
    np.save(name, array)
os.truncate("cut.npy", 140)
with open("huge.npy", "wb") as f:
    np.lib.format.write_array_header_1_0(f, dict(descr="<u8", fortran_order=False, shape=(2**40, 2**40)))
import gzip
open("picture.gz", "wb").write(gzip.compress(b"\x89PNG\r\n\x1a\n" + bytes(99)))
np.savez("zipped", m)
np.savetxt("mask.txt", m)
open("empty.npy", "w")
with h5py.File("two.h5", "w") as f:
    f["a"], f["b"] = m, m
master("dangling", 0, pixel_mask=h5py.ExternalLink("meta.h5", "mask")).close()
`)
	for name, cause := range map[string]string{
		"line.npy": "(7,)", "stack.npy": "(2, 2, 5, 7)", "text.npy": "U1", "objects.npy": "|O", "none.npy": "(0, 7)",
		"cut.npy": "140 of 163", "huge.npy": "268435456", "zipped.npz": ".npz", "mask.txt": "unsupported", "empty.npy": "cut short",
		"absent.npy": "no such file", ".": "regular", "cut.npy:/a": "no HDF5 file",
		"two.h5": "two.h5:/a or two.h5:/b", "two.h5:/c": "/c",
		filetest.Image("pages.tif"): "several pages", filetest.Image("rgb.tif"): "RGB",
		filetest.Image("frames.edf.gz"): "several pages", "picture.gz": "unsupported: picture.gz: it is a PNG",
	} {
		_, err := Read(name)
		file, _, _ := strings.Cut(name, ":")
		filetest.Mentions(t, err, "the mask", file, cause)
	}
	_, err := Read("dangling_master.h5")
	filetest.Mentions(t, err, "meta.h5")
}

func FuzzNPY(f *testing.F) {
	f.Add([]byte(npy.Magic + "\x01\x00\x3a\x00{'descr': '<u2', 'fortran_order': True, 'shape': (2, 3), }" + "\x00\x00ab\x00\x00cdefgh"))
	f.Add([]byte(npy.Magic + "\x02\x00\x22\x00\x00\x00{'descr': '>f4', 'shape': (1,1,2)}" + "\x80\x00\x00\x00abcd"))
	f.Fuzz(func(t *testing.T, content []byte) {
		array, err := pixelfile.ParseNPY("a.npy", bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return
		}
		mask, err := readNPY(pixelfile.Limits{}, array)
		if err == nil && len(filetest.MaskBytes(mask)) > len(content) {
			t.Error("the mask has more pixels than its file has bytes")
		}
	})
}

func TestNothingOutsideARootIsReadOrToldOf(t *testing.T) {
	filetest.Fixtures(t, `
m = rng.random((6, 7)) < 0.3
expect("want", m)
for folder in "root/sub", "outside":
    os.makedirs(folder)
    np.save(folder + "/m", m)
    m.astype("u1").tofile(folder + "/m.raw")
    with h5py.File(folder + "/m.h5", "w") as f:
        f["mask"] = m.astype("u1")
for prefix, target in ("in", "sub/m"), ("out", "../outside/m"), ("far", os.path.abspath("outside/m")), ("hop", "out_symbolic"):
    for suffix in ".npy", ".h5":
        os.symlink(target + suffix, f"root/{prefix}_symbolic{suffix}")
    with h5py.File(f"root/{prefix}_link.h5", "w") as f:
        f["mask"] = h5py.ExternalLink(target + ".h5", "mask")
    with h5py.File(f"root/{prefix}_virtual.h5", "w") as f:
        layout = h5py.VirtualLayout(m.shape, "u1")
        layout[:] = h5py.VirtualSource(target + ".h5", "mask", m.shape)
        f.create_virtual_dataset("mask", layout)
with h5py.File("root/storage.h5", "w") as f:
    f.create_dataset("mask", m.shape, "u1", external=[(os.path.abspath("outside/m.raw"), 0, m.size)])
os.symlink("../outside", "root/folder")
os.symlink("/dev/zero", "root/device")
os.mkfifo("root/pipe")
with h5py.File("root/huge.h5", "w") as f:
    f.create_dataset("mask", (16000, 16000), "u8", chunks=True)
np.lib.format.open_memmap("root/huge.npy", "w+", "u8", (16000, 16000))
`)
	here, _ := os.Getwd()
	want, _ := os.ReadFile("want.raw")
	for _, name := range []string{"sub/m.npy", "sub/m.h5:/mask", here + "/root/sub/m.npy", "in_symbolic.npy", "in_link.h5:/mask", "in_virtual.h5"} {
		if mask, err := ReadUnder("root", name); err != nil || !bytes.Equal(filetest.MaskBytes(mask), want) {
			t.Errorf("%s differs from NumPy's: %v", name, err)
		}
	}
	for _, name := range []string{"huge.h5", "huge.npy"} {
		if _, err := ReadUnder("root", name); err == nil || !strings.Contains(err.Error(), "over 256 MiB") {
			t.Errorf("%s: %v", name, err)
		}
	}
	names := []string{"../outside/m.npy", here + "/outside/m.npy", "folder/m.npy", "folder/m.h5:/mask", "storage.h5", "device", "pipe", "sub", ""}
	for _, prefix := range []string{"out", "far", "hop"} {
		names = append(names, prefix+"_symbolic.npy", prefix+"_link.h5", prefix+"_link.h5:/mask", prefix+"_virtual.h5")
	}
	refusals := map[string]string{}
	for _, name := range names {
		if _, err := ReadUnder("root", name); err == nil {
			t.Errorf("%s was read", name)
		} else {
			refusals[name] = err.Error()
		}
	}
	if err := os.RemoveAll("outside"); err != nil {
		t.Fatal(err)
	}
	for name, before := range refusals {
		if _, err := ReadUnder("root", name); err == nil || err.Error() != before {
			t.Errorf("%s: with its target, %s; without, %v", name, before, err)
		}
	}
}
