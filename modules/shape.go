package modules

import (
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/kernels"
)

// A live stream's batches have as many shapes as numbers of frames. A shape has a plan for each kind
// of device and each capacity.
const maxShapes, maxPlans = 64, 16

// answers are what a reusable module made of inputs of one shape. Only the plans ever change.
type answers struct {
	inputs []shape.Key

	// outputs is by port. metaFrom holds for each -1, or the input whose Meta it passes on.
	outputs  []Image
	metaFrom []int

	plans []knownPlan
}

type knownPlan struct {
	target   kernels.Target
	capacity int
	plan     *Plan
}

// knownShapes are those of one step, the latest first.
type knownShapes []*answers

// shapesOf appends the shape of each input, if all have one, and notes the stage's index.
func (s *Stage) shapesOf(inputs []Image, keys []shape.Key) (_ []shape.Key, ok bool) {
	for i := range inputs {
		indexed := i == 0 && s.Traits.Indexed
		own, ok := shape.Of(inputs[i], indexed)
		if !ok {
			return keys, false
		}
		if indexed {
			s.Index, own.Key = own.Index, own.OfAnySize()
		}
		keys = append(keys, own.Key)
	}
	return keys, true
}

func (s knownShapes) find(inputs []shape.Key) *answers {
	for at, known := range s {
		if slices.Equal(inputs, known.inputs) {
			copy(s[1:], s[:at])
			s[0] = known
			return known
		}
	}
	return nil
}

func (s *knownShapes) add(inputs []shape.Key, stage *Stage) *answers {
	known := &answers{inputs: slices.Clone(inputs)}
	for port := range 1 + len(stage.Named) {
		output := *stage.Gives(port)
		passes := func(input Image) bool {
			return output.Meta != nil && reflect.ValueOf(output.Meta).Comparable() && input.Meta == output.Meta
		}
		known.outputs, known.metaFrom = append(known.outputs, output), append(known.metaFrom, slices.IndexFunc(stage.Inputs, passes))
	}
	*s = slices.Insert((*s)[:min(len(*s), maxShapes-1)], 0, known)
	return known
}

// Reusable reports whether bound stages, and all their plans, hold for every batch of their one source's shape.
func Reusable(stages []Stage) bool {
	for i := 1; i < len(stages); i++ {
		s := &stages[i]
		if s.known == nil || s.Traits.Ordered || s.Selects || s.Index != nil && s.From[0] > 0 && !s.Constant {
			return false
		}
	}
	return true
}

// Rebind binds a shallow copy of [Reusable] stages to another source of their shape, with its index.
// It calls no module. It is the engine's.
func Rebind(stages []Stage, source Image, index []byte) {
	count := 0
	for i := range stages {
		count += len(stages[i].Takes)
	}
	inputs := make([]Image, count)
	stages[0].Output = whole(source)
	for i := 1; i < len(stages); i++ {
		s, n := &stages[i], len(stages[i].Takes)
		s.Named, s.Inputs, inputs = slices.Clone(s.Named), inputs[:n:n], inputs[n:]
		for j, from := range s.Takes {
			s.Inputs[j] = *stages[from.Step].Gives(from.Port)
		}
		if s.known.describe(s); s.Index != nil && s.From[0] == 0 {
			s.Index = index
		}
	}
}

func (s *answers) describe(stage *Stage) {
	for port := range s.outputs {
		output := stage.Gives(port)
		if *output = s.outputs[port]; s.metaFrom[port] >= 0 {
			output.Meta = stage.Inputs[s.metaFrom[port]].Meta
		}
	}
}

// Plan asks the module how it computes the stage's regions, unless it is reusable and was asked before.
// The plan must not be changed.
func (s *Stage) Plan(target kernels.Target, capacity int) (*Plan, error) {
	// An ordered module's value changes with its state, and the frames selected with each batch.
	reusable := s.known != nil && !s.Traits.Ordered && s.Frames == nil
	if reusable {
		for _, known := range s.known.plans {
			if known.capacity == capacity && known.target == target {
				return known.plan, nil
			}
		}
	}
	plan := &Plan{}
	if err := plan.make(s, target, capacity); err != nil || !reusable {
		return plan, err
	}
	for i := range plan.Slots {
		if slot := &plan.Slots[i]; slot.Table != nil {
			slot.Table = slot.Table.Unkept()
		}
	}
	s.known.plans = append(s.known.plans[max(len(s.known.plans)-maxPlans+1, 0):], knownPlan{target, capacity, plan})
	return plan, nil
}
