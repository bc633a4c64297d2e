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

// A memory is what a pipeline's calls remember from run to run. Only they touch it.
type memory struct {
	// packed is the largest packed input so far. Later ones get buffers as large, so that all share a pool.
	packed map[int]int64

	// lastInput is the latest source entry of an interactive pipeline, which a new version replaces.
	lastInput struct {
		name string
		key  messages.Key
	}

	capacities map[int]*capacity
}

// A capacity that an overflow raised is kept for so many steps, as neighbouring frames are alike.
// Each time that it proves to have been dropped too soon, it is kept twice as long.
const capacityPatience = 64

type capacity struct{ items, age, patience int }

// usualCapacity returns the capacity that a new step at a position starts with.
func (m *memory) usualCapacity(position int) int {
	c := m.capacities[position]
	if c == nil {
		return 0
	}
	if c.age++; c.age > c.patience {
		return 0
	}
	return c.items
}

func (m *memory) raiseCapacity(position, items int) {
	c := m.capacities[position]
	switch {
	case c == nil || c.age > 2*c.patience:
		c = &capacity{patience: capacityPatience}
		m.capacities[position] = c
	case c.age > c.patience:
		c.patience *= 2
	default:
		items = max(items, c.items)
	}
	c.items, c.age = items, 0
}
