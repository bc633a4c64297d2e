package picture

import (
	"fmt"
	"image"

	"github.com/pixelbaton/baton/messages"
)

// fitBuffer returns the part of a buffer that a region of a page takes.
func fitBuffer(buffer []byte, region image.Rectangle, page messages.Image) ([]byte, error) {
	if region.Empty() || !region.In(page.Bounds()) {
		return nil, fmt.Errorf("%v is no region of a picture of %dx%d pixels", region, page.Width, page.Height)
	}
	size := region.Dx() * region.Dy() * page.PixelBytes()
	if len(buffer) < size {
		return nil, fmt.Errorf("the region %v needs %d bytes, and the buffer has %d", region, size, len(buffer))
	}
	return buffer[:size], nil
}

// eachRun visits the pieces of a region's buffer that are unbroken in a page of some width, with their offsets there.
func eachRun(buffer []byte, region image.Rectangle, width, pixelBytes int, visit func(run []byte, offset int64) error) error {
	rows := 1
	if region.Dx() == width {
		rows = region.Dy()
	}
	size := rows * region.Dx() * pixelBytes
	for y := region.Min.Y; y < region.Max.Y; y, buffer = y+rows, buffer[size:] {
		if err := visit(buffer[:size], int64((y*width+region.Min.X)*pixelBytes)); err != nil {
			return err
		}
	}
	return nil
}

// crop copies a region of a whole page's pixels.
func crop(buffer []byte, region image.Rectangle, page messages.Image, pixels []byte) error {
	buffer, err := fitBuffer(buffer, region, page)
	if err != nil {
		return err
	}
	return eachRun(buffer, region, page.Width, page.PixelBytes(), func(run []byte, offset int64) error {
		copy(run, pixels[offset:])
		return nil
	})
}
