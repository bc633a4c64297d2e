package integration

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
)

const directionBins = 64

// panels finds the few that a ray may meet, by the X and the Y of its direction.
type panels struct {
	rays   []geometry.Rays
	margin float64

	// Each bin has a bit for each panel, in so many words.
	words    int
	byX, byY []uint64

	met []meeting
}

// A meeting is where a ray is counted on a panel, or so near it that the spot reaches onto it.
type meeting struct {
	panel *geometry.Rays
	x, y  float64
}

// newPanels moves a detector by a shift. Its panels count as wider by a margin, in pixels.
func newPanels(setup *geometry.Setup, shift geometry.Vector, margin float64) *panels {
	moved := *setup
	moved.Panels = slices.Clone(setup.Panels)
	for i := range moved.Panels {
		moved.Panels[i].Origin = moved.Panels[i].Origin.Plus(1, shift)
	}
	p := &panels{rays: moved.Rays(geometry.ParallaxAsDIALS), words: (len(moved.Panels) + 63) / 64, margin: margin}
	p.byX, p.byY = make([]uint64, directionBins*p.words), make([]uint64, directionBins*p.words)
	for i := range p.rays {
		axis, chord := coneOf(&p.rays[i], margin)
		mark := func(bins []uint64, middle float64) {
			for bin := binOf(middle - chord); bin <= binOf(middle+chord); bin++ {
				bins[bin*p.words+i/64] |= 1 << (i % 64)
			}
		}
		mark(p.byX, axis.X)
		mark(p.byY, axis.Y)
	}
	return p
}

// coneOf returns a direction, and how far from it those of a panel's rays lie at most.
func coneOf(panel *geometry.Rays, margin float64) (axis geometry.Vector, chord float64) {
	left, top := float64(panel.Column)-margin, float64(panel.Row)-margin
	right, bottom := float64(panel.Column+panel.Width)+margin, float64(panel.Row+panel.Height)+margin
	axis = panel.Entry((left+right)/2, (top+bottom)/2).Unit()
	for _, corner := range [4][2]float64{{left, top}, {right, top}, {left, bottom}, {right, bottom}} {
		chord = max(chord, panel.Entry(corner[0], corner[1]).Unit().Plus(-1, axis).Length())
	}
	if chord > math.Sqrt2 { // a cone that is wider than a half space may not hold what lies between the corners
		chord = 2
	}
	return axis, chord
}

func binOf(component float64) int {
	return min(max(int((component+1)*directionBins/2), 0), directionBins-1)
}

// meet returns where a direction meets the panels, until the next call. A panel hides those behind it.
func (p *panels) meet(ray geometry.Vector) []meeting {
	p.met = p.met[:0]
	byX, byY := p.byX[binOf(ray.X)*p.words:], p.byY[binOf(ray.Y)*p.words:]
	var front meeting
	for word := range p.words {
		for set := byX[word] & byY[word]; set != 0; set &= set - 1 {
			panel := &p.rays[64*word+bits.TrailingZeros64(set)]
			x, y, ok := panel.Counted(ray)
			switch m := (meeting{panel, x, y}); {
			case !ok || !m.within(p.margin):
			case !m.within(0):
				p.met = append(p.met, m)
			case front.panel == nil || m.distance() < front.distance():
				front = m
			}
		}
	}
	if front.panel != nil {
		p.met = append(p.met, front)
	}
	return p.met
}

func (m *meeting) within(margin float64) bool {
	x, y := m.x-float64(m.panel.Column), m.y-float64(m.panel.Row)
	return x >= -margin && x < float64(m.panel.Width)+margin && y >= -margin && y < float64(m.panel.Height)+margin
}

func (m *meeting) distance() float64 { return m.panel.At(m.x, m.y).Length() }

// reach returns the longest scattering vector that meets a panel, per ångström.
func (p *panels) reach(wavelength float64) float64 {
	greatest := 0.0
	for i := range p.rays {
		_, sinSquared := p.rays[i].Span()
		greatest = max(greatest, sinSquared)
	}
	return 2 * math.Sqrt(greatest) / wavelength
}
