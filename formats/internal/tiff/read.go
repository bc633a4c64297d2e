package tiff

import (
	"image"
	"io"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// A window is the caller's memory for a region of the page.
type window struct {
	region image.Rectangle
	pixels []byte
}

// Read fills dst with a region's little-endian samples, channels interleaved. Several may run at once.
// Without a cache, every compressed block that the region touches is unpacked anew.
func (l *Layout) Read(dst []byte, content io.ReaderAt, region image.Rectangle, cache *Cache) error {
	w := window{region, dst}
	if l.plain() {
		return l.readPlain(w, content)
	}
	var busy []int // another goroutine is unpacking these, and the rest need not wait
	for plane := range l.planes {
		for row := region.Min.Y / l.blockHeight; row*l.blockHeight < region.Max.Y; row++ {
			for column := region.Min.X / l.blockWidth; column*l.blockWidth < region.Max.X; column++ {
				block := (plane*l.down()+row)*l.across() + column
				if cache != nil && cache.unpacking(block) {
					busy = append(busy, block)
				} else if err := l.readBlock(w, content, block, cache); err != nil {
					return err
				}
			}
		}
	}
	for _, block := range busy {
		if err := l.readBlock(w, content, block, cache); err != nil {
			return err
		}
	}
	return nil
}

// readPlain reads straight into the window, all at once the rows that follow each other in the file.
func (l *Layout) readPlain(w window, content io.ReaderAt) error {
	pixelBytes, pitch := l.Channels*l.Bytes, l.pitch()
	rest, rowBytes := w.pixels, w.region.Dx()*pixelBytes
	start, length := int64(0), 0
	for y := w.region.Min.Y; y < w.region.Max.Y; y++ {
		row, err := l.locateRows(y/l.blockHeight, y%l.blockHeight, 1, pitch)
		if err != nil {
			return err
		}
		if row += int64(w.region.Min.X * pixelBytes); row != start+int64(length) {
			if err := input.ReadAt(content, rest[:length], start); err != nil {
				return err
			}
			rest, start, length = rest[length:], row, 0
		}
		length += rowBytes
	}
	if err := input.ReadAt(content, rest[:length], start); err != nil {
		return err
	}
	if l.swap {
		l.Swap(w.pixels[:w.region.Dy()*rowBytes])
	}
	return nil
}

// locateRows returns where rows of an uncompressed block start.
func (l *Layout) locateRows(block, first, count, pitch int) (int64, error) {
	if err := l.checkWritten(block); err != nil {
		return 0, err
	}
	if uint64((first+count)*pitch) > l.sizes[block] {
		return 0, io.ErrUnexpectedEOF
	}
	return int64(l.offsets[block]) + int64(first*pitch), nil
}

func (l *Layout) readBlock(w window, content io.ReaderAt, block int, cache *Cache) error {
	bounds, pitch := l.bounds(block), l.pitch()
	switch {
	case !l.Compressed():
		return l.readUncompressed(w, content, block)
	case cache != nil:
		slot := cache.take(block)
		defer cache.release(slot)
		rows, err := slot.fill(bounds.Dy()*pitch, func(rows []byte) error { return l.unpack(rows, content, block) })
		if err == nil {
			l.place(w, block, bounds, rows)
		}
		return err
	case l.wholeRows() && bounds.In(w.region):
		return l.unpack(w.pixels[(bounds.Min.Y-w.region.Min.Y)*pitch:][:bounds.Dy()*pitch], content, block)
	}
	rows := input.Borrow(bounds.Dy() * pitch)
	defer input.Recycle(rows)
	err := l.unpack(*rows, content, block)
	if err == nil {
		l.place(w, block, bounds, *rows)
	}
	return err
}

// readUncompressed reads only the block's rows that the window needs, few enough at a time to stay in the core's cache.
func (l *Layout) readUncompressed(w window, content io.ReaderAt, block int) error {
	const pieceBytes = 1 << 18
	bounds, pitch := l.bounds(block), l.pitch()
	part, step := bounds.Intersect(w.region), max(pieceBytes/pitch, 1)
	buffer := input.Borrow(min(step, part.Dy()) * pitch)
	defer input.Recycle(buffer)
	for y := part.Min.Y; y < part.Max.Y; y += step {
		piece := image.Rect(bounds.Min.X, y, bounds.Max.X, min(y+step, part.Max.Y))
		start, err := l.locateRows(block, y-bounds.Min.Y, piece.Dy(), pitch)
		if err != nil {
			return err
		}
		rows := (*buffer)[:piece.Dy()*pitch]
		if err := input.ReadAt(content, rows, start); err != nil {
			return err
		}
		l.restore(rows)
		l.place(w, block, piece, rows)
	}
	return nil
}

// place copies into the window what it needs of a block's rows, which hold the given part of the page.
func (l *Layout) place(w window, block int, held image.Rectangle, rows []byte) {
	part, plane := held.Intersect(w.region), block/(l.across()*l.down())
	pitch, pixelBytes := l.pitch(), l.Channels*l.Bytes
	first, count := (part.Min.X-held.Min.X)*l.samples(), part.Dx()*l.samples()
	for y := part.Min.Y; y < part.Max.Y; y++ {
		from := rows[(y-held.Min.Y)*pitch:]
		to := w.pixels[((y-w.region.Min.Y)*w.region.Dx()+part.Min.X-w.region.Min.X)*pixelBytes+plane*l.Bytes:]
		if l.Bits >= 8 {
			l.CopyStrided(to, l.planes, from[first*l.Bytes:], 1, count)
			continue
		}
		for i := range count {
			bit := (first + i) * l.Bits
			to[i*l.planes] = from[bit/8] << (bit % 8) >> (8 - l.Bits)
		}
	}
}
