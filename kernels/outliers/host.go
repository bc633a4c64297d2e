package outliers

import (
	"slices"
	"sync/atomic"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/spots"
)

// A search is the work on one frame.
type search struct {
	*Record
	pixels, maxima []int32
	room           []uint32
}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	ends, strong := kernels.View[uint32](call.Buffers[bufferStrong]), kernels.View[spots.Pixel](call.Buffers[bufferStrong][p.StrongHeader:])
	start := uint32(0)
	for frame, end := range ends[:p.Frames] {
		s := search{
			pixels: kernels.View[int32](call.Buffers[bufferPixels])[frame*int(p.Stride):][:p.Pixels],
			maxima: kernels.View[int32](call.Buffers[bufferScratch])[frame*p.tiles():][:p.tiles()],
		}
		s.Record, s.room = p.View(call.Buffers[bufferResult], frame)
		s.placeStrong(strong[start:end], p.Width)
		call.Parallel(len(s.maxima), s.scan)
		s.maximum = max(slices.Max(s.maxima), 0) // an abort leaves tiles undefined
		call.Parallel(len(s.maxima), s.count)
		call.Parallel(len(s.maxima), s.list)
		s.Rest = slices.Max(s.maxima)
		start = end
	}
	return nil
}

// placeStrong leaves the room that is left for saturated pixels.
func (s *search) placeStrong(strong []spots.Pixel, width uint32) {
	s.strong = uint32(len(strong))
	listed, _ := s.Lengths()
	listed = min(listed, len(s.room))
	for i, pixel := range strong[:listed] {
		s.room[i] = uint32(pixel.Y)*width + uint32(pixel.X)
	}
	s.room = s.room[listed:]
}

func (s *search) tile(i int) []int32 {
	return s.pixels[i*tilePixels : min((i+1)*tilePixels, len(s.pixels))]
}

// scan finds the tiles' maxima, and lists their saturated pixels.
func (s *search) scan(from, to int) {
	for i := from; i < to; i++ {
		if s.maxima[i] = maximumOf(s.tile(i)); s.maxima[i] == preprocess.Saturated {
			s.maxima[i] = s.listSaturated(i)
		}
	}
}

// maximumOf is at least 0. A new maximum is rare, so a branch is faster than max.
func maximumOf(pixels []int32) (most int32) {
	for ; len(pixels) >= 8; pixels = pixels[8:] {
		if p := pixels[:8]; p[0] > most || p[1] > most || p[2] > most || p[3] > most || p[4] > most || p[5] > most || p[6] > most || p[7] > most {
			most = slices.Max(p)
		}
	}
	for _, value := range pixels {
		most = max(most, value)
	}
	return most
}

// listSaturated returns the maximum of the tile's other pixels.
func (s *search) listSaturated(tile int) (most int32) {
	found := uint32(0)
	for _, value := range s.tile(tile) {
		if value == preprocess.Saturated {
			found++
		} else {
			most = max(most, value)
		}
	}
	if end := atomic.AddUint32(&s.saturated, found); int(end) <= len(s.room) {
		for i, value := range s.tile(tile) {
			if value == preprocess.Saturated {
				s.room[end-found] = uint32(tile*tilePixels + i)
				found--
			}
		}
	}
	return most
}

// span returns the least value in the histogram, and the width of a bin.
func (r *Record) span() (least, width int32) {
	return max(r.maximum-r.maximum/5, 1), r.maximum/5/bins + 1
}

func (s *search) count(from, to int) {
	var histogram [bins]uint32
	least, width := s.span()
	for i := from; i < to; i++ {
		if s.maxima[i] < least {
			continue
		}
		for _, value := range s.tile(i) {
			if value >= least && value <= s.maximum {
				histogram[(s.maximum-value)/width]++
			}
		}
		least = s.floor(&histogram) // the bins below cannot fit, whatever else is counted
	}
	for bin, count := range histogram {
		if count > 0 {
			atomic.AddUint32(&s.histogram[bin], count)
		}
	}
}

// floor returns the least value of the bins that fit in the list.
func (r *Record) floor(histogram *[bins]uint32) int32 {
	least, width := r.span()
	total := uint32(0)
	for bin, count := range histogram {
		if total += count; total > MaxGreatest {
			return r.maximum - int32(bin)*width + 1
		}
	}
	return least
}

// list takes the greatest pixels, and lowers the tiles' maxima to those of the rest.
func (s *search) list(from, to int) {
	floor := s.floor(&s.histogram)
	for tile := from; tile < to; tile++ {
		if s.maxima[tile] < floor {
			continue
		}
		rest := int32(0)
		for i, value := range s.tile(tile) {
			if value < floor {
				rest = max(rest, value)
			} else if value != preprocess.Saturated {
				if listed := atomic.AddUint32(&s.listed, 1); listed <= MaxGreatest {
					s.greatest[listed-1] = Pixel{uint32(tile*tilePixels + i), value}
				}
			}
		}
		s.maxima[tile] = rest
	}
}
