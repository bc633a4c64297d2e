package series_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
)

// edf returns a file with a frame of one pixel for each value.
func edf(values ...byte) (content []byte) {
	for _, value := range values {
		content = append(append(content, "{\nDataType = UnsignedByte ;\nDim_1 = 1 ;\nDim_2 = 1 ;\n}\n"...), value)
	}
	return content
}

// write dates a file long ago, so that a later write changes its time and nothing waits for it to settle.
func write(t *testing.T, name string, content []byte) {
	t.Helper()
	if err := errors.Join(os.WriteFile(name, content, 0o600), os.Chtimes(name, time.Time{}, time.Unix(1e9, 0))); err != nil {
		t.Error(err)
	}
}

func writeNumbers(t *testing.T, numbers ...byte) {
	t.Helper()
	for _, number := range numbers {
		write(t, fmt.Sprintf("x_%03d.edf", number), edf(number))
	}
}

func next(t *testing.T, source *series.Source) *messages.Batch {
	t.Helper()
	batch, err := source.Next(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestFilesOfSeveralFrames(t *testing.T) {
	filetest.Fixtures(t, prelude+fmt.Sprintf(`
for name, data in {"x_1.edf": %q, "x_2.edf": %q, "x_3.edf.gz": %q, "x_4.edf.bz2": %q}.items():
    {"gz": gzip, "bz2": bz2}.get(name.split(".")[-1], __builtins__).open(name, "wb").write(data.encode())
`, edf(1), edf(2, 3), edf(4, 5, 6), edf(7, 8)))
	all := open(t, series.Options{}, ".")
	part, err := all.Range(4, 7)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, all, 0, "1 2 3 4 5 6 7 8")
	expect(t, part, 4, "5 6 7")

	// The first file's header is so long that the second's size does not give it away.
	write(t, "y_1.edf", append([]byte(strings.Repeat(" ", 100)), edf(1)...))
	write(t, "y_2.edf", edf(2, 3))
	filetest.Mentions(t, expect(t, open(t, series.Options{}, "y_?.edf"), 0, "1 u")[1].Err, "y_2.edf", "several frames")
}

func TestWhichFilesOfAFolderAreFrames(t *testing.T) {
	filetest.Fixtures(t, prelude+`
for folder in "cbf", "h5", "stack", "mar":
    os.mkdir(folder)
cbf("cbf/x_1.cbf", 1)
data_file("h5/x.h5", flat(2))
open("mar/x_1.mar3450", "wb").write(b"\xd2\x04\0\0" + bytes(99))
`)
	for _, name := range []string{"cbf/flat.edf", "h5/mask_2.edf", "stack/mask.edf", "stack/scan.edf"} {
		write(t, name, edf(8, 9))
	}
	for folder, want := range map[string][2]string{"cbf": {"1", "flat.edf"}, "h5": {"2", "mask_2.edf"}, "stack": {"8 9", ""}} {
		source := open(t, series.Options{}, folder)
		if expect(t, source, 0, want[0]); !strings.Contains(strings.Join(source.Warnings(), ""), want[1]) {
			t.Errorf("%s: got the warnings %q", folder, source.Warnings())
		}
	}
	_, err := series.Open(t.Context(), []string{"mar"}, series.Options{})
	filetest.Mentions(t, err, "unsupported: mar/x_1.mar3450", "MAR345")
}

func TestAnUnsupportedFileCostsOneFrame(t *testing.T) {
	filetest.Fixtures(t, prelude+`
data_file("b.h5", flat(2))
np.save("c", flat(3))
open("d.hdf", "wb").write(b"\x89PNG\r\n\x1a\n")
open("e.txt", "w").write("some notes on this sample")
cbf("f.cbf", 6)
`)
	names := []string{filetest.Image("rgb.tif"), "b.h5", "c.npy", "d.hdf", "e.txt", "f.cbf"}
	frames := expect(t, open(t, series.Options{}, names...), 0, "u 2 u u u 6")
	for i, cause := range map[int]string{0: "RGB", 2: "NumPy", 3: "PNG", 4: "no format"} {
		_, alone := series.Open(t.Context(), names[i:i+1], series.Options{Follow: time.Hour})
		for _, err := range []error{frames[i].Err, alone} {
			if filetest.Mentions(t, err, "unsupported: "+names[i], cause); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%v is of another kind", err)
			}
		}
	}
}

func TestAnOverwrittenFileIsNoticed(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "stack.edf", edf(1, 2, 3))
	writeNumbers(t, 1, 2, 3)
	stack, followed := open(t, series.Options{}, "stack.edf"), open(t, series.Options{Follow: time.Hour, End: 3}, "stack.edf")
	files := open(t, series.Options{}, "x_*.edf")
	announced := []*messages.Batch{next(t, stack), next(t, followed), next(t, files)}
	for name, content := range map[string][]byte{"stack.edf": edf(7, 8, 9), "x_001.edf": edf(7), "x_003.edf": edf(9)} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, batch := range announced {
		filetest.Mentions(t, filetest.Unpack(batch)[0].Err, batch.Name, "overwritten")
	}
	filetest.Mentions(t, expect(t, stack, 1, "d d")[1].Err, "stack.edf", "overwritten")
	expect(t, followed, 1, "d d")
	filetest.Mentions(t, expect(t, files, 1, "2 d")[1].Err, "x_003.edf", "overwritten")
}

func TestFollowWaitsForANumberThatIsLate(t *testing.T) {
	for _, early := range [][]byte{{1}, {1, 2, 4}} {
		t.Chdir(t.TempDir())
		writeNumbers(t, early...)
		source, done := open(t, series.Options{Follow: time.Hour, End: 5}, "."), make(chan struct{})
		go func() {
			defer close(done)
			for _, number := range []byte{2, 4, 3, 5} {
				if time.Sleep(60 * time.Millisecond); !slices.Contains(early, number) {
					writeNumbers(t, number)
				}
			}
		}()
		expect(t, source, 0, "1 2 3 4 5")
		<-done
	}
}

func TestFollowReportsANumberThatNeverComes(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, 3, 4, 7)
	write(t, "x_99999.edf", edf(9))
	source := open(t, series.Options{Follow: time.Millisecond}, ".")
	writeNumbers(t, 2)
	frames := expect(t, source, 0, "3 4 m m 7 m 9 2")
	filetest.Mentions(t, frames[3].Err, "x_006.edf", "did not appear")
	filetest.Mentions(t, frames[5].Err, "x_008.edf", "99990 files after it")

	later := open(t, series.Options{Follow: time.Millisecond, End: 1}, "x_004.edf")
	if expect(t, later, 0, "4"); !strings.Contains(strings.Join(later.Warnings(), ""), "x_002.edf (and 1 more) is not read") {
		t.Errorf("got the warnings %q", later.Warnings())
	}

	write(t, "at_20240101120000.edf", edf(1))
	write(t, "at_20240101120007.edf", edf(2))
	expect(t, open(t, series.Options{Follow: time.Millisecond}, "at_*"), 0, "1 2")
}

func TestFollowAFileThatGrows(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "x_1.edf", edf(1))
	source := open(t, series.Options{Follow: time.Millisecond}, "x_1.edf")
	first := next(t, source)
	write(t, "x_1.edf", edf(1, 2))
	second := next(t, source)
	write(t, "x_1.edf", edf(1, 2, 3))
	write(t, "x_2.edf", edf(4, 5))
	if err := errors.Join(filetest.Unpack(first)[0].Err, filetest.Unpack(second)[0].Err); err != nil {
		t.Error(err)
	}
	expect(t, source, 2, "3 4 5")
}

func TestARealRotationEqualsManifest(t *testing.T) {
	var manifest struct {
		Files []struct {
			Panel map[string][3]float64 `json:"dials_panel_mm"`
		}
	}
	content, err := os.ReadFile(corpus.Path(t, "crystals", "manifest.json"))
	if err := errors.Join(err, json.Unmarshal(content, &manifest)); err != nil {
		t.Fatal(err)
	}
	var want map[string][3]float64
	for _, file := range manifest.Files {
		if file.Panel != nil {
			want = file.Panel
		}
	}
	source := open(t, series.Options{}, corpus.Path(t, "crystals", "l_cysteine"))
	var s *frame.Series
	for i := 0; ; i++ {
		batch, err := source.Next(t.Context(), 1)
		if errors.Is(err, io.EOF) && i == 15 {
			break
		}
		if err != nil || batch.Err != nil {
			t.Fatal(i, err, batch)
		}
		meta := batch.Image.Meta.(*frame.Meta)
		if i == 0 {
			s = meta.Series
		}
		if shot := meta.Shots[0]; meta.Series != s || fmt.Sprintf("%.4f", shot.Angle) != fmt.Sprintf("%.4f", -145+0.1*float64(i)) || shot.Turn != 0.1 || shot.Start.Year() != 2016 {
			t.Errorf("frame %d has %+v, in %+v", i, shot, meta.Series)
		}
	}
	panel := s.Setup.Panels[0]
	for name, got := range map[string]geometry.Vector{"origin": panel.Origin.Scaled(1e3), "fast": panel.Fast.Scaled(1 / 172e-6), "slow": panel.Slow.Scaled(1 / 172e-6)} {
		if w := (geometry.Vector{X: want[name][0], Y: want[name][1], Z: want[name][2]}); got.Plus(-1, w).Length() > 1e-6*w.Length() {
			t.Errorf("%s is %v, want %v", name, got, w)
		}
	}
	if s.Setup.Sensor != (geometry.Sensor{Material: "Si", Thickness: 320e-6}) || s.Setup.Beam.Wavelength != 0.6889 || s.Unplaced != "" || !s.MaskNegative {
		t.Errorf("got %+v, with %+v", s, s.Setup)
	}
}
