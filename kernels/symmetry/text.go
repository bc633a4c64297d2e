package symmetry

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// The lengths of a cell, in ångström, lie between that of a bond and twice that of the largest virus crystals.
const minLength, maxLength = 1, 3000

// Check returns the cause if no crystal has this cell.
func (c Cell) Check() error {
	numbers := c.Numbers()
	for i, length := range numbers[:3] {
		if length >= minLength && length <= maxLength {
			continue
		}
		hint := ""
		if length < minLength && length >= minLength/10.0 {
			hint = " (if it is in nm, multiply by 10)"
		}
		return fmt.Errorf("the cell's %c is %g: want %d to %d Å%s", 'a'+i, length, minLength, maxLength, hint)
	}
	for i, angle := range numbers[3:] {
		if !(angle > 0 && angle < 180) {
			return fmt.Errorf("the cell's %c is %g: want an angle between 0° and 180°", 'α'+i, angle)
		}
	}
	if max(c.Alpha, c.Beta, c.Gamma) < math.Pi {
		return fmt.Errorf("the cell's angles %g, %g and %g look like radians: want degrees", c.Alpha, c.Beta, c.Gamma)
	}
	if !(c.Basis().Volume() > 1e-3*c.A*c.B*c.C) {
		return fmt.Errorf("the angles %g°, %g° and %g° close no cell: each must be less than the other two together, and all three less than 360°",
			c.Alpha, c.Beta, c.Gamma)
	}
	return nil
}

// String gives the six numbers to five figures.
func (c Cell) String() string { return c.format(5, ", ") }

// MarshalText gives the six numbers in full, and nothing for the zero cell.
func (c Cell) MarshalText() ([]byte, error) {
	if c == (Cell{}) {
		return []byte{}, nil
	}
	return []byte(c.format(-1, ",")), nil
}

func (c Cell) format(figures int, separator string) string {
	var words []string
	for _, number := range c.Numbers() {
		words = append(words, strconv.FormatFloat(number, 'g', figures, 64))
	}
	return strings.Join(words, separator)
}

// decoration matches what people put round a cell's numbers: labels, units, brackets and quotes.
var decoration = regexp.MustCompile(`(?i)\pL+\s*[=:]|deg(rees?)?\b|a\b\x{30a}?|[å°º˚;()\[\]{}"'\x{feff}]`)

// UnmarshalText reads a, b, c, α, β and γ as people type them, and checks the cell. Empty text is the zero cell.
// A comma within a number is a decimal one if something else parts all six.
func (c *Cell) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "" {
		*c = Cell{}
		return nil
	}
	bare := decoration.ReplaceAllString(string(text), " ")
	var words []string
	for word := range strings.FieldsSeq(bare) {
		if word = strings.Trim(word, ","); word != "" {
			words = append(words, word)
		}
	}
	if len(words) != 6 {
		words = strings.FieldsFunc(bare, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	numbers := make([]float64, len(words))
	for i, word := range words {
		var err error
		if numbers[i], err = strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64); err != nil {
			return fmt.Errorf("the cell %.80q has %.20q: want six numbers, a,b,c in Å and α,β,γ in degrees", text, word)
		}
	}
	if len(numbers) != 6 {
		hint := ""
		if len(numbers) > 6 && strings.Contains(bare, ",") && !strings.Contains(bare, ".") {
			hint = ", with decimal points in place of decimal commas"
		}
		if len(numbers) == 1 { // as when a shell has parted them
			return fmt.Errorf("the cell %.80q is one number: want the six a,b,c,α,β,γ, with commas and no spaces, or in quotes", text)
		}
		return fmt.Errorf("the cell %.80q has %d numbers: want the six a,b,c,α,β,γ%s", text, len(numbers), hint)
	}
	cell := cellOf([6]float64(numbers))
	if err := cell.Check(); err != nil {
		return err
	}
	*c = cell
	return nil
}

func cellOf(n [6]float64) Cell { return Cell{n[0], n[1], n[2], n[3], n[4], n[5]} }
