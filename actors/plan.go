package actors

import (
	"errors"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// What in this file calls a module's code is done within a call, and so on the planner's goroutine.

// An assignment is a step for a module actor, and the route to try first if the run stays on its device.
// Without one the module actor plans the step itself, and so meets whatever is wrong with it.
type assignment struct {
	task
	device messages.DeviceID

	// The route may have been planned for another run. The needs and the stages are this one's.
	planned *route
	needs   []messages.Need
	stages  []modules.Stage

	// overflows are those that the step met.
	overflows []overflow

	// The memory of what is made of it.
	fewInputs [2]messages.Key
	process   Process
	step      step
}

// prepare works out what the run needs, before its sources are filled.
func (r *run) prepare() error {
	if err := r.bind(r.result.Batch); err != nil {
		return err
	}
	if err := r.findGoals(r.engine.devices[messages.Host].Target, r.kind == messages.Streaming); err != nil {
		return err
	}
	r.countOutputs(r.mayChain())
	return nil
}

func (r *run) bind(batch *messages.Batch) error {
	stages, last, err := r.setup.binder.Bind(batch, r.measured)
	if err != nil {
		return err
	}
	r.stages, r.lent = stages, nil
	if r.job.Output != messages.NoOutput {
		if last == 0 {
			return errors.New("no module gives a picture to borrow")
		}
		r.lent = append(r.lent, loan{Outlet: modules.Outlet{Step: last}})
	}
	for i, outlet := range r.setup.lent {
		r.lent = append(r.lent, loan{r.job.Lend[i], outlet})
	}
	return nil
}

// rebound follows the binding of the graph to the filled sources, or to the frames that a step selected.
func (r *run) rebound() {
	r.stale = false
	for i := range r.nodes {
		n, stage := &r.nodes[i], &r.stages[i]
		n.assignment, n.done, n.goal = nil, n.done || stage.LeftOut(), n.goal || r.isLent(i) && !stage.Source
	}
}

// mayChain reports whether a GPU may ever take several of the run's steps together.
func (r *run) mayChain() bool {
	return r.kind == messages.Streaming && len(r.engine.devices) > 1
}

// planNext assigns the next step. The reusable ones that can follow it on the same GPU may join its route.
func (r *run) planNext() error {
	if r.stale {
		if err := r.bind(&r.inputs); err != nil {
			return err
		}
		r.rebound()
	}
	first, lookup := r.next()
	if r.position = first; first == 0 || lookup || r.stages[first].Traits.Ordered && r.turnAt(first) == nil {
		return nil
	}
	head := r.assign(&assignment{}, first)
	r.nodes[first].assignment = head
	steps, on := r.addStep(nil, new(head.task))
	if steps == nil {
		return nil
	}
	for i := first + 1; i < len(r.nodes) && r.chains && on != messages.Host && !r.stages[first].Constant; i++ {
		stage := &r.stages[i]
		if r.nodes[i].done || !stage.Traits.Reusable || stage.Traits.Ordered || stage.Constant || !r.selected(i) || !r.canFollow(steps, stage) {
			continue
		}
		if longer, next := r.addStep(steps, new(r.taskAt(i, nil))); next == on {
			steps = longer
		}
	}
	head.planned = newRoute(on, steps...)
	r.keepInside(head.planned)
	head.needs = head.planned.needs
	return nil
}

func (r *run) assign(a *assignment, position int) *assignment {
	a.task, a.device, a.stages, a.overflows = r.taskAt(position, a.fewInputs[:0]), r.device, r.stages, nil
	return a
}

// taskAt appends the task's inputs to spare.
func (r *run) taskAt(position int, spare []messages.Key) task {
	stage := &r.stages[position]
	made := task{position: position, stage: stage, output: r.nodes[position].key, inputs: spare, capacity: r.plannedWith.items[position]}
	for _, from := range stage.Takes {
		made.inputs = append(made.inputs, portKey(r.nodes[from.Step].key, from.Port))
	}
	if t := r.turnAt(position); t != nil {
		made.stage = new(*stage)
		made.stage.Failed, made.stage.Position = r.failedBefore(position), r.before
		if _, group := r.setup.graph.Reduction(); r.isReduced(position) {
			made.stage.Position = (r.before + group - 1) / group
		}
		if made.stage.Module, made.oldState = t.module, t.from; !t.passed && r.kind == messages.Streaming {
			made.newState = r.stateKey(position)
		}
	}
	return made
}

// addStep adds nothing if the module fails to make a plan.
func (r *run) addStep(steps []piece, t *task) (_ []piece, on messages.DeviceID) {
	_ = catching(func() error { // the module actor meets it again, and reports it
		plan, device, err := r.engine.planWhole(t, firstChoice(t.stage, r.device, r.kind))
		if err == nil {
			steps, on = append(steps, piece{task: t, plan: plan}), device
		}
		return err
	})
	return steps, on
}

func firstChoice(stage *modules.Stage, device messages.DeviceID, kind messages.Kind) messages.DeviceID {
	if kind == messages.Preview && stage.Traits.CPUInPreview {
		return messages.Host
	}
	return device
}

// canFollow reports whether a stage's inputs are there, or will be once a chain's steps have run. A list
// that may overflow is of no use until its reader has seen it.
func (r *run) canFollow(chain []piece, stage *modules.Stage) bool {
	return !slices.ContainsFunc(stage.From, func(from int) bool {
		maker := pieceAt(chain, from)
		return maker == nil && !r.nodes[from].held || maker != nil && maker.plan.Capacity > 0
	})
}

// pieceAt returns the step of a chain that computes the stage at a position, or nil.
func pieceAt(chain []piece, position int) *piece {
	for i := range chain {
		if chain[i].position == position {
			return &chain[i]
		}
	}
	return nil
}

// keepInside turns into scratch the outputs that only the steps of a chain read.
func (r *run) keepInside(chain *route) {
	outside := func(consumer int) bool { return !r.nodes[consumer].done && pieceAt(chain.pieces(), consumer) == nil }
	for i := 0; chain.chained() && i < len(chain.pieces()); i++ {
		if p := &chain.pieces()[i]; !r.isLent(p.position) && !slices.ContainsFunc(r.nodes[p.position].consumers, outside) {
			chain.dropOutputs(p)
		}
	}
}
