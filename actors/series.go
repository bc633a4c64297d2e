package actors

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// concluders returns the positions of the steps that have a value at the end of a series.
func concluders(graph *modules.Graph) (positions []int) {
	for i, stage := range graph.Steps() {
		if _, ok := stage.Module.(modules.Concluder); ok {
			positions = append(positions, i)
		}
	}
	return positions
}

// endSeries is all that a run does which stands for the end of a series. In its turn it takes away
// the states of that series, and then borrows them on the host.
func (r *run) endSeries() {
	positions := concluders(r.setup.graph)
	if slices.ContainsFunc(positions, func(position int) bool { return !r.isNext(position) }) {
		r.queue()
		return
	}
	r.stages = r.setup.graph.Steps()
	var needs []messages.Need
	for _, position := range positions {
		configured := r.stages[position].Module
		t := r.takeTurn(position, configured)
		t.passed = true
		delete(r.job.states, r.stateName(position, configured))
		if r.leaveState(t.from); t.from != nil && t.from.bytes > 0 {
			needs = append(needs, messages.Need{Kind: messages.NeedInput, Key: t.from.key})
		}
	}
	r.phase = borrowingStates
	r.out.Send(r.engine.Cache, &messages.Acquire{Run: r.id, ReplyTo: r.self, Needs: needs})
	r.job.wake()
}

func (r *run) borrowedStates(answer any) {
	if denied, ok := answer.(*messages.Denied); ok {
		r.fail(denied.Cause)
		return
	}
	leases := answer.(*messages.Granted).Leases
	r.leases = appendIDs(nil, leases)
	r.call(concluding, func() error {
		for _, t := range r.turns {
			var content []byte
			if t.from != nil && t.from.bytes > 0 {
				content, leases = leases[0].Memory.Bytes(), leases[1:]
			}
			if err := catching(func() error { return r.concludeStep(t, content) }); err != nil {
				return fmt.Errorf("%s: %w", r.stages[t.position].Name, err)
			}
		}
		return nil
	})
}

func (r *run) concludeStep(t *turn, content []byte) error {
	module, ok := t.module.(modules.Concluder)
	if !ok {
		return fmt.Errorf("was followed by a %T, which cannot conclude the series", t.module)
	}
	if value := module.Conclude(content); value != nil {
		r.result.Measures = append(r.result.Measures, messages.Measure{Node: r.stages[t.position].Node, Step: t.position, Values: []any{value}})
	}
	return nil
}

func (r *run) concluded() {
	r.out.Send(r.engine.Cache, &messages.Settle{Run: r.id, Leases: r.leases})
	r.becomeReady()
}

func appendIDs(ids []messages.LeaseID, leases []messages.Lease) []messages.LeaseID {
	ids = slices.Grow(ids, len(leases))
	for i := range leases {
		ids = append(ids, leases[i].ID)
	}
	return ids
}
