// Package pixelrule applies the pixel rule to frames for which the preprocessing kernel has none: floats,
// and integers with a dummy value. That kernel decodes them, by [Decoding], and [Kernel] then judges
// each pixel where it lies.
//
// A frame is cut into pieces. Lane i of a piece adds up its pixels i, i + lanes and so on, the upper half
// of the lanes is added to the lower until one is left, and [Total] adds the pieces in order. So a sum
// has the same bits on every device.
package pixelrule

import (
	_ "embed"
	"math"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
)

var (
	//go:embed pixelrule.cu
	source string
	//go:embed pixelrule.ptx
	ptx string

	program = &kernels.Program{Name: "pixelrule", Source: source, PTX: ptx}
)

// These are as in pixelrule.cu.
const (
	lanes       = 128
	piecePixels = 1 << 14
)

// Params describes a launch, which carries a *Params. It mirrors that of pixelrule.cu.
type Params struct {
	Rule

	// Frames of so many Pixels lie Stride pixels apart.
	Pixels, Stride, Frames uint32

	// Skip is how many of the third buffer's pieces to leave alone, which is room for other results.
	Skip uint32
}

// A Piece holds the statistics of a part of a frame. With no valid pixel, Min is +Inf and Max −Inf.
type Piece struct {
	Sum, Min, Max                   float64
	Masked, Error, Saturated, Valid uint32
}

const pieceBytes = int64(unsafe.Sizeof(Piece{}))

var emptyPiece = Piece{Min: math.Inf(1), Max: math.Inf(-1)}

// Reserve leaves so many bytes at the start of the third buffer to others.
func (p *Params) Reserve(bytes int) { p.Skip = uint32(kernels.GroupsFor(bytes, int(pieceBytes))) }

func (p *Params) pieces() int { return kernels.GroupsFor(int(p.Pixels), piecePixels) }

// ResultBytes returns the size of the third buffer.
func (p *Params) ResultBytes() int64 {
	return pieceBytes * (int64(p.Skip) + int64(p.Frames)*int64(p.pieces()))
}

// Total returns the statistics of a whole frame from the third buffer, and the exact sum if its pixels are integers.
func (p *Params) Total(result []byte, frame int) (total Piece, whole int64) {
	total = emptyPiece
	for _, piece := range kernels.View[Piece](result)[int(p.Skip)+frame*p.pieces():][:p.pieces()] {
		total.Sum, total.Min, total.Max = total.Sum+piece.Sum, min(total.Min, piece.Min), max(total.Max, piece.Max)
		total.Masked, total.Error = total.Masked+piece.Masked, total.Error+piece.Error
		total.Saturated, total.Valid = total.Saturated+piece.Saturated, total.Valid+piece.Valid
		if p.kind != float {
			whole += int64(piece.Sum) // which is below 2⁴⁶, and so exact
		}
	}
	// Devices may differ in which of two zeros they keep.
	total.Min, total.Max = unsigned0(total.Min), unsigned0(total.Max)
	return total, whole
}

func unsigned0(value float64) float64 {
	if value == 0 {
		return 0
	}
	return value
}

// Kernel takes decoded frames, which it changes, a mask, which may be empty, and a buffer of [Params.ResultBytes].
var Kernel = &kernels.Kernel{
	Name: "pixelrule", Program: program, Go: run,
	Passes: func(params any, _ kernels.Target) []kernels.Pass {
		p := params.(*Params)
		return []kernels.Pass{{Entry: "judge", Groups: [3]int{p.pieces(), int(p.Frames)}, Threads: [3]int{lanes}, Params: kernels.BytesOf(p)}}
	},
}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	words, pieces := kernels.View[uint32](call.Buffers[0]), kernels.View[Piece](call.Buffers[2])[p.Skip:]
	call.Parallel(int(p.Frames)*p.pieces(), func(from, to int) {
		for i := from; i < to; i++ {
			frame, first := i/p.pieces(), i%p.pieces()*piecePixels
			mask := call.Buffers[1]
			if len(mask) > 0 {
				mask = mask[first/8:]
			}
			pieces[i] = p.judge(words[frame*int(p.Stride):][first:min(first+piecePixels, int(p.Pixels))], mask)
		}
	})
	return nil
}

func (r *Rule) judge(words []uint32, mask []byte) Piece {
	var sums [lanes]float64
	piece := emptyPiece
	least, greatest := piece.Min, piece.Max
	// Most pixels lie from low up to high, where all but a dummy value and gaps are valid.
	low, high := max(r.floor, r.least), min(r.limit, math.Nextafter(r.most, math.Inf(1)))
	for i, word := range words {
		value, masked := r.value(word), len(mask) > 0 && mask[i>>3]>>(i&7)&1 != 0
		switch {
		case masked || value <= r.dummyHigh && value >= r.dummyLow || r.gaps != 0 && (value == -1 || value == -2):
			words[i] = r.masked
			piece.Masked++
		case value >= low && value < high:
			sums[i&(lanes-1)] += value
			if value < least {
				least = value
			}
			if value > greatest {
				greatest = value
			}
		case value < r.floor && value >= -math.MaxFloat32:
			words[i] = r.masked
			piece.Masked++
		case value >= r.least && value <= r.most:
			words[i] = r.saturated
			piece.Saturated++
		default:
			words[i] = r.bad
			piece.Error++
		}
	}
	for half := lanes / 2; half > 0; half /= 2 {
		for lane := range half {
			sums[lane] += sums[lane+half]
		}
	}
	piece.Sum, piece.Min, piece.Max = sums[0], least, greatest
	piece.Valid = uint32(len(words)) - piece.Masked - piece.Error - piece.Saturated
	return piece
}
