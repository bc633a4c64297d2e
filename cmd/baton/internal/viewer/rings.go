package viewer

import (
	"image"
	"math"
	"strconv"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// parallax is the way of spots and regions, so that all that is drawn agrees.
const parallax = geometry.ParallaxAsDIALS

// Rings returns a few at round resolutions, about evenly spread over the detector and the coarsest first.
// A setup that is nil or has no wavelength has none.
func Rings(setup *geometry.Setup, size image.Point) []Ring {
	rings, panels := []Ring{}, panelsOf(setup)
	inner, outer := 1.0, 0.0 // in sin θ
	for _, p := range panels {
		inner, outer = min(inner, math.Sqrt(p.least)), max(outer, math.Sqrt(p.greatest))
	}
	if !(inner < outer) {
		return rings
	}
	for _, share := range []float64{0.2, 0.4, 0.6, 0.8} {
		rough := setup.Beam.Wavelength / (2 * (inner + share*(outer-inner)))
		resolution := roundOff(rough, rough*min(0.04, 0.1*(1-inner/outer))) // finer where the detector spans little
		if len(rings) > 0 && rings[len(rings)-1].Resolution == resolution {
			continue
		}
		if paths := panels.ring(resolution); paths != nil {
			rings = append(rings, Ring{Resolution: resolution, Paths: paths, Label: labelOn(paths, size)})
		}
	}
	return rings
}

// roundOff returns the nearest multiple of a step, which is 1, 2 or 5 times a power of ten and at least so much.
func roundOff(rough, least float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if multiple*step >= least {
			step *= multiple
			break
		}
	}
	// Going through text makes 1.2 of 1.2000000000000002.
	round, _ := strconv.ParseFloat(strconv.FormatFloat(math.Round(rough/step)*step, 'g', 6, 64), 64)
	return round
}

// labelOn returns the point that lies farthest to the upper right, clear of the frame's edges if any is.
func labelOn(paths []path, size image.Point) (label [2]float64) {
	inner, best := image.Rectangle{Max: size}.Inset(min(size.X, size.Y)/16), math.Inf(-1)
	for _, line := range paths {
		for _, at := range line {
			merit := at[0] - at[1]
			if image.Pt(int(at[0]), int(at[1])).In(inner) {
				merit += float64(size.X + size.Y)
			}
			if merit > best {
				label, best = at, merit
			}
		}
	}
	return label
}

// A spannedPanel knows the least and greatest sin²θ on it, so that most rings need not be tried.
type spannedPanel struct {
	geometry.Rays
	wavelength, least, greatest float64
}

type spannedPanels []spannedPanel

// panelsOf returns none without a wavelength.
func panelsOf(setup *geometry.Setup) spannedPanels {
	if setup == nil || !(setup.Beam.Wavelength > 0) {
		return nil
	}
	panels := make(spannedPanels, len(setup.Panels))
	for i, rays := range setup.Rays(parallax) {
		least, greatest := rays.Span()
		panels[i] = spannedPanel{rays, setup.Beam.Wavelength, least, greatest}
	}
	return panels
}

// ring returns the line on which a resolution is counted, or nil if it is on no panel.
func (panels spannedPanels) ring(resolution float64) (paths []path) {
	for i := range panels {
		p := &panels[i]
		if sinSquared := geometry.SinSquaredOf(resolution, p.wavelength); !(p.least <= sinSquared && sinSquared <= p.greatest) {
			continue
		}
		ray := geometry.Scattered(resolution, p.wavelength, 0)
		paths = append(paths, trace(p.Bounds(), func(azimuth float64) (x, y float64, ok bool) {
			sin, cos := math.Sincos(azimuth)
			return p.Counted(geometry.Vector{X: ray.X * cos, Y: ray.X * sin, Z: ray.Z})
		})...)
	}
	return paths
}
