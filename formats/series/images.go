package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
	"strconv"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/imagefile"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// maxPages bounds the frames of one TIFF file.
const maxPages = 1 << 20

// A page is one frame of a file.
type page struct {
	file   string
	offset int64
	err    error
}

// images is a run of CBF and TIFF files, and as a source, a place in it.
type images struct {
	options Options
	pages   []page

	// counted is set if the pages of every file are listed.
	counted bool

	next, end int
	series    *frame.Series
	gaveUp    bool
}

func (m *images) total() int    { return len(m.pages) }
func (m *images) channels() int { return 1 }

func (m *images) open(first, end int) (formats.Source, func(), error) {
	source := *m
	source.pages, source.next, source.end = slices.Clip(m.pages), first, end
	return &source, func() {}, nil
}

// openImages looks at the first file that can be read. Only if that has several pages does it open
// the others. If none can be read, it returns the run and the first error.
func (in *inputs) openImages(ctx context.Context, files []string, last bool) (*images, error) {
	m := &images{options: in.options}
	if !last {
		m.options.Follow = 0
	}
	in.warnOfGaps(files)
	first, file, err := m.firstReadable(ctx, files)
	if err == nil {
		_, refusal := m.check(first.Header, file)
		if m.counted = first.Next != 0; refusal != nil {
			return nil, refusal
		}
	}
	m.add(files)
	return m, err
}

func (m *images) firstReadable(ctx context.Context, files []string) (found *imagefile.Image, file string, first error) {
	_, stopped := input.Wait(ctx, m.options.Follow, func() bool {
		first = nil
		for _, file = range files {
			var err error
			if found, err = m.header(page{file: file}); err == nil {
				first = nil
				break
			}
			first = cmp.Or(first, err)
		}
		return first == nil
	})
	return found, file, cmp.Or(stopped, first)
}

func (in *inputs) warnOfGaps(files []string) {
	for i := 1; i < len(files); i++ {
		prefix, before, suffix := numbered(files[i-1])
		otherPrefix, after, otherSuffix := numbered(files[i])
		m, _ := strconv.Atoi(before)
		if n, _ := strconv.Atoi(after); prefix == otherPrefix && suffix == otherSuffix && n > m+1 {
			in.warnings = append(in.warnings, fmt.Sprintf("the files' numbers skip from %s to %s; frames are counted without a gap", files[i-1], files[i]))
			return
		}
	}
}

func (m *images) add(files []string) {
	for _, file := range files {
		m.pages = append(m.pages, page{file: file})
		for seen := map[int64]bool{}; m.counted && len(seen) < maxPages; {
			current, err := m.header(m.pages[len(m.pages)-1])
			if err != nil || current.Next == 0 || seen[current.Next] {
				break
			}
			m.pages, seen[current.Next] = append(m.pages, page{file: file, offset: current.Next}), true
		}
	}
}

// header reads a page's header. When following, it also makes sure that the file is whole.
func (m *images) header(p page) (*imagefile.Image, error) {
	if p.err != nil {
		return nil, p.err
	}
	file, err := imagefile.Open(p.file, m.options.Root)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found, err := file.Image(p.offset)
	if err == nil && m.options.Follow > 0 {
		err = file.Verify()
	}
	return found, err
}

// check returns the type of an image, or why it cannot be processed.
func (m *images) check(h imagefile.Header, file string) (messages.Sample, error) {
	sample, err := input.SampleOf(h.Bytes, h.Signed, h.Float)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	if m.options.Mask != nil {
		err = input.CheckMask(m.options.Mask, m.options.MaskFrom, file, h.Width, h.Height)
	}
	return sample, err
}

// Next announces one frame. It reads only the header, and Fill decodes the pixels.
func (m *images) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	found, lost, err := m.await(ctx)
	if err != nil {
		return nil, err
	}
	p := m.pages[m.next]
	meta := &frame.Meta{File: p.file, Series: &frame.Series{Name: m.pages[0].file}}
	batch := &messages.Batch{Name: p.file, Sequence: p.offset, First: m.next, Err: lost}
	batch.Image = messages.Image{Sample: messages.Int32, Channels: 1, Frames: 1, Meta: meta}
	if m.next++; lost != nil {
		return batch, nil
	}
	h := found.Header
	sample, err := m.check(h, p.file)
	if err == nil && found.Next != 0 && !m.counted {
		err = fmt.Errorf("%s has several pages, and the first file of its series has one", p.file)
	}
	if err != nil {
		batch.Err = fmt.Errorf("%w: %w", messages.ErrDamaged, err)
		return batch, nil
	}
	meta.Series = m.seriesOf(h)
	meta.Index.Reset(1, h.Width*h.Height, h.Bytes)
	batch.Image.Sample, batch.Image.Packed = sample, int64(h.Size())
	batch.Image.Width, batch.Image.Height, batch.Image.Region = h.Width, h.Height, image.Rect(0, 0, h.Width, h.Height)
	root := m.options.Root
	batch.Fill = func(buffer []byte) []error {
		if err := decode(buffer[:h.Size()], p, h, root); err != nil {
			return []error{err}
		}
		meta.Index.SetPlain(0, 0)
		return nil
	}
	return batch, nil
}

// await returns the next header or why that frame is lost, and waits for it if the run is followed.
func (m *images) await(ctx context.Context) (found *imagefile.Image, lost, err error) {
	if m.end != 0 && m.next >= m.end {
		return nil, nil, io.EOF
	}
	timeout := m.options.Follow
	if m.gaveUp && m.next < len(m.pages) {
		timeout = 0
	}
	ready, err := input.Wait(ctx, timeout, func() bool {
		if m.next >= len(m.pages) && m.options.Follow > 0 {
			m.add(successors(m.pages[len(m.pages)-1].file, m.options.Root))
		}
		if m.next >= len(m.pages) {
			return false
		}
		found, lost = m.header(m.pages[m.next])
		return lost == nil
	})
	if m.gaveUp, err = !ready, cmp.Or(err, ctx.Err()); err == nil && m.next >= len(m.pages) {
		err = io.EOF
	}
	return found, lost, err
}

// seriesOf keeps one series for as long as the headers agree.
func (m *images) seriesOf(h imagefile.Header) *frame.Series {
	series := frame.Series{
		Name: m.pages[0].file, Mask: m.options.Mask, MaskFrom: m.options.MaskFrom,
		Limit: h.Limit, MaskNegative: h.Detector && h.Signed, Geometry: h.Geometry,
	}
	if h.Limit > 0 {
		series.LimitFrom = "Count_cutoff"
	}
	if m.series == nil || *m.series != series {
		m.series = &series
	}
	return m.series
}

func decode(dst []byte, p page, announced imagefile.Header, root string) error {
	file, err := imagefile.Open(p.file, root)
	if err != nil {
		return err
	}
	defer file.Close()
	found, err := file.Image(p.offset)
	if err != nil {
		return err
	}
	if found.Header != announced {
		return input.Damaged(p.file, errors.New("the file was replaced while it was being read"))
	}
	return file.Decode(dst, found)
}
