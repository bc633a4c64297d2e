package series_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// prelude adds cbf(), which writes a miniCBF whose pixels all hold one small value.
const prelude = `
import bz2, gzip
def cbf(name, value, shape=(5, 7), cutoff=1000):
    rows, columns = shape
    data = (f"###CBF: VERSION 1.5\r\n# Count_cutoff {cutoff} counts\r\n--CIF-BINARY-FORMAT-SECTION--\r\n"
            f'Content-Type: application/octet-stream; conversions="x-CBF_BYTE_OFFSET"\r\nX-Binary-Size: {rows * columns}\r\n'
            f"X-Binary-Size-Fastest-Dimension: {columns}\r\nX-Binary-Size-Second-Dimension: {rows}\r\n\r\n").encode()
    data += b"\x0c\x1a\x04\xd5" + bytes([value]) + bytes(rows * columns - 1)
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with {"gz": gzip, "bz2": bz2}.get(name.split(".")[-1], __builtins__).open(name, "wb") as f:
        f.write(data)
def flat(*values):
    return np.array(values, "u2").repeat(35).reshape(-1, 5, 7)
`

func open(t *testing.T, options series.Options, names ...string) *series.Source {
	t.Helper()
	source, err := series.Open(t.Context(), names, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return source
}

// expect compares each frame's first pixel, or else its letter of [filetest.Statuses].
func expect(t *testing.T, source *series.Source, first int, want string) []filetest.Frame {
	t.Helper()
	frames := filetest.Drain(t, source, 1<<20)
	got := strings.Split(filetest.Statuses(frames), "")
	for i, f := range frames {
		if f.Err == nil {
			got[i] = fmt.Sprint(f.Pixels[0])
		}
		if f.Number != first+i {
			t.Errorf("result %d is frame %d", i, f.Number)
		}
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("%s: got %v, want %s", source.Title(), got, want)
	}
	return frames
}

func TestNamesBecomeFramesInNaturalOrder(t *testing.T) {
	filetest.Fixtures(t, prelude+`
for name, value in {"x_1.cbf": 1, "x_2.cbf.gz": 2, "x_03.cbf.bz2": 3, "x_10.CBF": 10, "._x_1.cbf": 99, "notes.txt": 98}.items():
    cbf("mixed/" + name, value)
for i in 9, 10, 11, 100:
    cbf(f"my scan [1]/é_{i}.cbf", i)
cbf("image.0001", 7)
os.mkdir("h5")
for stem, values in ("a2", (1, 2, 3)), ("a10", (4, 5)):
    data_file(f"h5/{stem}_1.h5", flat(*values))
    master("h5/" + stem, 1).close()
with h5py.File("two.h5", "w") as f:
    f["a"], f["b"] = flat(1), flat(8, 9)
`)
	for _, c := range []struct {
		names         []string
		want, warning string
	}{
		{[]string{"mixed"}, "1 2 3 10", ""},
		{[]string{"mixed/x_10.CBF", "mixed/x_1.cbf"}, "1 10", ""},
		{[]string{"my scan [1]/"}, "9 10 11 100", "skip from my scan [1]/é_11.cbf"},
		{[]string{"my scan [1]/é_##.cbf"}, "10 11", ""},
		{[]string{"mixed/*.cbf*"}, "1 2 3", ""},
		{[]string{"image.0001"}, "7", ""},
		{[]string{filetest.Image("pages.tif")}, "1 2 3", ""},
		{[]string{"h5"}, "1 2 3 4 5", ""},
		{[]string{"h5/*.h5"}, "1 2 3 4 5", "2 of the inputs belong to a master"},
		{[]string{"h5/a10_master.h5", "image.0001", "two.h5:/b"}, "4 5 7 8 9", ""},
	} {
		source := open(t, series.Options{}, c.names...)
		frames := expect(t, source, 0, c.want)
		if warnings := strings.Join(source.Warnings(), ""); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" || source.Frames() != len(frames) {
			t.Errorf("%q: %d frames were announced, with the warnings %q", c.names, source.Frames(), warnings)
		}
	}

	all := open(t, series.Options{First: 2, End: 7}, "h5", "mixed")
	if expect(t, all, 2, "3 4 5 1 2"); all.Frames() != 5 || all.Total() != 9 || !slices.Contains(all.Files(), "h5/a2_1.h5") {
		t.Errorf("got %d of %d frames, in %q", all.Frames(), all.Total(), all.Files())
	}
	part, err := all.Range(6, 0)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, part, 6, "2 3 10")
	_, err = all.Range(9, 0)
	filetest.Mentions(t, err, "has 9 frames")
}

func TestOneBadFileCostsOneFrame(t *testing.T) {
	filetest.Fixtures(t, prelude+`
for i in range(1, 6):
    cbf(f"run/x_{i}.cbf", i, shape=(7, 5) if i == 4 else (5, 7), cutoff=1000 + i // 5)
os.truncate("run/x_1.cbf", 0)
os.truncate("run/x_3.cbf", os.path.getsize("run/x_3.cbf") - 1)
os.symlink("gone.cbf", "run/x_6.cbf")
data_file("good.h5", flat(1, 2))
open("bad.h5", "w").write("not found")
os.mkdir("empty")
`)
	frames := expect(t, open(t, series.Options{}, "run"), 0, "d 2 d 4 5 m")
	filetest.Mentions(t, frames[2].Err, "run/x_3.cbf", "cut short")
	if s := frames[1].Series; s.Limit != 1000 || !s.MaskNegative || frames[3].Series != s || frames[4].Series.Limit != 1001 {
		t.Errorf("got the series %+v, and then %+v", s, frames[4].Series)
	}
	masked := series.Options{Mask: frame.NewMask(7, 5, make([]bool, 35))}
	filetest.Mentions(t, expect(t, open(t, masked, "run"), 0, "d 2 d d 5 m")[3].Err, "run/x_4.cbf", "(5, 7)", "(7, 5)")
	expect(t, open(t, series.Options{}, "bad.h5", "good.h5"), 0, "d 1 2")

	for name, cause := range map[string]string{
		"empty": "no HDF5, CBF or TIFF", "run/y_*.cbf": "no file matches", "absent.cbf": "no such file", "bad.h5": "not an HDF5 file",
		"run/x_1.cbf": "cut short", "run/x_4.cbf": "transposed", filetest.Image("rgb.tif"): "RGB",
	} {
		_, err := series.Open(t.Context(), []string{name}, masked)
		filetest.Mentions(t, err, name, cause)
	}
}

func TestRootConfinesImages(t *testing.T) {
	filetest.Fixtures(t, prelude+`
cbf("root/x_1.cbf", 1)
cbf("other/x_2.cbf", 2)
os.symlink("../other/x_2.cbf", "root/x_2.cbf")
os.symlink("../other", "root/away")
`)
	options := series.Options{Root: "root"}
	filetest.Mentions(t, expect(t, open(t, options, "root"), 0, "1 m")[1].Err, "outside the root")
	for _, name := range []string{"other", "other/*.cbf", "root/away/*.cbf", "root/x_2.cbf", "root/.."} {
		if _, err := series.Open(t.Context(), []string{name}, options); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFollowImagesAsTheyArrive(t *testing.T) {
	t.Chdir(t.TempDir())
	step := filetest.Writer(t, prelude+`
for i in 9, 10, 11:
    cbf(f"far/x_{i}.cbf.gz", i)
    data = open(f"far/x_{i}.cbf.gz", "rb").read()
    with open(f"x_{i}.part", "wb", buffering=0) as f:
        pause()
        f.write(data[:-4])
        os.rename(f.name, f"x_{i}.cbf.gz")
        pause()
        f.write(data[-4:])
`)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 6 {
			time.Sleep(80 * time.Millisecond)
			step()
		}
	}()
	defer func() { <-done }()
	expect(t, open(t, series.Options{Follow: time.Minute, End: 3}, "x_*.cbf.gz"), 0, "9 10 11")
	expect(t, open(t, series.Options{Follow: time.Millisecond}, "x_10.cbf.gz"), 0, "10 11")
}

func TestRealCBFEqualsManifest(t *testing.T) {
	f := filetest.Drain(t, open(t, series.Options{}, filetest.Corpus(t, "frames/in16c_010001.cbf")), 1)[0]
	if crc := crc32.ChecksumIEEE(f.Pixels); crc != 0xb997196a || f.Image.Width != 487 || f.Series.Limit != 1302749 {
		t.Errorf("got %08x of %v, with %+v and %v", crc, f.Image, f.Series, f.Err)
	}
}
