// Package spots joins strong pixels into spots, measures and filters them. Its input is a short
// list, so it has only a form for the CPU.
package spots

import (
	"math"
	"slices"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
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

	// Panel has no wavelength if the geometry is unknown.
	Panel geometry.Panel

	// A frame with more than MaxStrong strong pixels gets no spots.
	MaxStrong int

	MinSize, MaxSize int
	MaxSeparation    float64

	// A filter by resolution is off where its value is 0.
	DMin, DMax, IceWidth float64

	Checksum bool
}

// A Spot is a group of strong pixels that share edges.
type Spot struct {
	// X and Y are the centroid, weighted by counts. The first pixel's centre is (0.5, 0.5).
	X, Y float64

	// Resolution is the spacing d at the centroid, in ångström, or 0 if the geometry is unknown.
	Resolution float64

	// Intensity is the sum of the pixels, with no background subtracted.
	Intensity int64

	// Pixels counts them, and Peak is the greatest.
	Pixels, Peak int32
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

// ScratchBytes returns room for the links of one frame. Only as much as it has strong pixels is touched.
func (p *Params) ScratchBytes() int64 { return 8 * int64(p.MaxStrong) }

// Kernel makes the spots of a batch.
var Kernel = &kernels.Kernel{Name: "spots", Go: run}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	list, scratch := strong.ViewList(call.Buffers[bufferList], p.Frames), call.Buffers[bufferScratch]
	summaries, room := ViewResult(call.Buffers[bufferResult], p.Frames)
	start := uint32(0)
	for frame, end := range list.Ends {
		pixels := list.Pixels[start:end]
		summary, found := &summaries[frame], 0
		if summary.Flooded = len(pixels) > p.MaxStrong; !summary.Flooded {
			found = p.find(pixels, kernels.View[link](scratch)[:len(pixels)], room)
		}
		stored := min(found, len(room))
		summary.Strong, summary.Spots = uint32(len(pixels)), uint32(found)
		summary.Resolution = reach(room[:stored], kernels.View[float64](scratch)[:0])
		if p.Checksum {
			summary.CRC32 = checksum(pixels, p.Width*p.Height)
		}
		start, room = end, room[stored:]
	}
	return nil
}

// find counts the spots of a frame that pass the filters, and stores those that there is room for.
func (p *Params) find(pixels []strong.Pixel, links []link, room []Spot) int {
	join(pixels, links, uint32(p.Width))
	found := 0
	for first, l := range links {
		if int(l.root) != first || l.next == 0 && p.MinSize > 1 {
			continue
		}
		spot, separation := p.measure(pixels, links, first)
		if int(spot.Pixels) < p.MinSize || int(spot.Pixels) > p.MaxSize || separation > p.MaxSeparation {
			continue
		}
		if spot.Resolution = p.Panel.Resolution(spot.X, spot.Y); !p.admits(spot.Resolution) {
			continue
		}
		if found < len(room) {
			room[found] = spot
		}
		found++
	}
	return found
}

// measure returns a spot, and the distance from its first brightest pixel to its centroid.
func (p *Params) measure(pixels []strong.Pixel, links []link, first int) (spot Spot, separation float64) {
	var peakX, peakY float64
	for i, width := first, uint32(p.Width); ; i = int(links[i].next) {
		pixel := pixels[i]
		x, y := float64(pixel.Index%width)+0.5, float64(pixel.Index/width)+0.5
		spot.X += float64(x * float64(pixel.Value))
		spot.Y += float64(y * float64(pixel.Value))
		spot.Intensity += int64(pixel.Value)
		spot.Pixels++
		if pixel.Value > spot.Peak {
			spot.Peak, peakX, peakY = pixel.Value, x, y
		}
		if links[i].next == 0 {
			break
		}
	}
	spot.X, spot.Y = spot.X/float64(spot.Intensity), spot.Y/float64(spot.Intensity)
	dx, dy := spot.X-peakX, spot.Y-peakY
	return spot, math.Sqrt(float64(dx*dx) + float64(dy*dy))
}

func (p *Params) admits(resolution float64) bool {
	if resolution == 0 {
		resolution = math.Inf(1) // in the direct beam, or with no geometry and so no filter
	}
	return resolution >= p.DMin && (p.DMax == 0 || resolution <= p.DMax) &&
		(p.IceWidth == 0 || !onIceRing(1/(resolution*resolution), p.IceWidth/2))
}

// reach returns the 95th percentile of the spots' resolutions, which a few strays do not move.
func reach(spots []Spot, sorted []float64) float64 {
	for _, spot := range spots {
		if spot.Resolution > 0 {
			sorted = append(sorted, spot.Resolution)
		}
	}
	if len(sorted) == 0 {
		return 0
	}
	slices.Sort(sorted)
	return sorted[min((len(sorted)+19)/20, len(sorted)-1)]
}
