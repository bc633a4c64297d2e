package picture

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/tiff"
)

// A tiffPager follows the chain of directories.
type tiffPager struct {
	head []byte
	seen map[int64]bool

	// ahead is where the next page's directory lies. It is looked for early, to know whether there is one.
	ahead int64

	// imageJ is set if the first page says that the file is ImageJ's.
	imageJ bool

	// stack, if set, has all the pages, and colours their meaning.
	stack   *tiff.Stack
	colours colours
	index   int
}

func (p *tiffPager) next(content io.ReaderAt, size int64) (d decoder, more bool, err error) {
	if p.stack != nil {
		return p.nextInStack(size)
	}
	first := len(p.seen) == 0
	if first && !p.seek(content, 0) {
		return d, false, input.Limitation("it is a TIFF file whose pages are all previews, as a camera's raw file's are")
	}
	directory := tiff.ReadDirectory(content, p.head, p.ahead)
	p.imageJ = p.imageJ || first && strings.HasPrefix(directory.Text(tiff.TagDescription), "ImageJ=")
	layout, colours, err := parseTIFF(directory, p.imageJ)
	if first && err == nil {
		if p.stack, p.colours = directory.ImageJStack(layout), colours; p.stack != nil {
			return p.nextInStack(size)
		}
	}
	more = directory.Next != 0 && p.seek(content, directory.Next)
	if err == nil {
		d, err = tiffDecoder(layout, colours, size)
	}
	return d, more, err
}

// seek moves to the first directory from an offset on that is no preview or mask. A chain that loops ends there.
func (p *tiffPager) seek(content io.ReaderAt, offset int64) bool {
	const reduced, mask, oldReduced = 1, 4, 2
	for {
		d := tiff.ReadDirectory(content, p.head, offset)
		if p.seen[d.At] {
			return false
		}
		if p.seen[d.At], p.ahead = true, d.At; d.Number(tiff.TagSubfile, 0)&(reduced|mask) == 0 && d.Number(tiff.TagOldSubfile, 0) != oldReduced {
			return true
		}
		if offset = d.Next; offset == 0 {
			return false
		}
	}
}

// nextInStack ends at the first image that is not there, however many more are claimed.
func (p *tiffPager) nextInStack(size int64) (d decoder, more bool, err error) {
	layout, err := p.stack.Layout(p.index)
	if p.index++; err == nil {
		d, err = tiffDecoder(layout, p.colours, size)
	}
	return d, err == nil && p.index < p.stack.Count, err
}

func parseTIFF(d *tiff.Directory, counts bool) (*tiff.Layout, colours, error) {
	width, height, channels := d.Number(tiff.TagWidth, 0), d.Number(tiff.TagHeight, 0), d.Number(tiff.TagChannels, 1)
	mixed := len(slices.Compact(d.Numbers(tiff.TagBits))) > 1 || len(slices.Compact(d.Numbers(tiff.TagFormat))) > 1
	err := cmp.Or(d.Err, checkSize(width, height))
	switch {
	case err != nil:
	case channels < 1 || channels > maxChannels:
		err = input.Limitation("it is a TIFF file of %d channels, and a picture has 1 to %d", channels, maxChannels)
	case mixed:
		err = input.Limitation("it is a TIFF file whose channels differ in type")
	case d.Number(tiff.TagFillOrder, 1) != 1:
		err = input.Limitation("it is a TIFF file whose bits are in reverse order")
	}
	if err != nil {
		return nil, colours{}, err
	}
	grid, err := d.Grid(int(width), int(height), int(channels), 1, 2, 4, 8, 16, 32, 64)
	if err != nil {
		return nil, colours{}, err
	}
	c, err := readColours(d, grid, counts)
	if err != nil {
		return nil, c, err
	}
	layout, err := d.Layout(grid, tiff.PictureCodecs)
	return layout, c, err
}

func tiffDecoder(l *tiff.Layout, c colours, size int64) (decoder, error) {
	if err := l.Check(size); err != nil {
		return decoder{}, err
	}
	sample, convert := sampleOf(l.Element)
	d := decoder{image: describe(l.Width, l.Height, l.Channels, sample), compressed: l.Compressed(), inParts: !l.Compressed()}
	cache := l.NewCache()
	if cache != nil {
		d.inParts, d.release = true, cache.Drop
	}
	d.decode = func(buffer []byte, r request) error {
		if r.wholePage { // no block is needed twice
			return l.Read(buffer, r.content, r.region, nil)
		}
		return l.Read(buffer, r.content, r.region, cache)
	}
	if c.palette != nil {
		d.image.Channels = 3
		d.image.Sample, convert = c.lookUp(l.Bytes)
	}
	d.convert(convert, l.Channels*l.Bytes, l.RowStep())
	c.adjust(&d, l.Bits)
	return d, nil
}
