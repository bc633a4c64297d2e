package sim

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A client plays a job's source and consumer, and checks every outcome.
type client struct {
	*trial
	job      *job
	name     string
	address  messages.Address
	pipeline messages.Address
	workload workload
	graph    *modules.Graph
	region   image.Rectangle

	successors map[string]modules.Module

	orders    []*order
	credits   int
	delivered int
	consumeAt time.Duration
	consuming int

	// killIn counts down the messages until it sends Kill. killed is set once the pipeline says so.
	killIn                int
	killed, ended, closed bool
	kept                  []func()
	onClosed              func()
}

// An order is one batch and what has become of it.
type order struct {
	batch    *messages.Batch
	flaw     string
	answer   answer
	finished bool
}

func (c *client) open() {
	c.workload = c.workloadOf(c.job)
	graph, err := modules.NewGraph(1, c.workload.graph...)
	if err == nil && kindOf(c.script.Pipelines[c.job.Pipeline]) != messages.Streaming {
		graph, err = graph.Keyed()
	}
	if err != nil {
		c.failf("%s has no graph: %w", c.name, err)
		return
	}
	if r := c.job.Region; len(r) == 4 {
		c.region = image.Rect(r[0], r[1], r[2], r[3])
	}
	c.graph, c.killIn, c.successors = graph, c.job.KillAfter, map[string]modules.Module{}
	c.address = c.spawn(c.name, c.receive)
	c.send(c.pipeline, &actors.Open{
		Client: c.address, Graph: graph, Region: c.region, Output: messages.Delivery(slices.Index(deliveries, c.job.Output)),
	})
}

func (c *client) after(most time.Duration, do func()) {
	c.at(c.now+c.delay(most), c.name, do)
}

// tick counts one handled message towards the job's killing.
func (c *client) tick(messageName string) {
	if c.killIn == 0 || c.closed || c.job.KillOn != "" && c.job.KillOn != messageName {
		return
	}
	if c.killIn--; c.killIn == 0 {
		c.injected(c.name, "abort")
		current := c.current
		c.current = c.name
		c.send(c.pipeline, &messages.Kill{Client: c.address, Cause: context.Canceled})
		c.current = current
	}
}

func (c *client) receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *messages.Credit:
		c.credits = m.Batches
		c.announce()
	case *messages.Fill:
		c.after(40*time.Microsecond, func() { c.fill(m) })
	case *messages.Deliver:
		c.take(m)
	case *messages.Finished:
		c.finished(m.Batch)
	case *messages.Killed:
		c.killed = true
		c.end()
	case *messages.Closed:
		c.close(m.Err)
	}
}

func (c *client) announce() {
	for ; c.credits > 0 && !c.ended; c.credits-- {
		o := c.newOrder(len(c.orders))
		c.orders = append(c.orders, o)
		if o.batch.Data != nil {
			c.ask(&messages.Register{ReplyTo: c.operator, Data: o.batch.Data})
		}
		c.send(c.pipeline, &messages.Announce{Client: c.address, Batch: o.batch})
		if len(c.orders) >= c.job.Batches {
			c.end()
		}
	}
}

func (c *client) end() {
	if !c.ended {
		c.ended = true
		c.send(c.pipeline, &messages.End{Client: c.address})
	}
}

func (c *client) newOrder(number int) *order {
	o, sequence := &order{}, c.job.Version+number
	if number < len(c.job.Flaws) && c.job.Flaws[number] != "" {
		o.flaw = c.job.Flaws[number]
		c.injected(c.name, o.flaw+" input")
	}
	if c.job.Resident {
		sequence %= 2
	}
	o.batch = c.workload.batch(sequence, o.flaw)
	o.batch.Name = fmt.Sprint(c.job.Preset, "input", o.flaw)
	o.batch.Sequence, o.batch.Resident = int64(sequence), c.job.Resident
	if c.job.OwnData {
		o.batch.Data = aligned(whole(o.batch.Image).Bytes())
	}
	if o.flaw == flawMissing {
		o.batch.Err = messages.ErrMissing
	}
	return o
}

func whole(picture modules.Image) modules.Image {
	picture.Region = picture.Bounds()
	return picture
}

func (c *client) orderOf(batch *messages.Batch) *order {
	return c.orders[slices.IndexFunc(c.orders, func(o *order) bool { return o.batch == batch })]
}

func (c *client) fill(m *messages.Fill) {
	o := c.orderOf(m.Batch)
	if !c.checker.holds(m.Lease.ID) || o.finished {
		c.failf("%s fills a buffer whose lease was taken back", c.name)
	}
	filled := &messages.Filled{Run: m.Run}
	if o.flaw == flawPanic {
		filled.Err = &messages.PanicError{Value: "planted in the source"}
	} else {
		filled.Faults = m.Batch.Fill(m.Lease.Memory.Bytes())
	}
	if o.flaw == flawUnreadable {
		filled.Faults = make([]error, max(m.Batch.Image.Frames, 1))
		filled.Faults[0] = messages.ErrDamaged
	}
	c.send(c.pipeline, filled)
}

// take checks a result, and gives it back after the consumer's time.
func (c *client) take(m *messages.Deliver) {
	o := c.orderOf(m.Batch)
	if c.killed || o.finished || c.delivered >= len(c.orders) || c.orders[c.delivered] != o {
		c.failf("%s is delivered run %v twice, out of order or after its abort", c.name, m.Run)
	}
	c.delivered++
	c.solve(o, m.Reports)
	if err := c.judge(o, m); err != nil {
		c.failf("run %v %w", m.Run, err)
	}
	giveBack := func() {
		if m.Lease.ID == 0 {
			return
		}
		if !c.drivers[m.Lease.Device].lost {
			if err := o.answer.checkPixels(m.Output, c.heap.bytes(m.Lease.Memory), c.region); o.answer.err == nil && err != nil {
				c.failf("run %v %w", m.Run, err)
			}
		}
		c.send(c.engine.Cache, &messages.Return{Lease: m.Lease.ID})
	}
	if c.job.Slow > 0 {
		c.injected(c.name, "slow consumer")
	}
	c.consumeAt = max(c.consumeAt, c.now) + c.delay(time.Duration(c.job.Slow)*time.Microsecond)
	c.consuming++
	c.at(c.consumeAt, c.name, func() {
		if c.job.Keep {
			c.kept = append(c.kept, giveBack)
		} else {
			giveBack()
		}
		c.send(c.pipeline, &messages.Consumed{Run: m.Run})
		c.consuming--
		c.reportClosed()
	})
}

// solve works out an order's answer, and keeps the state of the ordered steps that did succeed.
func (c *client) solve(o *order, reports []messages.Report) {
	// The answer has a batch of its own, since filling completes a batch's Meta.
	o.answer = solveBatch(c.graph, c.workload.batch(int(o.batch.Sequence), o.flaw), c.successors)
	for _, report := range reports {
		if next := o.answer.next[report.Node]; next != nil && report.Device != "" {
			c.successors[report.Node] = next
		}
	}
}

// judge says what is wrong with an outcome: a wrong value, or an error or notice with no true cause.
func (c *client) judge(o *order, m *messages.Deliver) error {
	for _, report := range m.Reports {
		if report.Fallback != nil && !c.explains(report.Fallback) {
			return fmt.Errorf("falls back for a cause that is not true: %w", report.Fallback)
		}
	}
	shortfall, short := errors.AsType[*messages.Shortfall](m.Err)
	_, panicked := errors.AsType[*messages.PanicError](m.Err)
	switch {
	case o.flaw == flawMissing || o.flaw == flawPanic:
		if m.Err == nil {
			return errors.New("succeeds with no input")
		}
	case short && shortfall.Device == "cpu" && c.explains(shortfall):
	case m.Err != nil && o.answer.err != nil, m.Err != nil && c.struck["cpu"]:
	case panicked && slices.ContainsFunc(c.job.Nodes, func(n node) bool { return n.Panic == "plan" }):
	case m.Err != nil && (o.answer.image.Bytes() == 0 || !c.region.Empty() && !c.region.Overlaps(o.answer.image.Bounds())):
	case m.Err != nil:
		return fmt.Errorf("fails for no reason: %w", m.Err)
	case o.flaw == flawUnreadable && (m.Faults == nil || m.Faults[0] == nil):
		return errors.New("hides that a frame could not be read")
	case o.flaw == flawUnreadable && len(m.Faults) == 1:
	case o.answer.err != nil:
		return fmt.Errorf("succeeds, and a run without faults fails: %w", o.answer.err)
	case (m.Lease.ID != 0) != (c.job.Output != ""):
		return errors.New("lends a picture that was not asked for, or none that was")
	default:
		return o.answer.checkValues(m.Values)
	}
	return nil
}

// explains reports whether something happened that could give a shortfall, and its numbers add up.
func (c *client) explains(cause *messages.Shortfall) bool {
	device := c.checker.deviceOf(cause.Device)
	if device < 0 {
		return false
	}
	d, exceeded, unquoted := c.drivers[device], cause.Need > cause.Limit, cause.Need == 0 && cause.Limit == 0
	switch cause.Reason {
	case messages.TooLarge:
		return exceeded && cause.Limit == int64(d.info.MaxWidth)
	case messages.BufferTooBig:
		return exceeded && cause.Limit == d.info.MaxBuffer
	case messages.OverBudget:
		return exceeded && slices.Contains(c.budgetsOf(device), cause.Limit)
	case messages.HeldByCaller:
		return exceeded && slices.ContainsFunc(c.script.Jobs, func(j job) bool { return j.Output != "" })
	case messages.InputRejected:
		return unquoted && slices.ContainsFunc(c.orders, func(o *order) bool { return o.flaw == flawRejected || o.flaw == flawDamaged })
	case messages.DeviceLost:
		return unquoted && d.lost
	default:
		return unquoted && c.struck[cause.Device]
	}
}

func (c *client) finished(batch *messages.Batch) {
	o := c.orderOf(batch)
	if o.finished || !c.killed && slices.Index(c.orders, o) >= c.delivered {
		c.failf("%s has a batch finished twice, or with no outcome", c.name)
	}
	o.finished = true
	if batch.Data != nil {
		// It is the caller's again, who may write anything there.
		(&block{data: batch.Data}).poison()
		c.ask(&messages.Register{ReplyTo: c.operator, Data: batch.Data, Undo: true})
	}
	c.credits++
	c.announce()
}

func (c *client) close(err error) {
	if c.closed || (err != nil) != c.killed || slices.ContainsFunc(c.orders, func(o *order) bool { return !o.finished }) {
		c.failf("%s is closed twice, too early, or with the wrong error", c.name)
	}
	c.closed = true
	c.reportClosed()
}

func (c *client) reportClosed() {
	if c.closed && c.consuming == 0 {
		c.onClosed()
	}
}
