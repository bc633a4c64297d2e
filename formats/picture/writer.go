package picture

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/pixelbaton/baton/formats/internal/npy"
	"github.com/pixelbaton/baton/messages"
)

// A Writer makes a file of pages, which come in tiles. TIFF and .npy tiles go straight to the file. The other
// formats hold one page, which is gathered in memory. Its methods may be called from several goroutines.
type Writer struct {
	mutex sync.Mutex
	draft *draft
	pages []*placed

	// page is the one in hand, or nil. given counts its pixels that have come, those in overlaps again.
	page  *placed
	given int64
}

// Create starts a hidden file beside path, which Close renames. Its options and errors are those of [Picture.Save].
func Create(path string, options Options) (*Writer, error) {
	d, err := newDraft(path, options)
	if err != nil {
		return nil, err
	}
	return &Writer{draft: d}, nil
}

// Put adds a tile to the page in hand, or starts a page, which takes its tags from this tile. The tile's Image has
// the page's Width and Height. Tiles come in any order, and may overlap with equal pixels. Pixels is not kept.
func (w *Writer) Put(tile *Picture) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.draft.fault(w.put(tile))
}

func (w *Writer) put(tile *Picture) error {
	if w.draft.file == nil {
		return fs.ErrClosed
	}
	if err := tile.check(); err != nil {
		return err
	}
	region, whole := tile.Image.Region, describe(tile.Image.Width, tile.Image.Height, tile.Image.Channels, tile.Image.Sample)
	if whole.Width < 1 || whole.Height < 1 || !region.In(whole.Region) {
		return fmt.Errorf("the tile %v lies outside its page of %dx%d pixels", region, whole.Width, whole.Height)
	}
	if w.page == nil {
		if err := w.startPage(tile, whole); err != nil {
			return err
		}
	}
	if whole != w.page.Image {
		return fmt.Errorf("a tile of %v is no part of a page of %v", whole, w.page.Image)
	}
	if w.draft.options.Format == PNG {
		if err := tile.checkPlain(); err != nil {
			return err
		}
	}
	err := eachRun(tile.Pixels, region, whole.Width, whole.PixelBytes(), w.store)
	if err == nil {
		w.given += int64(region.Dx() * region.Dy())
	}
	return err
}

func (w *Writer) store(run []byte, offset int64) (err error) {
	if w.page.Pixels != nil {
		copy(w.page.Pixels[offset:], run)
	} else {
		_, err = w.draft.file.WriteAt(run, w.page.start+offset)
	}
	return err
}

func (w *Writer) startPage(tile *Picture, whole messages.Image) error {
	format := w.draft.options.Format
	if err := tile.fits(format, whole.Region.Size()); err != nil {
		return err
	}
	page, first := &placed{Picture: *tile.allowedBy(w.draft.options)}, len(w.pages) == 0
	page.Image, page.Pixels = whole, nil
	switch {
	case format == TIFF:
		page.start = tiffAlign(max(w.end(), tiffHeaderBytes))
	case format == NPY && !first && whole != w.pages[0].Image:
		return fmt.Errorf("the pages of a .npy file must be alike, and %v follows %v; write .tif", whole, w.pages[0].Image)
	case format == NPY:
		page.start = max(w.end(), npy.HeaderBytes)
	case !first:
		return fmt.Errorf("a .%s file holds one page; %s", format, advice)
	case whole.FrameBytes() > maxWholeBytes:
		return fmt.Errorf("a .%s file is made in memory, and %v is over the limit of %d GiB; %s", format, whole, maxWholeBytes>>30, advice)
	default:
		page.Pixels = make([]byte, whole.FrameBytes())
	}
	w.page, w.given = page, 0
	return nil
}

// end returns where the pixels of the ended pages end.
func (w *Writer) end() int64 {
	if len(w.pages) == 0 {
		return 0
	}
	return w.pages[len(w.pages)-1].end()
}

// EndPage keeps the page in hand, if there is one. It refuses one that has got fewer pixels than it has.
func (w *Writer) EndPage() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.draft.fault(w.endPage())
}

func (w *Writer) endPage() error {
	switch {
	case w.draft.file == nil:
		return fs.ErrClosed
	case w.page == nil:
		return nil
	case w.given < int64(w.page.width()*w.page.height()):
		return errors.New("tiles of the page are missing")
	}
	w.pages, w.page = append(w.pages, w.page), nil
	return nil
}

// DropPage forgets the page in hand. The next one takes its place.
func (w *Writer) DropPage() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.page = nil
}

// Close ends the page in hand, finishes the file and renames it. If there is no page, or on an error, nothing is left.
func (w *Writer) Close(ctx context.Context) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer w.discard()
	if err := w.endPage(); err != nil || len(w.pages) == 0 {
		return w.draft.fault(err)
	}
	if err := ctx.Err(); err != nil {
		return w.draft.fault(err)
	}
	return w.draft.finish(w.complete(ctx))
}

// complete writes all that is not yet in the file.
func (w *Writer) complete(ctx context.Context) error {
	file, first := w.draft.file, w.pages[0]
	if first.Pixels != nil {
		return first.Encode(ctx, file, w.draft.options)
	}
	if err := file.Truncate(w.end()); err != nil { // a dropped page may lie beyond
		return err
	}
	if w.draft.options.Format == NPY {
		_, err := file.WriteAt(first.npyHeader(len(w.pages)), 0)
		return err
	}
	header, trailer := tiffFrame(w.pages)
	_, err := file.WriteAt(header, 0)
	tail := bufio.NewWriterSize(io.NewOffsetWriter(file, w.end()), 1<<16)
	return cmp.Or(err, writeAll(tail, trailer), tail.Flush())
}

// Abort removes the hidden file. It does nothing after Close.
func (w *Writer) Abort() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.discard()
}

func (w *Writer) discard() {
	w.draft.discard()
	w.pages, w.page = nil, nil
}
