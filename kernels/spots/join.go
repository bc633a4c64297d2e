package spots

import (
	"hash/crc32"
	"iter"

	"github.com/pixelbaton/baton/kernels/strong"
)

// A span is strong pixels side by side in a row. They are those of the list from first up to the next
// span's. root is the spot's first span, and next the one after this, or 0.
type span struct{ first, root, next int32 }

// A column remembers its latest strong pixel: the span, and 1 + the index at which the next row starts.
type column struct {
	span  int32
	below uint32
}

// groupsOf gives the groups of a frame that have so many pixels, in the order of their first.
func groupsOf(pixels []strong.Pixel, room []span, columns []column, least, most int) iter.Seq[group] {
	return func(yield func(group) bool) {
		spans := join(pixels, room, columns)
		for first, own := range spans[:len(spans)-1] {
			if int(own.root) != first || own.next == 0 && int(spans[first+1].first-own.first) < least {
				continue
			}
			if g := measure(pixels, spans, first, uint32(len(columns))); int(g.pixels) >= least && int(g.pixels) <= most && !yield(g) {
				return
			}
		}
	}
}

func centre(index, width uint32) (x, y float64) {
	return float64(index%width) + 0.5, float64(index/width) + 0.5
}

func measure(pixels []strong.Pixel, spans []span, first int, width uint32) group {
	g := group{first: pixels[spans[first].first].Index}
	var brightest uint64 // its value above the complement of its index, so that the first wins a tie
	for i := first; ; i = int(spans[i].next) {
		own := pixels[spans[i].first:spans[i+1].first]
		var sum int64
		var moment float64
		for step, pixel := range own {
			sum, moment = sum+int64(pixel.Value), moment+float64(int64(step)*int64(pixel.Value))
			brightest = max(brightest, uint64(pixel.Value)<<32|uint64(^pixel.Index))
		}
		x, y := centre(own[0].Index, width)
		g.x += float64(x*float64(sum)) + moment
		g.y += float64(y * float64(sum))
		g.intensity, g.pixels = g.intensity+sum, g.pixels+int32(len(own))
		if spans[i].next == 0 {
			break
		}
	}
	g.peak, g.peakAt = int32(brightest>>32), ^uint32(brightest)
	return g
}

// join returns the spans of a frame, with those that share edges linked by union-find. It needs room for
// one more than the pixels, since a last span marks the end of the list.
func join(pixels []strong.Pixel, room []span, columns []column) []span {
	clear(columns)
	count := int32(0)
	for done := 0; done < len(pixels); {
		done, count = split(pixels, done, room, count, columns)
	}
	spans := append(room[:count], span{first: int32(len(pixels))})
	// A span points to an earlier one, whose root is known by then.
	for i := range spans {
		spans[i].root = spans[spans[i].root].root
	}
	for i := count - 1; i > 0; i-- {
		own, first := &spans[i], &spans[spans[i].root]
		first.next, own.next = i, first.next
	}
	return spans
}

// split adds the spans of the row that begins at pixel i, and says how far it got with both. Where spans begin and
// touch cannot be predicted, so conditional moves decide. Only a span that touches two above it takes a branch.
func split(pixels []strong.Pixel, i int, spans []span, count int32, columns []column) (int, int32) {
	width := uint32(len(columns))
	rowStart, following := pixels[i].Index/width*width, ^uint32(0)
	var parent int32
	for ; uint(i) < uint(len(pixels)); i++ {
		x := pixels[i].Index - rowStart
		if uint(x) >= uint(len(columns)) {
			break
		}
		spans[count] = span{first: int32(i)}
		var begins int32
		if x != following {
			begins, parent = 1, count
		}
		count, following = count+begins, x+1
		own, above := count-1, columns[x].span
		if columns[x].below != rowStart+1 {
			above = parent
		}
		columns[x] = column{span: own, below: rowStart + 1 + width}
		if parent == own {
			parent = above
		}
		if spans[own].root = parent; parent != above {
			unite(spans, parent, above)
			parent = above
		}
	}
	return i, count
}

func unite(spans []span, a, b int32) {
	root := func(i int32) int32 {
		for spans[i].root != i {
			spans[i].root = spans[spans[i].root].root
			i = spans[i].root
		}
		return i
	}
	a, b = root(a), root(b)
	spans[max(a, b)].root = min(a, b)
}

// checksum returns the CRC-32 of a frame of one byte a pixel, 1 where it is listed.
func checksum(pixels []strong.Pixel, size int) uint32 {
	var crc uint32
	chunk := make([]byte, min(size, 16<<10))
	for start := 0; start < size; start += len(chunk) {
		chunk = chunk[:min(len(chunk), size-start)]
		clear(chunk)
		for ; len(pixels) > 0 && int(pixels[0].Index) < start+len(chunk); pixels = pixels[1:] {
			chunk[int(pixels[0].Index)-start] = 1
		}
		crc = crc32.Update(crc, crc32.IEEETable, chunk)
	}
	return crc
}
