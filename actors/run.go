package actors

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pixelbaton/baton/messages"
)

// After so many of its entries were lost, a run goes on with the CPU, where nothing can be.
const maxLosses = 3

// A phase says what a run waits for.
type phase uint8

const (
	announced  phase = iota
	admitting        // the ledger's answer for its input
	filling          // the client
	looking          // the ledger's answer to a Lookup
	queued           // older runs to pass an ordered stage
	processing       // a module actor
	computed         // its turn to borrow the output where it lies
	borrowing        // the ledger's answer for its output
	ready            // older runs to be delivered
	delivered        // the client's Consumed
	aborting         // a module actor to forget it
	draining         // the devices
	ending           // the ledger's RunEnded
)

// A run is one batch on its way through a graph.
type run struct {
	*pipeline
	schedule
	job    *job
	id     messages.RunID
	phase  phase
	result *messages.Deliver

	inputNeed  messages.Need
	inputLease messages.Lease
	position   int // of the stage in hand

	origin *messages.DeviceID // the GPU on which the caller gave the input
	device messages.DeviceID
	placed bool
	busy   time.Duration
	losses int
	over   bool // it will start no more steps

	// outputOn is where the output is borrowed.
	outputOn  messages.DeviceID
	undrained int
}

func (r *run) handle(message any) {
	switch m := message.(type) {
	case *messages.Granted, *messages.Cached, *messages.Denied:
		switch r.phase {
		case admitting:
			r.admitted(m)
		case looking:
			r.lookedUp(m)
		case borrowing:
			r.borrowed(m)
		}
	case *messages.Filled:
		r.filled(m)
	case *messages.Processed:
		if r.phase == processing {
			r.processed(m)
		}
	case *Crashed:
		if r.phase == processing {
			r.result.Err = m.Err
			r.drain()
		}
	case *messages.Aborted:
		r.drain()
	case *messages.Drained:
		if r.undrained--; r.undrained == 0 {
			r.end()
		}
	case *messages.Consumed:
		if r.phase == delivered {
			r.end()
		}
	case *messages.RunEnded:
		r.ended()
	}
}

// advance starts whatever the run needs next.
func (r *run) advance() {
	var lookup bool
	switch r.position, lookup = r.next(r.caches()); {
	case r.position == 0:
		r.unplace()
		r.release(r.letGo())
		r.conclude()
	case lookup:
		r.phase = looking
		r.out.Send(r.engine.Cache, &messages.Lookup{Run: r.id, ReplyTo: r.self, Key: r.nodes[r.position].key})
	default:
		r.process()
	}
}

func (r *run) lookedUp(answer any) {
	if cached, ok := answer.(*messages.Cached); ok {
		stage, made := &r.stages[r.position], cached.Value.(*product)
		r.result.Reports = append(r.result.Reports,
			messages.Report{Node: stage.Name, Inputs: stage.Inputs, Output: stage.Output, Device: made.device, Cached: true})
		r.made(made.device, made.values)
		return
	}
	r.nodes[r.position].looked = true
	r.advance()
}

func (r *run) process() {
	stage, n := &r.stages[r.position], &r.nodes[r.position]
	if stage.Traits.Ordered && !r.takeTurn() {
		r.phase = queued
		return
	}
	m := &Process{
		Run: r.id, Stage: stage, Output: n.key, Inputs: make([]messages.Key, len(stage.From)),
		Device: r.place(), Kind: r.kind, Cache: r.caches(), Room: r.reservation - n.fixed,
	}
	for i, from := range stage.From {
		m.Inputs[i] = r.nodes[from].key
	}
	if stage.Traits.Tiles {
		m.Helpers = r.placer.helpers(m.Device)
	}
	r.phase = processing
	r.out.Send(r.module(r.position), m)
}

func (r *run) pixels() int {
	in := &r.stages[0].Output
	return max(in.Width*in.Height*in.Frames, 1)
}

// place returns the run's device. A run stays where it is, with its entries, while that device is in use.
func (r *run) place() messages.DeviceID {
	if r.placer.retired(r.device) || r.losses >= maxLosses {
		r.busy = 0
		r.unplace()
	}
	if r.losses >= maxLosses {
		r.device = messages.Host
	} else if !r.placed {
		r.device, r.placed = r.placer.place(r.pixels(), cmp.Or(r.origin, r.home)), true
		if home := r.device; r.kind != messages.Streaming {
			r.home = &home
		}
	}
	return r.device
}

func (r *run) unplace() {
	if r.placed {
		r.placer.done(r.device, r.pixels(), r.busy)
		r.placed, r.busy = false, 0
	}
}

func (r *run) processed(m *messages.Processed) {
	if cause := m.Report.Fallback; cause != nil && (cause.Reason == messages.DeviceLost || cause.Reason == messages.DeviceRetired) {
		r.placer.retire(r.device)
	}
	lost := m.Lost != messages.Key{}
	if !lost || m.Report.Fallback != nil {
		r.result.Reports = append(r.result.Reports, m.Report)
	}
	// Work that ends together with earlier work has no time to itself, and still counts as measured.
	r.busy += max(m.Report.Busy, 1)
	switch {
	case m.Err != nil:
		r.fail(m.Err)
	case lost:
		r.recompute(m.Lost)
	default:
		if r.stages[r.position].Traits.Ordered {
			r.passTurn(m.Next)
		}
		r.made(m.Report.Device, m.Values)
	}
}

func (r *run) made(device string, values []any) {
	if r.position == r.output && r.job.Output == messages.OutputInPlace {
		r.outputOn = r.engine.deviceNamed(device)
	}
	if r.caches() {
		r.remember(r.position, r.nodes[r.position].key)
	}
	r.release(r.schedule.finish(r.position, values))
	r.advance()
}

func (r *run) release(keys []messages.Key) {
	if keys = slices.DeleteFunc(keys, r.stillHeld); len(keys) > 0 {
		r.out.Send(r.engine.Cache, &messages.Release{Run: r.id, Keys: keys})
	}
}

func (r *run) recompute(key messages.Key) {
	source := key == r.nodes[0].key
	if source && r.result.Batch.Fill == nil {
		r.fail(errors.New("the input lay only on a GPU, and can no longer be read"))
		return
	}
	r.losses++
	r.lose(key)
	r.release([]messages.Key{key})
	if source {
		// It was found in the cache, with no copy on the host.
		r.acquireInput()
	} else {
		r.advance()
	}
}

// conclude follows the last step. A lease on a GPU is taken only at the head of the line, since
// an older run may need that memory and could not spill it.
func (r *run) conclude() {
	r.result.Values = make([][]any, len(r.nodes))
	for i := range r.nodes {
		if r.result.Values[i] = r.nodes[i].values; r.nodes[i].values != nil {
			r.result.Measures = append(r.result.Measures, messages.Measure{Node: r.stages[i].Node, Step: i, Values: r.nodes[i].values})
		}
	}
	switch {
	case r.output == 0:
		r.phase = ready
	case r.outputOn == messages.Host:
		r.borrowOutput()
	default:
		r.phase = computed
	}
	r.deliver(r.job)
}

func (r *run) borrowOutput() {
	r.phase = borrowing
	need := messages.Need{Kind: messages.NeedInput, Device: r.outputOn, Key: r.nodes[r.output].key}
	r.out.Send(r.engine.Cache, &messages.Acquire{Run: r.id, ReplyTo: r.self, Needs: []messages.Need{need}})
}

func (r *run) borrowed(answer any) {
	switch m := answer.(type) {
	case *messages.Granted:
		if len(m.Uploads) > 0 {
			// The picture was spilled meanwhile, so the host is where it lies.
			r.out.Send(r.engine.Cache, &messages.Settle{Run: r.id, Leases: []messages.LeaseID{m.Leases[0].ID}})
			r.outputOn = messages.Host
			r.borrowOutput()
			return
		}
		r.result.Output, r.result.Lease, r.result.Fetching = r.stages[r.output].Output, m.Leases[0], m.Fetching
		r.phase = ready
		r.deliver(r.job)
	case *messages.Denied:
		switch {
		case m.Cause.Reason == messages.InputLost:
			r.recompute(m.Key)
		case r.outputOn != messages.Host:
			r.outputOn = messages.Host
			r.borrowOutput()
		default:
			r.fail(m.Cause)
		}
	}
}

// fail ends a run that holds no lease. It gives up its memory at once, and its error waits its turn.
func (r *run) fail(err error) {
	r.result.Err, r.result.Values = err, nil
	r.end()
}

// stop is the killswitch. It takes the shortest way to a state in which nothing touches the run's buffers.
func (r *run) stop() {
	switch r.phase {
	case processing:
		r.phase = aborting
		r.out.Send(r.module(r.position), &messages.Abort{Run: r.id})
	case filling, draining, ending:
		// What it waits for ends it.
	case ready:
		r.result.Lease = messages.Lease{}
		r.end()
	default:
		r.end()
	}
}

func (r *run) drain() {
	r.phase, r.undrained = draining, len(r.engine.devices)
	for _, d := range r.engine.devices {
		r.out.Send(d.address, &messages.Drain{Run: r.id, ReplyTo: r.self})
	}
}

func (r *run) end() {
	r.busy = 0
	r.unplace()
	r.phase = ending
	r.out.Send(r.engine.Cache, &messages.EndRun{Run: r.id, ReplyTo: r.self, Keep: r.result.Lease.ID})
	r.over = true
	r.job.wake()
}

// ended follows the ledger's last word on a run. One that failed has yet to deliver its error.
func (r *run) ended() {
	if slices.Contains(r.job.undelivered, r) {
		r.phase = ready
		r.deliver(r.job)
		return
	}
	r.pipeline.finish(r)
}
