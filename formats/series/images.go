package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/imagefile"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// images is a run of image files, and as a source, a place in it.
type images struct {
	options Options
	reader  pageReader
	pages   []page

	// arrivals is set if the run is followed, and listed is the stamp of its last file when that was listed.
	arrivals *arrivals
	listed   imagefile.Stamp

	next, end int
	series    *frame.Series
	gaveUp    bool
}

func (m *images) total() int    { return len(m.pages) }
func (m *images) channels() int { return 1 }

func (m *images) open(first, end int) (formats.Source, func(), error) {
	source := *m
	source.pages, source.next, source.end = slices.Clip(m.pages), first, end
	if m.arrivals != nil {
		source.arrivals = m.arrivals.clone()
	}
	return &source, func() {}, nil
}

// openImages looks at the first file that can be read. If none can, it returns the run and the first error.
func (in *inputs) openImages(ctx context.Context, files []string, last bool) (*images, error) {
	m := &images{options: in.options}
	if !last {
		m.options.Follow = 0
	}
	m.reader = pageReader{root: m.options.Root, growing: m.options.Follow > 0}
	listed := files
	if m.reader.growing {
		m.arrivals, listed = in.follow(ctx, files)
	}
	first, file, err := m.firstReadable(ctx, files)
	if err == nil {
		if refusal := cmp.Or(ctx.Err(), m.checkMask(first, file), m.checkMonitors(first, file)); refusal != nil {
			return nil, refusal
		}
	}
	in.warnOfGaps(listed)
	if m.list(listed, file); m.reader.growing {
		m.pages[len(m.pages)-1].counted = true // by extend
	}
	return m, err
}

func (m *images) firstReadable(ctx context.Context, files []string) (found *imagefile.Image, file string, first error) {
	_, stopped := input.Wait(ctx, m.options.Follow, func() (final bool) {
		first, final = nil, true
		for _, file = range files {
			var err error
			if found, err = m.reader.header(page{file: file}); err == nil {
				first = nil
				return true
			}
			first, final = cmp.Or(first, err), final && isFinal(err)
		}
		return final
	})
	return found, file, cmp.Or(stopped, first)
}

// isFinal reports whether waiting would change nothing.
func isFinal(err error) bool {
	return err == nil || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, errRewritten)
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

// list finds the pages of files, of which one is typical. If that has a single page, it opens only those
// of another format or of a size that could hold more.
func (m *images) list(files []string, typical string) {
	sample, size := m.reader.list(page{file: typical}), m.stampOf(typical).Size
	for _, file := range files {
		p, stamp, extension := page{file: file}, m.stampOf(file), imagefile.Extension(file)
		unlike := stamp.Size > size*3/2 || extension != imagefile.Extension(typical) || filepath.Ext(file) != filepath.Ext(typical)
		switch {
		case file == typical:
			m.pages = append(m.pages, sample...)
		case extension != ".cbf" && (len(sample) > 1 || unlike):
			m.pages = append(m.pages, m.reader.list(p)...)
		default:
			if !m.reader.growing {
				p.stamp = stamp
			}
			m.pages = append(m.pages, p)
		}
	}
}

// stampOf returns zero for a file that is not there.
func (m *images) stampOf(file string) imagefile.Stamp {
	info, err := input.Stat(file, m.options.Root)
	if err != nil {
		return imagefile.Stamp{}
	}
	return imagefile.StampOf(info)
}

func (m *images) checkMask(h *imagefile.Image, file string) error {
	if m.options.Mask == nil {
		return nil
	}
	return input.CheckMask(m.options.Mask, m.options.MaskFrom, file, h.Width, h.Height)
}

// Next announces one frame. It reads only the header, and Fill the pixels.
func (m *images) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	h, lost, err := m.await(ctx)
	if err != nil {
		return nil, err
	}
	p := m.pages[m.next]
	meta := &frame.Meta{File: p.file, Place: p.stored(), Series: &frame.Series{Name: m.pages[0].file}}
	batch := &messages.Batch{Name: p.file, Sequence: p.place.Offset + int64(p.place.Index), First: m.next, Err: p.remains(lost)}
	batch.Image = messages.Image{Sample: messages.Int32, Channels: 1, Frames: 1, Meta: meta}
	if m.next++; lost != nil {
		return batch, nil
	}
	if err := m.checkMask(h, p.file); err != nil {
		batch.Err = p.remains(fmt.Errorf("%w: %w", messages.ErrDamaged, err))
		return batch, nil
	}
	if meta.Series = m.seriesOf(&h.Header); !p.several {
		meta.InputBytes = p.stamp.Size
	}
	shot := h.Shot
	if shot.Monitors = h.Monitors(m.options.monitors()); input.KnownShot(shot) || m.options.monitors() != nil {
		meta.Shots = []frame.Shot{shot}
	}
	pixels, pixelBytes := h.Width*h.Height, h.SampleBytes()
	meta.Index.Reset(1, pixels, pixelBytes)
	batch.Image.Sample, _ = h.Sample() // which the reader has checked
	batch.Image.Packed = int64(pixels * pixelBytes)
	batch.Image.Width, batch.Image.Height, batch.Image.Region = h.Width, h.Height, image.Rect(0, 0, h.Width, h.Height)
	packed := m.options.DecodeOnDevice && h.PackedSize() > 0
	if packed {
		batch.Image.Packed, batch.FillsShare = h.PackedSize(), h.SharesChecksum()
	}
	reader, size := m.reader, batch.Image.Packed
	batch.Fill = func(buffer []byte) []error {
		index, err := reader.fill(buffer[:size], p, &h.Header, packed)
		if err != nil {
			return []error{p.remains(err)}
		}
		meta.SetIndex(index)
		return nil
	}
	return batch, nil
}

// await returns the next header or why that frame is lost, and waits for it if the run is followed.
func (m *images) await(ctx context.Context) (h *imagefile.Image, lost, err error) {
	if m.end != 0 && m.next >= m.end {
		return nil, nil, io.EOF
	}
	for m.next >= len(m.pages) {
		if err := m.extend(ctx); err != nil {
			return nil, nil, err
		}
	}
	p, timeout := m.pages[m.next], m.options.Follow
	if p.err != nil {
		return nil, p.err, ctx.Err()
	}
	if m.gaveUp {
		timeout = 0
	}
	ready, err := input.Wait(ctx, timeout, func() bool {
		h, lost = m.reader.header(p)
		return isFinal(lost)
	})
	m.gaveUp = !ready
	return h, lost, cmp.Or(err, ctx.Err())
}

// extend waits for a page after the last, in that file or the next. It returns io.EOF if none comes.
func (m *images) extend(ctx context.Context) error {
	if m.arrivals == nil {
		return io.EOF
	}
	grown := func() bool {
		last := m.pages[len(m.pages)-1]
		stamp := m.stampOf(last.file)
		if last.err != nil || stamp == m.listed || m.reader.check(last, stamp) != nil {
			return false
		}
		more := m.reader.list(last)[1:]
		m.pages, m.listed = append(m.pages, more...), stamp
		return len(more) > 0
	}
	next, err := m.arrivals.await(ctx, grown)
	if next.file != "" {
		next.counted = true // by the next call, once the file is whole
		m.pages, m.listed, m.gaveUp = append(m.pages, next), imagefile.Stamp{}, false
	}
	return err
}

// seriesOf keeps one series, and one setup, for as long as the headers agree.
func (m *images) seriesOf(h *imagefile.Header) *frame.Series {
	series := h.Series
	series.Name, series.Mask, series.MaskFrom = m.pages[0].file, m.options.Mask, m.options.MaskFrom
	series.MaskNegative = series.MaskNegative && (h.Signed || h.Float)
	if m.series != nil && reflect.DeepEqual(series.Setup, m.series.Setup) {
		series.Setup = m.series.Setup
	}
	if m.series == nil || *m.series != series {
		m.series = new(series)
	}
	return m.series
}
