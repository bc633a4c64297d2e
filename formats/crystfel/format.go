package crystfel

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/kernels/geometry"
)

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
