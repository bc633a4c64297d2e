package photo

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels/pixel"
)

// meter returns the stops that give a raw photo a usual brightness. The scene's typical light, weighed
// towards the centre, becomes a little more than the look's grey, unless much would then be lost in white.
func (m Meta) meter() float64 {
	const typical, brightest, brightShare = 0.11, 1.5, 0.05
	const fewestStops, mostStops = -3, 6
	patches := m.Camera.Scene.Patches
	if len(patches) == 0 {
		return 0
	}
	weights := Meta{Profile: Camera, Camera: m.Camera}.luminance()
	lights, mean := make([]float64, len(patches)), 0.0
	for i, patch := range patches {
		c := pixel.RGB{R: patch.Colour[0] * m.balance[0], G: patch.Colour[1] * m.balance[1], B: patch.Colour[2] * m.balance[2]}
		lights[i] = float64(pixel.Clamp(c.Dot(weights), 1e-6, pixel.Limit))
		mean += lights[i] / float64(len(patches))
	}
	var sum, total float64
	for i, patch := range patches {
		dx, dy := 2*float64(patch.At.X)/float64(max(m.sensor.X, 1))-1, 2*float64(patch.At.Y)/float64(max(m.sensor.Y, 1))-1
		weight := 1 / (1 + 2*(dx*dx+dy*dy))
		// What is black counts as merely dark, or a night sky would decide alone.
		sum, total = sum+weight*math.Log2(max(lights[i], mean/8)), total+weight
	}
	slices.Sort(lights)
	stops := min(math.Log2(typical)-sum/total, math.Log2(brightest/lights[int(float64(len(lights))*(1-brightShare))]))
	return min(max(stops, fewestStops), mostStops)
}

// typicalBalance makes the geometric mean of the patches grey, in which a bright sky counts only for its
// area. It is not a number if every patch is black or saturated.
func typicalBalance(patches []raw.Patch) [4]float32 {
	const saturated, darkShare = 0.9, 1.0 / 16
	var mean float32
	for _, patch := range patches {
		mean += patch.Colour[raw.Green] / float32(len(patches))
	}
	var red, blue, count float64
	for _, patch := range patches {
		if c := patch.Colour; slices.Min(c[:]) > 0 && slices.Max(c[:]) < saturated && c[raw.Green] > mean*darkShare {
			red, blue, count = red+math.Log(float64(c[raw.Green]/c[raw.Red])), blue+math.Log(float64(c[raw.Green]/c[raw.Blue])), count+1
		}
	}
	return [4]float32{float32(math.Exp(red / count)), 1, float32(math.Exp(blue / count)), 1}
}
