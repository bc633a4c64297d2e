// Package preprocess turns stored detector frames into int32 pixels and statistics.
// Users run detector.Preprocess, and need this package only for the [Index] of a source of their own.
//
// The pixel rule, in order: a masked pixel, then one that holds the error marker (the type's
// maximum if unsigned, its minimum if signed), becomes [Bad]. One at or above the limit becomes
// [Saturated]. The rest are valid and keep their value.
package preprocess

import (
	"cmp"
	"math"
)

// The values that the pixel rule gives to pixels that are not valid.
const (
	Bad       = math.MinInt32
	Saturated = math.MaxInt32
)

// The buffers of a launch, in order. Each starts at a multiple of 256 bytes, but for the data, the
// index and the mask on the CPU, which may lie anywhere.
const (
	BufferData    = iota // the stored frames; GPUs may read it up to the next multiple of 256 bytes
	BufferIndex          // Index.Bytes
	BufferMask           // MaskBytes: pixel i is bit i%8 of byte i/8, set where masked
	BufferPixels         // int32 frames, Params.Stride pixels apart
	BufferRecords        // a Record a frame, zeroed beforehand
	BufferScratch        // ScratchBytes, of any content
)

// Params describes one launch, which preprocesses a batch of frames of one shape and type.
// A launch carries a *Params.
type Params struct {
	Index *Index

	// Stride is the distance between output frames, in pixels. It is a multiple of 64.
	Stride int

	Signed bool

	// Limit is the least saturated value. It is at most the type's maximum and math.MaxInt32.
	Limit int32

	// MaskNegative counts negative pixels as masked, as CBF and PILATUS TIFF files mean them.
	MaskNegative bool

	// Underload, unless it is 0, counts the pixels below it as masked. It is at most the type's maximum.
	Underload int32
}

// floor returns the least value that is not masked.
func (p *Params) floor() int64 {
	floor := int64(cmp.Or(p.Underload, math.MinInt32))
	if p.MaskNegative {
		return max(floor, 0)
	}
	return floor
}

// MaskBytes returns the size of the mask of a frame. It is padded so that kernels read whole vectors.
func MaskBytes(pixels int) int {
	return (pixels+511)/512*64 + 64
}

// A Record holds the statistics of a frame. All zeros is the record of no pixels, so that kernels
// only ever add and take maxima.
type Record struct {
	Sum                      int64
	Masked, Error, Saturated uint32

	// NotMin is ^Ordered(min) and Max is Ordered(max), over the valid pixels.
	NotMin, Max uint32

	// BadBlock is 0, or 1 + the number of a block that did not decode. The other fields then mean
	// nothing. The Go form fills such a frame with Bad; a GPU leaves its pixels undefined.
	BadBlock uint32
}

// Ordered maps int32 to uint32 and keeps the order.
func Ordered(value int32) uint32 {
	return uint32(value) ^ 1<<31
}

// Range returns the least and greatest valid pixel. ok is false if no pixel is valid.
func (r Record) Range() (least, greatest int32, ok bool) {
	// A valid pixel is below math.MaxInt32, so any makes NotMin non-zero.
	return int32(^r.NotMin ^ 1<<31), int32(r.Max ^ 1<<31), r.NotMin != 0
}
