package spots

import (
	"hash/crc32"

	"github.com/pixelbaton/baton/kernels/strong"
)

// A link places a pixel in its spot: root is the spot's first pixel, and next the one after this, or 0.
type link struct{ root, next int32 }

// join links the pixels that share edges, by union-find. A pixel always points to an earlier one.
func join(pixels []strong.Pixel, links []link, width uint32) {
	root := func(i int32) int32 {
		for links[i].root != i {
			links[i].root = links[links[i].root].root
			i = links[i].root
		}
		return i
	}
	above := 0
	for i, pixel := range pixels {
		links[i] = link{root: int32(i)}
		if i > 0 && pixels[i-1].Index+1 == pixel.Index && pixel.Index%width != 0 {
			links[i].root = links[i-1].root
		}
		for pixels[above].Index+width < pixel.Index {
			above++
		}
		if pixels[above].Index+width == pixel.Index {
			a, b := root(int32(above)), root(int32(i))
			links[max(a, b)].root = min(a, b)
		}
	}
	for i := int32(len(links)) - 1; i > 0; i-- {
		if first := root(i); first != i {
			links[i].next, links[first].next = links[first].next, i
		}
	}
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
