package lensfun

import "math"

// A Correction undoes what a lens did to one shot. It never changes.
type Correction struct {
	Lens     string // the database's name
	Distorts bool   // Source moves something: it has distortion, lateral colour or another projection
	Shades   bool   // Gain is not 1 everywhere

	distortion, red, blue *profile // how far a place moves outwards, in pixels
	vignetting            *profile // the share of light that reaches a place
}

// Source returns where the red, green and blue of a corrected pixel lie in the uncorrected picture,
// at scale 1. The centres of pixels are whole numbers.
func (c *Correction) Source(x, y float64) [3][2]float64 {
	green := c.distortion.move([2]float64{x, y})
	return [3][2]float64{c.red.move(green), green, c.blue.move(green)}
}

// Gain returns the factor that undoes vignetting at a place of the uncorrected picture.
func (c *Correction) Gain(x, y float64) float64 {
	p := c.vignetting
	if p == nil {
		return 1
	}
	return 1 / p.at(p.radius([2]float64{x, y}))
}

// steps is enough for straight lines between the samples to be within 0.02 pixel at 50 megapixels.
const steps = 2048

// A profile is a function of the distance from the optical centre. Past its last sample it is constant.
type profile struct {
	centre  [2]float64
	step    float64
	samples [steps + 1]float32
}

func (p *profile) radius(place [2]float64) float64 {
	dx, dy := place[0]-p.centre[0], place[1]-p.centre[1]
	return math.Sqrt(dx*dx + dy*dy)
}

func (p *profile) at(radius float64) float64 {
	position := radius / p.step
	if position < steps {
		i := int(position)
		return float64(p.samples[i]) + (position-float64(i))*float64(p.samples[i+1]-p.samples[i])
	}
	return float64(p.samples[steps])
}

func (p *profile) move(place [2]float64) [2]float64 {
	if p == nil {
		return place
	}
	radius := p.radius(place)
	if radius == 0 {
		return place
	}
	share := p.at(radius) / radius
	return [2]float64{place[0] + share*(place[0]-p.centre[0]), place[1] + share*(place[1]-p.centre[1])}
}
