package baton

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
)

// A client is the driver of one job. It does the waiting that actors must not: on the source, in
// goroutines of its own, and on the consumer, in the caller's.
type client struct {
	*handle
	self messages.Address

	// events never fills: a batch causes at most two, and earns no credit until both are taken.
	events  chan any
	credits chan struct{}
	pixels  int
	reducer int

	// feeding ends when the job is killed. fed then carries why the source ended, or nil at its end.
	feeding     context.Context
	stopFeeding context.CancelCauseFunc
	fed         chan error
}

// A consumer takes each result until it returns false. Its context ends when the job is killed.
type consumer func(context.Context, *Result) bool

// runJob passes a source through a pipeline.
func (h *handle) runJob(ctx context.Context, open *actors.Open, source formats.Source, window int, consume consumer) (err error) {
	s := h.system
	if window <= 0 || window > s.config.Window {
		window = s.config.Window
	}
	c := &client{handle: h, events: make(chan any, 2*window+1), credits: make(chan struct{}, window), fed: make(chan error, 1)}
	c.reducer, _ = open.Graph.Reduction()
	c.feeding, c.stopFeeding = context.WithCancelCause(ctx)
	defer c.stopFeeding(nil)
	var hangUp func()
	c.self, hangUp = s.listen(c.receive)
	defer hangUp()

	open.Client, err = c.self, ErrClosed
	_ = s.whileOpen(func() { // if it is not open, err says so
		if !h.closed {
			c.send(open)
			err = nil
		}
	})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.kill(context.Cause(ctx)) })()
	go c.feed(source)

	finished := false
	defer func() {
		// The consumer panicked, or ended its goroutine.
		if !finished {
			c.kill(context.Canceled)
			_ = c.serve(nil)
		}
	}()
	err, finished = c.serve(consume), true
	return err
}

func (c *client) send(message any) {
	c.system.actors.Root.Send(c.address, message)
}

func (c *client) kill(cause error) {
	c.send(&messages.Kill{Client: c.self, Cause: cause})
	c.stopFeeding(cause)
}

// receive runs on the engine's goroutine.
func (c *client) receive(message any) {
	switch m := message.(type) {
	case *messages.Credit:
		c.pixels = m.Pixels
		for range min(m.Batches, cap(c.credits)) {
			c.credits <- struct{}{}
		}
	case *messages.Fill:
		go c.fill(m)
	case *messages.Killed:
		c.stopFeeding(m.Cause)
	default:
		c.events <- m
	}
}

func (c *client) feed(source formats.Source) {
	err := c.announceAll(source)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	c.fed <- err
	c.send(&messages.End{Client: c.self})
}

func (c *client) announceAll(source formats.Source) (err error) {
	defer messages.CatchPanic(&err)
	for {
		select {
		case <-c.credits:
		case <-c.feeding.Done():
		}
		if c.feeding.Err() != nil {
			return context.Cause(c.feeding)
		}
		batch, err := source.Next(c.feeding, c.pixels)
		for errors.Is(err, formats.ErrPause) {
			batch, err = source.Next(c.feeding, c.pixels)
		}
		if err != nil {
			return err
		}
		if batch == nil {
			return errors.New("the source gave neither a batch nor an error")
		}
		c.send(&messages.Announce{Client: c.self, Batch: batch})
	}
}

func (c *client) fill(m *messages.Fill) {
	filled, start := &messages.Filled{Run: m.Run, Err: context.Cause(c.feeding)}, time.Now()
	defer c.send(filled)
	defer messages.CatchPanic(&filled.Err)
	if filled.Err != nil {
		return
	}
	filled.Faults = m.Batch.Fill(m.Lease.Memory.Bytes())
	filled.Took = time.Since(start)
	if frames := framesOf(m.Batch); filled.Faults != nil && len(filled.Faults) != frames {
		filled.Faults, filled.Err = nil, fmt.Errorf("the source gave %d errors for %d frames", len(filled.Faults), frames)
	}
}

// serve handles the job's events until it closes. Without consume, results are dropped.
func (c *client) serve(consume consumer) error {
	var cut error
	for {
		var event any
		select {
		case event = <-c.events:
		case <-c.system.health.Done():
			return context.Cause(c.system.health)
		}
		switch m := event.(type) {
		case *messages.Deliver:
			cut = cmp.Or(cut, c.deliver(m, consume))
		case *messages.Finished:
			finish(m.Batch)
			c.credits <- struct{}{}
		case *messages.Closed:
			return cmp.Or(m.Err, <-c.fed, cut)
		}
	}
}

// deliver hands out a batch's results, and says why if it could not hand out all.
func (c *client) deliver(m *messages.Deliver, consume consumer) error {
	defer c.send(&messages.Consumed{Run: m.Run})
	results, loan := c.system.resultsOf(m, c.reducer)
	defer loan.drop()
	for i := range results {
		if err := context.Cause(c.feeding); err != nil {
			return err
		}
		if !consume(c.feeding, &results[i]) {
			c.kill(context.Canceled)
		}
	}
	return nil
}
