package viewer_test

import (
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// spacingOnSquare is Bragg's law on a [stills.Square], in pixels from its middle.
func spacingOnSquare(x, y, distance, wavelength, swing float64) float64 {
	sin, cos := math.Sincos(swing * math.Pi / 180)
	twoTheta := math.Acos((distance*cos + x*sin) / math.Sqrt(x*x+y*y+distance*distance))
	return wavelength / (2 * math.Sin(twoTheta/2))
}

// cutUp divides a detector of one panel into so many each way, which stay where they are.
func cutUp(whole *geometry.Setup, parts int) *geometry.Setup {
	setup, p := *whole, whole.Panels[0]
	setup.Panels = nil
	for i, side := 0, p.Width/parts; i < parts*parts; i++ {
		part := p
		part.Column, part.Row, part.Width, part.Height = i%parts*side, i/parts*side, side, side
		part.Origin = p.At(float64(part.Column), float64(part.Row))
		setup.Panels = append(setup.Panels, part)
	}
	return &setup
}

func lengthOf(paths [][][2]float64) (length float64) {
	for _, path := range paths {
		for i, at := range path[1:] {
			length += math.Hypot(at[0]-path[i][0], at[1]-path[i][1])
		}
	}
	return length
}

func TestRingsOnAFlatDetectorAreRoundCircles(t *testing.T) {
	// The corner is at 2θ = 45°, or 1.307 Å. A fifth to four fifths of the way there are 6.53, 3.27, 2.18 and 1.63 Å.
	distance, resolutions := 500*math.Sqrt2, []float64{}
	for _, ring := range viewer.Rings(stills.Square(1000, 1e-4, distance*1e-4, 1, 0), image.Pt(1000, 1000)) {
		resolutions = append(resolutions, ring.Resolution)
		radius := distance * math.Tan(2*math.Asin(0.5/ring.Resolution))
		want := radius * (2*math.Pi - 8*math.Acos(min(500/radius, 1)))
		if got := lengthOf(ring.Paths); math.Abs(got-want) > 1 || radius < 500 && len(ring.Paths) != 1 {
			t.Errorf("%g Å has %d paths of length %g, want %g", ring.Resolution, len(ring.Paths), got, want)
		}
		if math.Hypot(ring.Label[0]-500-radius/math.Sqrt2, ring.Label[1]-500+radius/math.Sqrt2) > 1 {
			t.Errorf("%g Å is labelled at %v, not at its upper right", ring.Resolution, ring.Label)
		}
	}
	if want := []float64{6.5, 3.2, 2.2, 1.6}; !slices.Equal(resolutions, want) {
		t.Errorf("the rings are at %v, want %v", resolutions, want)
	}
}

func TestRingsAreWholeAndSmoothOnTiltedPanels(t *testing.T) {
	const side, distance = 512, 200
	for _, swing := range []float64{0, 20, 60, 90, 170} { // circles, ellipses and hyperbolas
		for _, parts := range []int{1, 8} {
			rings := viewer.Rings(cutUp(stills.Square(side, 1e-4, distance*1e-4, 1, swing), parts), image.Pt(side, side))
			if len(rings) < 3 {
				t.Errorf("swung by %g there are %d rings", swing, len(rings))
			}
			for _, ring := range rings {
				beyond := func(x, y float64) bool {
					return spacingOnSquare(x-side/2, y-side/2, distance, 1, swing) < ring.Resolution
				}
				checkEdge(t, fmt.Sprintf("%g Å on %d panels swung by %g", ring.Resolution, parts*parts, swing), ring.Paths, side, beyond)
			}
		}
	}
}

// checkEdge demands that paths follow all of the edge of an area, within a square frame, and nothing else.
func checkEdge(t *testing.T, name string, paths [][][2]float64, side float64, in func(x, y float64) bool) {
	t.Helper()
	const near, grid, longest = 0.07, 8, 40
	var points [][2]float64
	for _, path := range paths {
		points = append(points, path...)
		for i, b := range path[1:] {
			x, y := (path[i][0]+b[0])/2, (path[i][1]+b[1])/2
			if min(b[0], b[1]) < 0 || max(b[0], b[1]) > side || in(x-near, y-near) == in(x+near, y+near) && in(x-near, y+near) == in(x+near, y-near) {
				t.Fatalf("%s strays between %v and %v", name, path[i], b)
			}
			points = append(points, [2]float64{x, y})
		}
	}
	for y := 1.0; y < side; y += grid {
		for x := 1.0; x+grid < side; x += grid {
			if in(x, y) != in(x+grid, y) && !slices.ContainsFunc(points, func(p [2]float64) bool { return math.Hypot(p[0]-x, p[1]-y) < longest }) {
				t.Fatalf("%s has a gap at %g, %g", name, x, y)
			}
		}
	}
	if len(points) > 1500 {
		t.Errorf("%s has %d points", name, len(points)/2)
	}
}

func BenchmarkRings(b *testing.B) {
	for _, parts := range []int{1, 8, 32} {
		setup := cutUp(stills.Square(4096, 75e-6, 0.15, 1, 5), parts)
		setup.Sensor = geometry.Sensor{Material: "Si", Thickness: 450e-6}
		b.Run(fmt.Sprint(parts*parts, " panels"), func(b *testing.B) {
			for b.Loop() {
				viewer.Rings(setup, image.Pt(4096, 4096))
			}
		})
	}
}
