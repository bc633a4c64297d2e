package spots

import (
	"hash/crc32"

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

// join returns the spans of a frame, with those that share edges linked by union-find. It needs room for
// one more than the pixels, since a last span marks the end of the list.
func (s *search) join(pixels []strong.Pixel, room []span) []span {
	clear(s.columns)
	count := int32(0)
	for done := 0; done < len(pixels); {
		done, count = split(pixels, done, room, count, s.columns)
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
