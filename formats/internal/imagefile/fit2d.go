package imagefile

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// A Fit2D mask is little-endian words: a header of 256, and then rows of bits, each padded to a word.

func isFit2DMask(head []byte) bool {
	return bytes.HasPrefix(head, []byte("M\x00\x00\x00A\x00\x00\x00S\x00\x00\x00K\x00\x00\x00"))
}

func (image *Image) parseFit2DMask(head []byte) error {
	const start = 1024
	if len(head) < 24 {
		return input.ErrCutShort
	}
	if err := image.setShape(uint64(binary.LittleEndian.Uint32(head[16:])), uint64(binary.LittleEndian.Uint32(head[20:]))); err != nil {
		return err
	}
	pitch := (image.Width + 31) / 32 * 4
	image.Bytes, image.end = 1, start+int64(pitch*image.Height)
	image.decode = func(dst []byte, content io.ReaderAt) error {
		stored := input.Borrow(pitch * image.Height)
		defer input.Recycle(stored)
		if err := input.ReadAt(content, *stored, start); err != nil {
			return err
		}
		for y := range image.Height {
			for x := range image.Width {
				dst[y*image.Width+x] = (*stored)[y*pitch+x/8] >> (x % 8) & 1
			}
		}
		return nil
	}
	return nil
}
