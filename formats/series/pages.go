package series

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/imagefile"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// maxPages bounds the frames of one image file.
const maxPages = 1 << 20

// A page is one frame of a file, or with an error, one that is lost.
type page struct {
	file  string
	place imagefile.Page
	err   error

	// number counts the pages before it in its file.
	number int

	// stamp is the file's when it was listed, or zero if only its header is held against it.
	stamp imagefile.Stamp

	// counted is set if all pages of the file were listed, and several if there were more than one.
	counted, several bool
}

// remains names the file in the error of a page that is there and cannot be read.
func (p page) remains(err error) error {
	if err == nil || errors.Is(err, messages.ErrMissing) || !imagefile.IsImageName(p.file) {
		return err
	}
	return &frame.Remains{Err: err, File: p.file}
}

// uncounted is the shape of a file of several pages.
var uncounted = []uint64{0}

func (p page) stored() frame.Place {
	if p.several {
		return frame.Place{File: p.file, Shape: uncounted, Number: p.number}
	}
	return frame.Place{File: p.file}
}

var errRewritten = errors.New("the file was overwritten during the run")

// A pageReader opens the files of pages.
type pageReader struct {
	root string

	// growing allows for a writer that adds to a file.
	growing bool

	// kept is the compressed file of several pages that was last opened.
	kept     *imagefile.File
	keptFrom page
}

// check fails if a file is no longer the one in which a page was listed.
func (r *pageReader) check(p page, now imagefile.Stamp) error {
	if p.stamp == (imagefile.Stamp{}) || now == p.stamp || r.growing && now.Size > p.stamp.Size {
		return nil
	}
	return input.Damaged(p.file, errRewritten)
}

// list returns the pages of a file from one on, which may be the only one and unreadable.
func (r *pageReader) list(from page) (pages []page) {
	file, err := imagefile.Open(from.file, r.root)
	if err != nil {
		return []page{from}
	}
	defer file.Close()
	from.counted, from.stamp = true, file.Stamp()
	for from.place = range file.Pages(from.place) {
		if len(pages) == maxPages {
			from.err = input.Unsupported(from.file, fmt.Errorf("it has more than the limit of %d frames, and the rest are not read", maxPages))
		}
		if pages = append(pages, from); from.err != nil {
			break
		}
		from.number++
	}
	for i := range pages {
		pages[i].several = from.several || len(pages) > 1
	}
	if r.growing && !pages[0].several { // a network file system may stamp a new file well after its last byte
		pages[0].stamp = imagefile.Stamp{}
	}
	return pages
}

// read opens a page's file and header, and passes them to a function.
func (r *pageReader) read(p page, use func(*imagefile.File, *imagefile.Image) error) error {
	if p.err != nil {
		return p.err
	}
	if r.keptFrom.file != p.file || r.keptFrom.stamp != p.stamp {
		r.kept = nil
	}
	file := r.kept
	if file == nil {
		var err error
		if file, err = imagefile.Open(p.file, r.root); err != nil {
			return err
		}
		defer file.Close()
		if p.several && file.Keep() {
			r.kept, r.keptFrom = file, p
		}
	}
	found, err := file.Image(p.place)
	if err == nil {
		err = use(file, found)
	}
	if err != nil && r.growing {
		r.kept = nil
	}
	if rewritten := r.check(p, file.Stamp()); rewritten != nil {
		return rewritten
	}
	return err
}

// header reads a page's header. When following, it also makes sure that the file is whole.
func (r *pageReader) header(p page) (header *imagefile.Image, err error) {
	err = r.read(p, func(file *imagefile.File, found *imagefile.Image) error {
		header = found
		if _, err := found.Sample(); err != nil {
			return input.Unsupported(p.file, err)
		}
		if r.growing {
			return file.Verify()
		}
		return nil
	})
	return header, err
}

// fill reads the pixels of a page whose header was announced, plain or still packed. It works on a copy
// of the reader, since several run at once.
func (r pageReader) fill(dst []byte, p page, announced *imagefile.Header, packed bool) (index preprocess.Index, err error) {
	err = r.read(p, func(file *imagefile.File, found *imagefile.Image) (err error) {
		if !reflect.DeepEqual(&found.Header, announced) || packed && found.PackedSize() != int64(len(dst)) {
			return input.Damaged(p.file, errRewritten)
		}
		if packed {
			index, err = file.ReadPacked(dst, found)
		} else {
			index.Reset(1, found.Width*found.Height, found.SampleBytes())
			index.SetPlain(0, 0)
			err = found.ReadSamples(dst, func(stored []byte) error { return file.Decode(stored, found) })
		}
		if err == nil && !p.counted && file.HasSeveral(found) {
			return input.Unsupported(p.file, errors.New("it has several frames, among files of one frame each: give it to a run of its own"))
		}
		return err
	})
	return index, err
}
