package calibrate

import (
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
)

// A table has its headings in its first row.
type table [][]string

func (r *Result) headline() string {
	return fmt.Sprintf("%s at %.6g Å: %s on %s", r.Calibrant, r.Wavelength, spell.Count(r.Points, "point"), spell.Count(len(r.Rings), "ring"))
}

func (r *Result) changes() table {
	row := func(name string, digits int, unit float64, part func(Place) float64) []string {
		number := func(p Place) string { return fmt.Sprintf("%.*f", digits, part(p)/unit) }
		if part(r.Errors) == 0 {
			return []string{name, number(r.Before), number(r.After), "held"}
		}
		return []string{name, number(r.Before), number(r.After), number(r.Errors)}
	}
	return table{
		{"", "before", "after", "error"},
		row("beam x, pixels", 3, 1, func(p Place) float64 { return p.BeamX }),
		row("beam y, pixels", 3, 1, func(p Place) float64 { return p.BeamY }),
		row("distance, mm", 4, 1e-3, func(p Place) float64 { return p.Distance }),
		row("rot1, degrees", 4, degree, func(p Place) float64 { return p.Rot1 }),
		row("rot2, degrees", 4, degree, func(p Place) float64 { return p.Rot2 }),
		{"rms, pixels", fmt.Sprintf("%.3f", r.RMSBefore), fmt.Sprintf("%.3f", r.RMS), ""},
	}
}

func (r *Result) ringTable() table {
	rows := table{{"ring", "d, Å", "2θ, degrees", "points", "width, px", "mean, px", "rms, px"}}
	for _, ring := range r.Rings {
		rows = append(rows, strings.Fields(fmt.Sprintf("%d %.5f %.4f %d %.1f %+.3f %.3f",
			ring.Number, ring.Spacing, ring.TwoTheta, ring.Points, ring.Width, ring.Mean, ring.RMS)))
	}
	return rows
}

// String sets the first column to the left, and the others to the right.
func (t table) String() string {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, text := range row {
			widths[i] = max(widths[i], len([]rune(text)))
		}
	}
	var all strings.Builder
	for _, row := range t {
		line := fmt.Sprintf("%-*s", widths[0], row[0])
		for i, text := range row[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], text)
		}
		all.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return all.String()
}

// Text shows the fit on a terminal. It leaves out the warnings.
func (r *Result) Text() string {
	return fmt.Sprintf("%s\n%s\n\n%s", r.ringTable(), r.headline(), r.changes())
}
