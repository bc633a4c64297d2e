package actors

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// ErrSuperseded ends a job of an interactive pipeline that was given a newer one.
var ErrSuperseded = errors.New("superseded by a newer request")

// A pipeline is the state machine of a pipeline actor. It admits runs, places them, leads each
// through its graph one step at a time, and delivers the results in order.
type pipeline struct {
	engine *Engine
	name   string
	number int
	kind   messages.Kind

	self        messages.Address
	out         messages.Outbox
	spawnModule func(position int) messages.Address
	children    []messages.Address // by position in the graph

	jobs    []*job
	runs    map[messages.RunID]*run
	started int

	placer placer
	sketch modules.Plan // for sizing reservations

	// home is where an interactive pipeline's cached results lie.
	home *messages.DeviceID

	// lastInput is the latest source entry of an interactive pipeline, which a new version replaces.
	lastInput struct {
		name string
		key  messages.Key
	}

	// history holds the keys of an interactive pipeline's latest outputs at each position, newest last.
	history map[int][]messages.Key

	// packed is the largest packed input so far. Later ones get buffers as large, so that all share a pool.
	packed int64

	shutdown *messages.Shutdown
	idle     bool // and has said so
}

// A job is one client's batches, through one graph.
type job struct {
	*Open
	undelivered []*run // oldest first
	live        []*run
	ended       bool
	killed      error

	// successors holds, by position, the ordered modules as the last run to pass left them.
	successors map[int]modules.Module
}

func newPipeline(e *Engine, number int, kind messages.Kind) *pipeline {
	p := &pipeline{engine: e, name: fmt.Sprint("pipeline", number), number: number, kind: kind, runs: map[messages.RunID]*run{}, history: map[int][]messages.Key{}}
	// The first candidate wins a tie. So GPUs come before the CPU, and each pipeline begins with another.
	gpus := len(e.config.Devices) - 1
	for i := range gpus {
		p.placer.candidates = append(p.placer.candidates, candidate{id: messages.DeviceID(1 + (number-1+i)%gpus)})
	}
	if !e.config.Devices[messages.Host].Standby {
		p.placer.candidates = append(p.placer.candidates, candidate{id: messages.Host})
	}
	return p
}

// Handle takes one message.
func (p *pipeline) Handle(message any, out messages.Outbox) {
	p.out = out
	switch m := message.(type) {
	case *Open:
		p.open(m)
	case *messages.Announce:
		p.announce(p.job(m.Client), m.Batch)
	case *messages.End:
		j := p.job(m.Client)
		j.ended = true
		p.closeIfDone(j)
	case *messages.Kill:
		// The job may have closed while this was on its way.
		if j := p.job(m.Client); j != nil {
			p.kill(j, m.Cause)
		}
	case *messages.Shutdown:
		p.shutdown = m
		p.killAll(m.Cause)
		p.reportIfIdle()
	default:
		// Answers for a run that has ended are late, and hold nothing that the ledger has not taken back.
		if r := p.runs[subjectOf(m)]; r != nil {
			r.handle(m)
		}
	}
}

// subjectOf returns the run that a message to a pipeline is about.
func subjectOf(message any) messages.RunID {
	switch m := message.(type) {
	case *messages.Filled:
		return m.Run
	case *messages.Processed:
		return m.Run
	case *messages.Consumed:
		return m.Run
	case *messages.RunEnded:
		return m.Run
	case *messages.Aborted:
		return m.Run
	case *messages.Drained:
		return m.Run
	case *Crashed:
		return m.Run
	}
	run, _ := runOf(message)
	return run
}

func (p *pipeline) job(client messages.Address) *job {
	for _, j := range p.jobs {
		if j.Client.Equal(client) {
			return j
		}
	}
	return nil
}

func (p *pipeline) open(m *Open) {
	if p.kind != messages.Streaming {
		p.killAll(ErrSuperseded)
	}
	j := &job{Open: m, successors: map[int]modules.Module{}}
	p.jobs = append(p.jobs, j)
	if p.shutdown != nil {
		p.kill(j, p.shutdown.Cause)
		return
	}
	p.out.Send(m.Client, &messages.Credit{Batches: p.engine.config.Window, Pixels: p.engine.config.BatchPixels})
}

func (p *pipeline) announce(j *job, batch *messages.Batch) {
	if j.killed != nil {
		p.out.Send(j.Client, &messages.Finished{Batch: batch})
		return
	}
	p.started++
	id := messages.NewRunID(p.number, p.started)
	r := &run{pipeline: p, job: j, id: id, result: &messages.Deliver{Run: id, Batch: batch, Input: batch.Image}}
	p.runs[id] = r
	j.undelivered, j.live = append(j.undelivered, r), append(j.live, r)
	r.begin()
}

// deliver sends the results that are next in order.
func (p *pipeline) deliver(j *job) {
	for len(j.undelivered) > 0 {
		r := j.undelivered[0]
		if r.phase == computed {
			r.borrowOutput()
		}
		if r.phase != ready {
			return
		}
		j.undelivered = j.undelivered[1:]
		r.phase = delivered
		p.out.Send(j.Client, r.result)
	}
}

func (p *pipeline) killAll(cause error) {
	for _, j := range p.jobs {
		p.kill(j, cause)
	}
}

func (p *pipeline) kill(j *job, cause error) {
	if j.killed != nil {
		return
	}
	j.killed, j.undelivered = cause, nil
	p.out.Send(j.Client, &messages.Killed{Cause: cause})
	for _, r := range j.live {
		r.stop()
	}
}

// finish forgets a run that the ledger has ended.
func (p *pipeline) finish(r *run) {
	delete(p.runs, r.id)
	j := r.job
	j.live = slices.DeleteFunc(j.live, func(other *run) bool { return other == r })
	p.out.Send(j.Client, &messages.Finished{Batch: r.result.Batch})
	p.closeIfDone(j)
}

func (p *pipeline) closeIfDone(j *job) {
	if j.ended && len(j.live) == 0 {
		p.jobs = slices.DeleteFunc(p.jobs, func(other *job) bool { return other == j })
		p.out.Send(j.Client, &messages.Closed{Err: j.killed})
		p.reportIfIdle()
	}
}

func (p *pipeline) reportIfIdle() {
	if p.shutdown != nil && len(p.jobs) == 0 && !p.idle {
		p.idle = true
		p.out.Send(p.shutdown.ReplyTo, &messages.Idle{})
	}
}

// remember notes an output that an interactive pipeline has used. Only the last few at each position
// stay cached, so that dragging a slider reuses buffers and does not fill the whole budget.
func (p *pipeline) remember(position int, key messages.Key) {
	keys := append(slices.DeleteFunc(p.history[position], func(k messages.Key) bool { return k == key }), key)
	if len(keys) > p.engine.config.Generations {
		oldest := keys[0]
		keys, p.history[position] = keys[1:], nil
		if !slices.Contains(slices.Concat(slices.Collect(maps.Values(p.history))...), oldest) {
			p.out.Send(p.engine.Cache, &messages.Forget{Keys: []messages.Key{oldest}})
		}
	}
	p.history[position] = keys
}

func (p *pipeline) module(position int) messages.Address {
	for len(p.children) < position {
		p.children = append(p.children, p.spawnModule(len(p.children)+1))
	}
	return p.children[position-1]
}
