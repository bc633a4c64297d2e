// Package spots joins strong pixels into spots, measures and filters them. The joining can be done
// where the pixels were listed, and the rest is the CPU's.
// Users do not need it: they run detector.Spots.
package spots

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/internal/ice"
	"github.com/pixelbaton/baton/kernels/isolate"
	"github.com/pixelbaton/baton/kernels/strong"
)

// The buffers of a launch, in order.
const (
	bufferList    = iota // a strong.List
	bufferResult         // ResultBytes
	bufferScratch        // ScratchBytes, of any content
)

// Params describes one launch, which carries a *Params.
type Params struct {
	Width, Height, Frames int

	// Layout, if set, places the frames, and the list is of the picture that it makes of them.
	// Otherwise Panel does, and has no wavelength if the geometry is unknown.
	Layout *isolate.Layout
	Panel  geometry.Panel

	// A frame with more than MaxStrong strong pixels gets no spots.
	MaxStrong int

	MinSize, MaxSize int
	MaxSeparation    float64

	// These drop spots by the resolution of their centroids, and are off where they are 0.
	DMin, DMax, IceWidth float64

	Checksum bool

	// Grouped says that [GroupKernel] has had the list, with the same sizes.
	Grouped bool
}

// A Spot is a group of strong pixels that share edges.
type Spot struct {
	// X and Y are the centroid, weighted by counts. The first pixel's centre is (0.5, 0.5).
	X float64 `result:"x" unit:"pixel" help:"The centroid, across."`
	Y float64 `result:"y" unit:"pixel" help:"The centroid, down."`

	// Resolution is the spacing d at the centroid, in ångström, or 0 if the geometry is unknown.
	Resolution float64 `result:"resolution" unit:"angstrom" unknown:"0" help:"The spacing d at the centroid."`

	// Intensity is the sum of the pixels, with no background subtracted.
	Intensity int64 `result:"intensity" unit:"counts" help:"The sum of the pixels, with no background subtracted."`

	// Pixels counts them, and Peak is the greatest.
	Pixels int32 `result:"pixels" help:"Its strong pixels."`
	Peak   int32 `result:"peak" unit:"counts" help:"The greatest pixel."`
}

// A Summary describes one frame.
type Summary struct {
	// Resolution is what the outermost twentieth of the spots reaches, or 0.
	Resolution float64

	Strong, Spots, CRC32 uint32

	// Flooded says that Strong is above Params.MaxStrong.
	Flooded bool
}

// ResultBytes returns the size of a summary for each frame and room for the spots of them all.
func ResultBytes(frames, capacity int) int64 {
	return int64(frames)*int64(unsafe.Sizeof(Summary{})) + int64(capacity)*int64(unsafe.Sizeof(Spot{}))
}

// ViewResult returns the parts of a result, without a copy. The spots of the frames follow one
// another in the room. If the summaries count more than it holds, only those counts mean anything.
func ViewResult(buffer []byte, frames int) (summaries []Summary, room []Spot) {
	return kernels.View[Summary](buffer)[:frames], kernels.View[Spot](buffer[ResultBytes(frames, 0):])
}

// ScratchBytes returns room for the spans of one frame. Only as much as it has strong pixels is touched.
func (p *Params) ScratchBytes() int64 { return int64(unsafe.Sizeof(span{})) * int64(p.MaxStrong+1) }

// Kernel makes the spots of a batch.
var Kernel = &kernels.Kernel{Name: "spots", Go: run}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	list, scratch := strong.ViewList(call.Buffers[bufferList], p.Frames), call.Buffers[bufferScratch]
	summaries, room := ViewResult(call.Buffers[bufferResult], p.Frames)
	start, search := uint32(0), newSearch(p)
	groupsIn := search.groupSource(call.Buffers[bufferList], scratch)
	for frame, end := range list.Ends {
		pixels := list.Pixels[start:end]
		summary, found := &summaries[frame], 0
		if summary.Flooded = len(pixels) > p.MaxStrong; !summary.Flooded {
			found = search.find(groupsIn(frame, pixels), room)
		}
		stored := min(found, len(room))
		summary.Strong, summary.Spots = uint32(len(pixels)), uint32(found)
		summary.Resolution = reach(room[:stored], kernels.View[float64](scratch)[:0])
		if p.Checksum {
			summary.CRC32 = checksum(search.inFrame(pixels), p.Width*p.Height)
		}
		start, room = end, room[stored:]
	}
	return nil
}

// A search is the parameters, with what follows from them.
type search struct {
	*Params
	layout    *isolate.Layout
	listWidth uint32
	iceRings  []float64
}

func newSearch(p *Params) search {
	s := search{Params: p, layout: p.Layout}
	if s.layout == nil {
		s.layout = isolate.NewLayout(p.Width, p.Height, p.Panel.Setup(p.Width, p.Height), 0)
	}
	width, _ := s.layout.Size()
	s.listWidth = uint32(width)
	if p.IceWidth != 0 {
		s.iceRings = ice.Rings(math.Inf(1))
	}
	return s
}

// groupSource gives the groups of each frame: those that the list holds, or else those that its pixels form.
func (s *search) groupSource(list, scratch []byte) func(frame int, pixels []strong.Pixel) iter.Seq[group] {
	if s.Grouped {
		if ends, groups := viewGroups(list, s.Frames); ends[0] != ungrouped {
			starts := append([]uint32{0}, ends...)
			return func(frame int, _ []strong.Pixel) iter.Seq[group] {
				return slices.Values(groups[starts[frame]:ends[frame]])
			}
		}
	}
	columns := make([]column, s.listWidth)
	return func(_ int, pixels []strong.Pixel) iter.Seq[group] {
		return groupsOf(pixels, kernels.View[span](scratch), columns, s.MinSize, s.MaxSize)
	}
}

// inFrame returns the pixels with their indexes in the frame, in order.
func (s *search) inFrame(pixels []strong.Pixel) []strong.Pixel {
	if !s.layout.Copies() {
		return pixels
	}
	moved := make([]strong.Pixel, len(pixels))
	for i, pixel := range pixels {
		x, y := int(pixel.Index%s.listWidth), int(pixel.Index/s.listWidth)
		panel, top := s.layout.PanelAt(y)
		moved[i].Index = uint32((y-top+panel.Row)*s.Width + x + panel.Column)
	}
	slices.SortFunc(moved, func(a, b strong.Pixel) int { return cmp.Compare(a.Index, b.Index) })
	return moved
}

// find counts the spots of a frame that pass the filters, and stores those that there is room for.
func (s *search) find(groups iter.Seq[group], room []Spot) (found int) {
	for g := range groups {
		panel, top := s.layout.PanelAt(int(g.first / s.listWidth))
		// The list's columns and rows are moved to be the frame's.
		left, down, weight := float64(panel.Column), float64(panel.Row-top), float64(g.intensity)
		spot := Spot{
			X: (g.x + float64(left*weight)) / weight, Y: (g.y + float64(down*weight)) / weight,
			Intensity: g.intensity, Pixels: g.pixels, Peak: g.peak,
		}
		peakX, peakY := centre(g.peakAt, s.listWidth)
		if dx, dy := spot.X-(peakX+left), spot.Y-(peakY+down); math.Sqrt(float64(dx*dx)+float64(dy*dy)) > s.MaxSeparation {
			continue
		}
		if spot.Resolution = panel.Resolution(spot.X, spot.Y, s.layout.Wavelength); !s.admits(spot.Resolution) {
			continue
		}
		if found < len(room) {
			room[found] = spot
		}
		found++
	}
	return found
}

func (s *search) admits(resolution float64) bool {
	if s.DMin == 0 && s.DMax == 0 && s.iceRings == nil {
		return true
	}
	if resolution == 0 {
		resolution = math.Inf(1) // in the direct beam, or with no geometry and so no filter
	}
	inverseSquare := 1 / (resolution * resolution)
	next, _ := slices.BinarySearch(s.iceRings, inverseSquare-s.IceWidth/2)
	onIce := next < len(s.iceRings) && s.iceRings[next] <= inverseSquare+s.IceWidth/2
	return resolution >= s.DMin && (s.DMax == 0 || resolution <= s.DMax) && !onIce
}

// reach returns the 95th percentile of the spots' resolutions, which a few strays do not move.
func reach(spots []Spot, values []float64) float64 {
	for _, spot := range spots {
		if spot.Resolution > 0 {
			values = append(values, spot.Resolution)
		}
	}
	if len(values) == 0 {
		return 0
	}
	return ranked(values, min((len(values)+19)/20, len(values)-1))
}

// ranked returns the value that sorting would put at a rank, in a fraction of the time. It reorders them.
func ranked(values []float64, rank int) float64 {
	for {
		// The least of a few lies just above a low rank, so most values go one way, as the processor predicts.
		pivot := math.Inf(1)
		for range min(len(values)/(2*rank+1), 8) + 1 {
			pivot = min(pivot, values[rand.IntN(len(values))])
		}
		below, above := 0, len(values)
		for i := 0; i < above; {
			switch value := values[i]; {
			case value < pivot:
				values[i], values[below] = values[below], value
				i, below = i+1, below+1
			case value > pivot:
				above--
				values[i], values[above] = values[above], value
			default:
				i++
			}
		}
		switch {
		case rank < below:
			values = values[:below]
		case rank >= above:
			values, rank = values[above:], rank-above
		default:
			return pivot
		}
	}
}
