package curve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Format is a kind of text file, by its extension.
type Format string

// The formats that are written.
const (
	XY  Format = ".xy"  // the axis and the intensity, after comments
	XYE Format = ".xye" // those, and the error
	Chi Format = ".chi" // the axis and the intensity, after Fit2D's four lines
	Dat Format = ".dat" // XYE if there are errors, and else XY
)

var formats = []Format{XY, XYE, Chi, Dat}

// firstComment has the version of the layout.
const firstComment = "Baton profile, format 1"

// FormatOf returns the format that a name's extension stands for, in any letter case.
func FormatOf(name string) (format Format, known bool) {
	format = Format(strings.ToLower(filepath.Ext(name)))
	return format, slices.Contains(formats, format)
}

// axisNames has each unit as pyFAI names it, and in the manner of Fit2D.
var axisNames = map[string]struct{ short, long, scan string }{
	"":       {"x", "X", "Scan"},
	"q":      {"q_A^-1", "Q (Inverse Angstroms)", "Q-Space Scan"},
	"q_nm":   {"q_nm^-1", "Q (Inverse Nanometres)", "Q-Space Scan"},
	"2theta": {"2th_deg", "2-Theta Angle (Degrees)", "2-theta Scan"},
	"d":      {"d_A", "D-Spacing (Angstroms)", "D-Spacing Scan"},
	"r":      {"r_mm", "Radial Distance (mm)", "Radial Scan"},
}

// Append appends the curve as a file, in ASCII. Numbers have nine digits, and one that is unknown is nan.
// Each comment takes one line, whatever it holds. A .chi has room only for the first, as its title.
func (c *Curve) Append(file []byte, format Format, comments ...string) ([]byte, error) {
	names, known := axisNames[c.Unit]
	withErrors := format == XYE || format == Dat && c.Error != nil
	switch {
	case !slices.Contains(formats, format):
		return nil, fmt.Errorf("%q is not a format of profiles", format)
	case !known:
		return nil, fmt.Errorf("%q is not a unit of profiles", c.Unit)
	case withErrors && c.Error == nil:
		return nil, errors.New("a .xye needs errors, and the profile has none")
	case len(c.Y) != len(c.X) || withErrors && len(c.Error) != len(c.X):
		return nil, errors.New("the profile's columns differ in length")
	}
	if format == Chi {
		title := cmp.Or(strings.Join(comments[:min(len(comments), 1)], ""), firstComment)
		file = fmt.Appendf(file, "%s: %s\n%s\nIntensity\n%12d\n", escape(title), names.scan, names.long, len(c.X))
	} else {
		for _, comment := range slices.Concat([]string{firstComment}, comments) {
			if comment = escape(comment); c.Unit == "2theta" && format == XYE {
				comment = strings.ReplaceAll(comment, "q", `\x71`) // GSAS-II takes that letter in any comment for the axis
			}
			file = append(append(append(file, "# "...), comment...), '\n')
		}
		if file = fmt.Appendf(file, "# %-14s I", names.short); withErrors {
			file = append(file, "                sigma"...)
		}
		file = append(file, '\n')
	}
	for i, x := range c.X {
		if file = appendNumber(append(appendNumber(file, x), ' ', ' '), c.Y[i]); withErrors {
			file = appendNumber(append(file, ' ', ' '), c.Error[i])
		}
		file = append(file, '\n')
	}
	return file, nil
}

// escape keeps text on its line for every reader, in whatever encoding that assumes.
func escape(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	quoted := strconv.QuoteToASCII(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

func appendNumber(file []byte, value float64) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(file, "            nan"...)
	}
	if !math.Signbit(value) {
		file = append(file, ' ')
	}
	return strconv.AppendFloat(file, value, 'e', 8, 64)
}
