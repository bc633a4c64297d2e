package tiff

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
)

// unpackJPEG decodes a block that is a JPEG file, whose tables the page may hold for all.
func (l *Layout) unpackJPEG(rows []byte, stored *io.SectionReader) error {
	const markerBytes, unit = 2, 16
	file := func() io.Reader {
		if len(l.jpegTables) < 2*markerBytes {
			return io.NewSectionReader(stored, 0, stored.Size())
		}
		// The marker that ends the tables goes, and the one that starts the block.
		tables := bytes.NewReader(l.jpegTables[:len(l.jpegTables)-markerBytes])
		return io.MultiReader(tables, io.NewSectionReader(stored, markerBytes, stored.Size()))
	}
	size, err := jpeg.DecodeConfig(file())
	if err != nil {
		return err
	}
	pitch := l.pitch()
	height := len(rows) / pitch
	if size.Width != l.blockWidth || size.Height < height || size.Height > l.blockHeight+unit {
		return fmt.Errorf("a tile or strip of %d rows of %d pixels holds a JPEG of %d rows of %d", height, l.blockWidth, size.Height, size.Width)
	}
	decoded, err := jpeg.Decode(file())
	if err != nil {
		return err
	}
	for y := range height {
		if !l.copyJPEGRow(rows[y*pitch:][:pitch], decoded, y) {
			return fmt.Errorf("a tile or strip of %d channels holds a JPEG of others", l.samples())
		}
	}
	return nil
}

// copyJPEGRow reports whether the JPEG has the block's channels.
func (l *Layout) copyJPEGRow(row []byte, decoded image.Image, y int) bool {
	if grey, ok := decoded.(*image.Gray); ok || l.samples() == 1 {
		return ok && l.samples() == 1 && copy(row, grey.Pix[y*grey.Stride:]) == len(row)
	}
	switch from := decoded.(type) {
	case *image.RGBA:
		for x := range l.blockWidth {
			copy(row[3*x:][:3], from.Pix[y*from.Stride+4*x:])
		}
	case *image.YCbCr:
		for x := range l.blockWidth {
			c := from.YCbCrAt(x, y)
			r, g, b := c.Y, c.Cb, c.Cr // only the page says what the three mean
			if l.ycbcr {
				r, g, b = color.YCbCrToRGB(r, g, b)
			}
			row[3*x], row[3*x+1], row[3*x+2] = r, g, b
		}
	default:
		return false
	}
	return true
}
