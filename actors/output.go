package actors

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// conclude follows the last step. A lease on a GPU is taken only at the head of the line, since
// an older run may need that memory and could not spill it.
func (r *run) conclude() {
	r.unplace()
	r.gatherMeasures()
	r.lent = slices.DeleteFunc(slices.Clone(r.lent), func(l loan) bool { return r.stages[l.Step].LeftOut() })
	if len(r.lent) == 0 {
		r.becomeReady()
		return
	}
	r.release(r.spent(true))
	r.inPlace = r.job.InPlace || r.job.Output == messages.OutputInPlace
	if !slices.ContainsFunc(r.lent, func(l loan) bool { return r.lendOn(l) != messages.Host }) {
		r.borrowOutputs()
		return
	}
	r.phase = computed
	r.deliver(r.job)
}

func (r *run) gatherMeasures() {
	result := r.result
	result.Values, result.Measures = make([][]any, len(r.nodes)), make([]messages.Measure, 0, len(r.nodes))
	for i := range r.nodes {
		for j, m := range r.nodes[i].measures {
			if result.Measures = append(result.Measures, m); j == 0 {
				result.Values[i] = m.Values
			}
		}
	}
}

func (r *run) lendOn(l loan) messages.DeviceID {
	if r.inPlace {
		return r.nodes[l.Step].device
	}
	return messages.Host
}

func (r *run) keyOf(l loan) messages.Key {
	return portKey(r.nodes[l.Step].key, l.Port)
}

func (r *run) borrowOutputs() {
	var needs []messages.Need
	for _, l := range r.lent {
		if !slices.ContainsFunc(needs, func(need messages.Need) bool { return need.Key == r.keyOf(l) }) {
			needs = append(needs, messages.Need{Kind: messages.NeedInput, Device: r.lendOn(l), Key: r.keyOf(l)})
		}
	}
	r.phase = borrowing
	r.out.Send(r.engine.Cache, &messages.Acquire{Run: r.id, ReplyTo: r.self, Needs: needs})
}

func (r *run) borrowed(answer any) {
	switch m := answer.(type) {
	case *messages.Granted:
		if len(m.Uploads) > 0 {
			// An output was spilled meanwhile, so the host is where it lies.
			r.out.Send(r.engine.Cache, &messages.Settle{Run: r.id, Leases: appendIDs(nil, m.Leases)})
			r.inPlace = false
			r.borrowOutputs()
			return
		}
		r.lend(m)
		r.becomeReady()
	case *messages.Denied:
		switch {
		case m.Cause.Reason == messages.InputLost:
			r.recompute(m.Key)
		case r.inPlace:
			r.inPlace = false
			r.borrowOutputs()
		default:
			r.fail(m.Cause)
		}
	}
}

func (r *run) lend(m *messages.Granted) {
	r.result.Fetching, r.keeps = m.Fetching, appendIDs(nil, m.Leases)
	for _, l := range r.lent {
		stage, at := &r.stages[l.Step], slices.IndexFunc(m.Leases, func(lease messages.Lease) bool { return lease.Key == r.keyOf(l) })
		lent := messages.Loan{Name: l.name, Image: *stage.Gives(l.Port), Lease: m.Leases[at], Frames: stage.Frames}
		if r.result.Loans = append(r.result.Loans, lent); l.name == "" {
			r.result.Output, r.result.Lease = lent.Image, lent.Lease
		}
	}
}

// becomeReady gives up all but what the caller borrows, who may take long, or wait for another job.
func (r *run) becomeReady() {
	r.phase = ready
	r.leaveTurns()
	r.out.Send(r.engine.Cache, &messages.Release{Run: r.id, Final: true})
	r.deliver(r.job)
}
