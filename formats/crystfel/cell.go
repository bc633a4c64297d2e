package crystfel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

const cellHeading = "CrystFEL unit cell file version 1.0"

var (
	cellKeys    = [6]string{"a", "b", "c", "al", "be", "ga"}
	lengthUnits = map[string]float64{"a": 1, "å": 1, "nm": 10}
	angleUnits  = map[string]float64{"deg": 1, "°": 1, "rad": 180 / math.Pi}

	// latticeAxes has the symbol of each lattice type's group with the most rotations, less the centring.
	latticeAxes = map[string]string{
		"triclinic": "1", "monoclinic": "2", "orthorhombic": "222", "tetragonal": "422",
		"rhombohedral": "32", "hexagonal": "622", "cubic": "432",
	}
	latticeTypes = map[byte]string{'a': "triclinic", 'm': "monoclinic", 'o': "orthorhombic", 't': "tetragonal", 'h': "hexagonal", 'c': "cubic"}
)

// ReadCell reads a unit cell file. Its errors name the file. Such a file has no space group, so lattice is the symbol
// of the group with the most rotations and no screws, in the file's own setting, such as P422, C121, P112 or H32.
func ReadCell(path string) (cell symmetry.Cell, lattice string, err error) {
	lattice, err = input.ParseText(path, 1, func(text string) (lattice string, err error) {
		cell, lattice, err = ParseCell([]byte(text))
		return lattice, err
	})
	return cell, lattice, err
}

// ParseCell is ReadCell for the text of a file, or of the cell in a stream.
func ParseCell(text []byte) (cell symmetry.Cell, lattice string, err error) {
	r, err := readCellKeys(string(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if err != nil {
		return symmetry.Cell{}, "", err
	}
	for i, number := range []*float64{&cell.A, &cell.B, &cell.C, &cell.Alpha, &cell.Beta, &cell.Gamma} {
		if i < 3 {
			*number = r.measure(cellKeys[i], lengthUnits, "A or nm")
		} else {
			*number = r.measure(cellKeys[i], angleUnits, "deg or rad")
		}
	}
	lattice = r.lattice()
	if err = cmp.Or(r.err, cell.Check()); err == nil {
		_, err = symmetry.GroupOf(lattice, cell)
	}
	if err != nil {
		return symmetry.Cell{}, "", err
	}
	return cell, lattice, nil
}

// readCellKeys refuses a key that it does not know, since a misspelt centering would be taken for P.
func readCellKeys(text string) (*reader, error) {
	r := &reader{keys: map[string]value{}}
	var first error
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if comment := strings.IndexAny(line, ";#"); comment >= 0 {
			line = line[:comment]
		}
		key, text, ok := strings.Cut(line, "=")
		key, v := strings.ToLower(strings.TrimSpace(key)), value{strings.TrimSpace(text), i + 1}
		switch {
		case !ok:
		case !slices.Contains(cellKeys[:], key) && !slices.Contains([]string{"lattice_type", "centering", "unique_axis"}, key):
			first = cmp.Or(first, fmt.Errorf("line %d: %.40q is unknown: want lattice_type, centering, unique_axis, a, b, c, al, be or ga", v.line, key))
		case r.has(key) && r.keys[key].text != v.text:
			first = cmp.Or(first, fmt.Errorf("line %d: %s differs from that of line %d", v.line, key, r.keys[key].line))
		default:
			r.keys[key] = v
		}
	}
	if len(r.keys) == 0 {
		return nil, errors.New("not a CrystFEL unit cell file: it has no line such as a = 79.1 A")
	}
	return r, first
}

// measure reads a number and its unit.
func (r *reader) measure(key string, units map[string]float64, want string) float64 {
	r.require(key)
	text := strings.ToLower(r.keys[key].text)
	end := strings.LastIndexAny(text, "0123456789.") + 1
	number, err := parseNumber(text[:end])
	unit, known := units[strings.TrimSpace(text[end:])]
	if err != nil {
		r.fail(key, err)
	} else if !known {
		r.fail(key, fmt.Errorf("want the unit %s", want))
	}
	return number * unit
}

func (r *reader) lattice() string {
	kind := cmp.Or(strings.ToLower(r.keys["lattice_type"].text), "triclinic")
	centring := cmp.Or(strings.ToUpper(r.keys["centering"].text), "P")
	axis := strings.Trim(strings.ToLower(r.keys["unique_axis"].text), "*?")
	symbol := centring + latticeAxes[kind]
	switch {
	case latticeAxes[kind] == "":
		r.fail("lattice_type", errors.New("want triclinic, monoclinic, orthorhombic, tetragonal, rhombohedral, hexagonal or cubic"))
	case !slices.Contains([]string{"", "a", "b", "c"}, axis):
		r.fail("unique_axis", errors.New("want a, b or c"))
	case (kind == "tetragonal" || kind == "hexagonal") && (axis == "a" || axis == "b"):
		r.fail("unique_axis", fmt.Errorf("only c is supported for a %s lattice", kind))
	case kind == "monoclinic" && axis != "":
		symbol = centring + map[string]string{"a": "211", "b": "121", "c": "112"}[axis]
	case kind == "hexagonal" && (centring == "H" || centring == "R"):
		symbol = "H32"
	case kind == "rhombohedral" && centring == "P":
		symbol = "R32"
	}
	if _, err := symmetry.GroupOf(symbol, symmetry.Cell{}); err != nil {
		r.fail("centering", fmt.Errorf("that is not supported for a %s lattice", kind))
	}
	return symbol
}

// FormatCell returns the text of a unit cell file. A nil group is P1.
func FormatCell(cell symmetry.Cell, group *symmetry.Group) string {
	if group == nil {
		group = &symmetry.Group{Bravais: "aP", Centring: 'P'}
	}
	kind, centring := latticeTypes[group.Bravais[0]], group.Centring
	if centring == 'R' {
		centring = 'H'
	} else if group.Bravais == "hR" {
		kind, centring = "rhombohedral", 'R'
	}
	text := fmt.Sprintf("%s\n\nlattice_type = %s\n", cellHeading, kind)
	if group.UniqueAxis != 0 {
		text += fmt.Sprintf("unique_axis = %c\n", group.UniqueAxis)
	}
	text += fmt.Sprintf("centering = %c\n", centring)
	for i, number := range cell.Numbers() {
		digits := fmt.Sprintf("%.4f", number) // CrystFEL's two decimals, and two more if they say something
		text += fmt.Sprintf("%s = %s %s\n", cellKeys[i], strings.TrimSuffix(digits, "00"), [2]string{"A", "deg"}[i/3])
	}
	return text
}
