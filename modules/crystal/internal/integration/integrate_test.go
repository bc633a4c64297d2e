package integration_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

func TestIntensitiesScatterRoundTheTruthByTheirSigmas(t *testing.T) {
	for name, c := range map[string]struct{ background, gain, readNoise float64 }{
		"sparse": {0.08, 1, 0}, "usual": {1.5, 1, 0}, "bright": {200, 1, 0}, "with a gain": {3, 12, 0}, "with read noise": {0.2, 1, 4},
	} {
		random, e := rand.New(rand.NewPCG(5, 6)), experiment(lysozyme, square())
		e.Background = c.background
		r, truth := runOf(e), [][]stills.Crystal{}
		for number := range 6 { // none, one and two lattices in turn
			var crystals []stills.Crystal
			var lattices []crystal.Lattice
			for range number % 3 {
				crystals = append(crystals, e.Crystal(random))
				lattices = append(lattices, latticeOf(e, crystals[len(crystals)-1]))
			}
			pixels := r.add(e.Frame(random, crystals...), lattices...)
			for i := range pixels {
				pixels[i] = int32(math.Round(float64(pixels[i])*c.gain + c.readNoise*random.NormFloat64()))
			}
			truth = append(truth, crystals)
		}
		var errors []float64
		strong, strongFound := 0, 0
		for number, o := range r.integrate(t, crystal.Integrate{Gain: c.gain}) {
			for lattice, simulated := range truth[number] {
				found := o.of(lattice)
				for _, want := range simulated.Reflections {
					got, ok := found[want.HKL]
					if ok {
						errors = append(errors, (float64(got.Intensity)-c.gain*want.Counts)/float64(got.Sigma))
					}
					if want.Partiality > 0.1 {
						if strong++; ok {
							strongFound++
						}
					}
				}
			}
		}
		mean, spread := stat.MeanStdDev(errors, nil)
		if math.Abs(mean) > 0.2 || math.Abs(spread-1) > 0.08 || strongFound < strong*85/100 {
			t.Errorf("%s: errors of %.3f ± %.3f sigmas, and %d of %d reflections", name, mean, spread, strongFound, strong)
		}
	}
}

// A scene is a flat frame with a lattice that puts the reflection 1,0,0 at (40.5, 30.5), and few others anywhere.
type scene struct {
	*run
	lattice crystal.Lattice
}

const flat = 100

var hkl100 = symmetry.Miller{1, 0, 0}

// through returns a lattice of a small cell whose a* is the scattering vector of a position.
func through(panel *geometry.FlatPanel, x, y float64) crystal.Lattice {
	q := panel.At(x, y).Unit().Plus(-1, geometry.Vector{Z: 1})
	return crystal.Lattice{Basis: symmetry.Basis{{q.X, q.Y, q.Z}, {0.11, 0.37, 0.23}, {0.07, -0.13, 0.41}}.Reciprocal(), Spread: 1e-4}
}

func newScene() scene {
	setup := stills.Square(100, 1e-3, 0.1, 1, 20)
	return scene{&run{setup: setup, width: 100, height: 100}, through(&setup.Panels[0], 40.5, 30.5)}
}

// frame has 1000 counts at the reflection's centre, and other pixels at distances to its right.
func (s scene) frame(right map[int]int32, others ...crystal.Lattice) []int32 {
	pixels := s.add(make([]uint16, 100*100), append([]crystal.Lattice{s.lattice}, others...)...)
	for i := range pixels {
		pixels[i] = flat
	}
	pixels[30*100+40] += 1000
	for distance, value := range right {
		pixels[30*100+40+distance] = value
	}
	return pixels
}

var radii = [3]float64{2, 3, 6}

func TestABackgroundLeavesOutWhatIsNotBackground(t *testing.T) {
	s := newScene()
	s.frame(nil)
	s.frame(map[int]int32{4: preprocess.Bad, 5: saturation, 7: 5000})
	s.frame(map[int]int32{3: 130}) // between the peak and the background
	s.frame(map[int]int32{4: saturation - 1, 5: 4000, 6: 200, -4: 900})
	s.frame(map[int]int32{4: 130, 5: 130, 6: 130}, through(&s.setup.Panels[0], 46.5, 30.5)) // too weak to be outliers
	for number, o := range s.integrate(t, crystal.Integrate{Radii: radii}) {
		if got := o.of(0)[hkl100]; got.Intensity != 1000 || got.Background != flat || got.Peak != 1000+flat || got.X != 40.5 || got.Y != 30.5 {
			t.Errorf("frame %d: %+v", number, got)
		} else if want := math.Sqrt(1000 + 13*flat*(1+13.0/(113-29))); number == 0 && math.Abs(float64(got.Sigma)-want) > 1e-4 {
			t.Errorf("sigma is %g, want %g", got.Sigma, want) // discs of these radii hold 13, 29 and 113 pixels
		}
	}
}

func TestASpoiltReflectionIsLeftOut(t *testing.T) {
	s := newScene()
	s.frame(map[int]int32{2: preprocess.Bad})
	s.frame(map[int]int32{0: saturation})
	s.frame(nil, through(&s.setup.Panels[0], 44.5, 30.5))
	for pixels, i := s.frame(nil), 0; i < len(pixels); i++ { // with no background
		if math.Hypot(float64(i%100-40), float64(i/100-30)) > 3 {
			pixels[i] = preprocess.Bad
		}
	}
	outcomes := s.integrate(t, crystal.Integrate{Radii: radii})

	// The peak's last column is 42, and this panel ends before it.
	s = newScene()
	s.frame(nil)
	s.setup.Panels[0].Width = 42
	for number, o := range append(outcomes, s.integrate(t, crystal.Integrate{Radii: radii})...) {
		if got, ok := o.of(0)[hkl100]; ok || o.err != "" {
			t.Errorf("frame %d: %+v %s", number, got, o.err)
		}
	}
}

func TestABackgroundStopsAtItsPanelsEdge(t *testing.T) {
	s := newScene()
	s.frame(map[int]int32{4: 0, 5: 0, 6: 0})
	s.setup.Panels[0].Width = 43
	for _, outer := range []float64{6, 31} {
		if got := s.integrate(t, crystal.Integrate{Radii: [3]float64{2, 3, outer}})[0].of(0)[hkl100]; got.Intensity != 1000 {
			t.Errorf("%+v", got)
		}
	}
}

func TestEveryDeviceAgreesOnCrowdedFramesOfWildPixels(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	e := experiment(symmetry.Cell{A: 100, B: 110, C: 120, Alpha: 90, Beta: 90, Gamma: 90}, stills.Square(701, 150e-6, 0.12, 1, 0))
	r := runOf(e)
	for number := range 2 {
		lattice := crystal.Lattice{Basis: e.Crystal(random).Basis, Spread: 9e-4}
		for pixels, i := r.add(make([]uint16, 701*701), lattice), 0; i < len(pixels); i++ {
			pixels[i] = random.Int32N(saturation)>>random.IntN(30) - int32(number)<<28
		}
	}
	// A frame has more boxes than there is room for at first.
	for radii, least := range map[[3]float64]int{{}: 3072, {1, 1.3, 12}: 3072, {3.3, 3.3, 7.7}: 500} {
		for _, o := range r.integrate(t, crystal.Integrate{Radii: radii, Gain: 8000}) {
			if len(o.reflections) < least {
				t.Errorf("radii of %v give %d reflections %s", radii, len(o.reflections), o.err)
			}
		}
	}
}

func TestAnImpossibleLatticeFailsItsFrameAlone(t *testing.T) {
	s := newScene()
	causes := []string{"no basis", "no basis", "shifts", "too many", "too many"}
	s.frame(nil, crystal.Lattice{})
	s.frame(nil, crystal.Lattice{Basis: symmetry.Basis{{math.NaN()}}})
	s.frame(nil, crystal.Lattice{Basis: s.lattice.Basis, Shift: [3]float64{0, 0, -0.1}})
	s.frame(nil, crystal.Lattice{Basis: symmetry.Basis{{200, 0, 0}, {0, 200, 0}, {0, 0, 200}}})
	s.frame(nil, crystal.Lattice{Basis: symmetry.Basis{{1e9, 0, 0}, {0, 1e-4, 0}, {0, 0, 1e-4}}})
	s.frame(nil)
	outcomes := s.integrate(t, crystal.Integrate{})
	for number, cause := range causes {
		if !strings.Contains(outcomes[number].err, cause) {
			t.Errorf("frame %d: %q, want %q", number, outcomes[number].err, cause)
		}
	}
	if last := outcomes[len(causes)]; last.of(0)[hkl100].Intensity != 1000 {
		t.Errorf("the sound frame: %+v", last)
	}
}

func TestWrongSettingsAreRefused(t *testing.T) {
	for cause, module := range map[string]crystal.Integrate{
		"d_min is NaN": {DMin: math.NaN()}, "gain is -1": {Gain: -1}, "polarisation is 2": {Polarisation: new(2.0)},
		"radii are 3, 2 and 6": {Radii: [3]float64{3, 2, 6}}, "radii are 3, 4 and 32": {Radii: [3]float64{3, 4, 32}}, "radii are 3, 0 and 0": {Radii: [3]float64{3}},
	} {
		if err := module.Validate(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v, want %q", err, cause)
		}
	}
	s := newScene()
	s.frame(nil)
	s.setup.Beam.Wavelength = 0
	if got := s.integrateOn(t, "cpu", crystal.Integrate{})[0].err; !strings.Contains(got, "no wavelength") {
		t.Errorf("with no wavelength: %q", got)
	}
}
