package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/npy"
	"github.com/pixelbaton/baton/formats/internal/tiff"
	"github.com/pixelbaton/baton/messages"
)

// A decoder is a page's header, and the way to its pixels.
type decoder struct {
	image messages.Image

	// decode fills a buffer of just the region's size. Unless inParts is set, the region must be the whole page.
	decode  func(buffer []byte, r request) error
	inParts bool

	// compressed is set if decoding costs more than reading. release, if set, frees what decode has kept.
	compressed bool
	release    func()
}

// A request is for a region, which may be one band of a whole page that is being read.
type request struct {
	content   io.ReaderAt
	region    image.Rectangle
	wholePage bool
}

// A pager walks through the pages of one kind of file.
type pager interface {
	// next reads the following header, and reports whether another follows, even if this one is at fault.
	next(content io.ReaderAt, size int64) (d decoder, more bool, err error)
}

func pagerFor(content io.ReaderAt) (pager, error) {
	head := make([]byte, 16)
	n, err := content.ReadAt(head, 0)
	switch head = head[:n]; {
	case tiff.Is(head):
		return &tiffPager{head: head, seen: map[int64]bool{}}, nil
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return &npyPager{}, nil
	case bytes.HasPrefix(head, []byte(pngMagic)):
		return onePage(parsePNG), nil
	case bytes.HasPrefix(head, []byte{0xff, markerStart, 0xff}):
		return onePage(parseJPEG), nil
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case n == 0:
		return nil, errors.New("the file is empty")
	}
	return nil, errors.New("it is no PNG, JPEG, TIFF or .npy file")
}

// A file is opened anew for each header and each read.
type file struct {
	path  string
	input int
	info  fs.FileInfo // as it was first seen

	pager pager
	pages int
	ended bool
}

// next returns the following page, even with an error, or nil after the last.
func (f *file) next() (*page, error) {
	if f.ended {
		return nil, nil
	}
	p, meta := &page{file: f, name: f.path}, &Meta{File: f.path, Input: f.input, Page: f.pages}
	f.pages, f.ended = f.pages+1, true
	content, err := f.open()
	if err == nil {
		defer func() { _ = content.Close() }() // nothing was written
		if f.pager == nil {
			f.pager, err = pagerFor(content)
		}
		more := false
		if err == nil {
			p.decoder, more, err = f.pager.next(content, f.info.Size())
		}
		if f.ended = !more; more || meta.Page > 0 {
			p.name = fmt.Sprintf("%s, page %d", f.path, meta.Page)
		}
		if err != nil && !more && meta.Page > 0 {
			p.name += " and any after it"
		}
		err = input.Fault(p.name, err)
	}
	if err != nil {
		p.image = messages.Image{Frames: 1}
	}
	p.image.Meta = meta
	return p, err
}

func (f *file) open() (*os.File, error) {
	content, info, err := input.Open(f.path, "")
	switch {
	case err != nil:
		return nil, err
	case f.info == nil:
		f.info = info
	case info.Size() != f.info.Size() || !info.ModTime().Equal(f.info.ModTime()):
		_ = content.Close() // nothing was written
		return nil, input.Damaged(f.path, errors.New("the file changed while it was read"))
	}
	return content, nil
}

// A page is one picture in a file.
type page struct {
	decoder
	file *file
	name string // for errors
}

func (p *page) read(ctx context.Context, region image.Rectangle, buffer []byte) error {
	buffer, err := fitBuffer(buffer, region, p.image)
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	content, err := p.file.open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // nothing was written
	if err = p.decode(buffer, request{cancellable{ctx, content}, region, region == p.image.Region}); ctx.Err() != nil {
		return ctx.Err()
	}
	return input.Fault(p.name, err)
}

// cancellable stops any decoder, at its next read.
type cancellable struct {
	ctx     context.Context
	content io.ReaderAt
}

func (c cancellable) ReadAt(dst []byte, offset int64) (done int, err error) {
	const most = 16 << 20
	for done < len(dst) && err == nil {
		if err = c.ctx.Err(); err == nil {
			var n int
			n, err = c.content.ReadAt(dst[done:min(done+most, len(dst))], offset+int64(done))
			done += n
		}
	}
	return done, err
}
