package centring

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/pixelbaton/baton/formats/frame"
)

const (
	pageCells = 1 << 10

	// maxPositions bounds what is kept of the hits' motors, to 64 MiB.
	maxPositions = 1 << 23

	// maxTurn is how far, in degrees, the goniometer may go during a scan that is said to have an angle.
	maxTurn = 10
)

// A Sample is what a frame showed.
type Sample struct {
	// Frame is the number to report, and Index the frame's place in the scan, from 0.
	Frame, Index int

	// Score is its spots, or its counts if no spots were sought.
	Score     int64
	Hit, Lost bool
	Shot      frame.Shot
}

type fate = byte

const (
	awaited fate = iota
	miss
	hit
	lost
)

// A mark is a cell's score, above two bits for its fate.
type mark int64

func (m mark) fate() fate   { return fate(m & 3) }
func (m mark) score() int64 { return int64(m >> 2) }

func markOf(sample Sample) mark {
	if sample.Lost {
		return mark(lost)
	}
	score := mark(min(max(sample.Score, math.MinInt64>>2), math.MaxInt64>>2)) << 2
	if sample.Hit {
		return score | mark(hit)
	}
	return score | mark(miss)
}

// A page holds cells in the order of their frames. Once a clone shares it, it never changes.
type page struct {
	shared atomic.Bool
	marks  *[pageCells]mark

	// Frames are numbered from first, unless they are listed.
	first  int
	frames []int

	// positions has the motors of each cell that is a hit, with NaN for unknown ones. It may be nil.
	positions []float64
}

// A Scan collects the frames of a grid, in 8 bytes a cell. Add must not run beside any other method.
type Scan struct {
	contents
	labelled atomic.Pointer[labelling]
}

type contents struct {
	grid  Grid
	pages []*page

	// reach is one more than the greatest index, and outside counts the frames that had no cell.
	reach, outside int

	// motors are those of the first frame that had any, and positions counts the pages' room for them.
	motors    []frame.Motor
	positions int
	fit       fit

	// The frames' angles lie from angle+turns[0] to angle+turns[1].
	hasAngle bool
	angle    float64
	turns    [2]float64
}

// NewScan returns an empty scan of a valid grid.
func NewScan(g Grid) *Scan { return &Scan{contents: contents{grid: g}} }

func (s *Scan) capacity() int {
	if s.grid.Rows == 0 {
		return min(maxCells/s.grid.Columns, maxSide) * s.grid.Columns
	}
	return s.grid.Rows * s.grid.Columns
}

// Add takes frames in any order. One that has no cell is only counted.
func (s *Scan) Add(sample Sample) {
	if sample.Index < 0 || sample.Index >= s.capacity() {
		s.outside++
		return
	}
	s.labelled.Store(nil)
	s.reach = max(s.reach, sample.Index+1)
	place := sample.Index % pageCells
	p := s.ownPage(sample.Index/pageCells, sample.Frame-place)
	p.marks[place] = markOf(sample)
	if p.frames == nil && sample.Frame != p.first+place {
		p.frames = make([]int, pageCells)
		for i := range p.frames {
			p.frames[i] = p.first + i
		}
	}
	if p.frames != nil {
		p.frames[place] = sample.Frame
	}
	s.addAngle(sample.Shot)
	if len(s.grid.Origin) == 0 {
		s.addMotors(p, sample)
	}
}

// ownPage returns a page that may be written. A new one numbers its frames from first.
func (s *Scan) ownPage(number, first int) *page {
	for len(s.pages) <= number {
		s.pages = append(s.pages, nil)
	}
	if p := s.pages[number]; p == nil {
		s.pages[number] = &page{marks: new([pageCells]mark), first: first}
	} else if p.shared.Load() {
		s.pages[number] = &page{marks: new(*p.marks), first: p.first, frames: slices.Clone(p.frames), positions: slices.Clone(p.positions)}
	}
	return s.pages[number]
}

func (s *Scan) addAngle(shot frame.Shot) {
	if !shot.HasAngle || !usable(shot.Angle) {
		return
	}
	if !s.hasAngle {
		s.hasAngle, s.angle = true, shot.Angle
	}
	turn := math.Remainder(shot.Angle-s.angle, 360)
	s.turns = [2]float64{min(s.turns[0], turn), max(s.turns[1], turn)}
}

func (s *Scan) addMotors(p *page, sample Sample) {
	given := sample.Shot.Motors
	if s.motors == nil {
		if len(given) == 0 {
			return
		}
		s.motors = slices.Clone(given[:min(len(given), maxMotors)])
	}
	var room [maxMotors]float64
	positions := room[:len(s.motors)]
	for m, motor := range s.motors {
		positions[m] = math.NaN()
		at := slices.IndexFunc(given, func(g frame.Motor) bool { return g.Name == motor.Name && g.Unit == motor.Unit })
		if at >= 0 && usable(given[at].Position) {
			positions[m] = given[at].Position
		}
	}
	if !slices.ContainsFunc(positions, math.IsNaN) {
		s.fit.add(s.grid.Cell(sample.Index), positions)
	}
	if size := pageCells * len(positions); sample.Hit && p.positions == nil && s.positions+size <= maxPositions {
		p.positions = slices.Repeat([]float64{math.NaN()}, size)
		s.positions += size
	}
	if p.positions != nil {
		copy(p.positions[sample.Index%pageCells*len(positions):], positions)
	}
}

func (s *Scan) mark(index int) mark {
	if p := s.pages[uint(index)/pageCells]; p != nil {
		return p.marks[uint(index)%pageCells]
	}
	return mark(awaited)
}

// frame returns the number of a frame that has come.
func (s *Scan) frame(index int) int {
	p := s.pages[index/pageCells]
	if p.frames != nil {
		return p.frames[index%pageCells]
	}
	return p.first + index%pageCells
}

// Full reports whether the grid has rows, and its last cell has come.
func (s *Scan) Full() bool { return s.grid.Rows > 0 && s.reach == s.capacity() }

// Clone returns a scan that later frames leave alone. It copies no cells.
func (s *Scan) Clone() *Scan {
	clone := &Scan{contents: s.contents}
	clone.pages = slices.Clone(s.pages)
	for _, p := range s.pages {
		if p != nil {
			p.shared.Store(true)
		}
	}
	clone.labelled.Store(s.labelled.Load())
	return clone
}

// Bytes returns about how much memory the scan holds.
func (s *Scan) Bytes() int64 {
	bytes := int(unsafe.Sizeof(*s)) + 8*(len(s.pages)+s.positions)
	for _, p := range s.pages {
		if p != nil {
			bytes += int(unsafe.Sizeof(*p)) + 8*(pageCells+len(p.frames))
		}
	}
	return int64(bytes)
}

// Grid returns the grid, with the rows and the angle of the frames if it was given none.
func (s *Scan) Grid() Grid {
	g := s.grid
	if g.Rows == 0 {
		g.Rows = ceilDiv(s.reach, g.Columns)
	}
	if g.Angle == nil && s.hasAngle && s.turns[1]-s.turns[0] <= maxTurn {
		g.Angle = new(s.angle + (s.turns[0]+s.turns[1])/2)
	}
	return g
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// Map returns the scores in at most side by side squares. Of equal scores it names the first frame,
// and of a square that is lost, the first that was.
func (s *Scan) Map(side int) Map {
	g := s.Grid()
	step := ceilDiv(max(g.Columns, g.Rows), min(max(side, 1), maxSide))
	m := Map{Columns: ceilDiv(g.Columns, step), Rows: ceilDiv(g.Rows, step), Step: step, Lost: []int{}}
	m.Scores, m.Frames = make([]int64, m.Columns*m.Rows), slices.Repeat([]int{-1}, m.Columns*m.Rows)
	fates := make([]fate, len(m.Scores))
	for index := range s.reach {
		mark := s.mark(index)
		if mark.fate() == awaited {
			continue
		}
		cell := g.Cell(index)
		at := cell[1]/step*m.Columns + cell[0]/step
		if fates[at] == awaited || mark.fate() != lost && (fates[at] == lost || mark.score() > m.Scores[at]) {
			fates[at], m.Scores[at], m.Frames[at] = mark.fate(), mark.score(), s.frame(index)
		}
	}
	for at, fate := range fates {
		if fate == lost {
			m.Lost = append(m.Lost, at)
		}
	}
	return m
}
