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

	// along calls visit at each step of a profile, which it returns; or returns nil if the entry lacks the parts.
	along := func(l *lens, parts int32, visit func(modifier uintptr, x, y float32, i int) float32) *profile {
		if l == nil {
			return nil
		}
		modifier := b.newModifier(l.cLens, float32(chosen.crop), int32(shot.Width), int32(shot.Height))
		defer b.destroy(modifier)
		if b.initialize(modifier, l.cLens, formatFloat32, float32(chosen.focal), float32(shot.Aperture), distance, 1, rectilinear, parts, 0) == 0 {
			return nil
		}
		p := &profile{centre: l.centre(chosen.crop, shot), step: far / steps}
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

// centre returns the optical centre in a picture. The database gives its offset in halves of the
// short side of the sensor that the lens was calibrated on.
func (l *lens) centre(crop float64, shot Shot) [2]float64 {
	width, height := float64(max(shot.Width-1, 1)), float64(max(shot.Height-1, 1))
	unit := math.Hypot(width, height) / 2 * crop / float64(l.crop) / math.Hypot(float64(l.aspect), 1)
	return [2]float64{width/2 + unit*float64(l.centreX), height/2 + unit*float64(l.centreY)}
}
