// Package report turns the results of detector frames into one self-contained page. Its memory and
// the page's size are bounded, however many frames there are.
package report

import (
	"slices"
	"sync"
)

// maxEarlier is how many finished series of a stream the page lists.
const maxEarlier = 50

// A Frame is what the report needs of one result.
type Frame struct {
	// Series is a stream's number for it, and empty for files. The page shows the latest series.
	Series string
	Number int

	// Lost says that the frame has no figures.
	Lost bool

	Counts int64

	// Searched says that spots were looked for. Resolution is in ångström, or 0.
	Searched   bool
	Spots      int
	Hit        bool
	Resolution float64

	Profile *Profile
}

// score is what makes a frame the best, and a cell of the heat map hot.
func (f Frame) score() float64 {
	if f.Searched {
		return float64(f.Spots)
	}
	return float64(f.Counts)
}

// A Fact is one line of the table at the foot of the page.
type Fact struct{ Name, Value string }

// Options describe a report.
type Options struct {
	Title string

	// Grid is set for a grid scan.
	Grid Grid

	// Describe, if set, says how the run is going. Any goroutine may call it.
	Describe func() (facts []Fact, warnings []string)
}

// A Report gathers frames. It may be written while they are being added.
type Report struct {
	options Options

	mutex   sync.Mutex
	current series
	earlier []totals
}

// totals sum up a series.
type totals struct {
	Name               string
	Frames, Lost, Hits int
	Searched           bool

	// Best means nothing while every frame is lost.
	Best Frame
}

func (t totals) analysed() int { return t.Frames - t.Lost }

type series struct {
	totals
	serial   int // tells apart two series of one name
	last     int
	timeline timeline
	heat     heat
	profile  meanProfile
	picture  *Picture
}

// New returns a report of no frames.
func New(options Options) *Report {
	return &Report{options: options}
}

// A Claim entitles its holder to supply the picture of a frame that was the best when it was added.
type Claim struct {
	serial int
	frame  Frame
}

// Add takes the next frame, and reports whether it is the best so far.
func (r *Report) Add(frame Frame) (claim Claim, best bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := &r.current
	if s.Frames > 0 && (frame.Series != s.Name || frame.Series != "" && frame.Number <= s.last) {
		r.earlier = append(r.earlier[max(len(r.earlier)+1-maxEarlier, 0):], s.totals)
		*s = series{serial: s.serial + 1}
	}
	s.Name, s.last = frame.Series, frame.Number
	s.Frames++
	s.timeline.add(frame)
	if frame.Lost {
		s.Lost++
		return Claim{}, false
	}
	s.Searched = frame.Searched
	if frame.Hit {
		s.Hits++
	}
	s.profile.add(frame.Profile)
	if r.options.Grid != nil {
		s.heat.add(r.options.Grid.Cell(frame.Number), frame.score())
	}
	if best = s.analysed() == 1 || frame.score() > s.Best.score(); best {
		frame.Profile = nil
		s.Best = frame
	}
	return Claim{serial: s.serial, frame: frame}, best
}

// Show puts a picture on the page, unless its series is over.
func (r *Report) Show(claim Claim, picture *Picture) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if claim.serial == r.current.serial {
		picture.frame = claim.frame
		r.current.picture = picture
	}
}

// snapshot copies the state, so that drawing it does not hold up the frames.
func (r *Report) snapshot() (series, []totals) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := r.current
	s.timeline.buckets = slices.Clone(s.timeline.buckets)
	s.heat.cells = slices.Clone(s.heat.cells)
	s.profile.sum, s.profile.weight = slices.Clone(s.profile.sum), slices.Clone(s.profile.weight)
	return s, slices.Clone(r.earlier)
}
