package actors

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
)

// A planner is the actor that runs the code of a pipeline's modules: their descriptions, plans and
// readers, one at a time. It decides nothing, and is to that code what a driver is to kernels.
type planner struct{}

func (planner) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *protocol.Call:
		ctx.Send(m.ReplyTo, &protocol.Called{Run: m.Run, Err: catching(m.Do)})
	case *messages.Drain:
		// The run's calls came before this.
		ctx.Send(m.ReplyTo, &messages.Drained{Run: m.Run})
	}
}

func catching(do func() error) (err error) {
	defer messages.CatchPanic(&err)
	return do()
}
