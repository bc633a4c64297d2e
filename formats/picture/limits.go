package picture

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton/messages"
)

const (
	maxSide     = 1 << 20
	maxChannels = 4

	// maxWholeBytes bounds the pixels of a format that cannot be read or written in parts.
	maxWholeBytes = 2 << 30
)

const advice = "write .tif or .npy"

// checkSize refuses what a header claims, before anything is computed from it.
func checkSize(width, height uint64) error {
	if min(width, height) < 1 || max(width, height) > maxSide {
		return fmt.Errorf("it claims %d rows of %d pixels, and a side must have 1 to %d", height, width, maxSide)
	}
	return nil
}

// check refuses what is no picture.
func (p *Picture) check() error {
	m := p.Image
	switch {
	case m.Sample < messages.Uint8 || m.Sample > messages.Float32:
		return errors.New("the picture has no type of sample")
	case m.Channels < 1 || m.Channels > maxChannels || m.Region.Empty() || m.Packed > 0:
		return fmt.Errorf("a picture needs pixels of 1 to %d channels, not %v", maxChannels, m)
	case m.Region.Dx() > len(p.Pixels) || int64(m.Region.Dy()) > int64(len(p.Pixels))/m.RowBytes():
		return errors.New("the picture has fewer pixels than its size says")
	}
	return nil
}

// fits refuses a page of some size, with the picture's kind of pixel, that a format cannot hold.
func (p *Picture) fits(format Format, size image.Point) error {
	if err := checkFormat(format); err != nil {
		return err
	}
	m, side := p.Image, max(size.X, size.Y)
	var holds string
	switch {
	case side > maxSide:
		return fmt.Errorf("a side of the picture is longer than the limit of %d pixels", maxSide)
	case format == JPEG && side > math.MaxUint16:
		return errors.New("a side of the picture is longer than the 65535 pixels that a JPEG file holds; " + advice)
	case format == JPEG && !p.isPhoto() && (m.Sample != messages.Uint8 || m.Channels%2 == 0): // a photo is rounded to 8 bits
		holds = "JPEG file holds grey or RGB of uint8"
	case format == PPM && (m.Channels != 3 || !p.isPlain()):
		holds = "PPM file holds RGB of uint8 or uint16"
	case format == PNG && m.Sample == messages.Float32:
		holds = "PNG file holds integers"
	default:
		return nil
	}
	others := advice
	if p.isPlain() {
		others = "write .png, .tif or .npy"
	}
	return fmt.Errorf("a %s, not %s of %v; %s", holds, [...]string{1: "grey", "grey and alpha", "RGB", "RGBA"}[m.Channels], m.Sample, others)
}

func checkFormat(format Format) error {
	switch format {
	case JPEG, PNG, TIFF, PPM, NPY:
		return nil
	}
	return fmt.Errorf("unknown picture format %q", format)
}
