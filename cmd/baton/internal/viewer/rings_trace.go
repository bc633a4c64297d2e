package viewer

import (
	"image"
	"math"
)

const (
	traceTolerance = 0.05 // how far a path may stray from its curve, in pixels
	traceArcs      = 16   // to begin with, so that none bends much
	traceHalvings  = 16   // at most, which ends the search where a curve runs off to infinity
)

// A path is a line through positions in a frame.
type path = [][2]float64

// A curve gives its position at each angle of a turn, if it has one there.
type curve func(angle float64) (x, y float64, ok bool)

// trace returns the parts of a conic that lie within bounds, with no more points than it takes to look smooth.
func trace(bounds image.Rectangle, c curve) []path {
	t := tracer{
		curve: c,
		low:   [2]float64{float64(bounds.Min.X), float64(bounds.Min.Y)},
		high:  [2]float64{float64(bounds.Max.X), float64(bounds.Max.Y)},
	}
	from := t.sample(0)
	for i := 1; i <= traceArcs; i++ {
		to := t.sample(2 * math.Pi * float64(i) / traceArcs)
		t.arc(from, to, traceHalvings)
		from = to
	}
	return t.paths
}

type tracer struct {
	curve     curve
	low, high [2]float64
	paths     []path
}

type curvePoint struct {
	angle float64
	at    [2]float64
	ok    bool
}

func (t *tracer) sample(angle float64) curvePoint {
	const farthest = 1e12 // pixels; beyond it, rounding nears the tolerance
	x, y, ok := t.curve(angle)
	return curvePoint{angle, [2]float64{x, y}, ok && math.Abs(x) < farthest && math.Abs(y) < farthest}
}

// arc halves an arc until it is straight, or plainly out of bounds.
func (t *tracer) arc(from, to curvePoint, halvings int) {
	if halvings < 0 || !from.ok && !to.ok {
		return
	}
	middle := t.sample((from.angle + to.angle) / 2)
	if a, m, b := from.at, middle.at, to.at; from.ok && middle.ok && to.ok {
		for i := range 2 {
			if bulge := math.Abs(a[i] + b[i] - 2*m[i]); max(a[i], b[i])+bulge < t.low[i] || min(a[i], b[i])-bulge > t.high[i] {
				return
			}
		}
		dx, dy := b[0]-a[0], b[1]-a[1]
		if math.Abs(dx*(m[1]-a[1])-dy*(m[0]-a[0])) <= traceTolerance*math.Sqrt(dx*dx+dy*dy) {
			t.line(a, b)
			return
		}
	}
	t.arc(from, middle, halvings-1)
	t.arc(middle, to, halvings-1)
}

// line adds the part of a line that is within bounds, to the last path if that ends where it starts.
func (t *tracer) line(a, b [2]float64) {
	enters, leaves := 0.0, 1.0
	for i := range 2 {
		if step := b[i] - a[i]; step != 0 {
			low, high := (t.low[i]-a[i])/step, (t.high[i]-a[i])/step
			enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
		} else if a[i] < t.low[i] || a[i] > t.high[i] {
			return
		}
	}
	at := func(share float64) [2]float64 {
		return [2]float64{rounded((1-share)*a[0] + share*b[0]), rounded((1-share)*a[1] + share*b[1])}
	}
	start, end := at(enters), at(leaves)
	if enters >= leaves || start == end {
		return
	}
	if n := len(t.paths) - 1; n >= 0 && t.paths[n][len(t.paths[n])-1] == start {
		t.paths[n] = append(t.paths[n], end)
	} else {
		t.paths = append(t.paths, path{start, end})
	}
}
