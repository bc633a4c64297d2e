package crystfel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// FormatGeometry returns the lines of a .geom file that [ReadGeometry] reads as the setup, with its Storage. A
// wavelength that differs from shot to shot is left out, unless the Storage has its place.
func FormatGeometry(setup *geometry.Setup) (text string) {
	storage := setup.Storage
	switch {
	case storage.Photons != "" && storage.EV != 0:
		text = fmt.Sprintf("photon_energy = %s %s\n", storage.Photons, map[bool]string{false: "eV", true: "keV"}[storage.EV > 1])
	case storage.Photons != "":
		text = fmt.Sprintf("wavelength = %s %s\n", storage.Photons, map[bool]string{false: "A", true: "m"}[storage.Angstrom > 1])
	case setup.Beam.Nominal == 0 && setup.Beam.Wavelength != 0:
		text = fmt.Sprintf("wavelength = %v A\n", setup.Beam.Wavelength)
	}
	if storage.Frames != "" {
		text += fmt.Sprintf("data = %s\n", storage.Frames)
	}
	if storage.Modules < 2 || setup.Rows < storage.Modules {
		return text + FormatPanels(setup.Panels)
	}
	// The panels' extent gives the data's, so one that is not used stands for any last rows that have none.
	panels, rows := slices.Clone(setup.Panels), setup.Rows/storage.Modules
	var planes string
	if !slices.ContainsFunc(panels, func(p geometry.FlatPanel) bool { return p.Row+p.Height == setup.Rows }) {
		filler := panels[0]
		filler.Row, filler.Height = setup.Rows-1, 1
		planes, panels = fmt.Sprintf("p%d/no_index = 1\n", len(panels)), append(panels, filler)
	}
	for i := range panels {
		planes += fmt.Sprintf("p%d/dim1 = %d\n", i, panels[i].Row/rows)
		panels[i].Row %= rows
	}
	return text + "dim0 = %\ndim2 = ss\ndim3 = fs\n" + FormatPanels(panels) + "\n" + planes
}

// FormatPanels returns the lines of a .geom file that place panels, as [ReadGeometry] reads them.
func FormatPanels(panels []geometry.FlatPanel) string {
	var text strings.Builder
	for i, p := range panels {
		pixel := p.Fast.Length()
		// A direction's terms cannot have exponents.
		plain := func(metres float64) string { return strconv.FormatFloat(metres/pixel+0, 'f', -1, 64) }
		direction := func(v geometry.Vector) string {
			v = turned(v)
			return strings.ReplaceAll(fmt.Sprintf("+%sx +%sy +%sz", plain(v.X), plain(v.Y), plain(v.Z)), "+-", "-")
		}
		corner := turned(p.Origin)
		if i == 0 {
			fmt.Fprintf(&text, "clen = %v m\n", corner.Z)
		}
		text.WriteString("\n")
		for _, line := range [][2]any{
			{"min_fs", p.Column}, {"max_fs", p.Column + p.Width - 1}, {"min_ss", p.Row}, {"max_ss", p.Row + p.Height - 1},
			{"res", 1 / pixel}, {"corner_x", plain(corner.X)}, {"corner_y", plain(corner.Y)}, {"coffset", corner.Z - panels[0].Origin.Z},
			{"fs", direction(p.Fast)}, {"ss", direction(p.Slow)},
		} {
			fmt.Fprintf(&text, "p%d/%v = %v\n", i, line[0], line[1])
		}
	}
	return text.String()
}

// turned leads from CrystFEL's frame to NeXus's, and back.
func turned(v geometry.Vector) geometry.Vector {
	return geometry.Vector{X: 0 - v.X, Y: 0 - v.Y, Z: v.Z}
}
