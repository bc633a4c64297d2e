package frames

import (
	"bytes"
	"context"
	"os"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/service"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/sinks"
)

// linkEvery is how often a stream is asked whether its detector is there.
const linkEvery = 100 * time.Millisecond

// Serving says how --http serves. Without an address, nothing is.
type Serving struct {
	service.Access

	// Memory is for a stream's latest frames.
	Memory int64

	// Stay goes on serving after the records have ended, until the run is interrupted.
	Stay bool

	// Fixed, if set, says why the settings cannot change.
	Fixed string
}

// A served output gives the server each line, event and frame.
type served struct {
	server *service.Server
	log    *service.Log
	frames *viewer.Store
	lines  sinks.Sink
	stop   context.CancelFunc

	current *Record
}

func newServed(list *seriesList, frames *viewer.Store) (*served, error) {
	s := &served{log: service.NewLog(), frames: frames}
	options := list.Lines
	options.Unbuffered, options.Kept = true, false // these lines do not wait for a keeper
	var err error
	if s.lines, err = list.newLines(s, sinks.JSON, options); err != nil {
		return nil, err
	}
	list.Settings.Tell(func(change summary.Change) { s.log.AddEvent(service.EventSettings, change) })
	return s, nil
}

// start serves, once all outputs are open.
func (s *served) start(list *seriesList, page *report.Report) (err error) {
	if list.Keeper != nil {
		_ = os.MkdirAll(list.Serving.Root, 0o777) // a keeper makes its folder only at the first frame, and then says if it cannot
	}
	s.server, err = service.Serve(service.Options{
		Access: list.Serving.Access, Run: list, Log: s.log, Frames: s.frames, Settings: list.Settings, Plans: &list.plans,
		Fixed: list.Serving.Fixed, Admits: list.admits, Page: page.Handler(), Metrics: metricsOf(list.tally),
	})
	if err != nil {
		return err
	}
	list.Console.Notify("the live report is at " + s.server.URL())
	if notice := s.server.Notice(); notice != "" {
		list.Console.Notify(notice)
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(linkEvery); ctx.Err() == nil; <-ticks {
			list.followState()
		}
	}()
	return nil
}

func (s *served) add(r *Record) error {
	if s.current = r; !r.EndsSeries {
		s.frames.Add(r.arrival())
	}
	return s.lines.Add(r.Result)
}

func (s *served) Write(line []byte) (int, error) {
	frame := s.current.Frame
	if s.current.EndsSeries {
		frame = -1
	}
	s.log.AddLine(s.current.SeriesID, frame, bytes.TrimSuffix(line, []byte("\n")))
	return len(line), nil
}

func (s *served) tell(event string, value any) { s.log.AddEvent(event, value) }

func (s *served) Close() error { return s.lines.Close() }

// shutDown comes after the run's summary. s may be nil.
func (s *served) shutDown(o *Outputs, ran bool) error {
	if s == nil || s.server == nil {
		return nil
	}
	s.stop()
	if s.log.Close(); ran && o.Serving.Stay && !o.Interrupted() {
		o.Console.Notify("still serving at " + s.server.URL() + ", until Ctrl-C")
		<-o.Context.Done()
	}
	return s.server.Close()
}
