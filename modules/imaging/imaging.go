// Package imaging holds the common operations on any picture: of one to four channels, and any type of sample.
// Each runs on the CPU, CUDA and OpenCL, and on pictures that are larger than memory.
//
//	pipe, err := system.Pipeline(imaging.Median{Radius: 1}, imaging.Threshold{}, imaging.Objects{})
//	for result, err := range pipe.Stream(ctx, picture.Open("cells.png")) {
//		found, ok := baton.Value[imaging.ObjectList](result)
//	}
//
// Samples keep their values: 200 in a uint8 is 200 in a float32. An integer result is rounded and clipped.
// Weighted sums of 32-bit integers are float32. A detector's bad pixel counts as NaN, and a saturated one as +Inf.
// The zero value of a setting stands for its default.
package imaging

import (
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// These take any picture, as well as a photo's colours.
type (
	Crop    = photo.Crop
	Resize  = photo.Resize
	Sharpen = photo.Sharpen
)

// Registry returns this package's modules, for pipeline files.
func Registry() modules.Registry {
	own := modules.Registry{Entries: []modules.Entry{
		{Module: Load{}, Help: "Give the picture of a file, such as a dark, for a node that takes two."},
		{Module: Convert{}, Help: "Change the type of the samples, and scale them."},
		{Module: Arithmetic{}, Help: "Combine two pictures, or a picture and a number, sample by sample."},
		{Module: Threshold{}, Help: "Make a mask that is 255 where a sample is above a level, and else 0."},
		{Module: Lookup{}, Help: "Map samples through a table or a curve."},
		{Module: Channels{}, Help: "Make a picture grey, or pick or mix its channels."},
		{Module: Gaussian{}, Help: "Blur."},
		{Module: Convolve{}, Help: "Convolve with a kernel of weights."},
		{Module: Median{}, Help: "Take the median of a square round each pixel."},
		{Module: Sobel{}, Help: "Find edges, as float32."},
		{Module: Erode{}, Help: "Take the least of each pixel's neighbours."},
		{Module: Dilate{}, Help: "Take the greatest of each pixel's neighbours."},
		{Module: Open{}, Help: "Erode and then dilate, which removes specks."},
		{Module: Close{}, Help: "Dilate and then erode, which fills gaps."},
		{Module: Flip{}, Help: "Mirror the picture."},
		{Module: Warp{}, Help: "Rotate the picture, or map it by any affine matrix."},
		{Module: Bin{}, Help: "Make one pixel of each square of pixels."},
		{Module: Statistics{}, Help: "Measure the range, the mean and the spread of the samples."},
		{Module: Histogram{}, Help: "Count the samples in even bins."},
		{Module: Objects{}, Help: "Label a mask's connected pixels, and measure each object."},
		{Module: Mean{}, Help: "Give the mean of the frames so far, as float32."},
		{Module: Maximum{}, Help: "Give the greatest of each sample in the frames so far."},
		{Module: Background{}, Help: "Give a mean that forgets older frames, as float32."},
	}}
	for _, entry := range photo.Registry().Entries {
		switch entry.Module.(type) {
		case Crop, Resize, Sharpen:
			own = own.With(entry)
		}
	}
	return own
}

// whole returns the traits of a module that takes any picture, and a photo's colours in RGB.
func whole() modules.Traits { return modules.Traits{Space: messages.RGB, Plain: true, Reusable: true} }

// tiled is whole for a module that computes any region from the pixels within a reach of it.
func tiled(reach int) modules.Traits {
	traits := whole()
	traits.Tiles, traits.Overlap = true, reach
	return traits
}

var samples = map[string]messages.Sample{"uint8": messages.Uint8, "uint16": messages.Uint16, "int16": messages.Int16, "float32": messages.Float32}

var edgeModes = map[string]raster.EdgeMode{"reflect": raster.Reflect, "mirror": raster.Mirror, "constant": raster.Constant}

func edgeOf(mode string, fill float64, picture modules.Buffer) raster.Edge {
	return raster.Edge{Mode: edgeModes[mode], Fill: float32(fill), FillKey: picture.Layout().Sample.Key(fill)}
}

// sampleOf returns the type of a picture's samples, as kernels know it.
func sampleOf(picture modules.Image) raster.Sample {
	return modules.Buffer{Image: picture}.Layout().Sample
}

// A measure is the module of a survey.
type measure func(step *modules.Step)

func (measure) Traits() modules.Traits                        { return tiled(0) }
func (measure) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (m measure) Plan(step *modules.Step) error {
	m(step)
	return nil
}
