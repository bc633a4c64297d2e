// Package report turns the results of detector frames into a page: a saved one that is self-contained, and a live
// one whose scripts use the API. Its memory and the page's size are bounded, however many frames there are.
package report

import (
	"context"
	"sync"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// A Frame is what the report needs of one result.
type Frame struct {
	// Series is a stream's number for it, and empty for files. The page shows the latest series.
	Series string
	Number int

	// SeriesID is that of the summary, where each master is a series too. Summed is 0 unless the frame is a sum.
	SeriesID, Summed int

	// Lost says that the frame has no figures.
	Lost bool

	// Figures are all the results that are single numbers.
	Figures []sinks.Figure

	// These have views of their own. Any pointer may be nil.
	Counts   float64
	Spots    *detector.SpotList
	Indexing *crystal.Indexing
	Profile  *detector.RadialProfile
}

// span returns how many of the detector's frames it stands for.
func (f *Frame) span() int { return max(f.Summed, 1) }

// A Fact is one line of the table at the foot of the page.
type Fact struct{ Name, Value string }

// Options describe a report.
type Options struct {
	Title string

	// Summary gives the state of the run, with its latest series and notes, and Map the scores of a series
	// that has a grid. Any goroutine may call them.
	Summary func() summary.Summary
	Map     func(series int) (centring.Map, bool)

	// Describe, if set, says how the run is going. Any goroutine may call it.
	Describe func() (facts []Fact, warnings []string)

	// Cake, if set, gives the live page a frame's profile that has one. Any goroutine may call it.
	Cake func(context.Context, viewer.Ref) (detector.RadialProfile, error)

	// Merged, if set, gives the statistics of merging so far. Any goroutine may call it.
	Merged func() []Merged
}

// A Report gathers frames. It may be written while they are being added.
type Report struct {
	options Options

	mutex   sync.Mutex
	current series
}

type series struct {
	name         string
	serial       int // tells apart two series of one name
	id           int // in the summary, at the last frame
	frames, lost int
	summed       int // the most frames in one sum, or 0
	last         int

	// best means nothing while every frame is lost.
	best merit

	counts    timeline
	search    search
	indexing  indexing
	results   results
	profile   meanProfile
	waterfall waterfall
	cake      *meanCake // nil unless the latest profile had one
	picture   *Picture
}

func (s *series) analysed() int { return s.frames - s.lost }

// unit is what has results.
func (s *series) unit() string {
	if s.summed > 0 {
		return "sum"
	}
	return "frame"
}

// New returns a report of no frames.
func New(options Options) *Report {
	return &Report{options: options}
}

// A Claim entitles its holder to supply the picture of a frame that was the best when it was added.
type Claim struct {
	serial int
	merit  merit
}

// Add takes the next frame, and reports whether it is the best so far.
func (r *Report) Add(frame Frame) (claim Claim, best bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := &r.current
	if s.frames > 0 && frame.Series != "" && (frame.Series != s.name || frame.SeriesID != s.id || frame.Number <= s.last) {
		*s = series{serial: s.serial + 1}
	}
	s.name, s.id, s.last = frame.Series, frame.SeriesID, frame.Number
	s.frames, s.summed = s.frames+frame.span(), max(s.summed, frame.Summed)
	s.counts.add(&frame, frame.Counts)
	s.search.add(&frame, frame.Spots)
	s.indexing.add(&frame, frame.Indexing)
	s.results.add(&frame)
	s.waterfall.add(&frame)
	if frame.Lost {
		s.lost += frame.span()
		return Claim{}, false
	}
	s.profile.add(&frame)
	s.addCake(&frame)
	merit := meritOf(&frame)
	if best = s.analysed() == frame.span() || merit.Beats(s.best.Rank); best {
		s.best = merit
	}
	return Claim{serial: s.serial, merit: merit}, best
}

func (s *series) addCake(frame *Frame) {
	switch {
	case frame.Profile == nil:
	case frame.Profile.Cake == nil:
		s.cake = nil
	default:
		if s.cake == nil {
			if s.cake = (&meanCake{}); s.profile.of != "" || s.profile.mean.Frames() > 1 {
				s.cake.of = since(frame.Number)
			}
		}
		s.cake.add(*frame.Profile, frame.Number)
	}
}

// Show puts a picture on the page, unless its series is over.
func (r *Report) Show(claim Claim, picture *Picture) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if claim.serial == r.current.serial {
		picture.merit = claim.merit
		r.current.picture = picture
	}
}

// snapshot copies the state, so that drawing it does not hold up the frames.
func (r *Report) snapshot() series {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := r.current
	s.counts, s.search, s.results = s.counts.clone(), s.search.clone(), s.results.clone()
	s.indexing.rate = s.indexing.rate.clone()
	s.profile, s.waterfall = s.profile.snapshot(), s.waterfall.snapshot()
	return s
}
