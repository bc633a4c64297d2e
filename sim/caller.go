package sim

import (
	"context"
	"fmt"
	"image"
	"io"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/client"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sim/internal/toy"
)

// A caller plays a job's source and consumer round the production client, and checks every outcome.
type caller struct {
	*trial
	client   client.Machine
	job      *job
	name     string
	pipeline messages.Address
	workload workload
	graph    *modules.Graph
	region   image.Rectangle

	orders    []*order
	paused    bool
	delivered int
	version   int // of the last result
	states    map[stateName]versioned

	// unended holds the last order of each channel whose series has had results and no end.
	unended []*order

	// chores are the consumer's, in order. Each calls next when it is over.
	chores []func()

	// inner is a job that the consumer runs, and waits for, at its first result.
	inner   *caller
	waiting func()

	// killIn counts down the messages until it sends Kill. killed is set once the pipeline says so.
	killIn                  int
	killing, killed, closed bool
	kept                    []func()
	onClosed                func()
}

// An order is one batch and what has become of it.
type order struct {
	batch         *messages.Batch
	flaw, channel string
	series        int
	version       int // the pipeline's, when it was read
	lent          []modules.Outlet
	answer        answer
	finished      bool
}

func (c *caller) open() {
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
	c.graph, c.killIn, c.states = graph, c.job.KillAfter, map[stateName]versioned{}
	c.client = client.Machine{Host: c, Self: c.spawn(c.name, c.receive), Window: maxCount, SeriesEnds: c.job.SeriesEnds}
	c.Send(&actors.Open{
		Client: c.client.Self, Graph: graph, Settings: graph, Region: c.region,
		Output: messages.Delivery(slices.Index(deliveries, c.job.Output)), Lend: c.job.Lend,
	})
}

func (c *caller) after(most time.Duration, do func()) {
	c.at(c.now+c.delay(most), c.name, do)
}

// tick counts one handled message towards the job's killing.
func (c *caller) tick(messageName string) {
	if c.killIn == 0 || c.closed || c.job.KillOn != "" && c.job.KillOn != messageName {
		return
	}
	if c.killIn--; c.killIn == 0 {
		c.injected(c.name, "abort")
		current := c.current
		c.current, c.killing = c.name, true
		c.client.Kill(context.Canceled)
		c.current = current
	}
}

func (c *caller) receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *messages.Killed:
		c.killed = true
	case *messages.Deliver:
		if c.killed {
			c.failf("%s is delivered run %v after its abort", c.name, m.Run)
		}
	case readSource:
		c.client.Read(c.next())
	}
	c.client.Handle(ctx.Message())
}

// readSource has a caller's source give its next batch.
type readSource struct{}

// These implement client.Host.

func (c *caller) Send(message any) { c.send(c.pipeline, message) }
func (c *caller) Read(int)         { c.send(c.client.Self, readSource{}) }
func (*caller) Interrupt(error)    {}

func (c *caller) Fill(m *messages.Fill) {
	c.after(40*time.Microsecond, func() {
		if !c.checker.holds(m.Lease.ID) || c.orderOf(m.Batch).finished {
			c.failf("%s fills a buffer whose lease was taken back", c.name)
		}
		c.Send(client.Fill(context.Background(), m))
	})
}

func (c *caller) Consume(m *messages.Deliver)  { c.addChore(func() { c.take(m) }) }
func (c *caller) Finish(batch *messages.Batch) { c.addChore(func() { c.finished(batch) }) }
func (c *caller) Close(err error)              { c.addChore(func() { c.close(err) }) }

func (c *caller) addChore(chore func()) {
	if c.chores = append(c.chores, chore); len(c.chores) == 1 {
		c.at(c.now, c.name, chore)
	}
}

func (c *caller) nextChore() {
	if c.chores = c.chores[1:]; len(c.chores) > 0 {
		c.at(c.now, c.name, c.chores[0])
	}
}

// next is the source.
func (c *caller) next() (*messages.Batch, error) {
	number := len(c.orders)
	if number >= max(c.job.Batches, 1) {
		return nil, io.EOF
	}
	if c.paused = !c.paused && c.job.Series > 0 && number > 0 && number%c.job.Series == 0; c.paused {
		return nil, formats.ErrPause
	}
	o := c.newOrder(number)
	c.orders = append(c.orders, o)
	if o.batch.Data != nil {
		c.ask(&messages.Register{ReplyTo: c.operator, Data: o.batch.Data})
	}
	return o.batch, nil
}

func (c *caller) newOrder(number int) *order {
	o, sequence := &order{version: len(c.versions[c.job.Pipeline])}, c.job.Version+number
	if number < len(c.job.Flaws) && c.job.Flaws[number] != "" {
		o.flaw = c.job.Flaws[number]
		c.injected(c.name, o.flaw+" input")
	}
	if c.job.Resident {
		sequence %= 2
	}
	if o.batch = c.workload.batch(sequence, o.flaw); c.job.Series > 0 {
		o.series = number / c.job.Series
	}
	if c.job.Preset == "" {
		if c.job.Channels {
			o.channel = fmt.Sprint(number % 2)
		}
		o.batch.Image.Meta = toy.MetaOf(o.channel)
	}
	// With further sources, it is one of those that has the flaw of every second batch.
	flawed := o.batch
	for _, name := range c.workload.others {
		other := o.batch.Others[name]
		if other.Name, other.Sequence = "other", int64(sequence); number%2 == 1 && o.flaw != "" {
			flawed, other.Name = other, "other"+o.flaw
		}
	}
	o.batch.Name = fmt.Sprint(c.job.Preset, "input", o.flaw)
	if flawed != o.batch {
		o.batch.Name += " beside"
	}
	o.batch.Sequence, o.batch.Resident = int64(sequence), c.job.Resident
	if c.job.OwnData {
		o.batch.Data = aligned(whole(o.batch.Image).Bytes())
	}
	spoil(flawed, o.flaw)
	return o
}

func spoil(batch *messages.Batch, flaw string) {
	switch fill := batch.Filler(); flaw {
	case flawMissing:
		batch.Err = messages.ErrMissing
	case flawPanic:
		batch.FillContext = func(context.Context, []byte) []error { panic("planted in the source") }
	case flawUnreadable:
		batch.FillContext = func(ctx context.Context, buffer []byte) []error {
			fill(ctx, buffer)
			faults := make([]error, max(batch.Image.Frames, 1))
			faults[0] = messages.ErrDamaged
			return faults
		}
	}
}

func whole(picture modules.Image) modules.Image {
	picture.Region = picture.Bounds()
	return picture
}

// orderOf returns nil for the end of a series.
func (c *caller) orderOf(batch *messages.Batch) *order {
	for _, o := range c.orders {
		if o.batch == batch || slices.ContainsFunc(c.workload.others, func(name string) bool { return o.batch.Others[name] == batch }) {
			return o
		}
	}
	return nil
}

// take checks a result, and gives it back after the consumer's time.
func (c *caller) take(m *messages.Deliver) {
	o := c.orderOf(m.Batch)
	if err := c.check(o, m); err != nil {
		c.failf("run %v %w", m.Run, err)
	}
	if c.job.Slow > 0 {
		c.injected(c.name, "slow consumer")
	}
	c.waiting = func() {
		if c.waiting = nil; c.job.Keep {
			c.kept = append(c.kept, func() { c.giveBack(o, m) })
		} else {
			c.giveBack(o, m)
		}
		c.client.Consumed(m)
		c.nextChore()
	}
	if !c.startInner() {
		c.after(time.Duration(c.job.Slow)*time.Microsecond, c.waiting)
	}
}

func (c *caller) check(o *order, m *messages.Deliver) error {
	if m.EndsSeries {
		if len(c.unended) == 0 {
			return fmt.Errorf("ends a series of %s twice, or before its frames", c.name)
		}
		last := c.unended[0]
		c.unended = c.unended[1:]
		return c.judgeEnd(last, m)
	}
	if o.finished || c.delivered >= len(c.orders) || c.orders[c.delivered] != o {
		return fmt.Errorf("is delivered to %s twice, or out of order", c.name)
	}
	if c.delivered++; c.job.SeriesEnds {
		if len(c.unended) > 0 && c.unended[0].series != o.series {
			return fmt.Errorf("comes to %s before the end of the last series", c.name)
		}
		_, member := o.batch.Image.Meta.(messages.Member)
		if (member || o.batch.Err == nil) && !slices.ContainsFunc(c.unended, func(other *order) bool { return other.channel == o.channel }) {
			c.unended = append(c.unended, o)
		}
	}
	c.solve(o, m)
	return c.judge(o, m)
}

func (c *caller) giveBack(o *order, m *messages.Deliver) {
	var returned []messages.LeaseID
	for _, loan := range m.Loans {
		if !c.drivers[loan.Lease.Device].lost && o.answer.err == nil {
			if err := o.answer.checkOutput(c.outletOf(o, loan.Name), loan, c.heap.bytes(loan.Lease.Memory), c.region); err != nil {
				c.failf("run %v %w", m.Run, err)
			}
		}
		if !slices.Contains(returned, loan.Lease.ID) {
			returned = append(returned, loan.Lease.ID)
		}
	}
	for _, id := range returned {
		c.send(c.engine.Cache, &messages.Return{Lease: id})
	}
}

// startInner reports whether it did, and the consumer is now waiting for that job.
func (c *caller) startInner() bool {
	inner := c.inner
	if c.inner = nil; inner == nil {
		return false
	}
	c.injected(c.name, "nested job")
	c.nesting = append(c.nesting, c)
	closed := inner.onClosed
	inner.onClosed = func() {
		c.stopWaiting()
		closed()
	}
	inner.start()
	return true
}

func (c *caller) stopWaiting() {
	if at := slices.Index(c.nesting, c); at >= 0 {
		c.nesting = slices.Delete(c.nesting, at, at+1)
		c.at(c.now, c.name, c.waiting)
	}
}

func (c *caller) finished(batch *messages.Batch) {
	if o := c.orderOf(batch); o != nil {
		if o.finished || !c.killed && slices.Index(c.orders, o) >= c.delivered {
			c.failf("%s has a batch finished twice, or with no outcome", c.name)
		}
		o.finished = true
	}
	if batch.Data != nil {
		// It is the caller's again, who may write anything there.
		(&block{data: batch.Data}).poison()
		c.ask(&messages.Register{ReplyTo: c.operator, Data: batch.Data, Undo: true})
	}
	c.client.Finished()
	c.nextChore()
}

func (c *caller) close(err error) {
	switch {
	case c.closed || c.killed && err == nil || !c.killed && !c.killing && err != nil || slices.ContainsFunc(c.orders, func(o *order) bool { return !o.finished }):
		c.failf("%s is closed twice, too early, or with the wrong error", c.name)
	case err == nil && (len(c.unended) > 0 || c.delivered < max(c.job.Batches, 1)):
		c.failf("%s is closed with no error, and lacks a result or the end of a series", c.name)
	}
	c.closed = true
	c.nextChore()
	if c.inner != nil {
		c.inner.start() // it had no result to start that at
	}
	c.onClosed()
}
