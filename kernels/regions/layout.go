package regions

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/internal/bitmap"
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

// A Layout places shapes on a frame. Only rings need the Setup, for which Panel stands if it is nil.
type Layout struct {
	Width, Height int
	Setup         *geometry.Setup
	Panel         geometry.Panel
	Shapes        []Shape
}

// A span is the columns from one up to but not including another.
type span struct{ from, to int32 }

// rings returns the detector and the wavelength, if any shape needs them.
func (l *Layout) rings() (panels []geometry.Rays, wavelength float64) {
	if !slices.ContainsFunc(l.Shapes, func(s Shape) bool { return s.Kind == Ring }) {
		return nil, 0
	}
	setup := l.Setup
	if setup == nil {
		setup = l.Panel.Setup(l.Width, l.Height)
	}
	return setup.Rays(geometry.ParallaxAsDIALS), setup.Beam.Wavelength
}

// SpansPerRow returns enough for any shape. A ring crosses each panel of a row at most twice.
func (l *Layout) SpansPerRow() int {
	panels, _ := l.rings()
	most := 1
	for i := range panels {
		beside := 0
		for j := range panels {
			if below := panels[i].Row - panels[j].Row; below >= 0 && below < panels[j].Height {
				beside++
			}
		}
		most = max(most, 2*beside)
	}
	return most
}

// Identity returns bytes that determine the table.
func (l *Layout) Identity() []byte {
	panels, wavelength := l.rings()
	sizes := []int{l.Width, l.Height, len(panels)}
	return slices.Concat([]byte("regions"), kernels.AsBytes(sizes), kernels.BytesOf(&wavelength), kernels.AsBytes(panels), kernels.AsBytes(l.Shapes))
}

// TableBytes returns the size of the table.
func (l *Layout) TableBytes() int64 { return 8 * int64(l.SpansPerRow()*len(l.Shapes)*l.Height) }

// Table computes the spans of each shape in each row.
func (l *Layout) Table() []byte {
	perRow := l.SpansPerRow()
	table := make([]span, perRow*len(l.Shapes)*l.Height)
	l.eachRow(func(shape, y int, spans []span) { copy(table[(shape*l.Height+y)*perRow:][:perRow], spans) })
	return kernels.AsBytes(table)
}

// Cover sets the bits of a mask whose pixels are in any shape.
func (l *Layout) Cover(mask []byte) {
	l.eachRow(func(_, y int, spans []span) {
		for _, s := range spans {
			bitmap.Set(mask, y*l.Width+int(s.from), y*l.Width+int(s.to))
		}
	})
}

func (l *Layout) eachRow(visit func(shape, y int, spans []span)) {
	panels, wavelength := l.rings()
	var spans []span
	add := func(from, to int) { spans = append(spans, span{int32(from), int32(to)}) }
	for i, shape := range l.Shapes {
		coarse, fine := max(shape.Values[0], shape.Values[1]), min(shape.Values[0], shape.Values[1])
		edges := []float64{geometry.SinSquaredOf(coarse, wavelength), geometry.SinSquaredOf(fine, wavelength)}
		for y := range l.Height {
			if spans = spans[:0]; shape.Kind != Ring {
				add(l.columns(shape, float64(y)+0.5))
			}
			for j := 0; shape.Kind == Ring && j < len(panels); j++ {
				if y >= panels[j].Row && y < panels[j].Row+panels[j].Height {
					panels[j].Between(y, edges, add)
				}
			}
			visit(i, y, spans)
		}
	}
}

// columns returns where a box or a circle crosses a row.
func (l *Layout) columns(shape Shape, y float64) (from, to int) {
	column := func(x float64) int { return int(min(max(x, 0), float64(l.Width))) }
	switch v := shape.Values; shape.Kind {
	case Box:
		if y >= v[1] && y < v[3] {
			return column(math.Ceil(v[0] - 0.5)), column(math.Ceil(v[2] - 0.5))
		}
	case Circle:
		if dy := math.Abs(y - v[1]); dy <= v[2] {
			half := math.Sqrt((v[2] - dy) * (v[2] + dy))
			return column(math.Ceil(v[0] - half - 0.5)), column(math.Floor(v[0] + half + 0.5))
		}
	}
	return 0, 0
}
