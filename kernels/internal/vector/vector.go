// Package vector holds the inner loops of the photo kernels in assembly, and arithmetic on rows.
//
// Assembly does whole groups of pixels and its Go twin the rest of a row, so the two must agree bit
// for bit. That is why twins write float32(a*b) + c, which no compiler may fuse.
package vector

import (
	"math"
	"unsafe"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels/pixel"
)

//go:generate go run -C ../avogen ./photo -pkg vector -out ../vector/generated_amd64.s -stubs ../vector/generated_amd64.go

// Group is how many pixels assembly takes at a time.
const Group = 8

// A Routine names a loop in assembly.
type Routine int

// The routines, each with its operands.
const (
	clamp    Routine = iota // out, in, the low and the high bound
	mix                     // out, a, b, the share of b
	convolve                // out, in, weights, their count and the step in bytes
	resample                // out, in, table, the taps, the bytes of a pixel and the first column of in

	Transform   // out, in, matrix
	ToLab       // out, in, matrix, table
	FromLab     // out, in, matrix
	Tone        // out, in, luminance and saturation, table
	ToneKeeping // out, in, the two matrices and the fading, table
	ToUint8     // out, in, matrix, table
	ToUint16    // out, in, matrix, table
	Warp        // out, the places, the whole input, its layout

	SplitChroma   // in, luma, warmth, tint
	JoinChroma    // out, luma, warmth, tint
	Binomial      // out, the top left tap, the steps across and down
	RemoveNoise   // result, fine, coarse, the noise's energy
	TakeLightness // out, in
	Sharpen       // out, in, blurs, amount and threshold
	LocalContrast // out, in, blurs, amount

	// The sweeps of RCD take the mosaic's plane of a tile.
	AxisEnergies
	AxisLeanings
	Brightnesses
	Greens
	DiagonalEnergies
	DiagonalLeanings
	Opposites
	ColoursAtGreen
	Alternate // out, a tile, where each channel of even and then of odd pixels lies in it

)

// An Operand is the start of a row, or some settings.
type Operand = *byte

// Row returns the operand of a row. The caller has checked that it is long enough.
func Row[T any](row []T) Operand { return Settings(unsafe.SliceData(row)) }

// Settings returns the operand of a value, or of the fields from one on.
func Settings[T any](value *T) Operand { return (*byte)(unsafe.Pointer(value)) }

// Run works on the whole groups among count pixels, and returns how many pixels that was.
// It is none where there is no assembly.
func (r Routine) Run(count int, operands ...Operand) (done int) {
	if count < Group || isa.Best() == isa.Portable {
		return 0
	}
	var all [4]Operand
	copy(all[:], operands)
	r.call(count/Group, all[0], all[1], all[2], all[3])
	return count / Group * Group
}

// Convolve sets out[i] to the sum, in order, of in[i + k×step] × weights[k].
func Convolve(out, in []float32, step int, weights []float32) {
	in = in[:len(out)+(len(weights)-1)*step]
	done := convolve.Run(len(out), Row(out), Row(in), Row(weights), Settings(&[2]int{len(weights), 4 * step}))
	out = out[done:]
	clear(out)
	for k, weight := range weights {
		for i, sample := range in[done+k*step:][:len(out)] {
			out[i] += float32(sample * weight)
		}
	}
}

// Slack is how many floats of capacity the rows of [Resample] need beyond their length.
const Slack = 4

// Resample sets each pixel of out to a weighted sum of some in a row, which begins at a column. For each,
// the table has the bits of the first of those columns, and then their weights.
func Resample(out, in, table []float32, taps, channels, column int) {
	pixels := len(out) / channels
	_, _, _ = out[:len(out)+Slack], in[:len(in)+Slack], table[:pixels*(1+taps)]
	done := resample.Run(pixels, Row(out), Row(in), Row(table), Settings(&[3]int{taps, 4 * channels, column}))
	for i := done * channels; i < len(out); i++ {
		entry := table[i/channels*(1+taps):][:1+taps]
		from, sum := in[(int(math.Float32bits(entry[0]))-column)*channels+i%channels:], float32(0)
		for tap, weight := range entry[1:] {
			sum += float32(from[tap*channels] * weight)
		}
		out[i] = sum
	}
}

// Clamp applies [pixel.Clamp] to a row.
func Clamp(out, in []float32, low, high float32) {
	in = in[:len(out)]
	for i := clamp.Run(len(out), Row(out), Row(in), Settings(&[2]float32{low, high})); i < len(out); i++ {
		out[i] = pixel.Clamp(in[i], low, high)
	}
}

// Mix applies [pixel.Mix] to rows.
func Mix(out, a, b []float32, t float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := mix.Run(len(out), Row(out), Row(a), Row(b), Settings(&t)); i < len(out); i++ {
		out[i] = pixel.Mix(a[i], b[i], t)
	}
}

// Extend repeats the first and last of count samples, which begin at from, to the ends of the row.
func Extend(row []float32, from, count int) {
	for i := range from {
		row[i] = row[from]
	}
	for i := from + count; i < len(row); i++ {
		row[i] = row[from+count-1]
	}
}
