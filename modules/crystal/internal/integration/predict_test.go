package integration_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/integration"
)

// tiles is a detector of 100 small panels, each turned and tilted in its own way, that reaches behind the sample.
func tiles() *geometry.Setup {
	const side, pixel = 60, 200e-6
	setup := &geometry.Setup{Beam: geometry.Beam{Wavelength: 1.5}}
	for i := range 100 {
		place := func(v geometry.Vector) geometry.Vector {
			return v.Turned(geometry.Vector{X: 0.1, Z: 1}, float64(37*i)).Turned(geometry.Vector{X: 1}, float64(i/20*16-32)).Turned(geometry.Vector{Y: 1}, float64(i%20*17-161))
		}
		setup.Panels = append(setup.Panels, geometry.FlatPanel{
			Column: i % 10 * side, Row: i / 10 * side, Width: side, Height: side,
			Origin: place(geometry.Vector{X: side * pixel / 2, Y: side * pixel / 2, Z: 0.15}), Fast: place(geometry.Vector{X: -pixel}), Slow: place(geometry.Vector{Y: -pixel}),
		})
	}
	return setup
}

func predict(t testing.TB, p integration.Predictor, l integration.Lattice) map[symmetry.Miller]integration.Box {
	p.Most = 1 << 20
	boxes, fault := p.Append(nil, l, 0)
	if fault != 0 {
		t.Fatal(fault)
	}
	found := map[symmetry.Miller]integration.Box{}
	for _, b := range boxes {
		if x, y := b.Label.X, b.Label.Y; x >= float32(b.Left) && x < float32(b.Right) && y >= float32(b.Top) && y < float32(b.Bottom) {
			if _, twice := found[b.Label.HKL]; twice {
				t.Fatalf("%v is predicted twice", b.Label.HKL)
			}
			found[b.Label.HKL] = b
		}
	}
	return found
}

func TestPredictionsAreThoseOfTheSimulation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	cells := map[symmetry.Centring]symmetry.Cell{
		'P': {A: 27, B: 32, C: 64, Alpha: 88, Beta: 108, Gamma: 112}, 'C': {A: 72, B: 34, C: 47, Alpha: 90, Beta: 116, Gamma: 90},
		'A': {A: 30, B: 70, C: 50, Alpha: 90, Beta: 90, Gamma: 90}, 'I': {A: 60, B: 60, C: 60, Alpha: 90, Beta: 90, Gamma: 90},
		'F': {A: 50, B: 60, C: 70, Alpha: 90, Beta: 90, Gamma: 90}, 'R': {A: 70, B: 70, C: 34, Alpha: 90, Beta: 90, Gamma: 120},
	}
	for name, setup := range map[string]*geometry.Setup{"square": square(), "swung": stills.Square(600, 150e-6, 0.1, 1, 35), "tiles": tiles()} {
		for _, centring := range []symmetry.Centring("PCAIFR") {
			e := experiment(cells[centring], setup)
			e.Centring, e.Polarisation, e.Intensity = centring, 0.9, nil
			// The predictor gets the detector where it is not, and the shift that mends that.
			shift, nominal := geometry.Vector{X: 3e-4, Y: -2e-4, Z: 1e-3}, geometry.Setup{Beam: setup.Beam}
			for _, panel := range setup.Panels {
				panel.Origin = panel.Origin.Plus(-1, shift)
				nominal.Panels = append(nominal.Panels, panel)
			}
			c := e.Crystal(random)
			l := latticeOf(e, c)
			found := predict(t, integration.Predictor{Setup: &nominal, Polarisation: 0.9},
				integration.Lattice{Basis: c.Basis, Centring: centring, Shift: shift, Spread: l.Spread, Resolution: l.Resolution})
			if len(c.Reflections) < 10 || len(found) > 2*len(c.Reflections) {
				t.Errorf("%s, %c: %d predictions for %d reflections", name, centring, len(found), len(c.Reflections))
			}
			for _, want := range c.Reflections {
				got, ok := found[want.HKL]
				off := math.Hypot(float64(got.Label.X)-want.X, float64(got.Label.Y)-want.Y)
				if !ok && want.Partiality > 0.1 || ok && (off > 1e-3 || math.Abs(float64(got.Label.Polarisation)-want.Polarisation) > 1e-6) {
					t.Errorf("%s, %c: got %+v, want %+v", name, centring, got.Label, want)
				}
			}
			for hkl := range found {
				if !centring.Allows(hkl) {
					t.Errorf("%s, %c: %v is predicted", name, centring, hkl)
				}
			}
		}
	}
}

func TestDMinAndAPanelInFrontLimitThePredictions(t *testing.T) {
	setup := square()
	front := stills.Square(100, 150e-6, 0.07, 1, 0).Panels[0]
	front.Row = 600
	setup.Panels = append(setup.Panels, front)
	basis := experiment(lysozyme, square()).Crystal(rand.New(rand.NewPCG(3, 4))).Basis
	finest, inFront := math.Inf(1), 0
	for hkl, b := range predict(t, integration.Predictor{Setup: setup, DMin: 4}, integration.Lattice{Basis: basis, Spread: 1e-3}) {
		q := symmetry.Basis{{float64(hkl[0]), float64(hkl[1]), float64(hkl[2])}}.Times(basis.Reciprocal())[0]
		finest = min(finest, 1/math.Sqrt(q[0]*q[0]+q[1]*q[1]+q[2]*q[2]))
		if b.Top == 600 {
			inFront++
		} else if max(math.Abs(float64(b.Label.X)-300), math.Abs(float64(b.Label.Y)-300)) < 100 {
			t.Errorf("%+v lies in the shadow", b.Label)
		}
	}
	if finest < 4 || finest > 4.1 || inFront == 0 {
		t.Errorf("the finest spacing is %g, and %d lie on the panel in front", finest, inFront)
	}
}

func BenchmarkPredict(b *testing.B) {
	e := experiment(lysozyme, stills.Square(2080, 75e-6, 0.14, 1, 0))
	c := e.Crystal(rand.New(rand.NewPCG(1, 1)))
	l := latticeOf(e, c)
	e.Setup.Sensor = geometry.Sensor{Material: "Si", Thickness: 450e-6}
	p, boxes := integration.Predictor{Setup: e.Setup, Most: 1 << 20}, []integration.Box{}
	for b.Loop() {
		boxes, _ = p.Append(boxes[:0], integration.Lattice{Basis: c.Basis, Spread: l.Spread, Resolution: l.Resolution}, 0)
	}
	b.ReportMetric(float64(len(boxes)), "boxes")
}
