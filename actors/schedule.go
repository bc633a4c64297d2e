package actors

import (
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A schedule is one run's graph, and how far the run has come in it. Position 0 is the first source.
//
// Work is pulled from the goals: a stage runs when a goal needs it and the run does not hold its
// outputs. The same rule skips what is cached and recomputes what was lost.
type schedule struct {
	stages []modules.Stage
	nodes  []node

	// lent holds the outputs that the caller borrows.
	lent []loan

	// caches says that outputs are known by their content. That of an unnamed batch is unknown.
	caches bool

	// reservation is the most host memory that the run can hold, on any route and in any order. Its sources
	// take leased of it, what the caller borrows takes lends, and the states that it leaves take states.
	reservation, leased, lends, states int64
}

type loan struct {
	name string
	modules.Outlet
}

type node struct {
	key       messages.Key
	consumers []int

	// A goal is wanted for itself: it measures something, is lent, or nothing consumes it.
	goal bool

	// scratch is what its whole step needs on the CPU. Beside that step, the run may hold fixed
	// and its sources.
	scratch, fixed int64

	done     bool
	held     bool // the run retains its outputs
	looked   bool // the cache was asked, and did not have them
	measured bool // it has been done once
	measures []messages.Measure
	device   messages.DeviceID // where its outputs were made

	// assignment is its next step, if that has been planned.
	assignment *assignment
}

func (s *schedule) isLent(position int) bool {
	return slices.ContainsFunc(s.lent, func(l loan) bool { return l.Step == position })
}

// findGoals plans each stage for the CPU at its greatest capacity, to see what it needs and whether it measures.
func (s *schedule) findGoals(cpu kernels.Target, keepsStates bool) error {
	s.nodes = make([]node, len(s.stages))
	for i := len(s.stages) - 1; i > 0; i-- {
		stage, n := &s.stages[i], &s.nodes[i]
		if n.done = stage.Fused && len(n.consumers) == 0 && !s.isLent(i); n.done || stage.Source {
			continue
		}
		plan, err := stage.Plan(cpu, math.MaxInt32)
		if err != nil {
			return fmt.Errorf("%s: %w", stage.Name, err)
		}
		for j := range plan.Slots {
			slot := &plan.Slots[j]
			// Some frames of an input are copied before the step, once it is known which.
			picked := slot.Role == modules.RoleInput && stage.Selective && stage.Inputs[slot.Input].Frames > 1
			switch size := messages.Footprint(slot.Bytes); {
			case slot.Role == modules.RoleNewState && keepsStates:
				// A step that is computed again leaves its state in scratch.
				s.states, n.scratch = s.states+size, n.scratch+size
			case picked || slot.Role != modules.RoleInput && slot.Role != modules.RoleOutput && slot.Role != modules.RoleConstant:
				n.scratch += size
			}
		}
		n.goal = len(n.consumers) == 0 || plan.Read != nil || stage.Traits.Ordered || stage.Selects || s.isLent(i)
		for _, from := range stage.From {
			s.nodes[from].consumers = append(s.nodes[from].consumers, i)
		}
	}
	return nil
}

// countOutputs counts for each step the outputs that may be held while it runs.
func (s *schedule) countOutputs(chains bool) {
	base := s.states
	for i := 1; i < len(s.nodes); i++ {
		stage, n := &s.stages[i], &s.nodes[i]
		size := messages.Footprint(stage.Output.Bytes())
		for j := range stage.Named {
			if stage.Named[j].Wanted {
				size += messages.Footprint(stage.Named[j].Bytes())
			}
		}
		switch early := chains && stage.Traits.Reusable; {
		case stage.Source, n.done:
		case len(n.consumers) == 0 && !s.isLent(i):
			n.fixed += size
		case !n.goal && !early && len(n.consumers) == 1 && len(s.stages[n.consumers[0]].From) == 1:
			n.fixed += size
			s.nodes[n.consumers[0]].fixed += size
		default:
			base += size
		}
	}
	for i := range s.nodes {
		s.nodes[i].fixed += base
	}
	for _, l := range s.lent {
		s.lends += messages.Footprint(s.stages[l.Step].Gives(l.Port).Bytes())
	}
}

// reserve makes room for the largest step. If that is over the budget and the pictures alone are not,
// steps on the CPU must tile.
func (s *schedule) reserve(leased, budget int64) {
	// The states that the run starts from lie beside its reservation.
	s.leased, budget = leased, budget-s.states
	for i := range s.nodes {
		n := &s.nodes[i]
		s.reservation = max(s.reservation, leased+n.fixed, min(leased+n.fixed+n.scratch, budget))
	}
}

// firstGoal returns the position of the first that is not met, or else the number of stages.
func (s *schedule) firstGoal() (position int) {
	for position < len(s.nodes) && (!s.nodes[position].goal || s.nodes[position].done) {
		position++
	}
	return position
}

// next returns the stage to deal with, and whether to look it up first. It returns 0 when all goals are met.
func (s *schedule) next() (position int, lookup bool) {
	for position = s.firstGoal(); position < len(s.nodes); {
		n, stage := &s.nodes[position], &s.stages[position]
		n.done = false
		missing := slices.IndexFunc(stage.From, func(from int) bool { return !s.nodes[from].held })
		switch {
		case !n.looked && (stage.Constant || s.caches && missing >= 0):
			return position, true
		case missing < 0:
			return position, false
		}
		position = stage.From[missing]
	}
	return 0, false
}

// finish notes that a stage has run, and whether the run retains its outputs.
func (s *schedule) finish(position int, measures []messages.Measure, held bool) {
	n, stage := &s.nodes[position], &s.stages[position]
	n.done, n.held, n.looked, n.measured, n.measures, n.assignment = true, held, false, true, measures, nil
	for i := range measures {
		measures[i].Node, measures[i].Step, measures[i].Frames = stage.Node, position, stage.Frames
	}
}

// spent lets go of the outputs that no stage will take, and returns their keys. The caller's stay,
// and so do the sources, that those can be recomputed from.
func (s *schedule) spent(all bool) (keys []messages.Key) {
	pending := func(consumer int) bool { return !s.nodes[consumer].done }
	for i := 1; i < len(s.nodes); i++ {
		if n := &s.nodes[i]; n.held && !s.stages[i].Source && !s.isLent(i) && (all || !slices.ContainsFunc(n.consumers, pending)) {
			n.held = false
			keys = s.appendKeys(keys, i)
		}
	}
	// Another stage with the same content may still hold an entry.
	return slices.DeleteFunc(keys, func(key messages.Key) bool {
		return s.caches && slices.ContainsFunc(s.nodes, func(n node) bool { return n.held && sameStep(n.key, key) })
	})
}

// lose notes that an entry has no valid copy left, and returns it with the others that its step made.
func (s *schedule) lose(key messages.Key) (keys []messages.Key) {
	for i := range s.nodes {
		if n := &s.nodes[i]; sameStep(n.key, key) {
			n.held, n.done = false, n.done && !s.isLent(i)
			keys = s.appendKeys(keys, i)
		}
	}
	return keys
}

func (s *schedule) measured(position int) (measures []messages.Measure, done bool) {
	if position >= len(s.nodes) {
		return nil, false
	}
	return s.nodes[position].measures, s.nodes[position].measured
}

// selected reports whether it is settled which frames a stage runs on.
func (s *schedule) selected(position int) bool {
	for i := 0; i < position && s.stages[position].Selective; i++ {
		if s.stages[i].Selects && !s.nodes[i].measured && !s.stages[i].LeftOut() {
			return false
		}
	}
	return true
}
