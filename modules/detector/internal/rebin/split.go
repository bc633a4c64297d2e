package rebin

import (
	"image"
	"iter"
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// maxTileShares bounds a splitter's memory.
const maxTileShares = 1 << 24

// A share is a pixel's part of one cell.
type share struct {
	cell  uint32
	entry entry
}

// A point has its radius u in bins, and its azimuth v in sectors. Both count from the start of their range.
type point struct{ u, v float64 }

// A splitter finds the shares of one tile at a time.
type splitter struct {
	*Grid
	panels []geometry.Rays

	// These turn the axis, or its logarithm, into bins, and radians into sectors.
	start, perUnit          float64
	startAngle, perRadian   float64
	bins, sectors, fullTurn float64

	// turns are what is added to an azimuth to bring it into range.
	turns    []float64
	azimuths bool

	shares []share

	// These are the corners of the latest run of pixels, half of which the run below it shares.
	above, below [tileWidth + 1]point
	lastPanel    *geometry.Rays
	lastRun      image.Rectangle
}

func newSplitter(g *Grid) *splitter {
	s := &splitter{Grid: g, panels: g.Setup.Rays(g.Parallax), bins: float64(g.Bins), sectors: float64(max(g.Sectors, 1)), turns: []float64{0}}
	s.start = s.scaled(g.Min)
	s.perUnit = s.bins / (s.scaled(g.Max) - s.start)
	from, to := g.From, g.To
	if s.azimuths = from != to || g.Sectors > 0 || g.Split == ByArea; from == to {
		from, to = -180, 180
	}
	s.fullTurn = s.sectors * 360 / (to - from)
	s.startAngle, s.perRadian = from*math.Pi/180, s.fullTurn/(2*math.Pi)
	if g.Sectors > 0 || from < -180 || to > 180 {
		s.turns = []float64{0, -s.fullTurn, s.fullTurn, 2 * s.fullTurn}
	}
	return s
}

func (s *splitter) scaled(axis float64) float64 {
	if s.Log {
		return math.Log(axis)
	}
	return axis
}

func (s *splitter) pointAt(panel *geometry.Rays, x, y float64) (p point) {
	entry := panel.Entry(x, y)
	if p.u = (s.scaled(s.Axis.at(entry)) - s.start) * s.perUnit; s.azimuths {
		p.v = (math.Atan2(0-entry.Y, 0-entry.X) - s.startAngle) * s.perRadian // pyFAI's X and Y are opposite to NeXus's
	}
	return p
}

// split returns the shares of a tile, which last until the next call. ok is false if there are too many.
func (s *splitter) split(tile iter.Seq[row]) (_ []share, ok bool) {
	s.shares = s.shares[:0]
	for r := range tile {
		for at := r.from; at < r.to; at += s.Width - at%s.Width {
			x, y := at%s.Width, at/s.Width
			for i := range s.panels {
				run := image.Rect(x, y, min(x+r.to-at, s.Width), y+1).Intersect(s.panels[i].Bounds())
				if !run.Empty() && !s.splitRun(&s.panels[i], run, r.place+at-r.from+run.Min.X-x) {
					return nil, false
				}
			}
		}
	}
	return s.shares, true
}

// splitRun takes some pixels of one row of a panel, and the place of the first in its tile.
func (s *splitter) splitRun(panel *geometry.Rays, run image.Rectangle, place int) bool {
	if s.Split != Whole {
		if panel != s.lastPanel || run != s.lastRun.Add(image.Pt(0, 1)) {
			s.nextCorners(panel, run, run.Min.Y)
		}
		s.nextCorners(panel, run, run.Max.Y)
		s.lastPanel, s.lastRun = panel, run
	}
	for x := 0; x < run.Dx() && len(s.shares) <= maxTileShares; x++ {
		corners := [4]point{s.above[x], s.above[x+1], s.below[x+1], s.below[x]}
		s.splitPixel(uint16(place+x), s.pointAt(panel, float64(run.Min.X+x)+0.5, float64(run.Min.Y)+0.5), &corners)
	}
	return len(s.shares) <= maxTileShares
}

func (s *splitter) nextCorners(panel *geometry.Rays, run image.Rectangle, y int) {
	s.above = s.below
	for x := range run.Dx() + 1 {
		s.below[x] = s.pointAt(panel, float64(run.Min.X+x), float64(y))
	}
}

// splitPixel finds the box that holds a pixel, and shares it out wherever that meets the range.
func (s *splitter) splitPixel(place uint16, centre point, corners *[4]point) {
	low, high, byArea := centre, centre, false
	if s.Split != Whole {
		low, high, byArea = s.box(centre, corners)
	}
	if !(high.u >= 0 && low.u < s.bins) {
		return
	}
	for _, turn := range s.turns {
		if s.Sectors == 0 && s.From != s.To && (high.v+turn < 0 || low.v+turn > s.sectors) {
			continue
		}
		across, round := spanOf(low.u, high.u, s.bins), span{}
		if s.Sectors > 0 {
			if round = spanOf(low.v+turn, high.v+turn, s.sectors); round.first > round.last {
				continue
			}
		}
		if !byArea || across.width == 0 || !s.shareByArea(place, corners, turn, across, round) {
			s.shareEvenly(place, across, round)
		}
		if s.Sectors == 0 {
			return
		}
	}
}

// box also brings the corners' azimuths to the centre's side of the circle's cut. A pixel that holds the beam is
// no quadrilateral in radius and azimuth, and one with a corner at infinity has no box.
func (s *splitter) box(centre point, corners *[4]point) (low, high point, byArea bool) {
	low, high = point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}
	for i := range corners {
		c := &corners[i]
		if away := c.v - centre.v; math.Abs(away) > s.fullTurn/2 {
			c.v -= math.Copysign(s.fullTurn, away)
		}
		low, high = point{lesser(low.u, c.u), lesser(low.v, c.v)}, point{greater(high.u, c.u), greater(high.v, c.v)}
	}
	switch {
	case !(high.u-low.u <= math.MaxFloat64):
		return centre, centre, false
	case s.Split == ByArea && high.v-low.v < s.fullTurn/2:
		return low, high, true
	}
	du, dv := greater(centre.u-low.u, high.u-centre.u), greater(centre.v-low.v, high.v-centre.v)
	return point{centre.u - du, centre.v - dv}, point{centre.u + du, centre.v + dv}, false
}

// lesser and greater are quicker than min and max, which mind NaN and the sign of 0.
func lesser(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func greater(a, b float64) float64 { return -lesser(-a, -b) }

// A span is an interval, and the cells in range that it touches.
type span struct {
	low, width  float64
	first, last int
}

func spanOf(low, high, cells float64) span {
	if high < 0 || low >= cells {
		return span{first: 1}
	}
	return span{low, high - low, int(greater(low, 0)), int(lesser(high, cells-1))}
}

// partIn returns how much of the interval lies in one of its cells.
func (s *span) partIn(cell int) float64 {
	if s.width == 0 {
		return 1
	}
	return (lesser(s.low+s.width, float64(cell+1)) - greater(s.low, float64(cell))) / s.width
}

func (s *splitter) shareEvenly(place uint16, across, round span) {
	for sector := round.first; sector <= round.last; sector++ {
		for bin, part := across.first, round.partIn(sector); bin <= across.last; bin++ {
			s.add(place, sector, bin, part*across.partIn(bin))
		}
	}
}

func (s *splitter) add(place uint16, sector, bin int, part float64) {
	if root := uint16(math.Sqrt(lesser(greater(part, 0), 1))*wholeShare + 0.5); root > 0 {
		s.shares = append(s.shares, share{uint32(sector*s.Bins + bin), entry{2 * place, root}})
	}
}

// A strip lies under the part of a pixel's side that is in one bin. Its width is negative if the side runs back,
// so a pixel's four add up to its area there. As in pyFAI, its top is level, at the side's mean azimuth.
type strip struct{ width, top float64 }

// shareByArea reports false if the pixel has no area. As in pyFAI, the bins take all of a pixel that reaches past their ends.
func (s *splitter) shareByArea(place uint16, corners *[4]point, turn float64, across, round span) bool {
	area := func(strips [4]strip) (sum float64) {
		for _, part := range strips {
			sum += part.width * (part.top - corners[0].v)
		}
		return sum
	}
	total := area(stripsOf(corners, across.first, across.last+1))
	if total == 0 {
		return false
	}
	for bin := across.first; bin <= across.last; bin++ {
		strips := stripsOf(corners, bin, bin+1)
		if s.Sectors == 0 {
			s.add(place, 0, bin, area(strips)/total)
			continue
		}
		for sector := round.first; sector <= round.last; sector++ {
			var within float64
			for _, part := range strips {
				within += part.width * min(max(part.top+turn-float64(sector), 0), 1)
			}
			s.add(place, sector, bin, within/total)
		}
	}
	return true
}

// stripsOf returns those of a pixel between two edges of bins.
func stripsOf(corners *[4]point, low, high int) (strips [4]strip) {
	within := func(u float64) float64 { return lesser(greater(u, float64(low)), float64(high)) }
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		if from, to := within(a.u), within(b.u); from != to {
			strips[i] = strip{to - from, a.v + (b.v-a.v)*((from+to)/2-a.u)/(b.u-a.u)}
		}
	}
	return strips
}
