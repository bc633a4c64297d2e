package picture

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/tiff"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// colours is what the samples of a TIFF page mean.
type colours struct {
	inverted, premultiplied bool

	// palette, if set, has all the reds, then the greens, then the blues.
	palette []uint64
}

var photometricNames = map[uint64]string{5: "CMYK", yCbCr: "YCbCr", 8: "Lab", 9: "Lab", 10: "Lab", 32803: "a camera's raw", 34892: "a camera's raw"}

// readColours leaves samples as they are stored if they are counts, whose colours only say how to show them.
func readColours(d *tiff.Directory, grid tiff.Grid, counts bool) (c colours, err error) {
	const associatedAlpha, jpegCoded = 1, 7
	c.premultiplied = grid.Channels%2 == 0 && d.Number(tiff.TagExtraSamples, 0) == associatedAlpha
	switch photometric := d.Number(tiff.TagPhotometric, minIsBlack); {
	case photometric == minIsWhite:
		c.inverted = !counts && grid.Bits > 1 // a set bit is a mask's object, or a scan's ink
	case photometric == paletted && grid.Channels == 1 && grid.Bits <= 16 && !grid.Float:
		if c.palette = d.Numbers(tiff.TagPalette); len(c.palette) != 3<<grid.Bits {
			return c, cmp.Or(d.Err, errors.New("its palette has not one colour for each index"))
		}
		if counts || risesFromBlack(c.palette) {
			c.palette = nil
		}
	case photometric == minIsBlack, photometric == rgb, photometric == yCbCr && d.Number(tiff.TagCompression, 1) == jpegCoded:
	default:
		return c, input.Limitation("it is a TIFF file of %s pixels (photometric %d); grey, RGB and a palette can be read",
			cmp.Or(photometricNames[photometric], "rare"), photometric)
	}
	return c, nil
}

// risesFromBlack reports whether a palette only says how to show measured values.
func risesFromBlack(palette []uint64) bool {
	for channel := range slices.Chunk(palette, len(palette)/3) {
		if channel[0] != 0 || !slices.IsSorted(channel) {
			return false
		}
	}
	return true
}

// lookUp returns the conversion from indexes to RGB, which is of 8 bits if the palette holds no more.
func (c colours) lookUp(indexBytes int) (messages.Sample, conversion) {
	switch {
	case slices.Max(c.palette) <= math.MaxUint8: // some programs do not scale theirs
		return messages.Uint8, lookUp[uint8](c.palette, 0, indexBytes)
	case slices.ContainsFunc(c.palette, func(value uint64) bool { return value%257 != 0 && value%256 != 0 }):
		return messages.Uint16, lookUp[uint16](c.palette, 0, indexBytes)
	}
	return messages.Uint8, lookUp[uint8](c.palette, 8, indexBytes)
}

func lookUp[T uint8 | uint16](palette []uint64, shift, indexBytes int) conversion {
	count := len(palette) / 3
	return func(dst, stored []byte) error {
		pixels := kernels.View[[3]T](dst)
		for i := range pixels {
			index := int(stored[i*indexBytes])
			if indexBytes == 2 {
				index |= int(stored[2*i+1]) << 8
			}
			pixels[i] = [3]T{T(palette[index] >> shift), T(palette[count+index] >> shift), T(palette[2*count+index] >> shift)}
		}
		return nil
	}
}

// adjust makes a decoder's samples fill their type, rise from black, and stand apart from alpha.
func (c colours) adjust(d *decoder, bits int) {
	sample, channels := d.image.Sample, d.image.Channels
	if bits < 8 && c.palette == nil {
		d.image.Sample, sample = messages.Uint8, messages.Uint8
		scale := byte(math.MaxUint8 / (1<<bits - 1))
		d.then(func(pixels []byte) {
			for i := range pixels {
				pixels[i] *= scale
			}
		})
	}
	if c.inverted {
		d.then(func(pixels []byte) { invert(pixels, sample, channels) })
	}
	if straighten := straighteners[sample]; c.premultiplied && straighten != nil {
		d.then(func(pixels []byte) { straighten(pixels, channels) })
	}
}

// invert turns round the first channel, which is grey.
func invert(pixels []byte, sample messages.Sample, channels int) {
	if sample == messages.Float32 {
		values := kernels.View[float32](pixels)
		for i := 0; i < len(values); i += channels {
			values[i] = 1 - values[i]
		}
		return
	}
	size := sample.Bytes()
	for pixel := range slices.Chunk(pixels, channels*size) {
		for i := range size {
			pixel[i] = ^pixel[i]
		}
	}
}

var straighteners = map[messages.Sample]func(pixels []byte, channels int){
	messages.Uint8:   straightenIntegers[uint8],
	messages.Uint16:  straightenIntegers[uint16],
	messages.Uint32:  straightenIntegers[uint32],
	messages.Float32: straightenFloats,
}

func straightenIntegers[T uint8 | uint16 | uint32](pixels []byte, channels int) {
	white := uint64(^T(0))
	for pixel := range slices.Chunk(kernels.View[T](pixels), channels) {
		if alpha := uint64(pixel[channels-1]); alpha != 0 && alpha != white {
			for i, value := range pixel[:channels-1] {
				pixel[i] = T(min((uint64(value)*white+alpha/2)/alpha, white))
			}
		}
	}
}

func straightenFloats(pixels []byte, channels int) {
	for pixel := range slices.Chunk(kernels.View[float32](pixels), channels) {
		if alpha := pixel[channels-1]; alpha != 0 {
			for i := range channels - 1 {
				pixel[i] /= alpha
			}
		}
	}
}
