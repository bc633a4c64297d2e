package actors

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A schedule is one run's graph, and how far the run has come in it. Position 0 is the source.
//
// Work is pulled from the goals: a stage runs when a goal needs it and the run does not hold its
// output. The same rule skips what is cached and recomputes what was lost.
type schedule struct {
	stages []modules.Stage
	nodes  []node

	// output is the position of the picture that the caller borrows, or 0.
	output int

	// reservation is the most host memory that the run can hold, on any route and in any order.
	reservation int64
}

type node struct {
	key       messages.Key
	consumers []int

	// A goal is wanted for itself: it measures something, or nothing consumes it.
	goal bool

	// scratch is what its whole step needs on the CPU. Beside that step, the run may hold fixed.
	scratch, fixed int64

	done   bool
	held   bool // the run retains its output
	looked bool // the cache was asked, and did not have it
	values []any
	turn   turn // of an ordered stage
}

// survey finds the goals and sizes the reservation, for a source buffer of the given size.
// It plans each stage in turn in the memory of the given plan.
func (s *schedule) survey(plan *modules.Plan, cpu kernels.Target, sourceBytes, budget int64) error {
	s.nodes = make([]node, len(s.stages))
	for i := len(s.stages) - 1; i > 0; i-- {
		stage, n := &s.stages[i], &s.nodes[i]
		if err := plan.Remake(stage.Module, stage.Inputs, stage.Output, cpu, math.MaxInt32); err != nil {
			return fmt.Errorf("%s: %w", stage.Name, err)
		}
		for _, slot := range plan.Slots {
			if slot.Role == modules.RoleScratch || slot.Role == modules.RoleZeroed || slot.Role == modules.RoleResult {
				n.scratch += messages.Footprint(slot.Bytes)
			}
		}
		n.goal = len(n.consumers) == 0 || plan.Read != nil || stage.Traits.Ordered || i == s.output
		for _, from := range stage.From {
			s.nodes[from].consumers = append(s.nodes[from].consumers, i)
		}
	}
	s.reserve(messages.Footprint(sourceBytes), budget)
	return nil
}

// reserve counts each output that may be held while unrelated steps run, and then the largest
// step. If that is over the budget and the pictures alone are not, steps on the CPU must tile.
func (s *schedule) reserve(base, budget int64) {
	for i := 1; i < len(s.nodes); i++ {
		size, consumers := messages.Footprint(s.stages[i].Output.Bytes()), s.nodes[i].consumers
		switch {
		case len(consumers) == 0 && i != s.output:
			s.nodes[i].fixed += size
		case !s.nodes[i].goal && len(consumers) == 1 && len(s.stages[consumers[0]].From) == 1:
			s.nodes[i].fixed += size
			s.nodes[consumers[0]].fixed += size
		default:
			base += size
		}
	}
	for i := range s.nodes {
		n := &s.nodes[i]
		n.fixed += base
		s.reservation = max(s.reservation, n.fixed, min(n.fixed+n.scratch, budget))
	}
}

// nameByRun gives each entry a key that no other run has.
func (s *schedule) nameByRun(id messages.RunID) {
	for i := range s.nodes {
		key := &s.nodes[i].key
		binary.LittleEndian.PutUint64(key[:], uint64(id))
		binary.LittleEndian.PutUint64(key[8:], uint64(i))
	}
}

// nameByContent gives each module's output a key that hashes all that determines it.
func (s *schedule) nameByContent(source messages.Key) {
	content := make([]messages.Key, len(s.stages))
	content[0] = source
	for i := 1; i < len(s.stages); i++ {
		stage := &s.stages[i]
		data := slices.Clone(stage.Digest[:])
		for _, from := range stage.From {
			data = append(data, content[from][:]...)
		}
		content[i] = messages.KeyOf(data)
		s.nodes[i].key = messages.KeyOf(fmt.Append(content[i][:len(content[i]):len(content[i])], stage.Output.Region))
	}
}

func sourceKey(batch *messages.Batch) messages.Key {
	return messages.KeyOf(fmt.Appendf(nil, "%q %d %d %v", batch.Name, batch.Sequence, batch.First, batch.Image))
}

// next returns the stage to deal with, and whether to look it up first. It returns 0 when all goals are met.
func (s *schedule) next(cached bool) (position int, lookup bool) {
	position = slices.IndexFunc(s.nodes, func(n node) bool { return n.goal && !n.done })
	for position > 0 {
		n := &s.nodes[position]
		n.done = false
		missing := slices.IndexFunc(s.stages[position].From, func(from int) bool { return !s.nodes[from].held })
		if missing < 0 {
			return position, false
		}
		if cached && !n.looked {
			return position, true
		}
		position = s.stages[position].From[missing]
	}
	return 0, false
}

// finish notes that a stage's output is there, and returns the entries that the run can let go.
func (s *schedule) finish(position int, values []any) (spent []messages.Key) {
	n := &s.nodes[position]
	n.done, n.held, n.looked, n.values = true, true, false, values
	for _, i := range append(append(make([]int, 0, 4), position), s.stages[position].From...) {
		pending := slices.ContainsFunc(s.nodes[i].consumers, func(consumer int) bool { return !s.nodes[consumer].done })
		if i != 0 && i != s.output && s.nodes[i].held && !pending {
			s.nodes[i].held = false
			spent = append(spent, s.nodes[i].key)
		}
	}
	return spent
}

// lose notes that an entry has no valid copy left.
func (s *schedule) lose(key messages.Key) {
	for i := range s.nodes {
		if n := &s.nodes[i]; n.key == key {
			n.held, n.done = false, n.done && i != s.output
		}
	}
}

// stillHeld reports whether another stage with the same content holds an entry.
func (s *schedule) stillHeld(key messages.Key) bool {
	return slices.ContainsFunc(s.nodes, func(n node) bool { return n.held && n.key == key })
}

// letGo returns all that the run holds but the caller's picture and the source that it can be recomputed from.
func (s *schedule) letGo() (spent []messages.Key) {
	for i := 1; i < len(s.nodes); i++ {
		if n := &s.nodes[i]; n.held && i != s.output {
			n.held = false
			spent = append(spent, n.key)
		}
	}
	return spent
}
