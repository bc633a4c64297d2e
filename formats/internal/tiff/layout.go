package tiff

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// A Grid is the size of a page and the type of its samples.
type Grid struct {
	Width, Height, Channels int

	// Bits is the size of a stored sample, and Element the type of a decoded one, which takes at least a byte.
	Bits int
	input.Element
}

// Grid returns the grid of a page whose size has been checked, if its samples have one of the given numbers of bits.
func (d *Directory) Grid(width, height, channels int, depths ...uint64) (Grid, error) {
	const signed, float, undefined = 2, 3, 4
	bits, format := d.Number(TagBits, 1), d.Number(TagFormat, 1)
	switch {
	case format > undefined:
		return Grid{}, input.Limitation("it is a TIFF file of complex pixels")
	case !slices.Contains(depths, bits):
		return Grid{}, input.Limitation("it is a TIFF file whose pixels have %d bits", bits)
	case format == float && bits < 16:
		return Grid{}, input.Limitation("it is a TIFF file whose floats have %d bits", bits)
	}
	return Grid{width, height, channels, int(bits), input.Element{Bytes: int(bits+7) / 8, Signed: format == signed, Float: format == float}}, d.Err
}

// A Layout is how a page stores its samples in blocks. A strip is a block as wide as the page.
type Layout struct {
	Grid
	blockWidth, blockHeight int
	offsets, sizes          []uint64
	compression             uint64

	// planes is the number of channels if each has blocks of its own, and else 1.
	planes int

	// differenced is set for the predictor of integers, and shuffled for that of floats.
	swap, differenced, shuffled bool

	jpegTables []byte
	ycbcr      bool
}

// Layout reads where the samples lie.
func (d *Directory) Layout(grid Grid, codecs Codecs) (*Layout, error) {
	l, err := d.layout(grid, codecs)
	return l, cmp.Or(d.Err, err)
}

func (d *Directory) layout(grid Grid, codecs Codecs) (*Layout, error) {
	const separate = 2
	l := &Layout{Grid: grid, planes: 1, swap: d.order == binary.BigEndian}
	if grid.Channels > 1 && d.Number(TagPlanar, 1) == separate {
		l.planes = grid.Channels
	}
	width, height := uint64(l.Width), min(d.Number(TagStripRows, math.MaxUint32), uint64(l.Height))
	offsets, sizes, tiled := uint64(TagStripOffsets), uint64(TagStripSizes), d.entries[TagTileOffsets] != nil
	if tiled {
		width, height, offsets, sizes = d.Number(TagTileWidth, 0), d.Number(TagTileHeight, 0), TagTileOffsets, TagTileSizes
	}
	if width < 1 || height < 1 || tiled && width > frame.MaxPixels/height || width*height > 16*uint64(l.Width*l.Height)+1<<24 {
		return nil, fmt.Errorf("it claims tiles or strips of %d rows of %d pixels", height, width)
	}
	l.blockWidth, l.blockHeight, l.offsets, l.sizes = int(width), int(height), d.Numbers(offsets), d.Numbers(sizes)
	if err := l.readCoding(d, codecs); err != nil {
		return nil, err
	}
	count := l.planes * l.across() * l.down()
	if len(l.offsets) < count || len(l.sizes) < count {
		return nil, fmt.Errorf("it lists %d of its %d tiles or strips", min(len(l.offsets), len(l.sizes)), count)
	}
	if l.offsets, l.sizes = l.offsets[:count], l.sizes[:count]; max(slices.Max(l.offsets), slices.Max(l.sizes)) > math.MaxInt64/2 {
		return nil, errors.New("its tiles or strips lie outside any file")
	}
	if stored := l.storedBytes(); !l.Compressed() && stored < uint64(l.Width*l.Height*l.Channels*l.Bits/8) {
		return nil, l.overclaim(stored)
	}
	return l, nil
}

func (l *Layout) readCoding(d *Directory, codecs Codecs) error {
	const horizontal, floating, ycbcr = 2, 3, 6
	l.compression = d.Number(TagCompression, uncompressed)
	if err := codecs.check(l.compression); err != nil {
		return err
	}
	predictor := d.Number(TagPredictor, 1)
	l.differenced, l.shuffled = predictor == horizontal, predictor == floating
	if predictor > floating || l.shuffled && !l.Float || l.differenced && l.Bits < 8 {
		return input.Limitation("it is a TIFF file of %v with predictor %d", l.Element, predictor)
	}
	if l.compression != jpegCoded {
		return nil
	}
	l.jpegTables, _ = d.value(TagJPEGTables)
	l.ycbcr = d.Number(TagPhotometric, 1) == ycbcr
	if l.Bits != 8 || l.samples() != 3 && (l.samples() != 1 || l.ycbcr) {
		return input.Limitation("it is a TIFF file with JPEG compression of other than 8-bit grey or colour")
	}
	return nil
}

// Check refuses a page whose blocks are not all in a file of some size, or could not unpack to their samples.
func (l *Layout) Check(fileSize int64) error {
	if end := l.End(); end > fileSize {
		return fmt.Errorf("%w, at %d of %d bytes", input.ErrCutShort, fileSize, end)
	}
	ratio, total := greatestRatio[l.compression], uint64(0)
	for i, size := range l.sizes {
		if err := l.checkWritten(i); err != nil {
			return err
		}
		needed := uint64(l.bounds(i).Dy() * l.pitch())
		if total += needed; needed/ratio > size {
			return l.overclaim(l.storedBytes())
		}
	}
	if total/ratio > uint64(fileSize) { // blocks may share their bytes
		return l.overclaim(uint64(fileSize))
	}
	return nil
}

func (l *Layout) checkWritten(block int) error {
	if l.offsets[block] == 0 || l.sizes[block] == 0 {
		return fmt.Errorf("tile or strip %d was never written", block)
	}
	return nil
}

func (l *Layout) overclaim(stored uint64) error {
	return fmt.Errorf("it claims %d rows of %d pixels in %d bytes", l.Height, l.Width, stored)
}

func (l *Layout) storedBytes() (total uint64) {
	for _, size := range l.sizes {
		total = min(total+size, math.MaxInt64)
	}
	return total
}

// End returns how long the file must be.
func (l *Layout) End() (end int64) {
	for i, offset := range l.offsets {
		end = max(end, int64(offset+l.sizes[i]))
	}
	return end
}

// Compressed reports whether a block can only be read from its start.
func (l *Layout) Compressed() bool { return l.compression != uncompressed }

// RowStep returns the number of rows at whose multiples a page can be parted with no block unpacked twice.
func (l *Layout) RowStep() int {
	if l.Compressed() {
		return l.blockHeight
	}
	return 1
}

func (l *Layout) across() int { return (l.Width + l.blockWidth - 1) / l.blockWidth }
func (l *Layout) down() int   { return (l.Height + l.blockHeight - 1) / l.blockHeight }

// samples counts those of a pixel that one block holds.
func (l *Layout) samples() int { return l.Channels / l.planes }

// pitch returns the size of a block's row.
func (l *Layout) pitch() int { return (l.blockWidth*l.samples()*l.Bits + 7) / 8 }

// bounds returns the part of the page that a block holds.
func (l *Layout) bounds(block int) image.Rectangle {
	x, y := block%l.across()*l.blockWidth, block/l.across()%l.down()*l.blockHeight
	return image.Rect(x, y, min(x+l.blockWidth, l.Width), min(y+l.blockHeight, l.Height))
}

// wholeRows reports whether a block's rows have the form of the page's.
func (l *Layout) wholeRows() bool { return l.blockWidth == l.Width && l.planes == 1 && l.Bits >= 8 }

// plain reports whether the file holds the page's rows as they are, but for the order of bytes.
func (l *Layout) plain() bool {
	return l.wholeRows() && !l.Compressed() && !l.differenced && !l.shuffled
}
