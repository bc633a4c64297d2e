package nxmx_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestLostFramesAreNamed(t *testing.T) {
	filetest.Fixtures(t, `
run("last", [3, 3, 2], [3], nimages=8).close()
run("middle", [3, 3, 2], [2], numbers=False).close()
run("first", [3, 2], [1], nimages=5).close()
run("none", [3, 3], [1, 2], nimages=3, ntrigger=2).close()
run("aborted", [3, 1], nimages=3, ntrigger=2).close()
run("uneven", [2, 5, 1], numbers=False).close()
run("uneven_gap", [2, 5, 1], [2]).close()
run("long", [2] * 12, [5], nimages=24).close()
run("garbage", [2, 2, 2], nimages=6).close()
open("garbage_2.h5", "w").write("<html>Not found</html>")
run("reshaped", [2, 2]).close()
data_file("reshaped_2.h5", counts((2, 7, 5)))
for stem, numbers in ("truncated", False), ("headless", True):  # the numbers move part of the header to the end
    run(stem, [4, 4], numbers=numbers, shape=(100, 100)).close()
    os.truncate(stem + "_1.h5", os.path.getsize(stem + "_1.h5") - 100)

os.mkdir("there")
run("there/namesake", [2, 2], [2]).close()
data_file("namesake_2.h5", counts((2, 5, 7)))
a = counts((4, 5, 7))
for name, second in ("there/virtual.h5", "namesake_2.h5"), ("there/short.h5", "one.h5"), ("there/unmapped.h5", None):
    layout = h5py.VirtualLayout(a.shape, a.dtype)
    layout[:2] = h5py.VirtualSource("/moved/away/two.h5", DATA, (2, 5, 7))
    if second:
        layout[2:] = h5py.VirtualSource(second, DATA, (2, 5, 7))
    with h5py.File(name, "w") as f:
        f.create_virtual_dataset(DATA, layout)
    expect(name, a)
data_file("there/two.h5", a[:2])
data_file("there/one.h5", a[2:3])

for name, settings in ("unwritten.h5", {"chunks": (1, 5, 7)}), ("tile.h5", {"chunks": (1, 2, 7)}), ("unallocated.h5", {}):
    with h5py.File(name, "w") as f:
        data = f.create_dataset(DATA, a.shape, a.dtype, **settings)
        if settings:
            data[0], data[2:] = a[0], a[2:]
        if name == "tile.h5":
            data[1, :2] = a[1, :2]
    expect(name, a)

b = counts((3, 50, 50))
def spoil(name, change, **settings):
    with h5py.File(name, "w") as f:
        data = f.create_dataset(DATA, data=b, chunks=(1, 50, 50), **settings) if settings else direct(f, b)
        data.id.write_direct_chunk((1, 0, 0), change(data.id.read_direct_chunk((1, 0, 0))[1]))
    expect(name, b)
cut, flip = lambda c: c[:-40], lambda c: c[:99] + bytes([c[99] ^ 1]) + c[100:]
spoil("cut.h5", cut)
spoil("offset.h5", lambda c: c[:16] + b"\x0f\xff\xff" + c[19:])
spoil("huge.h5", lambda c: c * 40)
spoil("gzip_cut.h5", cut, compression="gzip")
spoil("gzip_flip.h5", flip, compression="gzip")
spoil("fletcher.h5", flip, fletcher32=True)
with h5py.File("loop.h5", "w") as f:
    layout = h5py.VirtualLayout(a.shape, a.dtype)
    layout[:] = h5py.VirtualSource(".", DATA, a.shape)
    f.create_virtual_dataset(DATA, layout)
expect("loop.h5", a)
`)
	for _, c := range []struct{ file, statuses, cause string }{
		{"last_master.h5", "oooooomm", "last_3.h5: no such file"},
		{"middle_master.h5", "ooommmoo", "middle_2.h5"},
		{"first_master.h5", "mmmoo", "first_1.h5"},
		{"none_master.h5", "mmmmmm", "none_1.h5"},
		{"aborted_master.h5", "oooomm", "aborted_2.h5"},
		{"uneven_master.h5", "oooooooo", ""},
		{"uneven_gap_master.h5", "oommmmmo", "uneven_gap_2.h5"},
		{"long_master.h5", "oooooooommoooooooooooooo", "long_5.h5"},
		{"garbage_master.h5", "ooddoo", "garbage_2.h5: not an HDF5 file"},
		{"reshaped_master.h5", "oodd", "(7, 5), and the others (5, 7)"},
		{"truncated_master.h5", "ooodoooo", "truncated_1.h5: the file is cut short"},
		{"headless_master.h5", "ddddoooo", "headless_1.h5: cut short"},
		{"there/namesake_master.h5", "oomm", "there/namesake_2.h5"},
		{"there/virtual.h5", "oomm", "there/namesake_2.h5"},
		{"there/short.h5", "ooom", "there/one.h5"},
		{"there/unmapped.h5", "oomm", "no source"},
		{"unwritten.h5", "omoo", "unwritten.h5: the frame was never written"},
		{"tile.h5", "omoo", "never written"},
		{"unallocated.h5", "mmmm", "never written"},
		{"cut.h5", "odo", "cut.h5: the chunk is cut short"},
		{"offset.h5", "odo", ""},
		{"huge.h5", "odo", "claims to be stored in"},
		{"gzip_cut.h5", "odo", "gzip"},
		{"gzip_flip.h5", "odo", "gzip"},
		{"fletcher.h5", "odo", "Fletcher"},
		{"loop.h5", "dddd", "loop"},
	} {
		t.Run(c.file, func(t *testing.T) {
			if frames := read(t, c.file, c.statuses); c.cause != "" {
				filetest.Mentions(t, frames[strings.IndexAny(c.statuses, "md")].Err, c.cause)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	filetest.Fixtures(t, `
def one(name, *args, **settings):
    with h5py.File(name, "w") as f:
        f.create_dataset(DATA, *args, **settings)
one("int64.h5", (2, 5, 7), "i8")
one("text.h5", (2, 5, 7), "S3")
one("rgb.h5", (48, 64, 3), "u1")
one("rgb_stack.h5", (2, 48, 64, 3), "u1")
one("line.h5", (9,), "u2")
one("no_frames.h5", (0, 5, 7), "u2")
one("no_pixels.h5", (2, 0, 7), "u2")
one("wide.h5", (1, 2**31, 2**31), "u2", chunks=(1, 8, 8))
one("long.h5", (2**40, 5, 7), "u2", chunks=(1, 5, 7))
one("external.h5", (2, 5, 7), "u2", external=[("raw.bin", 0, 140)])
run("planned", [2], nimages=2**40, ntrigger=2**40).close()
with h5py.File("two.h5", "w") as f:
    f["a"], f["b"] = counts((2, 5, 7)), counts((3, 5, 7))
    expect("two.h5_b", f["b"][...])
with h5py.File("settings.h5", "w") as f:
    f["energy"] = 12.4
with h5py.File("loop.h5", "w") as f:
    f[DATA] = h5py.SoftLink("/" + DATA)
open("empty.h5", "w")
open("notes.txt", "w").write("hello" * 1000)
open("stump.h5", "wb").write(open("two.h5", "rb").read(300))
with h5py.File("rotten.h5", "w", libver="latest") as f:
    direct(f, counts((2, 5, 7)))
    header = h5py.h5o.get_info(f["entry"].id).addr
with open("rotten.h5", "r+b") as f:
    f.seek(header + 12)
    f.write(b"rot")
with h5py.File("hidden_mask.h5", "w", libver="latest") as f:
    direct(f, counts((2, 5, 7)))
    f["entry/instrument/detector/detectorSpecific/pixel_mask"] = np.ones((5, 7), "u4")
    header = h5py.h5o.get_info(f["entry/instrument/detector/detectorSpecific"].id).addr
with open("hidden_mask.h5", "r+b") as f:
    f.seek(header + 12)
    f.write(b"rot")
with h5py.File("unsorted.h5", "w") as f:
    direct(f, counts((2, 5, 7)))
    f["entry/instrument/detector/detectorSpecific/pixel_mask"] = np.ones((5, 7), "u4")
    f["entry/instrument/detector/x_pixel_size"], f["entry/instrument/detector/bit_depth_image"] = 1.0, 16
stored = open("unsorted.h5", "rb").read()
open("unsorted.h5", "wb").write(stored.replace(b"x_pixel_size", b"X_pixel_size"))
one("overhang.h5", (2, 5, 7), "u2")
stored, uint16 = open("overhang.h5", "rb").read(), bytes([0x10, 0, 0, 0, 2, 0, 0, 0, 0, 0])
open("overhang.h5", "wb").write(stored.replace(uint16 + bytes([16, 0]), uint16 + bytes([48, 0])))
os.mkfifo("pipe.h5")
for stem, mask in ("shape", np.zeros((5, 8))), ("transposed", np.zeros((7, 5))), ("dangling", h5py.ExternalLink("meta.h5", "mask")):
    run(stem, [2], pixel_mask=mask).close()
`)
	for file, words := range map[string][]string{
		"int64.h5": {"int64", "integers"}, "text.h5": {"text"},
		"rgb.h5": {"RGB"}, "rgb_stack.h5": {"RGB"}, "line.h5": {"(9)"},
		"no_frames.h5": {"no frames"}, "no_pixels.h5": {"(2, 0, 7)"},
		"wide.h5": {"2147483648", "268435456"}, "long.h5": {"100000000"}, "planned_master.h5": {"100000000"},
		"external.h5": {"external"}, "two.h5": {"/a, /b", "two.h5:/a"}, "settings.h5": {"no frames"}, "loop.h5": {"loop"},
		"empty.h5": {"not an HDF5 file"}, "notes.txt": {"not an HDF5 file"}, "stump.h5": {"cut short"},
		"rotten.h5": {"damaged", "checksum"}, "pipe.h5": {"regular"}, "absent.h5": {"no such file"},
		"shape_master.h5": {"(5, 8)", "(5, 7)"}, "transposed_master.h5": {"(7, 5)", "(5, 7)"},
		"dangling_master.h5": {"meta.h5", "--mask"}, "hidden_mask.h5": {"checksum", "--mask"},
		"unsorted.h5": {"detectorSpecific", "--mask"}, "overhang.h5": {"damaged"},
	} {
		_, err := nxmx.Open(t.Context(), file, nxmx.Options{})
		filetest.Mentions(t, err, append(words, file)...)
	}
	filetest.Compare(t, filetest.Drain(t, open(t, "two.h5:/b", nxmx.Options{}), 1), 0, "two.h5_b")
}

func TestRootConfinesLinks(t *testing.T) {
	filetest.Fixtures(t, `
for folder in "root", "root2":
    os.mkdir(folder)
os.symlink("root", "alias")
os.symlink("../root2", "root/away")
a = counts((2, 5, 7))
data_file("root2/outside.h5", a)
os.symlink("../root2/outside.h5", "root/symbolic.h5")
targets = {"up": "../root2/outside.h5", "absolute": os.path.abspath("root2/outside.h5"), "file": "symbolic.h5", "folder": "away/outside.h5"}
for stem, target in targets.items():
    with run("root/" + stem, [2, 2], [2]) as f:
        del f["entry/data/data_000002"]
        f["entry/data/data_000002"] = h5py.ExternalLink(target, DATA)
layout = h5py.VirtualLayout((4, 5, 7), a.dtype)
layout[:2], layout[2:] = (h5py.VirtualSource(name, DATA, a.shape) for name in ("up_1.h5", targets["up"]))
with h5py.File("root/virtual_master.h5", "w") as f:
    f.create_virtual_dataset(DATA, layout)
run("root/mask", [2], pixel_mask=h5py.ExternalLink(targets["up"], DATA)).close()
`)
	for _, root := range []string{"root", "alias/"} {
		options := nxmx.Options{Root: root}
		for _, stem := range []string{"up", "absolute", "file", "folder", "virtual"} {
			name := "root/" + stem + "_master.h5"
			frames := filetest.Drain(t, open(t, name, options), 1)
			if got := filetest.Statuses(frames); got != "oomm" || !errors.Is(frames[2].Err, fs.ErrPermission) {
				t.Errorf("%s: got %s and %v", name, got, frames[2].Err)
			}
			if got := filetest.Statuses(filetest.Drain(t, open(t, name, nxmx.Options{}), 1)); got != "oooo" {
				t.Errorf("%s with no root: got %s", name, got)
			}
		}
		for _, name := range []string{"root2/outside.h5", "root2/absent.h5", "root/symbolic.h5", "root/away/../root2/outside.h5", "root/mask_master.h5"} {
			_, err := nxmx.Open(t.Context(), name, options)
			filetest.Mentions(t, err, name, "outside the root")
		}
		if _, err := nxmx.Open(t.Context(), "root/absent/run.h5", options); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v for an absent file under the root", err)
		}
	}
}

func TestRangesAndOpenFiles(t *testing.T) {
	filetest.Fixtures(t, `run("run", [20] * 40, nimages=800).close()`)
	openFiles := func() int {
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries)
	}
	before := openFiles()
	whole := rangeOf(t, open(t, "run_master.h5", nxmx.Options{}), 3, 900)
	if whole.Total() != 800 || !slices.Contains(whole.Files(), "run_20.h5") {
		t.Fatalf("got %d frames, in %v", whole.Total(), whole.Files())
	}
	frames := filetest.Drain(t, whole, 250)
	if filetest.Compare(t, frames, 3, "run_master.h5"); filetest.Statuses(frames) != strings.Repeat("o", 797) || openFiles() > before+3 {
		t.Errorf("got %d frames, with %d more files open", len(frames), openFiles()-before)
	}
	if _ = whole.Close(); openFiles() != before {
		t.Errorf("%d files stay open", openFiles()-before)
	}
	frames = filetest.Drain(t, rangeOf(t, whole, 15, 47), 1<<20)
	if filetest.Compare(t, frames, 15, "run_master.h5"); filetest.Statuses(frames) != strings.Repeat("o", 32) {
		t.Errorf("got %s", filetest.Statuses(frames))
	}
	_, err := whole.Range(800, 0)
	filetest.Mentions(t, err, "has 800 frames")
}
