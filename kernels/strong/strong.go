// Package strong finds the pixels that stand out from their surroundings, by the dispersion tests
// of DIALS, and lists them row by row.
// Users do not need it: they run detector.Spots.
//
// A pixel is usable if it is neither negative nor saturated. In a square box round each pixel,
// clipped to the frame, m counts the usable pixels below 2²⁴, s is their sum and q the sum of their
// squares. The box is dispersed if its variance exceeds that of Poisson noise. Few are, so a cheap
// integer test rejects nearly all of them before the exact one, which is in float64 on every device.
// With AVX2, sums have 32 bits where the counts allow, and only the boxes near the bound get the exact test.
//
// The plain algorithm keeps the pixels of dispersed boxes that are well above the box's mean. The
// extended one erodes the dispersed areas, and compares what is left with the mean of the
// background in a wider box. Only usable pixels erode, so a spot with a saturated or masked top keeps
// its surroundings. Erosion works on bits, and looks at pixels only for the boxes that are not full.
package strong

import (
	_ "embed"
	"math"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels"
)

// The buffers of a launch, in order.
const (
	bufferPixels  = iota // int32 frames, Params.Stride pixels apart
	bufferList           // ListBytes at Params.Capacity
	bufferCounts         // CountsBytes, zeroed beforehand
	bufferScratch        // ScratchBytes, of any content
)

// MaxRadius is the greatest half-width of a box, whose 225 pixels keep s within 32 bits.
const MaxRadius = 7

// The shapes of the work, as in strong.cu.
const (
	bandRows     = 16 // rows whose strong pixels share a count
	tileThreads  = 192
	tileColumns  = 176
	groupThreads = 256
	sharedBytes  = bandRows * (tileThreads + 1) * 8
	maxGroups    = 65535
	maxSlope     = 8192 // keeps the cheap test within 32 bits
)

// Params describes one launch, which carries a *Params.
type Params struct {
	Width, Height, Frames, Stride int

	// Capacity is how many pixels the list holds. If the counts add up to more, its content means nothing.
	Capacity int

	Extended         bool
	Radius, MinLocal int

	SigmaBackground, SigmaStrong, Threshold, Gain float64
}

func (p *Params) bands() int { return kernels.GroupsFor(p.Height, bandRows) }

// pitch returns the 64-bit words in a row of a bit map. A frame's map has whole bands.
func (p *Params) pitch() int { return kernels.GroupsFor(p.Width, 64) }

func (p *Params) mapWords() int { return p.Frames * p.bands() * bandRows * p.pitch() }

// CountsBytes returns the size of the counts, a uint32 for each band of rows.
func (p *Params) CountsBytes() int64 { return 4 * int64(p.Frames*p.bands()) }

// ScratchBytes returns the size of the bit maps.
func (p *Params) ScratchBytes() int64 {
	if p.Extended {
		return 16 * int64(p.mapWords())
	}
	return 8 * int64(p.mapWords())
}

// Fits reports whether the target can run the launch.
func (p *Params) Fits(target kernels.Target) bool {
	return target.Backend == kernels.CPU ||
		target.MaxThreads >= groupThreads && target.MaxSharedBytes >= sharedBytes && p.Frames*p.bands() <= maxGroups
}

// Total returns how many strong pixels a launch found.
func Total(counts []byte) int {
	total := 0
	for _, count := range kernels.View[uint32](counts) {
		total += int(count)
	}
	return total
}

// A Pixel is a strong one. Its Index is row × width + column.
type Pixel struct {
	Index uint32
	Value int32
}

// A List holds the strong pixels of a batch, in order. Ends says where each frame's stop.
type List struct {
	Ends   []uint32
	Pixels []Pixel
}

// ListBytes returns the size of a list.
func ListBytes(frames, pixels int) int64 { return 8 * int64((frames+1)/2+pixels) }

// ViewList returns a buffer as a list, without a copy.
func ViewList(buffer []byte, frames int) List {
	return List{Ends: kernels.View[uint32](buffer)[:frames], Pixels: kernels.View[Pixel](buffer[ListBytes(frames, 0):])}
}

// arguments is Params as every form uses it. It matches the struct in strong.cu.
type arguments struct {
	sigmaBackground, sigmaStrong, threshold, gain float64

	width, height, frames, stride int32
	bands, pitch                  int32
	radius, minLocal              int32
	extended                      int32
	capacity                      uint32

	// slope, in 256ths, gives a line under the bound of the exact test: see mayBeDispersed.
	slope uint32
	_     uint32
}

func (p *Params) arguments() *arguments {
	others := float64((2*p.Radius+1)*(2*p.Radius+1) - 1)
	slope := 256 * p.Gain * (1 + p.SigmaBackground*math.Sqrt(2/others))
	a := &arguments{
		sigmaBackground: p.SigmaBackground, sigmaStrong: p.SigmaStrong, threshold: p.Threshold, gain: p.Gain,
		width: int32(p.Width), height: int32(p.Height), frames: int32(p.Frames), stride: int32(p.Stride),
		bands: int32(p.bands()), pitch: int32(p.pitch()), radius: int32(p.Radius), minLocal: int32(p.MinLocal),
		capacity: uint32(p.Capacity), slope: uint32(min(max(slope-1, 0), maxSlope)),
	}
	if p.Extended {
		a.extended = 1
	}
	return a
}

var (
	//go:embed strong.cu
	source string
	//go:embed strong.ptx
	ptx string
)

// Kernel lists the strong pixels of a batch.
var Kernel = &kernels.Kernel{
	Name:    "strong",
	Go:      func(call kernels.Call) error { return run(call, isa.Best() != isa.Portable) },
	Program: &kernels.Program{Name: "strong", Source: source, PTX: ptx},
	Passes:  passes,
}

func passes(params any, _ kernels.Target) []kernels.Pass {
	p := params.(*Params)
	bytes := kernels.BytesOf(p.arguments())
	pass := func(entry string, items, perGroup, threads int) kernels.Pass {
		return kernels.Pass{
			Entry: entry, Params: bytes,
			Groups: [3]int{kernels.GroupsFor(items, perGroup), p.bands(), p.Frames}, Threads: [3]int{threads},
		}
	}
	boxes := "strong_boxes"
	if p.Radius == 3 {
		boxes = "strong_boxes_7x7"
	}
	all := append(make([]kernels.Pass, 0, 4), pass(boxes, 64*p.pitch(), tileColumns, tileThreads))
	if p.Extended {
		all = append(all,
			pass("strong_erode", bandRows*p.pitch(), groupThreads, groupThreads),
			pass("strong_over_background", 2*bandRows*p.pitch(), groupThreads, groupThreads))
	}
	return append(all, pass("strong_list", 1, 1, groupThreads))
}
