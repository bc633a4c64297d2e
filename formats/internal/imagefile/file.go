package imagefile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

var gzipMagic, bzip2Magic = []byte{0x1F, 0x8B}, []byte("BZh")

// A Stamp changes when its file is written to.
type Stamp struct{ Size, Modified int64 }

// StampOf returns the stamp of a file that was described.
func StampOf(info fs.FileInfo) Stamp { return Stamp{info.Size(), info.ModTime().UnixNano()} }

// A File is an open file. Its errors name it, and wrap messages.ErrMissing, messages.ErrDamaged or
// errors.ErrUnsupported.
type File struct {
	name     string
	file     *os.File // nil once the content is kept in memory
	stamp    Stamp
	content  io.ReaderAt
	unpacker *unpacker
}

// Open opens a file.
func Open(name string, root string) (*File, error) {
	file, info, err := input.Open(name, root)
	if err != nil {
		return nil, err
	}
	f := &File{name: name, file: file, stamp: StampOf(info), content: file}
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

// Close closes the file, unless it is kept.
func (f *File) Close() {
	if f.file == nil {
		return
	}
	if f.unpacker != nil {
		input.Recycle(f.unpacker.data)
	}
	_ = f.file.Close() // nothing was written
}

// Keep moves a file that is compressed as a whole into memory, so that each page need not unpack all
// those before it, and reports whether it is such a file. Any goroutine may then read it.
func (f *File) Keep() bool {
	if f.unpacker == nil {
		return false
	}
	f.unpacker.fill(maxFileBytes)
	f.stamp = f.Stamp()
	_ = f.file.Close() // nothing was written
	f.file = nil
	return true
}

// Stamp returns the file's present stamp, or that of the content which is kept.
func (f *File) Stamp() Stamp {
	if f.file != nil {
		if info, err := f.file.Stat(); err == nil {
			return StampOf(info)
		}
	}
	return f.stamp
}

func (f *File) fault(err error) error {
	if errors.Is(err, errUnknown) {
		err = foreignName(f.name, err)
	}
	return input.Fault(f.name, err)
}

// Pages lists a page and all after it, also those that cannot be read.
func (f *File) Pages(from Page) iter.Seq[Page] {
	return func(yield func(Page) bool) {
		for page, seen := from, map[int64]bool{}; !seen[page.Offset]; {
			seen[page.Offset] = true
			image, _ := parse(f.content, page) // Image will tell of a fault
			for last := max(image.count-1, page.Index); page.Index <= last; page.Index++ {
				if !yield(page) {
					return
				}
			}
			if !image.hasNext(f.content) {
				return
			}
			page = Page{Offset: image.next, first: image.first}
		}
	}
}

// HasSeveral reports whether the first image of the file is not the only one.
func (f *File) HasSeveral(first *Image) bool { return first.count > 1 || first.hasNext(f.content) }

// Image reads the header of a page.
func (f *File) Image(page Page) (*Image, error) {
	image, err := parse(f.content, page)
	if err == nil && f.unpacker == nil && image.end > f.stamp.Size {
		err = fmt.Errorf("%w, at %d of %d bytes", input.ErrCutShort, f.stamp.Size, image.end)
	}
	if err != nil {
		return nil, f.fault(err)
	}
	return image, nil
}

// Decode fills dst, of the image's size, with little-endian pixels.
func (f *File) Decode(dst []byte, image *Image) error {
	if err := image.decode(dst, f.content); err != nil {
		return f.fault(err)
	}
	image.markDummies(dst)
	return f.Verify()
}

// ReadPacked fills dst, of the image's PackedSize, with byte offsets. It checks all that Decode does.
func (f *File) ReadPacked(dst []byte, image *Image) (preprocess.Index, error) {
	index, err := image.readByteOffsets(dst, f.content)
	if err != nil {
		return index, f.fault(err)
	}
	return index, f.Verify()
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
