package report

import (
	"fmt"
	"math"
)

// maxBins bounds a histogram, whose bins are finestBin wide at first and double whenever there would be more.
const maxBins, finestBin = 64, 1.0 / 1024

// A histogram of positive values. Its first bin starts at a whole multiple of their width.
type histogram struct {
	all    spread
	width  float64
	counts [maxBins]int
}

func (h *histogram) bin(value float64) int {
	return int(math.Floor(value/h.width) - math.Floor(h.all.least/h.width))
}

func (h *histogram) add(value float64) {
	if !(value > 0 && value < 1e9) {
		return
	}
	all := h.all
	all.merge(single(value))
	*h = h.within(all, maxBins)
	h.counts[h.bin(value)]++
}

// within returns the same counts in at most so many bins, which cover a range.
func (h *histogram) within(all spread, bins int) histogram {
	next := histogram{all: all, width: max(h.width, finestBin)}
	for next.bin(all.greatest) >= bins {
		next.width *= 2
	}
	if next.width == h.width && all.least == h.all.least {
		next.counts = h.counts
		return next
	}
	for i, count := range h.counts {
		if count > 0 {
			next.counts[next.bin(h.edge(i))] += count
		}
	}
	return next
}

func (h *histogram) edge(bin int) float64 {
	return (math.Floor(h.all.least/h.width) + float64(bin)) * h.width
}

// chart has fewer bins where there are few values, and an empty one at each end.
func (h *histogram) chart(name, title, unit string) chart {
	shown := h.within(h.all, min(4+int(2*math.Sqrt(float64(h.all.count))), maxBins))
	c := chart{Name: name, Title: title, XLabel: unit, Note: fmt.Sprintf("mean %.2f", h.all.mean())}
	if h.all.greatest-h.all.least < finestBin {
		const side = 1.0 / 32
		at, count := h.all.mean(), float64(h.all.count)
		c.Note = fmt.Sprintf("all %.2f", at)
		return c.draw([]point{
			{x: at - 1}, {x: at - side}, {x: at - side, y: count}, {x: at + side, y: count}, {x: at + side}, {x: at + 1},
		}, style{wholeY: true, fromZero: true})
	}
	var points []point
	for bin, last := -1, shown.bin(h.all.greatest); bin <= last+1; bin++ {
		count := 0.0
		if bin >= 0 && bin <= last {
			count = float64(shown.counts[bin])
		}
		points = append(points, point{x: shown.edge(bin), y: count}, point{x: shown.edge(bin + 1), y: count})
	}
	return c.draw(points, style{wholeY: true, fromZero: true})
}
