package nexus

import (
	"slices"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

func withImages(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.image == nil })
}

// words returns the frame's pixels of either type, or nil.
func (f *Frame) words() []int32 {
	if f.FloatPixels != nil {
		return kernels.View[int32](kernels.AsBytes(f.FloatPixels))
	}
	return f.Pixels
}

// fitsImages reports whether a frame has the shape and type of the images, which the first one sets.
func (c *contents) fitsImages(f *Frame) bool {
	o, float := f.Origin, f.FloatPixels != nil
	if c.imageWidth == 0 {
		c.imageWidth, c.imageHeight, c.floatImages = o.Width, o.Height, float
	}
	return o.Width == c.imageWidth && o.Height == c.imageHeight && float == c.floatImages
}

func (c *contents) writeImages(frames section[row], bitshuffle bool) {
	s := section[row]{c, "/entry/data", withImages(frames.items), c.images}
	if c.group(s.group, "NXdata") {
		c.file.Attribute(s.group, "signal", "data")
	}
	shape := h5file.Shape{
		Element: int32(preprocess.Bad), Row: []uint64{uint64(c.imageHeight), uint64(c.imageWidth)}, ChunkRows: 1,
		Filters: []int{hdf5.FilterShuffle, hdf5.FilterDeflate},
	}
	if c.floatImages {
		shape.Element = float32(nan)
	}
	if bitshuffle {
		shape.Filters = []int{hdf5.FilterBitshuffle}
	}
	images := s.open("data", "counts", shape)
	column(s, "frame", "", 0, func(r *row) int64 { return int64(r.Number) })
	column(frames, "image", "", -1, func(r *row) int32 {
		if r.image == nil {
			return -1
		}
		images.AppendChunk(r.image)
		c.images++
		return int32(c.images - 1)
	})
}
