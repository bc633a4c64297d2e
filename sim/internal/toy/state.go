package toy

import (
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// planRunning plans Running and Total. The state is a picture, in which each frame leaves its mark.
func (o Op) planRunning(step *modules.Step) {
	in := step.Inputs[0]
	before, after := step.State(4 * int64(in.Width*in.Height))
	o.launch(step, func(g []grid) error {
		copy(g[2].words, g[1].words)
		g[0].visit(func(frame, x, y int) {
			sum := &g[2].words[y*in.Width+x]
			*sum = 3**sum + *g[0].at(frame, x, y) + int32(o.N)
			*g[3].at(frame, x, y) = *sum
		})
		return nil
	}, in, before, after, step.Output)
}

// concluding is Total.
type concluding struct{ Op }

// Conclude implements [modules.Concluder].
func (c concluding) Conclude(state []byte) any {
	hash := int32(len(state))
	for _, word := range kernels.View[int32](state) {
		hash = 31*hash + word
	}
	return hash
}

// Resume returns the module that has the state of one and the settings of another. Only a toy's settings ever change.
func Resume(successor, settings modules.Module) modules.Module {
	next, ok := settings.(Op)
	if !ok {
		return successor
	}
	next.carried = successor.(Op).carried
	return next
}
