package regions

import (
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// A Kind says what the values of a shape mean.
type Kind int64

// The kinds of shapes. A pixel is in a shape if its centre is.
const (
	Box    Kind = iota + 1 // x0 ≤ x < x1 and y0 ≤ y < y1, given as x0, y0, x1, y1
	Circle                 // x, y, radius, with its rim
	Ring                   // two resolutions in ångström, with the coarser and without the finer
)

// A Shape is one region.
type Shape struct {
	Kind   Kind
	Values [4]float64
}

// A Layout places shapes on a frame. Only rings need the Panel.
type Layout struct {
	Width, Height int
	Panel         geometry.Panel
	Shapes        []Shape
}

// A span is the columns from one up to but not including another.
type span struct{ from, to int32 }

// spansPerRow is enough: along a row, the scattering angle rises and falls at most once each.
const spansPerRow = 2

// Identity returns bytes that determine the table.
func (l *Layout) Identity() []byte {
	identity := append([]byte("regions"), kernels.AsBytes([]int{l.Width, l.Height})...)
	return append(append(identity, kernels.BytesOf(&l.Panel)...), kernels.AsBytes(l.Shapes)...)
}

// TableBytes returns the size of the table.
func (l *Layout) TableBytes() int64 { return 8 * spansPerRow * int64(len(l.Shapes)*l.Height) }

// Table computes the spans of each shape in each row.
func (l *Layout) Table() []byte {
	rows := make([][spansPerRow]span, len(l.Shapes)*l.Height)
	for i, shape := range l.Shapes {
		for y := range l.Height {
			rows[i*l.Height+y] = l.spans(shape, float64(y)+0.5)
		}
	}
	return kernels.AsBytes(rows)
}

func (l *Layout) spans(shape Shape, y float64) (spans [spansPerRow]span) {
	column := func(x float64) int32 { return int32(min(max(x, 0), float64(l.Width))) }
	switch v := shape.Values; shape.Kind {
	case Box:
		if y >= v[1] && y < v[3] {
			spans[0] = span{column(math.Ceil(v[0] - 0.5)), column(math.Ceil(v[2] - 0.5))}
		}
	case Circle:
		if dy := math.Abs(y - v[1]); dy <= v[2] {
			half := math.Sqrt((v[2] - dy) * (v[2] + dy))
			spans[0] = span{column(math.Ceil(v[0] - half - 0.5)), column(math.Floor(v[0] + half + 0.5))}
		}
	case Ring:
		inner, outer := l.Panel.Wavelength/(2*max(v[0], v[1])), l.Panel.Wavelength/(2*min(v[0], v[1]))
		return l.scan(y, inner*inner, outer*outer)
	}
	return spans
}

// scan returns the spans of a row whose sin²θ is from low up to high.
func (l *Layout) scan(y, low, high float64) (spans [spansPerRow]span) {
	used := 0
	for x := range int32(l.Width) {
		if at := l.Panel.At(float64(x)+0.5, y).SinSquared(); at < low || at >= high {
			continue
		}
		if used == 0 || spans[used-1].to != x && used < spansPerRow {
			spans[used].from = x
			used++
		}
		spans[used-1].to = x + 1
	}
	return spans
}
