package symmetry_test

import (
	"strings"
	"testing"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

var typedCells = []string{
	"79.1,79.1,38.1,90,90,120",
	" 79.1 79.1\t38.1 90 90 120\r\n",
	"(79.1, 79.1, 38.1, 90.0, 90.0, 120.0)",
	"[79.1;79.1;38.1;90;90;1.2e2]",
	"79.1,79.1,38.1 90,90,120",
	"79.1Å 79.1\u212b 38.1\u00a0A\u030a 90° 90 deg 120 degrees",
	"a=79.1 A, b = 79.1A, c=38.1, α=90, beta=90, gamma: 120",
	"79,1 79,1 38,1 90 90 120",
	"79,1;79,1;38,1;90;90;120",
	"79,1, 79,1, 38,1, 90, 90, 120",
}

func TestCellsAsTyped(t *testing.T) {
	for _, text := range typedCells {
		var cell symmetry.Cell
		if err := cell.UnmarshalText([]byte(text)); err != nil || cell.Numbers() != [6]float64{79.1, 79.1, 38.1, 90, 90, 120} {
			t.Errorf("%q gives %v, %v", text, cell, err)
		}
	}
}

func TestCellsAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"79,1,79,1,38,1,90,90,90":       "decimal commas",
		"79,1 79,1 38,1":                "close no cell",
		"79.1,79.1,38.1":                "has 3 numbers",
		"7.9nm 7.9nm 3.8nm 90 90 90":    `"7.9nm"`,
		"0.54,0.54,0.54,90,90,90":       "in nm",
		"79,-79,38,90,90,90":            "b is -79",
		"79,79,NaN,90,90,90":            "c is NaN",
		"79,79,3001,90,90,90":           "1 to 3000 Å",
		"0,0,0,0,0,0":                   "a is 0",
		"79,79,38,90,90,180":            "γ is 180",
		"79,79,38,1.5708,1.5708,1.5708": "radians",
		"79,79,38,40,50,90":             "close no cell",
		"79,79,38,130,130,130":          "close no cell",
	} {
		if err := new(symmetry.Cell).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestCellAsText(t *testing.T) {
	cell := cellOf([6]float64{79.123456, 1200, 38.1, 90, 100.5, 90})
	if got := cell.String(); got != "79.123, 1200, 38.1, 90, 100.5, 90" {
		t.Errorf("got %s", got)
	}
	if text, _ := (symmetry.Cell{}).MarshalText(); len(text) != 0 || cell.UnmarshalText(text) != nil || cell != (symmetry.Cell{}) {
		t.Errorf("the zero cell is %q, which gives %v", text, cell)
	}
}

func FuzzCellText(f *testing.F) {
	for _, text := range typedCells {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var cell, again symmetry.Cell
		if cell.UnmarshalText(text) != nil {
			return
		}
		if text, _ = cell.MarshalText(); again.UnmarshalText(text) != nil || again != cell {
			t.Errorf("%v came back as %v", cell, again)
		}
	})
}
