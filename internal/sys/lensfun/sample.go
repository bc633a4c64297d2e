package lensfun

import "math"

const (
	// reach is how far profiles go, in radii of the corner. Straightening looks outside the picture.
	reach = 1.5
	// distance to the subject in metres, which few files record: as good as infinity.
	distance = 1000
	// leastLight bounds the gain where a calibration's polynomial falls to zero, outside the lens's circle.
	leastLight = 1.0 / 32
)

// sample has Lensfun evaluate the chosen calibrations along a radius. It asks for one pixel a call,
// since along a row Lensfun adds up rounding errors and uses approximate square roots.
func (b *binding) sample(chosen choice, shot Shot) *Correction {
	defer b.silence()()
	c := &Correction{Lens: chosen.title}
	far := reach * math.Hypot(float64(shot.Width), float64(shot.Height)) / 2
	var places [3][2]float32
	var pixel [3]float32

	// along makes a profile of what visit returns at each step, or returns nil if there is nothing to correct.
	along := func(l *lens, parts int32, visit func(modifier uintptr, x, y float32, i int) float32) *profile {
		if l == nil {
			return nil
		}
		modifier := b.newModifier(l.cLens, float32(chosen.crop), int32(shot.Width), int32(shot.Height))
		defer b.destroy(modifier)
		if b.initialize(modifier, l.cLens, formatFloat32, float32(chosen.focal), float32(shot.Aperture), distance, 1, rectilinear, parts, 0) == 0 {
			return nil
		}
		p := &profile{centre: b.centre(l, chosen.crop, shot), step: far / steps}
		for i := range p.samples {
			p.samples[i] = visit(modifier, float32(p.centre[0]+float64(i)*p.step), float32(p.centre[1]), i)
			if value := float64(p.samples[i]); math.IsNaN(value) || math.IsInf(value, 0) {
				p.samples[i] = 0
			}
		}
		return p
	}

	if shot.Aperture > 0 {
		dark := false
		c.vignetting = along(chosen.vignetting, partVignetting, func(modifier uintptr, x, y float32, _ int) float32 {
			pixel = [3]float32{1, 1, 1}
			b.brighten(modifier, &pixel, x, y, 1, 1, rolesRGB, 0)
			if dark = dark || !(pixel[1] > 0 && pixel[1] < 1/leastLight); dark {
				return leastLight
			}
			return 1 / pixel[1]
		})
	}

	parts := int32(partDistortion)
	if shot.Rectilinear && chosen.distortion != nil && chosen.distortion.fisheye() {
		parts |= partProjection
	}
	c.distortion = along(chosen.distortion, parts, func(modifier uintptr, x, y float32, _ int) float32 {
		b.distort(modifier, x, y, 1, 1, &places)
		return places[0][0] - x
	})

	// Lateral colour is a function of the distorted place, which may lie further out.
	if p := c.distortion; p != nil {
		for i, shift := range p.samples {
			far = max(far, math.Abs(float64(i)*p.step+float64(shift)))
		}
	}
	var blue [steps + 1]float32
	c.red = along(chosen.colour, partColour, func(modifier uintptr, x, y float32, i int) float32 {
		b.disperse(modifier, x, y, 1, 1, &places)
		blue[i] = places[2][0] - places[1][0]
		return places[0][0] - places[1][0]
	})
	if c.red != nil {
		c.blue = &profile{centre: c.red.centre, step: c.red.step, samples: blue}
	}
	c.Distorts, c.Shades = c.distortion != nil || c.red != nil, c.vignetting != nil
	return c
}

// centre returns the optical centre in a picture: the place that stays when Lensfun enlarges it.
func (b *binding) centre(l *lens, crop float64, shot Shot) [2]float64 {
	modifier := b.newModifier(l.cLens, float32(crop), int32(shot.Width), int32(shot.Height))
	defer b.destroy(modifier)
	b.initialize(modifier, l.cLens, formatFloat32, 0, 0, distance, 2, rectilinear, partScale, 0)
	var halfway [3][2]float32
	b.distort(modifier, 0, 0, 1, 1, &halfway)
	return [2]float64{2 * float64(halfway[0][0]), 2 * float64(halfway[0][1])}
}
