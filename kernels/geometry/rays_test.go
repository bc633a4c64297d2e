package geometry_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels/geometry"
)

func drawPanel(t *rapid.T) geometry.FlatPanel {
	number := func(name string, limit float64) float64 {
		return limit * float64(rapid.IntRange(-997, 997).Draw(t, name)) / 997
	}
	axis, angle := geometry.Vector{X: number("x", 1), Y: number("y", 1), Z: number("z", 1)}, number("angle", 180)
	return geometry.FlatPanel{
		Column: rapid.IntRange(0, 9).Draw(t, "column"), Row: 4, Width: rapid.SampledFrom([]int{1, 2, 3, 300}).Draw(t, "width"), Height: 5,
		Origin: geometry.Vector{X: number("across", 0.05), Y: number("up", 0.01), Z: 0.03}.Turned(axis, angle),
		Fast:   geometry.Vector{X: -2e-4}.Turned(axis, angle), Slow: geometry.Vector{X: number("skew", 5e-5), Y: -1e-4}.Turned(axis, angle),
	}
}

func TestRingsAreThoseOfEachPixelOnItsOwn(t *testing.T) {
	inRings := 0
	kerneltest.Check(t, func(t *rapid.T) {
		setup := geometry.Setup{Panels: []geometry.FlatPanel{drawPanel(t)}, Sensor: geometry.Sensor{Material: "Si", Thickness: 1e-3}, Beam: geometry.Beam{Wavelength: 0.7}}
		rays := setup.Rays(rapid.SampledFrom([]geometry.Parallax{geometry.NoParallax, geometry.ParallaxAsDIALS}).Draw(t, "way"))[0]
		least, greatest := rays.Span()
		edges := rapid.SliceOfN(rapid.IntRange(-5, 105), 0, 30).Draw(t, "edges")
		var sorted []float64
		for _, edge := range slices.Sorted(slices.Values(edges)) {
			sorted = append(sorted, least+(greatest-least)*float64(edge)/100)
		}
		got, end := make([]bool, rays.Column+rays.Width), -1
		rays.Between(6, sorted, func(from, to int) {
			if from <= end || to <= from {
				t.Fatalf("the run from %d to %d follows one that ends at %d", from, to, end)
			}
			for end = from; end < to; end++ {
				got[end] = true
			}
		})
		for x := rays.Column; x < len(got); x++ {
			at, passed := rays.Entry(float64(x)+0.5, 6.5).SinSquared(), 0
			for _, edge := range sorted {
				if edge <= at {
					passed++
				}
			}
			if inRings += passed % 2; got[x] != (passed%2 == 1) || at < least || at > greatest {
				t.Fatalf("column %d is at %g, in a span of %g to %g, past %d edges; in a ring: %t", x, at, least, greatest, passed, got[x])
			}
		}
	})
	if inRings == 0 {
		t.Error("no pixel was in a ring")
	}
}

func TestARayMeetsThePanelWhereItCameFrom(t *testing.T) {
	kerneltest.Check(t, func(t *rapid.T) {
		panel := drawPanel(t)
		if x, y, ok := panel.Meets(panel.At(17.25, -3).Scaled(7)); !ok || math.Hypot(x-17.25, y+3) > 1e-9 {
			t.Fatalf("at (%g, %g)", x, y)
		}
		if _, _, ok := panel.Meets(panel.At(17.25, -3).Scaled(-1)); ok {
			t.Fatal("a ray that leads away meets it")
		}
	})
}

// The values are those of cctbx and pyFAI, per metre.
func TestAttenuation(t *testing.T) {
	for material, want := range map[string][4]float64{
		"Silicon": {4206.416115578921, 227.8754859665701, 5260.2794, 248.87694},
		"ge":      {79411.56448198516, 4795.463789207002, 86632.92458559366, 5342.18195},
		"CdTe":    {48098.20248829327, 16909.333773589326, 55086.876, 16871.660978231663},
		"GaAs":    {80053.72837469791, 4834.7919713097, 82695.82659100629, 5379.28416},
		"CZT":     {},
	} {
		for i, energy := range []float64{12400, 35000, 12400, 35000} {
			way := []geometry.Parallax{geometry.ParallaxAsDIALS, geometry.ParallaxAsPyFAI}[i/2]
			if got := (geometry.Sensor{Material: material}).AttenuationAt(geometry.WavelengthOf(energy), way); math.Abs(got-want[i]) > 1e-4*float64(i/2)*want[i]+1e-7 {
				t.Errorf("%s at %g eV: %g, want %g", material, energy, got, want[i])
			}
		}
	}
}
