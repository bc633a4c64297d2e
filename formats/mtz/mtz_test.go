package mtz

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// sampleHeader is where the header of the sample begins, after three rows of five columns.
const sampleHeader = 80 + 3*5*4

// sample is what scripts/record-symmetry has gemmi and CCP4's library write.
func sample() *File {
	group, _ := symmetry.GroupOf("H3", symmetry.Cell{})
	return &File{
		Title: "three reflections", Group: group, Wavelength: 0.9795,
		Cell: symmetry.Cell{A: 82.5, B: 82.5, C: 34.25, Alpha: 90, Beta: 90, Gamma: 120},
		HKL:  []symmetry.Miller{{0, 0, 3}, {1, 1, -3}, {5, 2, 0}},
		Columns: []Column{
			{"IMEAN", 'J', []float32{1500.5, -2.25, 1e7}},
			{"SIGI(+)", 'M', []float32{float32(math.NaN()), 4, 300}},
		},
	}
}

func diff(got, want *File) string {
	return cmp.Diff(got, want, cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(symmetry.Group{}))
}

func stored(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func written(t *testing.T, f *File) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readBytes(data []byte) (*File, error) { return read(bytes.NewReader(data), int64(len(data))) }

// edited overwrites text, and so keeps every record's length.
func edited(data []byte, old, text string) []byte {
	data = bytes.Clone(data)
	copy(data[bytes.Index(data, []byte(old)):], text)
	return data
}

func TestReadsOtherPrograms(t *testing.T) {
	gemmi := stored(t, "gemmi.mtz")
	big := bytes.Clone(gemmi)
	for word := range slices.Chunk(big[4:sampleHeader], 4) {
		slices.Reverse(word)
	}
	big[8], big[9] = 0x11, 0x11
	marked := edited(gemmi, "VALM NAN", "VALM -1 ")
	copy(marked[80+4*4:], []byte{0, 0, 0x80, 0xbf})
	for name, data := range map[string][]byte{
		"gemmi": gemmi, "CCP4": stored(t, "ccp4.mtz"), "big-endian": big, "-1 for missing": marked,
		"bare symbol": edited(gemmi, "'H 3'", "   R3"),
	} {
		if got, err := readBytes(data); err != nil || diff(got, sample()) != "" {
			t.Errorf("%s: %v %s", name, err, diff(got, sample()))
		}
	}
}

func TestWritesWhatGemmiDoes(t *testing.T) {
	got, want := written(t, sample()), stored(t, "gemmi.mtz")
	if len(got) != len(want) || !bytes.Equal(got[:sampleHeader], want[:sampleHeader]) {
		t.Fatalf("got\n%q, want\n%q", got, want)
	}
	sameWord := func(x, y string) bool {
		u, errU := strconv.ParseFloat(x, 64)
		v, errV := strconv.ParseFloat(y, 64)
		return x == y || errors.Join(errU, errV) == nil && math.Abs(u-v) < 1e-8
	}
	for at := sampleHeader; at < len(got); at += 80 {
		if x, y := string(got[at:][:80]), string(want[at:][:80]); !slices.EqualFunc(strings.Fields(x), strings.Fields(y), sameWord) {
			t.Errorf("got\n%s, want\n%s", x, y)
		}
	}
}

func TestATitleStaysInItsRecord(t *testing.T) {
	f := sample()
	f.Title = "a\nEND\x00 " + strings.Repeat("é", 50)
	data := written(t, f)
	f.Title = "a END  " + strings.Repeat("é", 31)
	if got, err := readBytes(data); err != nil || diff(got, f) != "" || !utf8.Valid(data[sampleHeader:]) {
		t.Errorf("%v %s", err, diff(got, f))
	}
}

func TestKeepsRhombohedralAxesWithNoReflections(t *testing.T) {
	f := &File{Cell: symmetry.Cell{A: 1500, B: 1500, C: 1500, Alpha: 80, Beta: 80, Gamma: 80}}
	f.Group, _ = symmetry.GroupOf("R32", f.Cell)
	if got, err := readBytes(written(t, f)); err != nil || diff(got, f) != "" {
		t.Errorf("%v %s", err, diff(got, f))
	}
}

func TestWriteRefusesWithTheCause(t *testing.T) {
	for want, spoil := range map[string]func(*File){
		"no space group": func(f *File) { f.Group = nil },
		"a is 0":         func(f *File) { f.Cell.A = 0 },
		"wavelength":     func(f *File) { f.Wavelength = math.NaN() },
		"no space or":    func(f *File) { f.Columns[0].Label = "I light" },
		"the label H":    func(f *File) { f.Columns[0].Label = "H" },
		"capital letter": func(f *File) { f.Columns[0].Type = 0 },
		"3 values for 2": func(f *File) { f.HKL = f.HKL[:2] },
	} {
		f := sample()
		spoil(f)
		if err := Write(io.Discard, f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	r, w := io.Pipe()
	if err := errors.Join(r.Close(), Write(w, sample())); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a closed pipe gives %v", err)
	}
}

func TestReadRefusesWithTheFileAndTheCause(t *testing.T) {
	good, path := stored(t, "gemmi.mtz"), filepath.Join(t.TempDir(), "bad.mtz")
	const counts = "NCOL        5            3        0"
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "not an MTZ file"},
		{[]byte("data_1abc\n"), "not an MTZ file"},
		{good[:100], "cut short"},
		{good[:1000], "cut short"},
		{edited(good, "DA", "\x22\x21"), "IEEE"},
		{edited(good, counts, "NCOL 5 3 7"), "unmerged"},
		{edited(good, counts, "NCOL 5 9999999999 0"), "9999999999 reflections"},
		{edited(good, counts, "NCOL 6 3 0"), "5 of 6 columns"},
		{edited(good, "82.5000", "eighty "), "eighty"},
		{edited(good, "'H 3'", "'P-1'"), "only the 65"},
		{edited(good, " 'H 3'", "'No.5'"), "reindex"},
		{edited(good, "SYMINF", "OTHER "), "no space group"},
		{edited(good, "\x00\x00\x40\x40", "\x00\x00\x20\x40"), "index 2.5"},
	} {
		if err := os.WriteFile(path, c.data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(stored(f, "gemmi.mtz"))
	f.Add(stored(f, "ccp4.mtz"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := readBytes(data)
		if err != nil {
			return
		}
		if file.Cell.Check() != nil || slices.ContainsFunc(file.Columns, func(c Column) bool { return len(c.Values) != len(file.HKL) }) {
			t.Errorf("accepted %+v", file)
		}
	})
}
