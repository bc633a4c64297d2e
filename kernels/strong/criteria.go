package strong

import "math"

const (
	// Pixels from big up count in no box, though they can be strong.
	big = 1 << 24

	// A box's m is kept in the top byte of its q, so that one addition serves both.
	countShift = 56
	squares    = 1<<countShift - 1

	// Likewise, a background's m is kept above its s.
	backgroundShift = 40
)

func usable(value int32) bool { return uint32(value) < math.MaxInt32 }

// mayBeDispersed is true of every dispersed box. The exact test is m q - s² > s T(m), where T is
// concave and T(1) = 0, so that the line from there to the full box lies under it.
func mayBeDispersed(s uint32, mq uint64, slope uint32) bool {
	m := mq >> countShift
	return m*(mq&squares) > uint64(s)*uint64(s+(uint32(m)-1)*slope>>8)
}

// keeps makes the exact tests on the box round a pixel. The conversions forbid fused multiply-adds.
func (a *arguments) keeps(value int32, s uint32, mq uint64) bool {
	m := mq >> countShift
	if !usable(value) || m < uint64(a.minLocal) {
		return false
	}
	expected, others := a.gain*float64(s), float64(m-1)
	if a.extended == 0 {
		above := float64(int64(m)*int64(value) - int64(s))
		if above <= a.sigmaStrong*math.Sqrt(expected*float64(m)) || float64(value) <= a.threshold {
			return false
		}
	}
	excess := float64(m*(mq&squares)-uint64(s)*uint64(s)) - float64(expected*others)
	return excess > expected*a.sigmaBackground*math.Sqrt(2*others)
}

// overBackground is the last test of the extended algorithm, given the background's m and s.
func (a *arguments) overBackground(value int32, ms uint64) bool {
	m, s, mean := ms>>backgroundShift, ms&(1<<backgroundShift-1), 0.0
	if m >= 2 {
		mean = float64(s) / float64(m)
	}
	return float64(value) > a.threshold && float64(value) >= mean+float64(a.sigmaStrong*math.Sqrt(a.gain*mean))
}
