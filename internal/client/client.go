// Package client decides what the client of a job does: when it reads, announces, fills, hands out,
// kills and ends. It is a state machine, which a program drives with goroutines and the simulator with timers.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/messages"
)

// A Host does the waiting for a machine. No method blocks, or calls the machine before it returns.
type Host interface {
	// Send posts a message to the job's pipeline.
	Send(message any)

	// Read asks the source for one batch, and leads to [Machine.Read]. Interrupt has it give up.
	Read(pixels int)
	Interrupt(cause error)

	// Fill leads to the sending of what [Fill] returns.
	Fill(*messages.Fill)

	// These three take effect in order. Consume leads to [Machine.Consumed], and Finish, which gives a
	// batch back to its owner, to [Machine.Finished].
	Consume(*messages.Deliver)
	Finish(*messages.Batch)
	Close(err error)
}

// A Machine is the client of one job.
type Machine struct {
	Host Host
	Self messages.Address

	// Window bounds the batches under way. SeriesEnds has the consumer told where each series ends.
	Window     int
	SeriesEnds bool

	// Spare is how many more may be under way from the first batch whose fills share their work.
	Spare int

	credits, pixels int
	series          *series // nil if nobody cares where they end
	pending         []*messages.Announce

	reading, exhausted, ended bool
	killed, sourceErr         error
}

// Handle takes a message from the pipeline.
func (c *Machine) Handle(message any) {
	switch m := message.(type) {
	case *messages.Credit:
		if c.credits, c.pixels = min(m.Batches, c.Window), m.Pixels; m.SeriesEnds || c.SeriesEnds {
			c.series = &series{}
		}
		c.proceed()
	case *messages.Fill:
		if c.killed != nil {
			c.Host.Send(&messages.Filled{Run: m.Run, Err: c.killed})
		} else {
			c.Host.Fill(m)
		}
	case *messages.Deliver:
		if m.EndsSeries && !c.SeriesEnds {
			c.Consumed(m)
		} else {
			c.Host.Consume(m)
		}
	case *messages.Finished:
		c.Host.Finish(m.Batch)
	case *messages.Killed:
		c.stop(m.Cause)
	case *messages.Closed:
		// The job may have closed before its Kill arrived, with results that were not handed out.
		c.Host.Close(cmp.Or(m.Err, c.sourceErr, c.killed))
	}
}

// Read takes what the source gave.
func (c *Machine) Read(batch *messages.Batch, err error) {
	c.reading = false
	switch {
	case err == nil && batch != nil:
		if batch.FillsShare {
			c.credits, c.Spare = c.credits+c.Spare, 0
		}
		announce := &messages.Announce{Batch: batch, Shape: shape.OfBatch(batch)}
		c.pending = append(append(c.pending, c.series.add(announce)...), announce)
	case errors.Is(err, formats.ErrPause), errors.Is(err, io.EOF):
		c.pending, c.exhausted = append(c.pending, c.series.end()...), errors.Is(err, io.EOF)
	default:
		c.sourceErr, c.exhausted = cmp.Or(err, errors.New("the source gave neither a batch nor an error")), true
	}
	c.proceed()
}

// Consumed says that the consumer is done with a delivery, and has returned or kept its loans.
func (c *Machine) Consumed(m *messages.Deliver) {
	c.Host.Send(&messages.Consumed{Run: m.Run})
}

// Finished says that a batch is back with its owner, who may need its memory for the next.
func (c *Machine) Finished() {
	c.credits++
	c.proceed()
}

// Kill aborts the job.
func (c *Machine) Kill(cause error) {
	if c.killed == nil {
		c.Host.Send(&messages.Kill{Client: c.Self, Cause: cause})
		c.stop(cause)
	}
}

func (c *Machine) stop(cause error) {
	if c.killed == nil {
		c.killed = cause
		c.Host.Interrupt(cause)
		c.proceed()
	}
}

func (c *Machine) proceed() {
	for len(c.pending) > 0 && (c.credits > 0 || c.killed != nil) {
		next := c.pending[0]
		c.pending[0], c.pending = nil, c.pending[1:]
		// A killed job's batch still goes to the pipeline, which hands it back in its turn.
		if c.killed == nil || !next.EndsSeries {
			next.Client = c.Self
			c.credits--
			c.Host.Send(next)
		}
	}
	switch {
	case c.reading || c.ended || len(c.pending) > 0:
	case c.exhausted || c.killed != nil:
		c.ended = true
		c.Host.Send(&messages.End{Client: c.Self})
	case c.credits > 0:
		c.reading = true
		c.Host.Read(c.pixels)
	}
}

// Fill has a batch write the buffer that it is lent, and returns the answer.
func Fill(ctx context.Context, m *messages.Fill) (filled *messages.Filled) {
	filled = &messages.Filled{Run: m.Run}
	defer messages.CatchPanic(&filled.Err)
	if m.Batch.Tile != (messages.Tile{}) {
		filled.Err = cmp.Or(m.Batch.FillRegion(ctx, m.Region, m.Lease.Memory.Bytes()), context.Cause(ctx))
		return filled
	}
	faults := m.Batch.Filler()(ctx, m.Lease.Memory.Bytes())
	switch frames := max(m.Batch.Image.Frames, 1); {
	case m.Batch.FillContext != nil && ctx.Err() != nil:
		filled.Err = context.Cause(ctx) // it may have stopped halfway, and that must not be cached
	case faults != nil && len(faults) != frames:
		filled.Err = fmt.Errorf("the source gave %d errors for %d frames", len(faults), frames)
	default:
		filled.Faults, filled.Shape = faults, shape.OfBatch(m.Batch)
	}
	return filled
}
