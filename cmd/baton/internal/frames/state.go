package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/service"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

// These methods of a seriesList answer the API, the page and the summary's file.

const finishing = "the last frame is done, and the files are being finished"

// mapSide is the most cells that a heat map has along either side.
const mapSide = 256

func (l *seriesList) State() summary.State {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.refresh()
	return l.present()
}

// followState tells of a detector that has come or gone, and of a series that has begun or ended.
func (l *seriesList) followState() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.refresh()
}

// These three need the mutex, so that changes are told in order.

func (l *seriesList) refresh() {
	switch connected := !l.live() || l.Stream.Connected(); {
	case l.state.State == summary.Stopped || l.state.Reason == finishing:
	case !l.live():
		l.enter(summary.Running, "reading "+l.Title)
	case l.Interrupted():
		l.enter(summary.Running, "it was interrupted, and finishes with the frames that it has received")
	case l.open != nil && l.Stream.Behind():
		l.enter(summary.Running, "receiving series "+l.open[0].name+", more slowly than the detector sends it")
	case l.open != nil && (connected || time.Since(l.last) < time.Second): // the backlog outlasts a detector
		l.enter(summary.Running, "receiving series "+l.open[0].name)
	case l.open != nil:
		l.enter(summary.Waiting, "for the detector, which has gone during series "+l.open[0].name)
	case connected:
		l.enter(summary.Waiting, "for the detector to start a series")
	default:
		l.enter(summary.Waiting, "for the detector: nothing answers at "+l.Title)
	}
}

func (l *seriesList) enter(state, reason string) {
	if state != l.state.State || reason != l.state.Reason {
		l.state.State, l.state.Reason, l.state.Since = state, reason, time.Now().UTC()
		l.tell(service.EventState, l.present())
	}
}

func (l *seriesList) present() summary.State {
	s, now := l.state, time.Now()
	s.Input, s.Live, s.Warnings = l.Title, l.live(), []string{}
	if l.Settings != nil {
		s.Settings = l.Settings.Current().Number
	}
	for _, latest := range l.latest() {
		s.LatestSeries, s.Warnings = cmp.Or(s.LatestSeries, latest.ID), append(s.Warnings, latest.warnings()...)
		if watch := l.watches[latest.Channel]; watch != nil {
			s.Warnings = append(s.Warnings, watch.Current(now, l.tally.unit))
		}
	}
	seen := map[string]bool{"": true}
	s.Warnings = slices.DeleteFunc(s.Warnings, func(text string) (again bool) {
		again, seen[text] = seen[text], true
		return again
	})
	return s
}

// latest returns the channels of the latest series.
func (l *seriesList) latest() []*seriesTally {
	first := len(l.all)
	for first > 0 && l.all[first-1].firstChannel == l.all[len(l.all)-1].firstChannel {
		first--
	}
	return l.all[first:]
}

// stop takes the reason from the error that ended the records, or the files.
func (l *seriesList) stop(err error, cutOff bool) {
	reason, failed := "the input has ended", err != nil && !errors.Is(err, context.Canceled)
	switch {
	case failed:
		reason = "it failed: " + err.Error()
	case cutOff:
		reason = "it was interrupted"
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.state.Partial = cutOff && !l.live() || l.interrupted || failed
	l.enter(summary.Stopped, reason)
}

func (l *seriesList) startFinishing() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.enter(summary.Running, finishing)
}

func (l *seriesList) Summary(last int) summary.Summary {
	s := summary.Summary{Version: summary.Version, State: l.State(), Frames: l.tally.counts(), Series: []summary.Series{}, Changes: []summary.Change{}}
	l.mutex.Lock()
	latest, notes := slices.Clone(l.all[max(len(l.all)-last, 0):]), l.Console.remembered()
	for _, open := range l.open {
		if open.watch != nil {
			notes = append(notes, episodesOf(open)...)
		}
	}
	l.mutex.Unlock()
	for _, series := range latest {
		s.Series = append(s.Series, l.describe(series))
	}
	slices.SortStableFunc(notes, func(a, b summary.Note) int { return a.Time.Compare(b.Time) })
	if s.History = notes[max(len(notes)-last, 0):]; l.Settings != nil {
		s.Changes = l.Settings.Changes(last)
	}
	return s
}

func (l *seriesList) Began(id int) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return id <= l.began
}

// find needs the mutex.
func (l *seriesList) find(id int) *seriesTally {
	if at := len(l.all) - 1 - (l.began - id); at >= 0 && at < len(l.all) {
		return l.all[at]
	}
	return nil
}

func (l *seriesList) Series(id int) (summary.Series, bool) {
	l.mutex.Lock()
	s := l.find(id)
	l.mutex.Unlock()
	if s == nil {
		return summary.Series{}, false
	}
	return l.describe(s), true
}

func (l *seriesList) Map(id int) (centring.Map, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s := l.find(id)
	if s == nil || s.scan == nil {
		return centring.Map{}, false
	} else if s.scores != nil && s.mapped == s.LastFrame {
		return *s.scores, true
	}
	scan, last := s.scan.Clone(), s.LastFrame
	l.mutex.Unlock()
	scores := scan.Map(mapSide)
	l.mutex.Lock()
	s.scores, s.mapped = &scores, last
	return scores, true
}

// locate finds a frame that has had its result.
func (l *seriesList) locate(ref viewer.Ref) (viewer.Place, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	among := l.all
	if s := l.find(ref.Series); s != nil {
		among = []*seriesTally{s}
	} else if ref.Series > l.began {
		among = nil
	} else if ref.Series != 0 {
		return viewer.Place{}, viewer.ErrForgotten
	} else if l.live() {
		among = l.latest()
	}
	for _, s := range among {
		if s.FirstFrame <= ref.Frame && ref.Frame <= s.LastFrame {
			return s.locate(ref.Frame, max(GroupOf(l.Graph), 1)), nil
		}
	}
	return viewer.Place{}, fmt.Errorf("%w: frame %d has had no result", viewer.ErrNoFrame, ref.Frame)
}
