package centring

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	maxCrystals = 1000

	// maxWeight keeps the total of a whole grid within 63 bits.
	maxWeight = math.MaxInt64 / maxCells

	// leastWeight gives a centre to hits that have no spots, and vanishes beside any spot.
	leastWeight = 0x1p-100
)

// A labelling is what was found in a scan's cells.
type labelling struct {
	crystals []Crystal

	// groups counts all, and besideLost lists the crystals that touch a lost cell.
	groups     int
	besideLost []int
}

// Crystals returns the groups of hits that share edges: at most 1,000, greatest total first, and of
// equal totals that whose best cell came first. Their Motors are shared, and must not be changed.
func (s *Scan) Crystals() []Crystal { return slices.Clone(s.label().crystals) }

// Warnings says why the crystals may not be the whole truth.
func (s *Scan) Warnings() (warnings []string) {
	l := s.label()
	if s.outside > 0 {
		warnings = append(warnings, fmt.Sprintf("the grid has %d cells, and leaves out %s beyond them", s.capacity(), count(s.outside, "frame")))
	}
	if l.groups > len(l.crystals) {
		warnings = append(warnings, fmt.Sprintf("the grid has %d groups of hits, and only the %d greatest are listed", l.groups, len(l.crystals)))
	}
	if len(l.besideLost) > 0 {
		greatest := l.crystals[l.besideLost[0]].BestCell
		warnings = append(warnings, fmt.Sprintf("lost frames lie in or beside %s, so a centre may be off or a crystal split; the greatest is at column %d, row %d",
			count(len(l.besideLost), "crystal"), greatest[0], greatest[1]))
	}
	if s.motors != nil && slices.ContainsFunc(l.crystals, func(c Crystal) bool { return len(c.Motors) < len(s.motors) }) {
		warnings = append(warnings, "some crystals lack a motor's position, since it is not known for all their frames")
	}
	return warnings
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A rank orders cells by their score and then puts the earlier above, so the best is found without a branch.
type rank int64

func (r rank) index() int { return maxCells - 1 - int(r%maxCells) }

// A group sums connected hits. Its pairs are a place along a line, and a line.
type group struct {
	total      int64
	cells      int
	best       rank
	low, high  [2]int
	weight     float64
	moment     [2]float64
	positions  []float64
	besideLost bool
}

func (g *group) compare(other *group) int {
	return cmp.Or(cmp.Compare(other.total, g.total), g.best.index()-other.best.index())
}

// A filler visits each hit once, a run of a line at a time.
type filler struct {
	*Scan

	// fates has the lines with a snake unwound, and a border of awaited cells. Visited hits become misses.
	fates  []fate
	stride int
	seeds  []int32
}

func (s *Scan) label() *labelling {
	if l := s.labelled.Load(); l != nil {
		return l
	}
	f, l := s.filler(), &labelling{crystals: []Crystal{}}
	var greatest []*group
	var least *group // of those that outlasted a cut
	cut := func() {
		slices.SortFunc(greatest, (*group).compare)
		greatest = greatest[:min(len(greatest), maxCrystals)]
	}
	g := &group{positions: make([]float64, len(s.motors))}
	for at := 0; ; {
		next := bytes.IndexByte(f.fates[at:], hit)
		if next < 0 {
			break
		}
		at += next
		f.fill(at, g)
		l.groups++
		if least != nil && g.compare(least) > 0 {
			continue
		}
		greatest, g = append(greatest, g), &group{positions: make([]float64, len(s.motors))}
		if len(greatest) == 2*maxCrystals {
			cut()
			least = greatest[maxCrystals-1]
		}
	}
	cut()
	for i, g := range greatest {
		l.crystals = append(l.crystals, s.crystal(g))
		if g.besideLost {
			l.besideLost = append(l.besideLost, i)
		}
	}
	s.labelled.Store(l)
	return l
}

func (s *Scan) filler() *filler {
	length := s.grid.lineLength()
	lines := ceilDiv(s.reach, length)
	f := &filler{Scan: s, stride: length + 1, fates: make([]fate, (lines+2)*(length+1))}
	for line := range lines {
		fates := f.fates[(line+1)*f.stride:][:length]
		for place := range min(length, s.reach-line*length) {
			fates[place] = s.mark(line*length + place).fate()
		}
		if s.grid.unwind(line, 0) != 0 {
			slices.Reverse(fates)
		}
	}
	return f
}

// fill makes g the group of a hit.
func (f *filler) fill(seed int, g *group) {
	clear(g.positions)
	*g = group{low: [2]int{maxSide, maxSide}, positions: g.positions}
	fates := f.fates
	for f.seeds = append(f.seeds[:0], int32(seed)); len(f.seeds) > 0; {
		from := int(f.seeds[len(f.seeds)-1])
		f.seeds = f.seeds[:len(f.seeds)-1]
		if fates[from] != hit {
			continue
		}
		to := from
		for fates[from-1] == hit {
			from--
		}
		for fates[to] == hit {
			to++
		}
		g.besideLost = g.besideLost || fates[from-1] == lost || fates[to] == lost
		for at := from; at < to; at++ {
			fates[at] = miss
			for _, beside := range [2]int{at - f.stride, at + f.stride} {
				if fates[beside] == hit && (at == from || fates[beside-1] != hit) {
					f.seeds = append(f.seeds, int32(beside))
				} else if fates[beside] == lost {
					g.besideLost = true
				}
			}
		}
		line := int(uint32(from) / uint32(f.stride))
		f.addRun(g, line-1, from-line*f.stride, to-line*f.stride)
	}
}

func (f *filler) addRun(g *group, line, from, to int) {
	g.cells += to - from
	g.low[0], g.low[1] = min(g.low[0], from), min(g.low[1], line)
	g.high[0], g.high[1] = max(g.high[0], to), max(g.high[1], line+1)
	index, step := line*(f.stride-1)+from, 1
	if f.grid.Snake && line%2 == 1 {
		index, step = (line+1)*(f.stride-1)-1-from, -1
	}
	var weights, moment float64
	best := g.best
	for place := from; place < to; place, index = place+1, index+step {
		score := min(max(f.mark(index).score(), 0), maxWeight)
		weight := float64(score) + leastWeight
		g.total += score
		weights += weight
		moment += weight * float64(place)
		best = max(best, rank(score*maxCells+maxCells-1-int64(index)))
		for m := range g.positions {
			g.positions[m] += weight * f.offset(index, m)
		}
	}
	g.best = best
	g.weight += weights
	g.moment[0] += moment
	g.moment[1] += weights * float64(line)
}

// offset returns how far a motor stood from its mean at a hit, or NaN. Summing these keeps a still motor exact.
func (s *Scan) offset(index, motor int) float64 {
	if p := s.pages[index/pageCells]; p.positions != nil {
		return p.positions[index%pageCells*len(s.motors)+motor] - s.fit.position[motor]
	}
	return math.NaN()
}

func (s *Scan) crystal(g *group) Crystal {
	c := Crystal{
		CentreOfMass: orient(&s.grid, g.moment[0]/g.weight+0.5, g.moment[1]/g.weight+0.5),
		BoundingBox:  [2][2]int{orient(&s.grid, g.low[0], g.low[1]), orient(&s.grid, g.high[0], g.high[1])},
		BestCell:     s.grid.Cell(g.best.index()), BestFrame: s.frame(g.best.index()), BestSpots: int(g.best / maxCells),
		Total: g.total, Cells: g.cells,
	}
	if len(s.grid.Origin) > 0 {
		c.Motors = s.grid.plane().at(c.CentreOfMass)
	}
	for m, sum := range g.positions {
		if !math.IsNaN(sum) {
			c.Motors = c.Motors.or(Motors{s.motors[m].Name: s.fit.position[m] + sum/g.weight})
		}
	}
	return c
}
