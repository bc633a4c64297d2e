// Package picture writes developed photos as JPEG, PNG, TIFF or PPM.
// Users need it to save what a photo pipeline gives.
package picture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/messages"
)

// A Format is a kind of file, named by its usual extension.
type Format string

// The formats. All but PPM carry an ICC profile and EXIF fields. JPEG holds 8 bits a sample, and
// the others as many as the picture has.
const (
	JPEG Format = "jpg"
	PNG  Format = "png"
	TIFF Format = "tif"
	PPM  Format = "ppm"
)

// FormatOf returns the format that a file name's extension stands for, or "".
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jpg", ".jpeg":
		return JPEG
	case ".png":
		return PNG
	case ".tif", ".tiff":
		return TIFF
	case ".ppm":
		return PPM
	}
	return ""
}

// A Picture is upright pixels with the primaries of sRGB.
type Picture struct {
	// Image describes Pixels: three channels of uint8 or uint16. Its Region is what is written.
	Image  messages.Image
	Pixels []byte

	// Linear says that samples are proportional to light. Otherwise they follow sRGB's curve.
	Linear bool

	Facts exif.Facts
}

// defaultQuality is the JPEG quality that a zero asks for.
const defaultQuality = 92

// Options say how to write a picture.
type Options struct {
	Format  Format
	Quality int // of a JPEG, from 1 to 100; 0 stands for 92

	// Replace lets Save overwrite a file.
	Replace bool
}

// Encode writes the picture, compressing on all cores.
func (p *Picture) Encode(ctx context.Context, w io.Writer, options Options) error {
	deep := p.Image.Sample == messages.Uint16
	if p.Image.Channels != channels || !deep && p.Image.Sample != messages.Uint8 || p.Image.Region.Empty() {
		return fmt.Errorf("a picture needs three channels of uint8 or uint16, not %v", p.Image)
	}
	if int64(len(p.Pixels)) < p.Image.FrameBytes() {
		return errors.New("the picture has fewer pixels than its size says")
	}
	switch options.Format {
	case JPEG:
		return p.encodeJPEG(ctx, w, options.Quality)
	case PNG:
		return p.encodePNG(ctx, w)
	case TIFF:
		return p.encodeTIFF(ctx, w)
	case PPM:
		return p.encodePPM(ctx, w)
	}
	return fmt.Errorf("unknown picture format %q", options.Format)
}

const channels = 3

func (p *Picture) width() int  { return p.Image.Region.Dx() }
func (p *Picture) height() int { return p.Image.Region.Dy() }
func (p *Picture) bits() int   { return 8 * p.Image.Sample.Bytes() }

// rows returns the rows from top up to bottom.
func (p *Picture) rows(top, bottom int) []byte {
	size := int(p.Image.RowBytes())
	return p.Pixels[top*size : bottom*size]
}

// bigEndianRows is rows in the byte order of PNG and PPM.
func (p *Picture) bigEndianRows(top, bottom int) []byte {
	rows := p.rows(top, bottom)
	if p.bits() == 8 {
		return rows
	}
	swapped := make([]byte, len(rows))
	for i := 1; i < len(rows); i += 2 {
		swapped[i-1], swapped[i] = rows[i], rows[i-1]
	}
	return swapped
}
