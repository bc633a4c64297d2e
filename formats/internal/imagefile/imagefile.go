// Package imagefile reads CBF, TIFF, EDF and SMV files and Fit2D masks, plain or compressed as a
// whole with gzip or bzip2. It goes by their content, and names the formats that it does not read.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/tiff"
)

// maxHeader bounds a header of text.
const maxHeader = 1 << 20

var errUnknown = errors.New("it is no CBF, TIFF, EDF or SMV file")

// A Header describes an image.
type Header struct {
	Width, Height int

	// Element is the type of a decoded pixel.
	input.Element

	// Series holds what the frames of a series share, but for their name and mask.
	Series frame.Series
	Shot   frame.Shot
}

// Size returns the size of the decoded image.
func (h *Header) Size() int { return h.Width * h.Height * h.Bytes }

func checkShape(width, height uint64) error {
	if width < 1 || height < 1 || width > frame.MaxPixels/height {
		return fmt.Errorf("it claims %d rows of %d pixels, and an image must have 1 to %d pixels", height, width, frame.MaxPixels)
	}
	return nil
}

func (h *Header) setShape(width, height uint64) error {
	h.Width, h.Height = int(width), int(height)
	return checkShape(width, height)
}

// A Page is the place of an image in its file. The zero Page is the first.
type Page struct {
	// Offset is where the image's header starts. Index counts the images before it that share that header.
	Offset int64
	Index  int

	first *firstPage
}

// A firstPage is what the start of a file says of all its pages.
type firstPage struct {
	maskNegative bool
	defaults     keys
}

// An Image is a header, and the way to its pixels.
type Image struct {
	Header

	// TIFF is set if that is the file's format.
	TIFF bool

	// count is the number of images under this header, and next where the following header starts,
	// or 0. With mayEnd, the file may end there instead.
	count  int
	next   int64
	mayEnd bool
	first  *firstPage

	// end is how long the content must be.
	end    int64
	decode func(dst []byte, content io.ReaderAt) error
	dummy  dummy

	// These are of a CBF file. With tailUnseen, what follows the pixels is checked when they are read.
	section    section
	tailUnseen bool

	// Monitors are looked for in the header's keys, and in its free texts.
	keys  keys
	cif   cif
	texts []string
}

// parse returns an image even with an error, since that may still lead to the next.
func parse(content io.ReaderAt, page Page) (*Image, error) {
	image := &Image{count: 1, first: page.first}
	head := make([]byte, headBytes)
	n, err := content.ReadAt(head, 0)
	switch head = head[:n]; {
	case tiff.Is(head):
		return image, image.parseTIFF(content, head, page)
	case isCBF(head):
		return image, image.parseCBF(content)
	case isSMV(head):
		return image, image.parseSMV(content)
	case isEDF(head):
		return image, image.parseEDF(content, page)
	case isFit2DMask(head):
		return image, image.parseFit2DMask(head)
	}
	foreign := foreignContent(head)
	if errors.Is(foreign, errUnknown) && err != nil && (n < 16 || !errors.Is(err, io.EOF)) {
		return image, err
	}
	return image, foreign
}

// hasNext reports whether another header follows.
func (image *Image) hasNext(content io.ReaderAt) bool {
	if image.next == 0 || !image.mayEnd {
		return image.next != 0
	}
	_, err := readText(content, image.next, func(text []byte) int {
		return bytes.IndexFunc(text, func(r rune) bool { return r > ' ' })
	})
	return err == nil || errors.Is(err, errEndless)
}

var errEndless = fmt.Errorf("its header does not end within %d bytes", maxHeader)

// readText returns the text from an offset up to the end that a function finds, which is -1 if it
// needs more.
func readText(content io.ReaderAt, offset int64, end func(text []byte) int) (string, error) {
	for size := 4096; size <= maxHeader; size *= 4 {
		text := make([]byte, size)
		n, err := content.ReadAt(text, offset)
		if at := end(text[:n]); at >= 0 {
			return string(text[:at]), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", errEndless
}
