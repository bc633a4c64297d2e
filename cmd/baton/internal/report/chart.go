package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The plotting area of a chart, within the view box that the page gives it.
const (
	plotLeft, plotRight = 48, 548
	plotTop, plotBottom = 10, 150
)

// A point has a value y, which is NaN where there is none, and the range that it stands for.
type point struct {
	x, y, low, high float64
	lost            bool
}

type tick struct {
	At    string
	Label string
}

// A chart is ready to be written as SVG. Line, Band and Lost are path data.
type chart struct {
	Name, Title, Note, XLabel string
	XTicks, YTicks            []tick
	Line, Band, Lost          string

	// Frames is set if the chart is against the frame.
	Frames *frameAxis
}

// An axis maps values to the view box.
type axis struct {
	low, high, from, to float64
	log                 bool
}

func (a axis) at(value float64) string {
	return strconv.FormatFloat(a.from+a.share(value)*(a.to-a.from), 'f', 1, 64)
}

// share says how far along a value lies. One that is below a logarithmic axis is at its start.
func (a axis) share(value float64) float64 {
	if a.log {
		return math.Log(max(value/a.low, 1)) / math.Log(a.high/a.low)
	}
	return (value - a.low) / (a.high - a.low)
}

// valueAt returns what lies at a share of the axis.
func (a axis) valueAt(share float64) float64 {
	if a.log {
		return a.low * math.Pow(a.high/a.low, share)
	}
	return a.low + share*(a.high-a.low)
}

// roundStep returns the step of 1, 2 or 5 times a power of ten that cuts a span into at most so many parts.
func roundStep(span float64, parts int) float64 {
	rough := span / float64(parts)
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= rough {
			return multiple * power
		}
	}
	return 10 * power
}

// slack keeps a tick that rounding has put just past the end of its axis.
const slack = 1e-9

// ticks has no use for the step if the axis is logarithmic, and long enough for that to show.
func (a axis) ticks(step float64) (ticks []tick) {
	if a.log && a.high >= 10*a.low {
		return a.logTicks()
	}
	for n := math.Ceil(a.low/step - slack); n*step <= a.high+step*slack && len(ticks) < 20; n++ {
		ticks = append(ticks, tick{At: a.at(n * step), Label: compact(n*step + 0)})
	}
	return ticks
}

func (a axis) logTicks() (ticks []tick) {
	first, last := int(math.Floor(math.Log10(a.low))), int(math.Ceil(math.Log10(a.high)))
	multiples := []float64{1, 2, 5}
	if a.high > 500*a.low {
		multiples = multiples[:1]
	}
	for power := first; power <= last; power += (last-first)/7 + 1 {
		for _, multiple := range multiples {
			if value := multiple * math.Pow10(power); value >= a.low*(1-slack) && value <= a.high*(1+slack) {
				ticks = append(ticks, tick{At: a.at(value), Label: compact(value)})
			}
		}
	}
	return ticks
}

// compact writes a round number briefly.
func compact(value float64) string {
	suffix := ""
	if math.Abs(value) >= 1e4 {
		for _, next := range []string{"k", "M", "G", "T"} {
			if math.Abs(value) >= 1000 {
				value, suffix = value/1000, next
			}
		}
	}
	if value == 0 {
		return "0" // never -0
	}
	return strconv.FormatFloat(value, 'g', 6, 64) + suffix
}

// A style says how a chart is drawn.
type style struct {
	wholeX, wholeY bool // the axis counts things
	logX, logY     bool
	fromZero       bool
	anyScale       bool    // the values vary, and may all be tiny
	top            float64 // the least upper end of the y axis
	spread         bool    // shade from low to high, and not from the axis, or from 0 if that is on it
}

// draw plots at least one point.
func (c chart) draw(points []point, how style) chart {
	x := axis{points[0].x, points[len(points)-1].x, plotLeft, plotRight, how.logX}
	if c.Frames != nil {
		x.low, x.high = float64(c.Frames.First), float64(c.Frames.Last)
	}
	if x.high <= x.low {
		x.low, x.high, x.log = x.low-0.5, x.low+0.5, false
	}
	y, yStep := verticalAxis(points, how)
	if how.logY {
		points, y = logarithmic(points)
	}
	xStep := roundStep(x.high-x.low, 8)
	if how.wholeX {
		xStep = max(xStep, 1)
	}
	c.XTicks, c.YTicks = x.ticks(xStep), y.ticks(yStep)
	var line, band, lost strings.Builder
	for _, run := range runs(points) {
		trace(&line, &band, run, x, y, how.spread)
	}
	for _, p := range points {
		if p.lost {
			fmt.Fprintf(&lost, "M%s %dv-6", x.at(p.x), plotBottom)
		}
	}
	c.Line, c.Band, c.Lost = line.String(), band.String(), lost.String()
	return c
}

func verticalAxis(points []point, how style) (y axis, step float64) {
	var all spread
	if how.fromZero {
		all = spread{count: 1, greatest: how.top}
	}
	for _, p := range points {
		switch {
		case math.IsNaN(p.y):
		case how.spread:
			all.merge(spread{count: 1, least: p.low, greatest: p.high})
		default:
			all.merge(single(p.y))
		}
	}
	// A range that is too narrow would blow noise up, and need long labels.
	narrowest := 1e-3
	if how.anyScale {
		narrowest = 1 / maxDrawn
	}
	if lack := max(math.Abs(all.greatest)/50, narrowest) - (all.greatest - all.least); lack > 0 {
		if all.greatest += lack / 2; !how.fromZero {
			all.least -= lack / 2
		} else if all.least == 0 && all.greatest < 1/maxDrawn {
			all.greatest = 1
		}
	}
	if step = roundStep(all.greatest-all.least, 5); how.wholeY {
		step = max(step, 1)
	}
	return axis{math.Floor(all.least/step) * step, math.Ceil(all.greatest/step) * step, plotBottom, plotTop, false}, step
}

// logarithmic leaves out the values that are not above 0, and returns an axis of whole decades for the others.
func logarithmic(points []point) ([]point, axis) {
	const mostDecades = 12
	var all spread
	points = slices.Clone(points)
	for i, p := range points {
		if p.y > 0 {
			all.merge(spread{count: 1, least: p.y, greatest: p.high})
		} else {
			points[i].y = math.NaN()
		}
	}
	top := math.Floor(math.Log10(all.greatest)) + 1
	bottom := max(math.Floor(math.Log10(all.least)), top-mostDecades)
	return points, axis{math.Pow(10, bottom), math.Pow(10, top), plotBottom, plotTop, true}
}

// runs splits points where they have no value.
func runs(points []point) (all [][]point) {
	first := 0
	for i := 0; i <= len(points); i++ {
		if i == len(points) || math.IsNaN(points[i].y) {
			if i > first {
				all = append(all, points[first:i])
			}
			first = i + 1
		}
	}
	return all
}

func trace(line, band *strings.Builder, run []point, x, y axis, spread bool) {
	line.WriteString("M")
	band.WriteString("M")
	for _, p := range run {
		line.WriteString(x.at(p.x) + " " + y.at(p.y) + " ")
		if !spread {
			p.high = p.y
		}
		band.WriteString(x.at(p.x) + " " + y.at(p.high) + " ")
	}
	for i := range run {
		p := run[len(run)-1-i]
		if !spread {
			if p.low = min(max(y.low, 0), y.high); i > 0 && i < len(run)-1 {
				continue
			}
		}
		band.WriteString(x.at(p.x) + " " + y.at(p.low) + " ")
	}
	band.WriteString("z")
	if len(run) == 1 { // a dot
		line.WriteString("m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0")
	}
}
