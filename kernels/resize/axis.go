package resize

import (
	"math"

	"github.com/pixelbaton/baton/kernels"
)

// A Filter weighs the input pixels round the centre of an output pixel. All but Nearest widen as a picture shrinks.
type Filter int32

// The filters. Mitchell's cubic is sharp, and rings little beside the bright edges of linear light.
// Mean and Sum take whole blocks, so they need a whole number of input pixels for each output pixel.
const (
	Mitchell Filter = iota
	Linear
	Nearest
	Mean
	Sum
)

// An Axis is a change of width or height, from one number of pixels to another.
type Axis struct {
	From, To int32
	Filter   Filter
}

// radius returns how far the filter reaches, in input pixels.
func (a Axis) radius() float64 {
	shrink := max(float64(a.From)/float64(a.To), 1)
	return [...]float64{Mitchell: 2 * shrink, Linear: shrink, Nearest: 0.5, Mean: shrink / 2, Sum: shrink / 2}[a.Filter]
}

func (a Axis) centre(i int) float64 {
	return (float64(i)+0.5)*float64(a.From)/float64(a.To) - 0.5
}

// Taps returns how many input pixels go into each output pixel.
func (a Axis) Taps() int {
	if a.From == a.To {
		return 1
	}
	return min(int(math.Ceil(2*a.radius())), int(a.From))
}

func (a Axis) first(i int) int {
	if a.From == a.To {
		return i
	}
	if a.Filter == Nearest {
		return (2*i + 1) * int(a.From) / (2 * int(a.To))
	}
	return min(max(int(math.Floor(a.centre(i)-a.radius()))+1, 0), int(a.From)-a.Taps())
}

// Source returns the input pixels that a range of output pixels is made of.
func (a Axis) Source(from, to int) (int, int) {
	return a.first(from), a.first(to-1) + a.Taps()
}

// TableBytes returns the size of the axis's [Axis.Table].
func (a Axis) TableBytes() int64 {
	return 4 * int64(a.To) * int64(1+a.Taps())
}

// Table returns, for each output pixel, the bits of its first input pixel and then its weights.
func (a Axis) Table() []byte {
	table := make([]float32, a.TableBytes()/4)
	for i := range int(a.To) {
		entry, first := table[i*(1+a.Taps()):][:1+a.Taps()], a.first(i)
		weight := func(tap int) float64 { return a.Filter.at(math.Abs(float64(first+tap)-a.centre(i)) / a.radius()) }
		var total float64
		for tap := range a.Taps() {
			total += weight(tap)
		}
		if a.Filter == Sum {
			total = 1
		}
		entry[0] = math.Float32frombits(uint32(first))
		for tap := range a.Taps() {
			entry[1+tap] = float32(weight(tap) / total)
		}
	}
	return kernels.AsBytes(table)
}

// at returns a weight that is not normalised, at a share of the radius.
func (f Filter) at(distance float64) float64 {
	switch f {
	case Mitchell:
		return mitchell(2 * distance)
	case Linear:
		return max(1-distance, 0)
	}
	return 1
}

// mitchell is the filter with B = C = 1/3, not normalised.
func mitchell(x float64) float64 {
	switch {
	case x < 1:
		return (21*x-36)*x*x + 16
	case x < 2:
		return ((-7*x+36)*x-60)*x + 32
	}
	return 0
}
