package lensfun

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const pixelTolerance = 0.02

func apart(a, b [3][2]float64) (most float64) {
	for i := range a {
		most = max(most, math.Hypot(a[i][0]-b[i][0], a[i][1]-b[i][1]))
	}
	return most
}

// The formulas are those of Lensfun's manual, and the numbers those of its XML files and of own.xml.
func TestCorrectionsFollowThePublishedFormulas(t *testing.T) {
	ptlens := func(a, b, c float64) func(float64) float64 {
		return func(r float64) float64 { return a*r*r*r + b*r*r + c*r + 1 - a - b - c }
	}
	for _, test := range []struct {
		shot       Shot
		zoom       float64 // the camera's crop factor over the calibration's
		aspect     float64 // of the calibration
		centre     [2]float64
		distortion func(r float64) float64
		red, blue  [3]float64 // b, c and v
		vignetting [3]float64
	}{
		{
			shot: Shot{Make: "Canon", Model: "PowerShot G2", FocalLength: 7, Aperture: 4, Width: 2272, Height: 1704},
			zoom: 1, aspect: 4.0 / 3, distortion: ptlens(0.01966, -0.051543, 0), red: [3]float64{2: 1}, blue: [3]float64{2: 1},
		},
		{
			shot: kit, zoom: 1.613 / 1.611, aspect: 1.5, distortion: ptlens(0.02504, -0.06883, 0.01502),
			red: [3]float64{-0.000092, 0, 1.000297}, blue: [3]float64{0.0000982, 0, 0.9999149}, vignetting: [3]float64{-1.0561, 1.0344, -0.5153},
		},
		{
			shot: Shot{Make: "Testing", Model: "Half", Lens: "Mixed 20-40mm f/4", FocalLength: 20, Aperture: 4, Width: 8000, Height: 6000},
			zoom: 2, aspect: 1.5, distortion: func(r float64) float64 { return 1 + 0.02 - 0.02*r*r },
			red: [3]float64{2: 1}, blue: [3]float64{2: 1}, vignetting: [3]float64{-0.5},
		},
		{
			shot: Shot{Make: "Testing", Model: "Full", Lens: "Decentred 20mm f/2", FocalLength: 20, Aperture: 2, Width: 6001, Height: 9001},
			zoom: 1, aspect: 1.5, centre: [2]float64{0.03, -0.02}, distortion: func(r float64) float64 { return 1 + 0.02 - 0.02*r*r },
			red: [3]float64{-0.0001, 0.0002, 1.0004}, blue: [3]float64{0.0002, -0.0001, 0.9995}, vignetting: [3]float64{-0.9, 0.5, -0.2},
		},
	} {
		c := mustFind(t, test.shot)
		if !c.Distorts || c.Shades != (test.vignetting[0] != 0) {
			t.Errorf("%s: distorts %v, shades %v", c.Lens, c.Distorts, c.Shades)
		}
		width, height := float64(test.shot.Width-1), float64(test.shot.Height-1)
		corner := math.Hypot(width, height) / 2 * test.zoom // of the calibration's sensor, as is the unit
		unit := corner / math.Hypot(test.aspect, 1)
		cx, cy := width/2+test.centre[0]*unit, height/2+test.centre[1]*unit
		for i := range 21 * 21 {
			x, y := width*float64(i%21)/20, height*float64(i/21)/20
			r := math.Hypot(x-cx, y-cy) / unit
			var want [3][2]float64
			for colour, k := range [][3]float64{test.red, {2: 1}, test.blue} {
				d := r * test.distortion(r)
				scale := test.distortion(r) * (k[0]*d*d + k[1]*d + k[2])
				want[colour] = [2]float64{cx + scale*(x-cx), cy + scale*(y-cy)}
			}
			if got := c.Source(x, y); !(apart(got, want) <= pixelTolerance) {
				t.Fatalf("%s: %v, %v comes from %v, not %v", c.Lens, x, y, got, want)
			}
			k, r2 := test.vignetting, r*r*unit*unit/(corner*corner)
			if got, want := c.Gain(x, y), 1/(1+k[0]*r2+k[1]*r2*r2+k[2]*r2*r2*r2); !(math.Abs(got/want-1) <= 1e-3) {
				t.Fatalf("%s: the gain at %v, %v is %v, not %v", c.Lens, x, y, got, want)
			}
		}
	}
}

// A probe is a place in a corrected picture.
type probe struct {
	*Correction
	x, y   float64
	inside bool
}

// Every fisheye and a seeded tenth of the other lenses are tried at 50 megapixels.
func TestCorrectionsAreLensfunsOwn(t *testing.T) {
	db := loaded(t)
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip(err)
	}
	program := filepath.Join(t.TempDir(), "reference")
	if output, err := exec.CommandContext(t.Context(), "gcc", "testdata/reference.c", "-llensfun", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v (it needs liblensfun-dev): %s", err, output)
	}
	random := rand.New(rand.NewPCG(1, 2))
	var input bytes.Buffer
	var probes []probe
	for _, l := range db.lenses {
		twins := filter(db.lenses, func(other *lens) bool { return other.title == l.title && other.crop == l.crop })
		if len(twins) > 1 || l.fullness() == 0 || !l.fisheye() && !strings.Contains(l.title, "Decentred") && random.IntN(10) > 0 {
			continue
		}
		has := calibrated(l.distortion, l.colour, l.vignetting)
		focal, crop := has[0]+(has[1]-has[0])*math.Pow(random.Float64(), 3), float64(l.crop)*[]float64{1, 1, 1.5}[random.IntN(3)]
		shot := Shot{Aperture: 2 + 6*random.Float64(), Width: 8688, Height: 5792, Rectilinear: random.IntN(4) > 0}
		if random.IntN(2) == 0 {
			shot.Width, shot.Height = 6192, 8256
		}
		c := db.library.sample(choice{l.title, l, l, l, crop, focal}, shot)
		width, height := float64(shot.Width), float64(shot.Height)
		for i := range 40 {
			scale := []float64{1, reach}[i%2]
			x, y := math.Floor(width*(0.5+scale*(random.Float64()-0.5))), math.Floor(height*(0.5+scale*(random.Float64()-0.5)))
			probes = append(probes, probe{c, x, y, scale == 1})
			fmt.Fprintln(&input, l.crop, crop, focal, shot.Aperture, shot.Width, shot.Height, map[bool]int{true: 1}[shot.Rectilinear], x, y, spellings(l.model)[0])
		}
	}
	reference := exec.CommandContext(t.Context(), program)
	reference.Stdin = &input
	printed, err := reference.Output()
	if err != nil || len(probes) < 4000 {
		t.Fatalf("%d probes: %v", len(probes), err)
	}
	output := bytes.NewReader(printed)
	var worstPlace, worstGain float64
	for _, p := range probes {
		var want [3][2]float64
		var gain float64
		if _, err := fmt.Fscanln(output, &want[0][0], &want[0][1], &want[1][0], &want[1][1], &want[2][0], &want[2][1], &gain); err != nil {
			t.Fatal(err)
		}
		got := p.Source(p.x, p.y)
		if worstPlace = max(worstPlace, apart(got, want)); !(apart(got, want) <= pixelTolerance) {
			t.Fatalf("%s: %v, %v comes from %v, not %v", p.Lens, p.x, p.y, got, want)
		}
		if p.inside && gain > 0 && gain < 16 {
			if worstGain = max(worstGain, math.Abs(p.Gain(p.x, p.y)/gain-1)); !(worstGain <= 1e-3) {
				t.Fatalf("%s: the gain at %v, %v is %v, not %v", p.Lens, p.x, p.y, p.Gain(p.x, p.y), gain)
			}
		}
	}
	t.Logf("%d places are within %.4f pixel, and their gains within %.1g", len(probes), worstPlace, worstGain)
}

func TestCorrectionsAreFiniteEverywhere(t *testing.T) {
	for _, shot := range []Shot{
		kit,
		{Lens: "Sigma 8mm f/3.5 EX DG Circular", Named: true, Aperture: 3.5, Width: 6000, Height: 4000, Rectilinear: true},
		{Lens: "Decentred 20mm", Named: true, Aperture: 2, Width: 1, Height: 1},
		{Lens: "Decentred 20mm", Named: true, Aperture: 60000, Width: 60000, Height: 2},
	} {
		c := mustFind(t, shot)
		cx, cy := float64(shot.Width-1)/2, float64(shot.Height-1)/2
		for r := 0.0; r < 1e300; r = cmp.Or(r*1.01, 1e-3) {
			if got, gain := c.Source(cx+r, cy), c.Gain(cx, cy-r); !(apart(got, got) == 0 && gain > 0 && gain <= 1/leastLight) {
				t.Fatalf("%s, %g from the centre: %v, with a gain of %v", c.Lens, r, got, gain)
			}
		}
	}
}

func TestOnlyWhatIsKnownIsCorrected(t *testing.T) {
	noAperture := kit
	noAperture.Aperture = 0
	if c := mustFind(t, noAperture); c.Shades || c.Gain(0, 0) != 1 || !c.Distorts {
		t.Errorf("with no aperture: shades %v by %v, distorts %v", c.Shades, c.Gain(0, 0), c.Distorts)
	}
	zoom := Shot{Lens: "Testing Mixed", Named: true, FocalLength: 21, Aperture: 4, Width: 600, Height: 400}
	near := mustFind(t, zoom)
	zoom.FocalLength = 40
	if far := mustFind(t, zoom); !near.Shades || far.Shades {
		t.Errorf("vignetting that was measured at 20 mm is undone at 21 mm: %v, and at 40 mm: %v", near.Shades, far.Shades)
	}
}

// The lens has no calibration, so its projection is the ideal one: a ray's angle gives its distance from the centre.
func TestAFisheyeIsMadeRectilinearIfAsked(t *testing.T) {
	shot := Shot{Lens: "MC Zenitar 2.8/16", Make: "Testing", Model: "Full", Named: true, Width: 3601, Height: 2401, Rectilinear: true}
	const pixelsAMillimetre = 100
	want := 1800 + 16*pixelsAMillimetre*math.Atan(18.0/16)
	if got := mustFind(t, shot).Source(3600, 1200)[1][0]; math.Abs(got-want) > pixelTolerance {
		t.Errorf("the edge comes from %v, not %v", got, want)
	}
	shot.Lens, shot.Rectilinear = "Canon EF 8-15mm", false
	shot.FocalLength = 15
	if got := mustFind(t, shot).Source(3600, 1200)[1][0]; math.Abs(got-3600) > 150 {
		t.Errorf("unasked, the edge comes from %v", got)
	}
}
