// Package pixel holds what the photo kernels share: pixel types, and where buffers lie in a picture.
// Users do not need it.
package pixel

// RGB is a colour in linear light, in which 1 is nominal white.
type RGB struct{ R, G, B float32 }

// Lab is a CIE L*a*b* colour, with a lightness of 100 at D65 white.
type Lab struct{ L, A, B float32 }

// A Matrix maps colours linearly. Each field is the row that gives that channel.
type Matrix struct{ R, G, B RGB }

// Dot returns the sum of the channels, each times its weight.
func (p RGB) Dot(weights RGB) float32 {
	return float32(p.R*weights.R) + float32(p.G*weights.G) + float32(p.B*weights.B)
}

// Limit bounds the samples that kernels compute with, so that no product or cube overflows.
const Limit = 1e9

// Clamp returns the nearest value from low to high, and low for NaN.
func Clamp(value, low, high float32) float32 {
	if !(value > low) {
		value = low
	}
	if value < high {
		return value
	}
	return high
}

// Bound clamps a sample to ±[Limit].
func Bound(value float32) float32 {
	return Clamp(value, -Limit, Limit)
}

// Ramp rises smoothly from 0 to 1 as t does, and stays level beyond.
func Ramp(t float32) float32 {
	t = Clamp(t, 0, 1)
	return t * t * (3 - (t + t))
}

// Mix goes from a to b as t goes from 0 to 1.
func Mix(a, b, t float32) float32 {
	return a + float32((b-a)*t)
}
