package crystfel

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// thaumatinCell has the layout that CrystFEL writes in a stream.
const thaumatinCell = `CrystFEL unit cell file version 1.0

lattice_type = tetragonal
unique_axis = c
centering = P
a = 57.80 A
b = 57.80 A
c = 150.00 A
al = 90.00 deg
be = 90.00 deg
ga = 90.00 deg
`

func TestCellFilesAsSaved(t *testing.T) {
	for _, text := range []string{
		thaumatinCell,
		"\ufeff" + strings.ReplaceAll(thaumatinCell, "\n", "\r\n"),
		strings.ReplaceAll(thaumatinCell, "\n", " ; a = 1 A\r"),
		strings.ToUpper(strings.ReplaceAll(thaumatinCell, " ", "\t")),
		strings.ReplaceAll(thaumatinCell, " ", ""),
		strings.NewReplacer("57.80 A", "5.78 nm", "0 A", "0 Å", "90.00 deg", "1.5707963268 rad").Replace(thaumatinCell),
	} {
		cell, lattice, err := ParseCell([]byte(text))
		for i, want := range []float64{57.8, 57.8, 150, 90, 90, 90} {
			if err != nil || lattice != "P422" || math.Abs(cell.Numbers()[i]-want) > 1e-8 {
				t.Fatalf("%q gives %v, %s, %v", text, cell, lattice, err)
			}
		}
	}
}

func TestCellFilesKeepTheirSetting(t *testing.T) {
	for _, c := range []struct{ group, cell, lines, lattice string }{
		{"P1", "40 50 60 80 85 95", "triclinic\ncentering = P", "P1"},
		{"C2", "40 50 60.1234 90 95 90", "monoclinic\nunique_axis = b\ncentering = C", "C121"},
		{"P1121", "40 50 60 90 90 90", "monoclinic\nunique_axis = c\ncentering = P", "P112"},
		{"A2122", "40 50 60 90 90 90", "orthorhombic\ncentering = A", "A222"},
		{"P43212", "57.8 57.8 150 90 90 90", thaumatinCell[52:], "P422"},
		{"P3121", "50 50 60 90 90 120", "hexagonal\nunique_axis = c\ncentering = P", "P622"},
		{"R3", "50 50 60 90 90 120", "hexagonal\nunique_axis = c\ncentering = H", "H32"},
		{"R3", "50 50 50 80 80 80", "rhombohedral\ncentering = R", "R32"},
		{"I213", "78 78 78 90 90 90", "cubic\ncentering = I", "I432"},
	} {
		var cell symmetry.Cell
		if err := cell.UnmarshalText([]byte(c.cell)); err != nil {
			t.Fatal(err)
		}
		group, err := symmetry.GroupOf(c.group, cell)
		if err != nil {
			t.Fatal(err)
		}
		text := FormatCell(cell, group)
		if got, lattice, err := ParseCell([]byte(text)); err != nil || got != cell || lattice != c.lattice || !strings.Contains(text, "lattice_type = "+c.lines) {
			t.Errorf("%s gives %v, %s, %v", text, got, lattice, err)
		}
	}
}

func TestCellFilesAreRefusedWithTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.cell")
	for _, c := range [][3]string{
		{thaumatinCell, "CRYST1", "not a CrystFEL unit cell file"},
		{"c = 150.00 A", "", "it has no c"},
		{"150.00 A", "150,00 A", `line 8: c is "150,00 A": want a number, with a decimal point`},
		{"150.00 A", "150.00", "want the unit A or nm"},
		{"150.00 A", "150.00 A\nc = 151 A", "line 9: c differs from that of line 8"},
		{"150.00 A", "-150 A", "c is -150"},
		{"centering", "centring", `"centring" is unknown`},
		{"= P", "= F", "not supported for a tetragonal lattice"},
		{"= c", "= a", "only c"},
		{"tetragonal", "square", "want triclinic"},
		{"tetragonal", "cubic", "a = b = c"},
	} {
		if err := os.WriteFile(path, []byte(strings.Replace(thaumatinCell, c[0], c[1], 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := ReadCell(path); err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func FuzzParseCell(f *testing.F) {
	f.Add([]byte(thaumatinCell))
	f.Fuzz(func(t *testing.T, text []byte) {
		cell, lattice, err := ParseCell(text)
		if err != nil {
			return
		}
		if _, err := symmetry.GroupOf(lattice, cell); err != nil || cell.Check() != nil {
			t.Errorf("accepted %v as %s", cell, lattice)
		}
	})
}
