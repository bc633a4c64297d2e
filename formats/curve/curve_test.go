package curve

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/pixelbaton/baton/messages"
)

var (
	axisOfAll, intensities, sigmas = []float64{0.5, 1.5, 2.5}, []float64{10, -20.25, 3e5}, []float64{1, 2, 3}
	alike                          = cmp.Options{cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-12, 0), cmpopts.IgnoreFields(Curve{}, "Name", "root")}
)

func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadsFilesAsUsersHaveThem(t *testing.T) {
	const two, three = "0.5 10\n1.5 -20.25\n2.5 3e5\n", "0.5 10 1\n1.5 -20.25 2\n2.5 3e5 3\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("2θ (°)\tI\r\n" + strings.ReplaceAll(two, " ", "\t"))
	for _, test := range []struct {
		name, text, unit string
		errors           []float64
	}{
		{"bare.xy", two, "", nil},
		{"topas.xye", "' q_nm.tif\n/* 2 scans\n*/\n" + three, "", sigmas},
		{"mac.xy", strings.ReplaceAll("\ufeff\n"+two+"\n", "\n", "\r"), "", nil},
		{"falling.xye", "# d_A I sigma\n2.5 3e5 3\n1.5 -20.25 2\n0.5 10 1", "d", sigmas},
		{"fit2d.CHI", "1 2: Q-Space Scan\nQ (Inverse Nanometres)\nIntensity\n   3   1\n" + two, "q_nm", nil},
		{"dioptas.chi", "a.chi\n2th_deg\n\n       3\n" + two, "2theta", nil},
		{"columns.chi", "# chi\n# r_mm I\n" + two, "r", nil},
		{"atsas.dat", "Sample description: 5 mg\nSample:  c= 1.0 mg/ml\n" + three + "creator: radaver\nrange-from: 1\n", "", sigmas},
		{"raw.dat", "### DATA:\n#\n# 3\n#   Q   I(Q)   Error\n" + three + "\n### HEADER:\n#{\n# 1 2 3\n", "", sigmas},
		{"sasview.txt", "<X> <Y> <dY> <dX>\n0.5 10 1 9\n1.5 -20.25 2 9\n2.5 3e5 3 9\n", "", sigmas},
		{"units.dat", "q [1/Å]  I [1/cm]  dq\n" + three, "q", nil},
		{"two_rows.dat", "q I\nnm^-1 cm^-1\n" + two, "q_nm", nil},
		{"fortran.dat", "0.5D0\t\t1.0D+01\n1.5D0\t\t-2.025D+01\n2.5D0\t\t3D5\n", "", nil},
		{"excel.csv", "Buffer,,\r\n,,\r\nq (Å⁻¹),I,error\r\n0.5,10,1\r\n1.5,-20.25,2\r\n,,\r\n2.5,\"300,000.00\",3\r\n", "q", sigmas},
		{"german.csv", "sep=;\n\"Two Theta\";\"Int\";\n0,5;10;\n1,5;-20,25;\n2,5;3,0E+05;\n", "2theta", nil},
		{"french.csv", "q;I;e;note\n(1/nm);(a.u.);(a.u.);\n0,5;10;1;ok\n1,5;-20,25;2;\n2,5;300\u202f000;3;ok\n", "q_nm", sigmas},
		{"commas.txt", "0,5 10\n1,5 -20,25\n2,5 300000\n", "", nil},
		{"pandas.csv", ",x,y\n0,0.5,10\n1,1.5,-20.25\n2,2.5,3e5\n", "", nil},
		{"reordered.csv", "sigma, intensity, q_nm^-1\n1, 10, 0.5\n2, -20.25, 1.5\n3, 3e5, 2.5\n", "q_nm", sigmas},
		{"unicode.txt", wide, "2theta", nil},
		{"metres.dat", "#r_m I\n0.0005 10\n0.0015 -20.25\n0.0025 3e5\n", "r", nil},
	} {
		got, err := Read(saved(t, test.name, test.text))
		if diff := cmp.Diff(&Curve{Unit: test.unit, X: axisOfAll, Y: intensities, Error: test.errors}, got, alike); diff != "" {
			t.Errorf("%s: %v\n%s", test.name, err, diff)
		}
	}
}

// scripts/record-curves wrote these. With errors, pyFAI 2026.9 writes no unit.
func TestReadsPyFAI(t *testing.T) {
	for name, want := range map[string]Curve{
		"pyfai.dat":        {Unit: "q_nm", X: axisOfAll, Y: intensities},
		"pyfai_errors.dat": {X: axisOfAll, Y: intensities, Error: sigmas},
	} {
		var got Curve
		if err := got.UnmarshalText([]byte("testdata/" + name)); !cmp.Equal(got, want, alike) || got.Name != "testdata/"+name {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "fewer than two rows",
		"1 2\n":                        "fewer than two rows",
		"\x89HDF\r\n\x1a\n\x00":        "not text",
		"1 2\n2 x\n3 4\n":              "line 2 is not a row",
		"1 2 x\n2 3 1\n3 4 1\n":        "line 1 is not a row",
		"q,I,e\nx,2,1\n2,3,1\n3,4,1\n": "line 2 is not a row",
		"1 2\nbank 2\n3 4\n":           "line 2 is not a row",
		"1 2\n2 3\n3":                  "line 3 is not a row",
		"1 2 1\n2 3 1\n3 4":            "line 3 has 2 columns, and line 1 has 3",
		"1 2\n2 3\n1.5 4\n":            "line 3 has 1.5 after 2",
		"1 2\n1 3\n":                   "line 2 has 1 after 1",
		"1 2 1\n2 3 -1\n":              "line 2 has the error -1",
		"1 nan\n2 nan\n":               "no intensity",
		"0.1\t1,234\n0.2\t999\n":       "may group thousands",
		"#d*2_A^-2 I\n1 2\n2 3\n":      "not q, 2θ, d or r",
		"t\nQ\nI\n 3\n1 2\n2 3\n":      "announces 3 rows, and there are 2",
		strings.Repeat(" ", 17<<20):    "16 MiB",
	} {
		if _, err := Read(saved(t, "b.chi", text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "b.chi") {
			t.Errorf("%.40q gives %v, not %q", text, err, want)
		}
	}
}

func TestARootConfines(t *testing.T) {
	inside, outside := saved(t, "in.xy", "1 2\n2 3\n"), saved(t, "out.xy", "1 2\n2 3\n")
	root := filepath.Dir(inside)
	var c Curve
	if err := c.UnmarshalUnder(root, "in.xy"); err != nil || c.Name != "in.xy" {
		t.Fatal(c, err)
	}
	if err := os.Symlink(outside, filepath.Join(root, "link.xy")); err != nil {
		t.Fatal(err)
	}
	relative, _ := filepath.Rel(root, outside)
	for _, name := range []string{outside, relative, "link.xy", "absent.xy"} {
		if err := c.UnmarshalUnder(root, name); !errors.Is(err, messages.ErrMissing) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

var sample = Curve{Unit: "2theta", X: axisOfAll, Y: []float64{1.23456789e-7, math.NaN(), -3e5}, Error: []float64{1, math.NaN(), 3}}

// The samples of format 1 are never written again.
func TestKeptSamples(t *testing.T) {
	for _, format := range formats {
		name := "testdata/v1" + string(format)
		kept, _ := os.ReadFile(name)
		if written, err := sample.Append(nil, format, "quartz\n1 2 3\r\u2028å.tif", "frames: 2"); string(written) != string(kept) {
			t.Errorf("%s is now\n%s%v", name, written, err)
		}
		want := sample
		if format == XY || format == Chi {
			want.Error = nil
		}
		if got, err := Read(name); !cmp.Equal(got, &want, alike) {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
}

func TestEveryUnitIsReadBack(t *testing.T) {
	for unit := range axisNames {
		for _, format := range formats {
			c := Curve{Unit: unit, X: axisOfAll, Y: intensities, Error: sigmas}
			text, _ := c.Append(nil, format, "q_nm^-1")
			if got, err := parse(string(text), format); err != nil || got.Unit != unit {
				t.Errorf("%q in %s gives %v, %v", unit, format, got, err)
			}
		}
	}
	if _, err := (&Curve{X: axisOfAll, Y: intensities}).Append(nil, XYE); err == nil {
		t.Error("a .xye was written with no errors")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("# q_A^-1 I sigma\n1 2 3\n2 nan 4\n", false)
	f.Add("t\nQ (nm)\nI\n2\n\"2,5\";1\n1;2\n", true)
	f.Fuzz(func(t *testing.T, text string, chi bool) {
		c, err := parse(text, map[bool]Format{true: Chi}[chi])
		if err == nil && (len(c.X) < 2 || len(c.Y) != len(c.X) || !slices.IsSorted(c.X) || c.Error != nil && len(c.Error) != len(c.X)) {
			t.Fatal(c)
		}
	})
}
