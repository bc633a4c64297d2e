package actors

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
)

// A moduleActor runs the steps of one node, for many runs at once.
type moduleActor struct {
	engine            *Engine
	pipeline, planner messages.Address
	steps             map[messages.RunID]*step

	self messages.Address
	out  messages.Outbox
}

func (a *moduleActor) Receive(ctx actor.Context) {
	run, ok := runOf(ctx.Message())
	if !ok {
		return
	}
	a.self, a.out = ctx.Self(), outboxOr(a.out, ctx)
	switch m := ctx.Message().(type) {
	case *Process:
		s := &m.Route.(*assignment).step
		a.steps[run] = s
		s.begin(a, m)
	case *messages.Abort:
		// The pipeline drains the devices and the planner, and then has the ledger take back the run's leases.
		delete(a.steps, run)
		a.out.Send(a.pipeline, &messages.Aborted{Run: run})
	default:
		if s := a.steps[run]; s != nil {
			s.handle(m)
		}
	}
}

// crash leaves a run whose module panicked to the supervisor.
func (a *moduleActor) crash(run messages.RunID, err error) {
	name := a.steps[run].Stage.Name
	delete(a.steps, run)
	panic(&Crashed{Run: run, Err: fmt.Errorf("%s: %w", name, err)})
}

// runOf returns the run that a message to a module actor is about.
func runOf(message any) (messages.RunID, bool) {
	switch m := message.(type) {
	case *Process:
		return m.Run, true
	case *protocol.Called:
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
