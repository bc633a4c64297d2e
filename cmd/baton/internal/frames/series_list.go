package frames

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/overload"
	"github.com/pixelbaton/baton/cmd/baton/internal/service"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/formats/stream"
)

// A run remembers its latest maxSeries, and of those the grids that fit in gridBytes.
const maxSeries, gridBytes = 1000, 128 << 20

// A seriesList follows a run from series to series. One goroutine adds the records, and any may ask.
type seriesList struct {
	*Outputs
	tally *tally
	plans service.Plans
	named namedResults

	// profiles may be nil.
	profiles *profileFiles

	// tell is given each event, and those of series on the goroutine that adds records.
	tell func(event string, value any)

	mutex sync.Mutex
	all   []*seriesTally // oldest first
	open  []*seriesTally // the channels of the latest, until it ends
	began int
	last  time.Time // of the latest frame

	// interrupted says that the run was cut off during a series.
	interrupted bool

	// watches has the latest of each channel, and overload the total of the series that have ended.
	watches  map[string]*overload.Watch
	overload overload.Total
	hot      hotMask

	state summary.State
}

func newSeriesList(o *Outputs, t *tally) *seriesList {
	l := &seriesList{Outputs: o, tally: t, named: namedResults{outputs: o}, watches: map[string]*overload.Watch{}, tell: func(string, any) {}}
	if !o.live() {
		l.plans.Refusal = "only the series of a stream can be given a name or a grid: files take --out and --grid"
	} else {
		l.plans.Behind = o.Stream.Behind
	}
	if GroupOf(o.Graph) > 1 {
		l.plans.NoGrid = "a grid places single frames, and this run has --sum"
	}
	return l
}

// add gives a record its place in a series, which it may begin.
func (l *seriesList) add(r *Record, now time.Time) {
	s := l.channel(r)
	if r.EndsSeries {
		if s != nil {
			s.ending, r.SeriesID = true, s.ID
		}
		return
	}
	if l.open != nil && l.parts(s, r) {
		l.end(false)
		s = nil
	}
	if s == nil {
		s = l.begin(r, now)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r.SeriesID, r.Named, r.Best, l.last = s.ID, l.named.stem, s.add(r, now, l.Describes()), now
}

// channel returns the open series that a record would belong to, or nil.
func (l *seriesList) channel(r *Record) *seriesTally {
	for _, s := range l.open {
		if s.Channel == r.Origin.Channel || r.series() == nil && r.Origin.Channel == "" {
			return s
		}
	}
	return nil
}

// parts reports whether a frame is of a later series than the open one. Only some runs are told of the ends.
func (l *seriesList) parts(channel *seriesTally, r *Record) bool {
	if name := r.seriesName(); name != l.open[0].name {
		return name != "" && !l.Scans.joined
	}
	return l.live() && channel != nil && r.Frame <= channel.LastFrame
}

func (l *seriesList) begin(r *Record, now time.Time) *seriesTally {
	var plan service.Plan
	if l.open != nil {
		plan = service.Plan{Name: l.open[0].Name, Grid: l.open[0].Grid}
	} else {
		plan = l.plans.Take(r.Arrived) // which is none for a series that was aborted before any image
		l.named.stem = l.named.open(plan.Name)
	}
	start, frames := l.Scans.extent(r.Frame)
	if plan.Grid == nil && l.Describes() {
		plan.Grid = l.Scans.gridOf(r)
	}
	s := newSeriesTally(l.began+1, r, plan, now)
	s.start, s.Announced, s.Results = start, cmp.Or(s.Announced, frames), l.namedFile(l.named.stem, service.ResultsSuffix)

	l.mutex.Lock()
	s.tally, s.watch = newTally(l.Outputs), overload.NewWatch(l.watches[s.Channel])
	if s.firstChannel = s.ID; l.open != nil {
		s.firstChannel = l.open[0].ID
	}
	for _, earlier := range slices.Backward(l.all) {
		if earlier.Channel == s.Channel && earlier.Grid != nil {
			if s.scan != nil && earlier.scan != nil && earlier.PairedWith == 0 && earlier.Frames.Missing < earlier.Frames.OK {
				s.partner = earlier
			}
			break
		}
	}
	if len(l.watches) > 2*stream.MaxChannels { // a detector may name its channels anew each time
		clear(l.watches)
	}
	l.began, l.open, l.watches[s.Channel] = s.ID, append(l.open, s), s.watch
	l.all = append(slices.Delete(l.all, 0, max(len(l.all)+1-maxSeries, 0)), s)
	first := s.Series
	l.mutex.Unlock()
	l.followState()
	l.tell(service.EventStart, first)
	return s
}

// finish follows the outputs. It sums up a series that has had its last frame, and ends one that has had its end.
func (l *seriesList) finish(r *Record) {
	s := l.channel(r)
	switch {
	case s == nil:
	case !r.EndsSeries && s.told == 0 && l.Describes() && s.full():
		l.sumUp(s)
	case r.EndsSeries && !l.Scans.joined && !slices.ContainsFunc(l.open, func(s *seriesTally) bool { return !s.ending }):
		l.end(l.Interrupted() || l.Keeper.failure() != nil)
	}
}

func (l *seriesList) sumUp(s *seriesTally) {
	if described := l.describe(s); s.told != described.Frames.Total {
		s.told = described.Frames.Total
		l.tell(service.EventSummary, described)
	}
}

// end closes the open series. It is partial if its last frames never came, or the run was cut off before them.
func (l *seriesList) end(cutOff bool) {
	open, now, interrupted := l.open, time.Now(), false
	l.named.finish(nil)
	for _, s := range open {
		final := l.describe(s)
		if final.State, final.Ended = summary.Complete, now.UTC(); cutOff && !s.full() {
			final.State, interrupted = summary.Partial, true
		} else if s.endsMissing {
			final.State = summary.Partial
		}
		l.close(s, final)
		l.sumUp(s)
	}
	if l.live() {
		l.profiles.end(slices.ContainsFunc(open, func(s *seriesTally) bool { return s.State == summary.Partial }))
	} else if cutOff {
		l.profiles.end(true)
	}
	for _, s := range open {
		l.tell(service.EventEnd, s.Series)
	}
	l.mutex.Lock()
	l.open, l.interrupted = nil, l.interrupted || interrupted
	l.forgetGrids()
	l.mutex.Unlock()
	l.followState()
}

func (l *seriesList) close(s *seriesTally, final summary.Series) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if s.standing = s.warnings(); s.scan != nil {
		gaps := s.gridGaps(&final)
		s.standing, final.Warnings = append(s.standing, gaps...), append(slices.Clip(final.Warnings), gaps...)
	}
	l.Console.remember(append(episodesOf(s), notesOf(s, final.Ended, s.standing)...)...)
	if warning := l.named.warning; warning != "" {
		s.standing, final.Warnings = append(s.standing, warning), append(slices.Clip(final.Warnings), warning)
	}
	l.overload.Merge(s.watch.Total())
	l.hot.add(s.watch.Size(), final.HotPixels)
	s.Series, s.tally, s.watch, s.partner = final, nil, nil, nil
}

func (l *seriesList) forgetGrids() {
	var bytes int64
	for _, s := range slices.Backward(l.all) {
		if bytes > gridBytes {
			s.scan, s.scores = nil, nil
		} else if s.scan != nil {
			bytes += s.scan.Bytes() + 16*int64(len(cmp.Or(s.scores, &centring.Map{}).Scores))
		}
	}
}

// describe returns a series' summary. It finds the crystals without holding up the frames.
func (l *seriesList) describe(s *seriesTally) summary.Series {
	s.describing.Lock()
	defer s.describing.Unlock()
	l.mutex.Lock()
	if s.tally == nil {
		defer l.mutex.Unlock()
		return s.Series
	} else if s.described.ID != 0 && s.described.Frames.Total == s.tally.counts().Total {
		defer l.mutex.Unlock()
		return s.described
	}
	own := s.sofar()
	var scan, partner *centring.Scan
	if s.scan != nil {
		scan = s.scan.Clone()
	}
	if s.partner != nil {
		partner, own.PairedWith = s.partner.scan, s.partner.ID
	}
	l.mutex.Unlock()

	var warnings []string
	paired := false
	if scan != nil {
		if own.Grid = new(scan.Grid()); own.Hits != nil {
			own.Crystals, warnings = scan.Crystals(), scan.Warnings()
		}
		if partner != nil && own.Hits != nil {
			own.Crystals3D, paired = centring.Pair(partner, scan)
		}
	}
	if own.Warnings = append(own.Warnings, warnings...); !paired {
		own.Crystals3D, own.PairedWith = nil, 0
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s.described, s.ofGrid = own, warnings
	return own
}

func episodesOf(s *seriesTally) (notes []summary.Note) {
	for _, episode := range s.watch.Episodes(s.tally.unit) {
		notes = append(notes, notesOf(s, episode.Time, []string{episode.Text})...)
	}
	return notes
}

func notesOf(s *seriesTally, at time.Time, texts []string) (notes []summary.Note) {
	for _, text := range texts {
		notes = append(notes, summary.Note{Time: at.UTC(), Series: s.ID, Text: text})
	}
	return notes
}

// overloads returns the whole run's so far.
func (l *seriesList) overloads() overload.Total {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	total := l.overload
	for _, s := range l.open {
		if s.watch != nil {
			total.Merge(s.watch.Total())
		}
	}
	return total
}
