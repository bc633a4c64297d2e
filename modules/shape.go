package modules

import (
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// A live stream's batches have as many shapes as numbers of frames. A shape has a plan for each kind
// of device and each capacity.
const maxShapes, maxPlans = 64, 16

// A shape is what a reusable module made of inputs of one shape.
type shape struct {
	inputs []Image // each with the shape of its Meta in place of that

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

// shapes are those of one step, the latest first.
type shapes []*shape

func hasShape(inputs []Image) bool {
	for i := range inputs {
		if _, ok := inputs[i].Meta.(messages.Shaper); !ok && inputs[i].Meta != nil {
			return false
		}
	}
	return true
}

func shapeOf(input Image) Image {
	if shaper, ok := input.Meta.(messages.Shaper); ok {
		input.Meta = shaper.Shape()
	}
	return input
}

func (s shapes) find(inputs []Image) *shape {
	for at, known := range s {
		if slices.EqualFunc(inputs, known.inputs, func(input, had Image) bool { return shapeOf(input) == had }) {
			copy(s[1:], s[:at])
			s[0] = known
			return known
		}
	}
	return nil
}

func (s *shapes) add(inputs []Image, stage *Stage) *shape {
	known := &shape{}
	for _, input := range inputs {
		known.inputs = append(known.inputs, shapeOf(input))
	}
	for port := range 1 + len(stage.Named) {
		output := *stage.Gives(port)
		passes := func(input Image) bool {
			return output.Meta != nil && reflect.ValueOf(output.Meta).Comparable() && input.Meta == output.Meta
		}
		known.outputs, known.metaFrom = append(known.outputs, output), append(known.metaFrom, slices.IndexFunc(inputs, passes))
	}
	*s = slices.Insert((*s)[:min(len(*s), maxShapes-1)], 0, known)
	return known
}

func (s *shape) describe(stage *Stage) {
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
