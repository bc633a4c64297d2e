package sim

import (
	"math/rand/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/photo"
)

func (j *job) settings() *drawing {
	return &drawing{Rand: rand.New(rand.NewPCG(uint64(j.Variant), 2))}
}

// counts returns a picture of noise with bright spots.
func counts(pixels, seed int) []uint16 {
	random, values := rand.New(rand.NewPCG(uint64(seed), 3)), make([]uint16, pixels)
	for i := range values {
		if values[i] = uint16(random.IntN(3)); i%61 < 3 {
			values[i] += uint16(random.IntN(4000))
		}
	}
	return values
}

// detectorWorkload runs the real detector modules on small compressed frames.
func detectorWorkload(j *job) workload {
	d := j.settings()
	width, height, frames := j.size()
	masked := make([]bool, width*height)
	for i := range masked {
		masked[i] = i%17 == 5
	}
	format := &frame.Format{Width: width, Height: height, Sample: messages.Uint16, Compressed: true, Series: frame.Series{
		Name: "simulated", Mask: frame.NewMask(width, height, masked), Limit: 3500,
		Geometry: frame.Geometry{Wavelength: 1, Distance: 0.01, PixelX: 75e-6, PixelY: 75e-6, BeamX: 5, BeamY: 4},
	}}
	w := workload{graph: []modules.Module{detector.Preprocess{}}}
	for _, analysis := range []modules.Module{
		detector.Spots{Algorithm: oneOf(d, "dispersion", "dispersion_extended"), MinSize: 1},
		detector.Profile{Bins: d.between(1, 20)},
		detector.Regions{Regions: []detector.Region{detector.Box(0, 0, 9, 7), detector.Circle(4, 4, 3)}},
		detector.Checksum{},
	} {
		if d.chance(0.6) {
			w.graph = append(w.graph, analysis)
		}
	}
	w.batch = func(sequence int, flaw string) *messages.Batch {
		chunks := make([][]byte, frames)
		for i := range chunks {
			chunks[i] = bitshuffle.Encode(kernels.AsBytes(counts(width*height, 8*sequence+i)), 2, bitshuffle.LZ4, 64)
		}
		if firstBlock := chunks[0][min(16, len(chunks[0])):]; flaw == flawDamaged && width*height >= 8 {
			copy(firstBlock, []byte{0, 0, 0}) // a match at offset 0
		}
		return format.Batch(0, chunks...)
	}
	return w
}

// photoWorkload runs the real developer on a small mosaic, with blends.
func photoWorkload(j *job) workload {
	d := j.settings()
	width, height, _ := j.size()
	w := workload{graph: oneOf(d, photo.Default, photo.Linear)(photo.Choices{Exposure: photo.Exposure{Stops: 0.5}})}
	for i, module := range w.graph {
		if modules.TraitsOf(module).BlendSpace != messages.NoSpace && d.chance(0.3) {
			w.graph[i] = modules.Node{Module: module, Blend: photo.Blend{
				Mode: oneOf(d, "normal", "multiply", "overlay", "lightness"),
				Mask: photo.Mask{Shape: oneOf(d, "uniform", "gradient", "ellipse", "luminance"), Feather: oneOf(d, 0, 0.05)},
			}}
		}
	}
	camera := &raw.Meta{
		Pattern: raw.Pattern{Width: 2, Height: 2, Colours: [raw.MaxPattern][raw.MaxPattern]uint8{{0, 1}, {1, 2}}},
		Black:   raw.Levels{Width: 1, Height: 1, Channels: 1, Values: []float32{1}}, White: 3500, Orientation: 6,
		CameraBalance: [3]float32{2, 1, 1.5}, DaylightBalance: [3]float32{2, 1, 1.5},
		ToSRGB: [3][3]float32{{1.7, -0.6, -0.1}, {-0.2, 1.6, -0.4}, {0, -0.5, 1.5}},
	}
	w.batch = func(sequence int, _ string) *messages.Batch {
		return &messages.Batch{
			Image: modules.Image{Sample: messages.Uint16, Channels: 1, Space: messages.Raw, Width: width, Height: height, Frames: 1, Meta: camera},
			Fill: func(buffer []byte) []error {
				copy(buffer, kernels.AsBytes(counts(width*height, sequence)))
				return nil
			},
		}
	}
	return w
}
