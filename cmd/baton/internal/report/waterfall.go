package report

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules/detector"
)

// maxRows is about one for each pixel of a waterfall's height. It is even.
const maxRows = 256

// A waterfall follows the profile from frame to frame, in rows that double in height whenever there are too many.
// It starts again if the bins change.
type waterfall struct {
	bins        detector.RadialProfile
	first, last int // frames
	step        int // frames in a row
	rows        []row

	// pending has the profiles that are not yet in the last row's cells, since adding them up costs less.
	pending detector.ProfileMean
}

func (w *waterfall) add(frame *Frame) {
	p := frame.Profile
	if frame.Lost {
		p = nil
	}
	changed := p != nil && w.bins.Len() > 0 &&
		(p.Unit != w.bins.Unit || p.Min != w.bins.Min || p.Max != w.bins.Max || p.Log != w.bins.Log || p.Len() != w.bins.Len())
	if w.rows == nil || changed || frame.Number <= w.last {
		*w = waterfall{first: frame.Number, step: frame.span()}
	}
	if (frame.Number-w.first)/w.step >= len(w.rows) {
		w.settle()
		for (frame.Number-w.first)/w.step >= maxRows {
			w.halve()
		}
		w.rows = append(w.rows, make([]row, (frame.Number-w.first)/w.step+1-len(w.rows))...)
	}
	if w.last = frame.Number + frame.span() - 1; frame.Lost {
		w.rows[len(w.rows)-1].lost = true
	}
	if p == nil {
		return
	}
	if w.bins.Len() == 0 {
		w.bins = axisOf(p)
	}
	plain := *p
	if plain.Cake = nil; !w.pending.Takes(plain) {
		w.settle()
	}
	w.pending.Add(plain)
}

// settle moves the pending profiles to the last row.
func (w *waterfall) settle() {
	if w.pending.Frames() == 0 {
		return
	}
	p := w.pending.Profile()
	size, columns := groupOf(p.Len(), maxColumns)
	cells := make([]pool, columns)
	for bin := range p.Len() {
		cells[bin/size].add(p.At(bin).Intensity, p.SumsOf(bin).Weight)
	}
	last := &w.rows[len(w.rows)-1]
	*last, w.pending = joined(*last, row{cells: cells}), detector.ProfileMean{}
}

// halve joins the rows in pairs.
func (w *waterfall) halve() {
	for i, r := range w.rows {
		if i%2 == 1 {
			r = joined(w.rows[i/2], r)
		}
		w.rows[i/2] = r
	}
	w.rows, w.step = slices.Delete(w.rows, (len(w.rows)+1)/2, len(w.rows)), 2*w.step
}

func joined(a, b row) row {
	if a.cells == nil {
		a, b = b, a
	}
	both := row{a.cells, a.lost || b.lost}
	if b.cells != nil {
		both.cells = slices.Clone(a.cells)
	}
	for i, cell := range b.cells {
		both.cells[i].sum += cell.sum
		both.cells[i].weight += cell.weight
	}
	return both
}

// snapshot leaves the waterfall as it is, so that its sums do not depend on when it is looked at.
func (w waterfall) snapshot() waterfall {
	w.rows = slices.Clone(w.rows)
	w.settle()
	return w
}

// plane is that of a snapshot. It is nil unless there is a profile, and more than one row.
func (w *waterfall) plane() *plane {
	if w.bins.Len() == 0 || len(w.rows) < 2 {
		return nil
	}
	p := &plane{name: "waterfall", title: "Waterfall", note: "the profile of each frame", bins: w.bins, rows: w.rows, ofFrames: true}
	// A frame's number is at the middle of its height.
	p.low, p.step = float64(w.first)-0.5, float64(w.step)
	if p.high = min(float64(w.last)+0.5, p.low+float64(len(w.rows))*p.step); w.step > 1 {
		p.note = fmt.Sprintf("the profile of every %s frames", spell.Number(w.step))
	}
	return p
}
