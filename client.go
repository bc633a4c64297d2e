package baton

import (
	"context"
	"sync"
	"time"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/client"
	"github.com/pixelbaton/baton/messages"
)

// A job does the waiting that actors must not, as its client decides: on the source, in goroutines
// of its own, and on the consumer, in the caller's.
type job struct {
	*handle
	reducer int

	mutex  sync.Mutex
	client client.Machine

	// events never fills: a batch causes at most two, and earns no credit until both are taken.
	events chan any
	reads  chan int

	// feeding ends when the job is killed.
	feeding     context.Context
	stopFeeding context.CancelCauseFunc
}

// A consumer takes each result until it returns false. Its context ends when the job is killed.
type consumer func(context.Context, *Result) bool

// runJob passes a source through a pipeline.
func (h *handle) runJob(ctx context.Context, open *actors.Open, source formats.Source, settings streamSettings, consume consumer) (err error) {
	s := h.system
	window, spare := min(settings.window, s.config.Window), 0
	if window <= 0 {
		window, spare = s.config.Window, s.config.Window
	}
	j := &job{handle: h, events: make(chan any, 2*(window+spare)+2), reads: make(chan int, 1)}
	j.reducer, _ = open.Graph.Reduction()
	j.feeding, j.stopFeeding = context.WithCancelCause(ctx)
	defer j.stopFeeding(nil)
	var hangUp func()
	open.Client, hangUp = s.listen(j.receive)
	defer hangUp()
	j.client = client.Machine{Host: j, Self: open.Client, Window: window, Spare: spare, SeriesEnds: settings.seriesEnds}

	if err := h.whileOpen(func() { j.Send(open) }); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { j.kill(context.Cause(ctx)) })()
	over := make(chan struct{})
	defer close(over)
	go j.feed(source, over)

	finished := false
	defer func() {
		// The consumer panicked, or ended its goroutine.
		if !finished {
			j.kill(context.Canceled)
			_ = j.serve(nil)
		}
	}()
	err, finished = j.serve(consume), true
	return err
}

// These implement client.Host.

func (j *job) Send(message any)             { j.system.actors.Root.Send(j.address, message) }
func (j *job) Read(pixels int)              { j.reads <- pixels }
func (j *job) Interrupt(cause error)        { j.stopFeeding(cause) }
func (j *job) Consume(m *messages.Deliver)  { j.events <- m }
func (j *job) Finish(batch *messages.Batch) { j.events <- batch }
func (j *job) Close(err error)              { j.events <- &messages.Closed{Err: err} }

func (j *job) Fill(m *messages.Fill) {
	go func() {
		// It is sent even if the source ends this goroutine.
		filled, start := &messages.Filled{Run: m.Run, Err: context.Canceled}, time.Now()
		defer func() { j.Send(filled) }()
		filled = client.Fill(j.feeding, m)
		filled.Took = time.Since(start)
	}()
}

// decide lets the client take one event.
func (j *job) decide(event func(*client.Machine)) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	event(&j.client)
}

// receive runs on the pipeline actor's goroutine.
func (j *job) receive(message any) {
	j.decide(func(c *client.Machine) { c.Handle(message) })
}

func (j *job) kill(cause error) {
	j.decide(func(c *client.Machine) { c.Kill(cause) })
}

func (j *job) feed(source formats.Source, over <-chan struct{}) {
	for {
		select {
		case pixels := <-j.reads:
			batch, err := j.next(source, pixels)
			j.decide(func(c *client.Machine) { c.Read(batch, err) })
		case <-over:
			return
		}
	}
}

func (j *job) next(source formats.Source, pixels int) (batch *messages.Batch, err error) {
	defer messages.CatchPanic(&err)
	if err := context.Cause(j.feeding); err != nil {
		return nil, err
	}
	return source.Next(j.feeding, pixels)
}

// serve handles the job's events until it closes. Without consume, results are dropped.
func (j *job) serve(consume consumer) error {
	for {
		var event any
		select {
		case event = <-j.events:
		case <-j.system.health.Done():
			return context.Cause(j.system.health)
		}
		switch m := event.(type) {
		case *messages.Deliver:
			j.deliver(m, consume)
		case *messages.Batch:
			j.giveBack(m)
		case *messages.Closed:
			return m.Err
		}
	}
}

func (j *job) giveBack(batch *messages.Batch) {
	defer j.decide((*client.Machine).Finished)
	finish(batch)
}

// deliver hands out a batch's results, for as long as they are wanted.
func (j *job) deliver(m *messages.Deliver, consume consumer) {
	defer j.decide(func(c *client.Machine) { c.Consumed(m) })
	results, loan := j.system.resultsOf(m, j.reducer)
	defer loan.drop()
	for i := range results {
		// The caller's context may have ended a moment before the client hears of it.
		if err := context.Cause(j.feeding); err != nil {
			j.kill(err)
			return
		}
		if !consume(j.feeding, &results[i]) {
			j.kill(context.Canceled)
		}
	}
}
