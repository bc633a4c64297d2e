package frames

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// paintEvery is how often the best frame is drawn again, if it has changed.
const paintEvery = time.Second

// A reporter keeps the report up to date, serves it, and saves it at the end.
type reporter struct {
	report   *report.Report
	figures  *sinks.Figures
	server   *report.Server
	path     string
	geometry detector.Geometry
	notify   func(string)

	// The report follows one channel: the first of each series.
	series, channel string
	started         bool

	// best holds the frame that is waiting to be drawn.
	best          chan *bestFrame
	stop, stopped chan struct{}
}

// A bestFrame is one whose picture is wanted.
type bestFrame struct {
	Recalled
	claim  report.Claim
	origin Origin
	spots  []detector.Spot
}

func newReporter(o *Outputs, tally *tally) (*reporter, error) {
	figures, err := sinks.NewFigures(o.Graph)
	if err != nil {
		return nil, err
	}
	r := &reporter{
		report: report.New(report.Options{Title: o.Title, Grid: o.Grid, Describe: tally.describe, Merged: tally.merged}),
		path:   o.Report, figures: figures, geometry: o.Geometry, notify: o.Console.Notify,
		best: make(chan *bestFrame, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	// A path that cannot be written is better found now than after the beam time.
	if r.path != "" {
		if err := checkWritable(r.path); err != nil {
			return nil, err
		}
	}
	if o.HTTP != "" {
		if r.server, err = report.Serve(o.HTTP, r.report, metricsOf(tally)); err != nil {
			return nil, err
		}
		r.notify("the live report is at " + r.server.URL())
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
	frame := report.Frame{Series: origin.Series, Number: record.Frame, Lost: record.Err != nil, Figures: figures, Counts: stats.Sum}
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
	if claim, best := r.report.Add(frame); best && record.Recall != nil {
		if outdone := r.takeBest(); outdone != nil {
			outdone.Release()
		}
		r.best <- &bestFrame{Recalled: record.Recall(), claim: claim, origin: *origin, spots: found.Spots}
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
	return s.Pixels(context.Background(), func(pixels []int32) error {
		picture, err := report.NewPicture(pixels, s.origin.Size, s.spots, s.origin.place(r.geometry))
		if err == nil {
			r.report.Show(s.claim, picture)
		}
		return err
	})
}

func (r *reporter) Close() (err error) {
	close(r.stop)
	<-r.stopped
	if r.server != nil {
		err = r.server.Close()
	}
	if r.path == "" || !r.started {
		return err
	}
	page, pageErr := r.report.Page()
	if pageErr == nil {
		pageErr = writeWhole(r.path, page)
	}
	return errors.Join(err, pageErr)
}

func draftOf(path string) string { return fmt.Sprintf("%s.%d.part", path, os.Getpid()) }

func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	if err := os.WriteFile(draftOf(path), nil, 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return os.Remove(draftOf(path))
}

// writeWhole leaves either the old file or the whole new one.
func writeWhole(path string, data []byte) error {
	err := os.WriteFile(draftOf(path), data, 0o666)
	if err == nil {
		err = os.Rename(draftOf(path), path)
	}
	if err != nil {
		_ = os.Remove(draftOf(path)) // there may be none
	}
	return err
}
