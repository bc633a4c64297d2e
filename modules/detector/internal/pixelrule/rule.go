package pixelrule

import (
	"math"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// How a decoded word holds its pixel.
const (
	float    = iota
	unsigned // of 32 bits
	signed   // or narrower, when decoding has marked the marker as bad and the type's maximum as saturated
)

// The bits of floats that are not valid.
const (
	nan           = 0x7fc00000
	infinity      = 0x7f800000
	minusInfinity = 0xff800000
)

// A Rule sorts pixels, in this order. One under the mask, from dummyLow to dummyHigh, in a gap, or finite and below
// the floor is masked. One that is not from least to most is an error. One at or above the limit is saturated.
type Rule struct {
	dummyLow, dummyHigh, floor, least, most, limit float64

	// marker and top are what a signed word stands for if it is bad, or saturated.
	marker, top float64

	// gaps is 1 if −1 and −2 mark those.
	kind, gaps uint32

	// These words replace pixels that are not valid.
	masked, bad, saturated, _ uint32
}

// Decoding returns the settings with which the preprocessing kernel, given no mask, loses nothing of a pixel.
func Decoding(index *preprocess.Index, stride int, sample messages.Sample) preprocess.Params {
	if sample.Bytes() == 4 { // both marks then are the very bits that they replace
		return preprocess.Params{Index: index, Stride: stride, Signed: true, Limit: math.MaxInt32}
	}
	_, top := rangeOf(sample)
	return preprocess.Params{Index: index, Stride: stride, Signed: sample.Signed(), Limit: int32(top)}
}

func rangeOf(integer messages.Sample) (bottom, top float64) {
	values := math.Ldexp(1, 8*integer.Bytes())
	if integer.Signed() {
		return -values / 2, values/2 - 1
	}
	return 0, values - 1
}

// Of returns the rule for a series. A limit of 0 is none, which only floats may have.
func Of(sample messages.Sample, series *frame.Series, limit int64) Rule {
	r := Rule{dummyLow: math.Inf(1), dummyHigh: math.Inf(-1), floor: math.Inf(-1), limit: math.Inf(1)}
	if limit != 0 {
		r.limit = float64(limit)
	}
	switch {
	case !series.MaskNegative && series.Underload != 0, series.Underload > 0:
		r.floor = float64(series.Underload)
	case series.MaskNegative && sample == messages.Float32:
		r.gaps = 1
	case series.MaskNegative:
		r.floor = 0
	}
	if dummy := series.Dummy; dummy.Set {
		r.dummyLow, r.dummyHigh = dummy.Value-math.Abs(dummy.Tolerance), dummy.Value+math.Abs(dummy.Tolerance)
	}
	if sample == messages.Float32 {
		// A header's −0.1 means the pixel that is nearest to that.
		r.dummyLow, r.dummyHigh = float64(float32(r.dummyLow)), float64(float32(r.dummyHigh))
		r.kind, r.least, r.most = float, -math.MaxFloat32, math.MaxFloat32
		r.masked, r.bad, r.saturated = nan, nan, infinity
		return r
	}
	bottom, top := rangeOf(sample)
	r.kind, r.top, r.masked, r.bad, r.saturated = signed, top, 1<<31, 1<<31, preprocess.Saturated
	if sample.Signed() {
		r.marker, r.least, r.most = bottom, bottom+1, top
	} else {
		r.marker, r.least, r.most = top, bottom, top-1
	}
	if sample == messages.Uint32 {
		r.kind = unsigned
	}
	return r
}

// Float reports whether the rule is for floats.
func (r *Rule) Float() bool { return r.kind == float }

func (r *Rule) value(word uint32) float64 {
	switch {
	case r.kind == float:
		return float64(math.Float32frombits(word))
	case r.kind == unsigned:
		return float64(word)
	case int32(word) == preprocess.Bad:
		return r.marker
	case int32(word) == preprocess.Saturated:
		return r.top
	}
	return float64(int32(word))
}
