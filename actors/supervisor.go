package actors

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
)

// A supervisor is the actor of a pipeline, and the parent of its planner and module actors.
type supervisor struct {
	machineActor
	pipeline *pipeline
}

func (s *supervisor) Receive(ctx actor.Context) {
	if _, ok := ctx.Message().(*actor.Started); ok {
		p := s.pipeline
		p.self, p.planner = ctx.Self(), ctx.Spawn(p.engine.props(p.name+protocol.Planner, planner{}))
		p.spawnModule = func(position int) messages.Address {
			name := fmt.Sprintf("%s.module%d", p.name, position)
			child := &moduleActor{engine: p.engine, out: p.engine.outbox(name), pipeline: p.self, planner: p.planner, steps: map[messages.RunID]*step{}}
			return ctx.Spawn(p.engine.props(name, child))
		}
	}
	s.machineActor.Receive(ctx)
}

// HandleFailure resumes a module actor that panicked, since its other runs are unharmed, and fails
// the run that it was working on.
func (s *supervisor) HandleFailure(
	system *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any,
) {
	parent.ResumeChildren(child)
	if crashed, ok := reason.(*Crashed); ok {
		system.Root.Send(s.pipeline.self, crashed)
	} else {
		s.broken(fmt.Errorf("a module actor failed: %v", reason))
	}
}

// Crashed is the reason that a module actor fails with. The actor has forgotten the run, and the
// run's leases and queued work are as the panic left them.
type Crashed struct {
	Run messages.RunID
	Err error
}
