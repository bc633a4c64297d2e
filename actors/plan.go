package actors

import (
	"errors"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// What this file does to a run, it does within a call, and so on the planner's goroutine.

// An assignment is a step for a module actor, and the route to try first if the run stays on its device.
// Without one the module actor plans the step itself, and so meets whatever is wrong with it.
type assignment struct {
	task
	device messages.DeviceID
	route  *route
}

func (r *run) bind(batch *messages.Batch) error {
	stages, last, err := r.setup.binder.Bind(batch, r.measured)
	if err != nil {
		return err
	}
	r.stages, r.lent = stages, r.lent[:0]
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

// rebind follows the filling of the sources, and each step whose results select frames.
func (r *run) rebind() error {
	if err := r.bind(&r.inputs); err != nil {
		return err
	}
	r.stale = false
	for i := range r.nodes {
		n, stage := &r.nodes[i], &r.stages[i]
		n.assignment, n.done, n.goal = nil, n.done || stage.LeftOut(), n.goal || r.isLent(i) && !stage.Source
	}
	return nil
}

// mayChain reports whether a GPU may ever take several of the run's steps together.
func (r *run) mayChain() bool {
	return r.kind == messages.Streaming && len(r.engine.devices) > 1
}

// planAhead assigns the next step, and any reusable ones that can be seen to follow it. Those for the
// same GPU join its route if chain is set.
func (r *run) planAhead(device messages.DeviceID, chain bool) error {
	if r.stale {
		if err := r.rebind(); err != nil {
			return err
		}
	}
	first, lookup := r.next()
	if first == 0 || lookup || r.stages[first].Traits.Ordered && r.turnAt(first) == nil {
		return nil
	}
	head, plan, on := r.planStage(first, device)
	r.nodes[first].assignment = head
	if plan == nil {
		return nil
	}
	steps := append(make([]piece, 0, 4), piece{task: &head.task, plan: plan})
	chain = chain && on != messages.Host && !r.stages[first].Constant
	for i := first + 1; i < len(r.nodes); i++ {
		stage, n := &r.stages[i], &r.nodes[i]
		if n.done || n.assignment != nil || !stage.Traits.Reusable || stage.Traits.Ordered || stage.Constant || !r.selected(i) || r.caches {
			continue
		}
		switch next, plan, on := r.planStage(i, device); {
		case plan == nil:
		case on == messages.Host:
			next.route, n.assignment = newRoute(on, piece{task: &next.task, plan: plan}), next
		case chain && r.canFollow(steps, stage):
			steps = append(steps, piece{task: &next.task, plan: plan})
		}
	}
	head.route = newRoute(on, steps...)
	r.keepInside(head.route)
	return nil
}

// planStage returns no plan if the module fails to make one.
func (r *run) planStage(position int, device messages.DeviceID) (a *assignment, plan *modules.Plan, on messages.DeviceID) {
	stage := &r.stages[position]
	a = &assignment{device: device, task: task{
		position: position, stage: stage, output: r.nodes[position].key, inputs: make([]messages.Key, len(stage.Takes)),
		capacity: r.memory.usualCapacity(position),
	}}
	for i, from := range stage.Takes {
		a.inputs[i] = portKey(r.nodes[from.Step].key, from.Port)
	}
	if t := r.turnAt(position); t != nil {
		a.stage = new(*stage)
		if a.stage.Module, a.oldState = t.module, t.from; !t.passed && r.kind == messages.Streaming {
			a.newState = r.stateKey(position)
		}
	}
	err := catching(func() (err error) {
		plan, on, err = r.engine.planWhole(&a.task, firstChoice(stage, device, r.kind))
		return err
	})
	if err != nil {
		return a, nil, on
	}
	return a, plan, on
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
