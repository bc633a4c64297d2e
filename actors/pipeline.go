package actors

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
)

// ErrSuperseded ends a job of an interactive pipeline that was given a newer one.
var ErrSuperseded = errors.New("superseded by a newer request")

// A pipeline is the state machine of a pipeline actor. It admits runs, places them, leads each
// through its graph, a step or a chain of steps at a time, and delivers the results in order.
type pipeline struct {
	engine *Engine
	name   string
	number int
	kind   messages.Kind

	self, planner messages.Address
	out           messages.Outbox
	spawnModule   func(position int) messages.Address
	children      []messages.Address // by position in the graph

	jobs            []*job
	runs            map[messages.RunID]*run
	opened, started int

	// reconfigured, once it has a graph, stands for that of each job that is not Fixed.
	reconfigured configuration

	// asked holds what follows each of the planner's calls that is for no run, oldest first.
	asked []func(err error)

	placer    placer
	overflows overflows
	spares    spares

	// packed holds by position the largest packed input so far. Later ones get buffers as large, so that
	// all share a pool.
	packed map[int]int64

	// lastInput is the latest source entry of an interactive pipeline, which a new version replaces.
	lastInput struct {
		name string
		key  messages.Key
	}

	// chainFrom is the first run whose steps may run together.
	chainFrom messages.RunID

	// home is where an interactive pipeline's cached results lie.
	home *messages.DeviceID

	// history holds the keys of an interactive pipeline's latest outputs at each position, newest last.
	history map[int][][]messages.Key

	shutdown *messages.Shutdown
	idle     bool // and has said so
}

func newPipeline(e *Engine, number int, kind messages.Kind) *pipeline {
	p := &pipeline{engine: e, name: fmt.Sprint("pipeline", number), number: number, kind: kind, runs: map[messages.RunID]*run{}, history: map[int][][]messages.Key{}}
	p.overflows, p.packed = newOverflows(), map[int]int64{}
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
		p.announce(p.job(m.Client), m)
	case *protocol.Reconfigure:
		p.reconfigure(m)
	case *protocol.Consult:
		c := p.reconfigured
		p.ask(func() error { return m.Do(c.graph, c.settings, c.version) }, func(err error) { p.out.Send(m.ReplyTo, &protocol.Called{Err: err}) })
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
		} else if called, ok := m.(*protocol.Called); ok {
			then := p.asked[0]
			p.asked = p.asked[1:]
			then(called.Err)
			p.reportIfIdle()
		}
	}
}

// ask has the planner run some code, unless the pipeline is shutting down.
func (p *pipeline) ask(do func() error, then func(err error)) {
	if p.shutdown != nil {
		then(p.shutdown.Cause)
		return
	}
	p.asked = append(p.asked, then)
	p.out.Send(p.planner, &protocol.Call{ReplyTo: p.self, Do: do})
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

func (p *pipeline) reportIfIdle() {
	if p.shutdown != nil && len(p.jobs)+len(p.asked) == 0 && !p.idle {
		p.idle = true
		p.out.Send(p.shutdown.ReplyTo, &messages.Idle{})
	}
}

// remember notes the outputs of a step that an interactive pipeline has used. Only the last few at each
// position stay cached, so that dragging a slider reuses buffers and does not fill the whole budget.
func (p *pipeline) remember(position int, keys []messages.Key) {
	if keys == nil {
		return
	}
	steps := append(slices.DeleteFunc(p.history[position], func(had []messages.Key) bool { return slices.Equal(had, keys) }), keys)
	if len(steps) > p.engine.config.Generations {
		oldest := steps[0]
		steps, p.history[position] = steps[1:], steps[1:]
		used := slices.Concat(slices.Concat(slices.Collect(maps.Values(p.history))...)...)
		if oldest = slices.DeleteFunc(oldest, func(key messages.Key) bool { return slices.Contains(used, key) }); len(oldest) > 0 {
			p.out.Send(p.engine.Cache, &messages.Forget{Keys: oldest})
		}
	}
	p.history[position] = steps
}

func (p *pipeline) module(position int) messages.Address {
	for len(p.children) < position {
		p.children = append(p.children, p.spawnModule(len(p.children)+1))
	}
	return p.children[position-1]
}
