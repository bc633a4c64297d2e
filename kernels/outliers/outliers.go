// Package outliers lists the strong, the saturated and the greatest pixels of frames.
// Users do not need it: they run detector.Outliers.
//
// The greatest pixels are the valid ones within a fifth of the frame's maximum. A histogram of that
// range says how far down there is room for them. A frame is read once, for the maximum of each
// tile, and few tiles are then worth a second look.
package outliers

import (
	_ "embed"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
)

// The buffers of a launch, in order.
const (
	bufferPixels  = iota // int32 frames, Params.Stride pixels apart
	bufferStrong         // a list of spots.Pixel
	bufferResult         // ResultBytes, zeroed beforehand
	bufferScratch        // ScratchBytes, of any content
)

// The longest lists of a frame, as in outliers.cu.
const (
	MaxStrong    = 1 << 18
	MaxSaturated = 1 << 14
	MaxGreatest  = 1 << 10
)

// The shapes of the work, as in outliers.cu.
const (
	tilePixels = 4096
	bins       = 64
)

// Params describes one launch, which carries a *Params. It matches the struct in outliers.cu.
type Params struct {
	Width, Pixels, Frames, Stride uint32

	// StrongHeader is how many bytes of the list of strong pixels come before its records.
	StrongHeader uint32

	// Room is how many strong and saturated pixels each frame's result holds.
	Room uint32
}

// A Pixel is at the Index row × width + column.
type Pixel struct {
	Index uint32 `result:"index" help:"Row × width + column."`
	Value int32  `result:"value" unit:"counts" help:"The pixel's value."`
}

// A Record begins each frame's result. The indexes of its strong and its saturated pixels follow.
type Record struct {
	strong, saturated, listed uint32
	maximum                   int32

	// Rest is the greatest valid pixel that is not among the greatest, and at least 0.
	Rest int32

	histogram [bins]uint32 // from the maximum down
	greatest  [MaxGreatest]Pixel
}

const recordBytes = int64(unsafe.Sizeof(Record{}))

// ResultBytes returns the size of the result.
func (p *Params) ResultBytes() int64 { return int64(p.Frames) * p.frameBytes() }

func (p *Params) frameBytes() int64 { return recordBytes + 4*int64(p.Room) }

func (p *Params) tiles() int { return kernels.GroupsFor(int(p.Pixels), tilePixels) }

// ScratchBytes returns the size of the tiles' maxima.
func (p *Params) ScratchBytes() int64 { return 4 * int64(p.Frames) * int64(p.tiles()) }

// View returns a frame's part of a result, without a copy.
func (p *Params) View(result []byte, frame int) (record *Record, room []uint32) {
	own := result[int64(frame)*p.frameBytes():][:p.frameBytes()]
	return &kernels.View[Record](own)[0], kernels.View[uint32](own[recordBytes:])
}

// Lengths returns those of the two lists in the room. A list that would be too long is empty.
// If they add up to more than the room, its content means nothing.
func (r *Record) Lengths() (strong, saturated int) {
	if r.strong <= MaxStrong {
		strong = int(r.strong)
	}
	if r.saturated <= MaxSaturated {
		saturated = int(r.saturated)
	}
	return strong, saturated
}

// Greatest returns the greatest pixels. They, like the saturated ones, are in any order.
func (r *Record) Greatest() []Pixel { return r.greatest[:r.listed] }

var (
	//go:embed outliers.cu
	source string
	//go:embed outliers.ptx
	ptx string
)

// Kernel lists the outliers of a batch.
var Kernel = &kernels.Kernel{
	Name: "outliers", Go: run, Program: &kernels.Program{Name: "outliers", Source: source, PTX: ptx},
	Passes: func(params any, target kernels.Target) (passes []kernels.Pass) {
		p := params.(*Params)
		for _, entry := range []string{"outliers_scan", "outliers_count", "outliers_list"} {
			passes = append(passes, kernels.Pass{
				Entry: entry, Groups: [3]int{p.tiles(), int(p.Frames)}, Threads: [3]int{min(256, target.MaxThreads)}, Params: kernels.BytesOf(p),
			})
		}
		return passes
	},
}
