// Package picture reads and writes pictures as PNG, JPEG, TIFF and .npy files, whole or in parts, and writes PPM.
// Users need it to feed a pipeline from such files or from an [image.Image], and to save what it gives.
package picture

import (
	"cmp"
	"context"
	"image"
	"io"
	"path/filepath"
	"strings"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/messages"
)

// A Format is a kind of file, named by its usual extension.
type Format string

// The formats. TIFF and NPY hold any picture, and several. PNG holds integers from 0 to 65535, JPEG grey or RGB
// of 8 bits, and PPM RGB of 8 or 16. JPEG, PNG and TIFF can carry an ICC profile and EXIF fields.
const (
	JPEG Format = "jpg"
	PNG  Format = "png"
	TIFF Format = "tif"
	PPM  Format = "ppm"
	NPY  Format = "npy"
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
	case ".npy":
		return NPY
	}
	return ""
}

// A Picture is upright pixels: grey, grey and alpha, RGB or RGBA. Alpha is straight, not premultiplied.
type Picture struct {
	// Image describes Pixels: one to four channels of any sample. Its Region is what is written.
	Image  messages.Image
	Pixels []byte

	// Linear says that samples are proportional to light. Otherwise they follow sRGB's curve.
	Linear bool

	// P3 says that the primaries are those of Display P3. Otherwise they are sRGB's.
	P3 bool

	Facts exif.Facts

	// Untagged leaves out the EXIF fields and the ICC profile, which only RGB of uint8 or uint16 ever gets.
	Untagged bool
}

// defaultQuality is the JPEG quality that a zero asks for.
const defaultQuality = 92

// Options say how to write a picture.
type Options struct {
	Format  Format
	Quality int // of a JPEG, from 1 to 100; 0 stands for 92

	// Replace lets Save and Create overwrite a file.
	Replace bool

	// Location lets the file have the Location of the picture's Facts.
	Location bool
}

// Encode writes the picture, compressing on all cores.
func (p *Picture) Encode(ctx context.Context, w io.Writer, options Options) error {
	if err := cmp.Or(p.check(), p.fits(options.Format, p.Image.Region.Size())); err != nil {
		return err
	}
	switch p = p.allowedBy(options); options.Format {
	case JPEG:
		return p.encodeJPEG(ctx, w, options.Quality)
	case PNG:
		return p.encodePNG(ctx, w)
	case TIFF:
		return p.encodeTIFF(ctx, w)
	case NPY:
		return p.encodeNPY(ctx, w)
	}
	return p.encodePPM(ctx, w)
}

// Batch returns the picture's Region as a whole picture, for a pipeline's source. The pixels must not change until it is done.
func (p *Picture) Batch() *messages.Batch {
	if err := p.check(); err != nil {
		return &messages.Batch{Image: messages.Image{Frames: 1}, Err: err}
	}
	whole := describe(p.width(), p.height(), p.Image.Channels, p.Image.Sample)
	whole.Space, whole.Meta = p.Image.Space, p.Image.Meta
	pixels := p.rows(0, p.height())
	return &messages.Batch{
		Image: whole,
		Fill: func(buffer []byte) []error {
			copy(buffer, pixels)
			return nil
		},
		FillRegion: func(_ context.Context, region image.Rectangle, buffer []byte) error {
			return crop(buffer, region, whole, pixels)
		},
	}
}

func describe(width, height, channels int, sample messages.Sample) messages.Image {
	return messages.Image{Sample: sample, Channels: channels, Width: width, Height: height, Region: image.Rect(0, 0, width, height), Frames: 1}
}

// isPhoto reports whether the picture gets a profile.
func (p *Picture) isPhoto() bool { return !p.Untagged && p.Image.Channels == 3 && p.isPlain() }

// isPlain reports whether the samples are of the two types that all programs know.
func (p *Picture) isPlain() bool {
	return p.Image.Sample == messages.Uint8 || p.Image.Sample == messages.Uint16
}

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
