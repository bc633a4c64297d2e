package actors

import (
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/messages"
)

// A capacity that an overflow raised is kept for so many steps, as neighbouring frames are alike.
const capacityPatience = 64

// A moduleActor runs the steps of one node, for many runs at once.
type moduleActor struct {
	engine   *Engine
	pipeline messages.Address
	steps    map[messages.RunID]*step

	// spare holds steps that have ended, whose memory serves again.
	spare []*step

	capacity, capacityAge int

	// These hold for the message in hand.
	self messages.Address
	out  messages.Outbox
	now  time.Duration
}

func (a *moduleActor) Receive(ctx actor.Context) {
	run, ok := runOf(ctx.Message())
	if !ok {
		return
	}
	a.self, a.out, a.now = ctx.Self(), ctx, a.engine.config.Clock()
	if err := a.handle(run, ctx.Message()); err != nil {
		name := a.steps[run].Stage.Name
		delete(a.steps, run)
		panic(&Crashed{Run: run, Err: fmt.Errorf("%s: %w", name, err)})
	}
}

// runOf returns the run that a message to a module actor is about.
func runOf(message any) (messages.RunID, bool) {
	switch m := message.(type) {
	case *Process:
		return m.Run, true
	case *messages.Granted:
		return m.Run, true
	case *messages.Cached:
		return m.Run, true
	case *messages.Denied:
		return m.Run, true
	case *messages.Completed:
		return m.Run, true
	case *messages.Failed:
		return m.Run, true
	case *messages.Abort:
		return m.Run, true
	}
	return 0, false
}

func (a *moduleActor) handle(run messages.RunID, message any) (panicked error) {
	defer messages.CatchPanic(&panicked)
	switch m := message.(type) {
	case *Process:
		s := a.newStep()
		*s = step{moduleActor: a, Process: m, started: a.now, whole: s.whole}
		a.steps[run] = s
		s.begin()
	case *messages.Abort:
		// The pipeline drains the devices, and then has the ledger take back the run's leases.
		delete(a.steps, run)
		a.out.Send(a.pipeline, &messages.Aborted{Run: run})
	default:
		if s := a.steps[run]; s != nil {
			s.handle(m)
		}
	}
	return nil
}

func (a *moduleActor) newStep() (s *step) {
	last := len(a.spare) - 1
	if last < 0 {
		return &step{whole: &whole{}}
	}
	s, a.spare = a.spare[last], a.spare[:last]
	return s
}

// usualCapacity returns the capacity that a new step starts with.
func (a *moduleActor) usualCapacity() int {
	if a.capacityAge++; a.capacityAge > capacityPatience {
		a.capacity = 0
	}
	return a.capacity
}
