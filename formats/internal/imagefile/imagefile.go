// Package imagefile reads the files that hold a frame each: miniCBF and TIFF, plain or compressed
// as a whole with gzip or bzip2.
package imagefile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// maxFileBytes bounds a file that is compressed as a whole, once it is unpacked.
const maxFileBytes = 1<<30 + 1<<20

var errCutShort = errors.New("the file is cut short")

// A Header describes an image.
type Header struct {
	Width, Height int

	// Bytes is the size of a decoded pixel.
	Bytes         int
	Signed, Float bool

	// Detector is set where negative pixels mark gaps and bad pixels.
	Detector bool
	Limit    int64
	Geometry frame.Geometry
}

// Size returns the size of the decoded image.
func (h Header) Size() int { return h.Width * h.Height * h.Bytes }

func checkShape(width, height uint64) error {
	if width < 1 || height < 1 || width > frame.MaxPixels/height {
		return fmt.Errorf("it claims %d rows of %d pixels, and an image must have 1 to %d pixels", height, width, frame.MaxPixels)
	}
	return nil
}

// An Image is a header, and the way to its pixels.
type Image struct {
	Header

	// Next is where the following page of a TIFF file starts, or 0.
	Next int64

	// end is how long the content must be.
	end    int64
	decode func(dst []byte, content io.ReaderAt) error
}

// Known reports whether a file that starts with these bytes is one that this package reads.
func Known(head []byte) bool {
	return isTIFF(head) || isCBF(head) || bytes.HasPrefix(head, gzipMagic) || bytes.HasPrefix(head, bzip2Magic)
}

var gzipMagic, bzip2Magic = []byte{0x1F, 0x8B}, []byte("BZh")

// A File is an open file. Its errors name it, and wrap messages.ErrMissing or messages.ErrDamaged.
type File struct {
	name     string
	file     *os.File
	size     int64
	content  io.ReaderAt
	unpacker *unpacker
}

// Open opens a file.
func Open(name string, root string) (*File, error) {
	file, info, err := input.Open(name, root)
	if err != nil {
		return nil, err
	}
	f := &File{name: name, file: file, size: info.Size(), content: file}
	var head [3]byte
	_, _ = file.ReadAt(head[:], 0) // a file too short for this fails as an image
	var stream io.Reader
	if bytes.HasPrefix(head[:], bzip2Magic) {
		stream = bzip2.NewReader(bufio.NewReader(file))
	} else if bytes.HasPrefix(head[:], gzipMagic) {
		if stream, err = gzip.NewReader(file); err != nil {
			f.Close()
			return nil, f.fault(err)
		}
	}
	if stream != nil {
		f.unpacker = &unpacker{stream: stream, data: input.Borrow(0)}
		f.content = f.unpacker
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() {
	if f.unpacker != nil {
		input.Recycle(f.unpacker.data)
	}
	_ = f.file.Close() // nothing was written
}

func (f *File) fault(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	if err == nil {
		return nil
	}
	return input.Damaged(f.name, err)
}

// Image reads the header of the first image, for a page of 0, or of the one that another's Next gives.
func (f *File) Image(page int64) (*Image, error) {
	image, err := parse(f.content, page)
	if err == nil && f.unpacker == nil && image.end > f.size {
		err = fmt.Errorf("%w, at %d of %d bytes", errCutShort, f.size, image.end)
	}
	if err == nil && f.unpacker != nil && image.Next != 0 { // each page would unpack all those before it
		err = errors.New("it has several pages and is compressed as a whole: unpack it first")
	}
	return image, f.fault(err)
}

func parse(content io.ReaderAt, page int64) (*Image, error) {
	head := make([]byte, 16)
	n, err := content.ReadAt(head, 0)
	switch {
	case isTIFF(head[:n]):
		return parseTIFF(content, head, page)
	case isCBF(head[:n]):
		return parseCBF(content)
	case err != nil:
		return nil, err
	}
	return nil, errors.New("neither a CBF nor a TIFF file")
}

// Decode fills dst, of the image's size, with little-endian pixels.
func (f *File) Decode(dst []byte, image *Image) error {
	if err := image.decode(dst, f.content); err != nil {
		return f.fault(err)
	}
	return f.Verify()
}

// Verify unpacks the rest of a compressed file, whose checksum comes last.
func (f *File) Verify() error {
	if f.unpacker == nil {
		return nil
	}
	if f.unpacker.fill(maxFileBytes); errors.Is(f.unpacker.err, io.EOF) {
		return nil
	}
	return f.fault(f.unpacker.err)
}

// An unpacker gives random access to a stream, of which it reads only as much as is asked for.
type unpacker struct {
	stream io.Reader
	data   *[]byte
	err    error
}

func (u *unpacker) fill(end int64) {
	for int64(len(*u.data)) < end && u.err == nil {
		have := len(*u.data)
		if have == cap(*u.data) {
			larger := input.Borrow(max(2*have, 1<<16))
			*larger = append((*larger)[:0], *u.data...)
			input.Recycle(u.data)
			u.data = larger
		}
		var n int
		n, u.err = u.stream.Read((*u.data)[have:min(int64(cap(*u.data)), end)])
		if *u.data = (*u.data)[:have+n]; have+n >= maxFileBytes {
			u.err = fmt.Errorf("it unpacks to more than the limit of %d bytes", maxFileBytes)
		}
	}
}

func (u *unpacker) ReadAt(dst []byte, offset int64) (n int, err error) {
	if offset < 0 || offset > maxFileBytes {
		return 0, io.EOF
	}
	if u.fill(offset + int64(len(dst))); offset < int64(len(*u.data)) {
		n = copy(dst, (*u.data)[offset:])
	}
	if n < len(dst) {
		return n, u.err
	}
	return n, nil
}
