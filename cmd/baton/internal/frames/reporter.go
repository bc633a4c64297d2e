package frames

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// paintEvery is how often the best frame is drawn again, if it has changed.
const paintEvery = time.Second

// pageSeries is how many of the latest series, and notes, the page lists.
const pageSeries = 51

// A reporter keeps the report up to date, and saves it at the end.
type reporter struct {
	report  *report.Report
	figures *sinks.Figures
	frames  *viewer.Store
	path    string
	notify  func(string)

	// The report follows one channel: the first of each series.
	series, channel string
	started         bool

	// best holds the frame that is waiting to be drawn.
	best          chan *bestFrame
	stop, stopped chan struct{}
}

// A bestFrame is one whose picture is wanted.
type bestFrame struct {
	*viewer.Held
	claim  report.Claim
	origin Origin
	spots  []detector.Spot
}

func newReporter(list *seriesList, frames *viewer.Store) (*reporter, error) {
	figures, err := sinks.NewFigures(list.Graph)
	// A path that cannot be written is better found now than after the beam time.
	if err = errors.Join(err, checkWritable(list.Report)); err != nil {
		return nil, err
	}
	r := &reporter{
		report: report.New(report.Options{
			Title: list.Title, Describe: list.facts, Merged: list.tally.merged,
			Summary: func() summary.Summary { return list.Summary(pageSeries) }, Map: list.Map, Cake: frames.Cake,
		}),
		path: list.Report, figures: figures, frames: frames, notify: list.Console.Notify,
		best: make(chan *bestFrame, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go r.keepPainting()
	return r, nil
}

func (r *reporter) add(record *Record) error {
	if record.EndsSeries {
		return nil
	}
	origin := &record.Origin
	if !r.started || origin.Series != r.series {
		r.started, r.series, r.channel = true, origin.Series, origin.Channel
	}
	if origin.Channel != r.channel {
		return nil
	}
	figures, err := r.figures.Of(record.Result)
	if err != nil {
		return err
	}
	stats, _ := baton.Value[detector.Stats](record.Result)
	_, _, counts := stats.Figures()
	frame := report.Frame{
		Series: origin.Series, Number: record.Frame, SeriesID: record.SeriesID, Summed: record.Reduced,
		Lost: record.Err != nil, Figures: figures, Counts: counts,
	}
	found, searched := baton.Value[detector.SpotList](record.Result)
	if searched {
		frame.Spots = &found
	}
	if indexing, ok := baton.Value[crystal.Indexing](record.Result); ok {
		frame.Indexing = &indexing
	}
	if profile, ok := baton.Value[detector.RadialProfile](record.Result); ok {
		frame.Profile = &profile
	}
	if claim, best := r.report.Add(frame); best && r.path != "" { // the live page has a viewer instead
		if outdone := r.takeBest(); outdone != nil {
			outdone.Release()
		}
		r.best <- &bestFrame{Held: r.frames.Hold(record.arrival()), claim: claim, origin: *origin, spots: found.Spots}
	}
	return nil
}

func (r *reporter) takeBest() *bestFrame {
	select {
	case s := <-r.best:
		return s
	default:
		return nil
	}
}

func (r *reporter) keepPainting() {
	defer close(r.stopped)
	for last := false; !last; {
		select {
		case <-time.After(paintEvery):
		case <-r.stop:
			last = true
		}
		if s := r.takeBest(); s != nil {
			if err := r.paint(s); err != nil {
				r.notify(fmt.Sprintf("the report cannot show the best frame: %v", err))
			}
		}
	}
}

func (r *reporter) paint(s *bestFrame) error {
	defer s.Release()
	// An interrupted run gets its picture too.
	return s.Pixels(context.Background(), func(pixels viewer.Image) error {
		picture, err := report.NewPicture(pixels, s.spots, s.origin.place())
		if err == nil {
			r.report.Show(s.claim, picture)
		}
		return err
	})
}

func (r *reporter) Close() error {
	close(r.stop)
	if <-r.stopped; r.path == "" || !r.started {
		return nil
	}
	page, err := r.report.Page()
	if err != nil {
		return err
	}
	return outfile.WriteWhole(r.path, page)
}
