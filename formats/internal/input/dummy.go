package input

import (
	"math"

	"github.com/pixelbaton/baton/formats/frame"
)

// SAXSDummy reads the Dummy and DDummy of ESRF's SAXS package, of which either may be "". A dummy that
// cannot be told from 0 means that there is none.
func SAXSDummy(dummy, delta string) frame.Dummy {
	const leastMargin, accuracy = 0.1, 1e-5
	value, _ := ParseNumber(dummy)
	tolerance, given := ParseNumber(delta)
	if !given || tolerance < 0 {
		tolerance = max(leastMargin, math.Abs(value)*accuracy)
	}
	if math.Abs(value) <= max(tolerance, leastMargin) {
		return frame.Dummy{}
	}
	return frame.Dummy{Set: true, Value: value, Tolerance: tolerance}
}

// ExactDummy reads a value that alone stands for no data, or "". One that is not finite is an error anyway.
func ExactDummy(text string) frame.Dummy {
	value, ok := ParseNumber(text)
	return frame.Dummy{Set: ok, Value: value}
}
