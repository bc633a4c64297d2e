package crystfel

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/pixelbaton/baton/kernels/geometry"
)

func TestAFormattedGeometryKeepsTheLayoutOfTheData(t *testing.T) {
	text := "photon_energy = /LCLS/energy keV\ndata = /run/frames\nclen = 0.1 m\nres = 5000\ndim0 = %\ndim2 = ss\ndim3 = fs\n"
	for module := range 3 {
		for _, line := range []string{"min_fs = 0", "max_fs = 7", "min_ss = 0", "max_ss = 3", "corner_x = 1", "corner_y = 2", "fs = x", "ss = y"} {
			text += fmt.Sprintf("m%d/%s\n", module, line)
		}
		text += fmt.Sprintf("m%d/dim1 = %[1]d\n", module)
	}
	for last, panels := range map[string]int{"": 3, "m2/no_index = 1\n": 2} {
		given, err := parseGeometry(text+last, nil)
		if err != nil {
			t.Fatal(err)
		}
		again, err := parseGeometry(FormatGeometry(given.Setup), nil)
		if err != nil {
			t.Fatal(err)
		}
		want := geometry.Storage{Frames: "/run/frames", Modules: 3, Photons: "/LCLS/energy", EV: 1000}
		if got := again.Setup; got.Storage != want || got.Rows != 12 || len(got.Panels) != panels || got.Panels[1].Row != 4 {
			t.Errorf("with %q it reads back as %+v", last, got)
		}
	}
}

func TestFormatPanelsUsesTheManualsUnitsAndAxes(t *testing.T) {
	const pixel = 1.0 / 8192
	got := FormatPanels([]geometry.FlatPanel{{
		Column: 2, Row: 5, Width: 20, Height: 10,
		Origin: geometry.Vector{X: 10 * pixel, Y: -30 * pixel, Z: 0.125}, Fast: geometry.Vector{X: -pixel}, Slow: geometry.Vector{Y: pixel, Z: -pixel / 2},
	}})
	const want = `clen = 0.125 m

p0/min_fs = 2
p0/max_fs = 21
p0/min_ss = 5
p0/max_ss = 14
p0/res = 8192
p0/corner_x = -10
p0/corner_y = 30
p0/coffset = 0
p0/fs = +1x +0y +0z
p0/ss = +0x -1y -0.5z
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// tilted returns a panel that faced the sample, and was turned about it.
func tilted(row int, pixelX, pixelY float64, axis geometry.Vector, degrees float64) geometry.FlatPanel {
	turn := func(v geometry.Vector) geometry.Vector { return v.Turned(axis.Unit(), degrees) }
	return geometry.FlatPanel{
		Column: 3, Row: row, Width: 40, Height: 16,
		Origin: turn(geometry.Vector{X: 0.013, Y: -0.021, Z: 0.15}), Fast: turn(geometry.Vector{X: -pixelX}), Slow: turn(geometry.Vector{Y: -pixelY}),
	}
}

func TestFormattedPanelsReadBack(t *testing.T) {
	oblique := geometry.Vector{X: 1, Y: -2, Z: 3}
	// CrystFEL refuses an exponent in a direction, though ReadGeometry does not.
	direction := regexp.MustCompile(`(?m)^p\d+/[fs]s = [-+][\d.]+x [-+][\d.]+y [-+][\d.]+z$`)
	for name, panels := range map[string][]geometry.FlatPanel{
		"tilted":            {tilted(0, 75e-6, 75e-6, oblique, 23)},
		"barely tilted":     {tilted(0, 75e-6, 75e-6, oblique, 1e-7)},
		"beside the sample": {tilted(0, 172e-6, 172e-6, geometry.Vector{X: 1}, 90)},
		"behind the sample": {tilted(0, 172e-6, 172e-6, geometry.Vector{Y: 1}, 160)},
		"oblong pixels":     {tilted(0, 25e-6, 225e-6, oblique, -8)},
		"several":           {tilted(32, 75e-6, 75e-6, oblique, 5), tilted(0, 110e-6, 110e-6, oblique, -40), tilted(16, 75e-6, 75e-6, geometry.Vector{Z: 1}, 90)},
	} {
		t.Run(name, func(t *testing.T) {
			text, path := FormatPanels(panels), filepath.Join(t.TempDir(), "detector.geom")
			if len(direction.FindAllString(text, -1)) != 2*len(panels) {
				t.Errorf("CrystFEL would refuse a direction in\n%s", text)
			}
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			g, err := ReadGeometry(path, nil)
			if err != nil || len(g.Setup.Panels) != len(panels) {
				t.Fatalf("%+v, %v, from\n%s", g.Setup, err, text)
			}
			for i, want := range panels {
				got := g.Setup.Panels[i]
				apart := func(a, b geometry.Vector) float64 { return a.Plus(-1, b).Length() / b.Length() }
				if got.Bounds() != want.Bounds() || max(apart(got.Origin, want.Origin), apart(got.Fast, want.Fast), apart(got.Slow, want.Slow)) > 1e-14 {
					t.Errorf("panel %d is %+v, want %+v", i, got, want)
				}
			}
		})
	}
}
