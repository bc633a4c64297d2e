package modules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// A Role says where a slot's memory and content come from.
type Role uint8

// The roles of slots.
const (
	RoleInput Role = iota
	RoleOutput
	RoleScratch
	RoleZeroed
	RoleConstant
	RoleTable
	RoleResult
	RoleOldState
	RoleNewState
)

// A Slot is one buffer of a plan.
type Slot struct {
	Role  Role
	Bytes int64
	Input int             // which input, for RoleInput
	Port  int             // which output, for RoleOutput
	Data  []byte          // for RoleConstant
	Table *messages.Table // for RoleTable

	// Index marks a constant for which each batch has its own Data: see [Step.Index].
	Index bool
}

// A Launch is a kernel with the slots that it works on. A slot of -1 is an empty buffer.
type Launch struct {
	Kernel *kernels.Kernel
	Params any
	Slots  []int
}

// A ResultSlot is a slot that is read back, or -1 for an empty one, with its reader.
type ResultSlot struct {
	Slot int
	Read func(data []byte) Reading
}

// A Plan is all that a module declared for one step. Since it lists the real buffers, the engine
// knows the step's exact need of memory before it allocates anything.
type Plan struct {
	Slots    []Slot
	Launches []Launch
	Capacity int

	// Read is the reader of the first of the Results.
	Results []ResultSlot
	Read    func(data []byte) Reading

	// Declined says that the target cannot run the step.
	Declined bool

	step      Step
	positions []int // holds the slots of all launches
	named     []namedBuffer
	err       error // of a misuse of the step

	// otherIndex says that a module run within the step took the index of an input other than the step's first.
	otherIndex bool
}

// NewPlan asks a module how it computes the output's region from the inputs' regions.
func NewPlan(module Module, inputs []Image, output Image, target kernels.Target, capacity int) (*Plan, error) {
	plan := &Plan{}
	return plan, plan.Remake(module, inputs, output, target, capacity)
}

// Remake is NewPlan in the memory of a plan that is no longer used.
func (p *Plan) Remake(module Module, inputs []Image, output Image, target kernels.Target, capacity int) error {
	return p.make(&Stage{Module: module, Traits: ownTraits(module), Inputs: inputs, Output: output}, target, capacity)
}

func (p *Plan) make(stage *Stage, target kernels.Target, capacity int) error {
	const usualSlots = 8
	buffers := slices.Grow(p.step.Inputs[:0], len(stage.Inputs))
	*p = Plan{Capacity: capacity, Slots: slices.Grow(p.Slots[:0], usualSlots), Launches: p.Launches[:0], positions: slices.Grow(p.positions[:0], usualSlots)}
	for i := range stage.Inputs {
		buffers = append(buffers, p.add(stage.Inputs[i], Slot{Role: RoleInput, Input: i}))
	}
	p.step = Step{Inputs: buffers, Output: p.add(stage.Output, Slot{Role: RoleOutput}), Target: target, Frames: stage.Frames, Failed: stage.Failed, Position: stage.Position, plan: p}
	for i, input := range stage.seen() {
		if stage.picks != nil && stage.picks[i] != nil {
			buffers[i] = p.step.pick(buffers[i], stage.picks[i], input)
		}
	}
	for _, output := range stage.Named {
		p.named = append(p.named, namedBuffer{NamedOutput: output})
	}
	if err := p.step.planWith(stage.Module); err != nil {
		return err
	}
	for _, output := range p.named {
		if output.Wanted && output.slot == 0 {
			return fmt.Errorf("its plan does not make its output %s", output.Name)
		}
	}
	if p.otherIndex && stage.Traits.Reusable {
		return errors.New("is Reusable, so it can take the index of its first input only")
	}
	for i := range p.Slots {
		if p.Slots[i].Index && stage.Traits.Reusable && !stage.Traits.Indexed {
			return errors.New("is Reusable and takes an index, so its traits must say that it is Indexed")
		}
		p.Slots[i].Index = p.Slots[i].Index && stage.known != nil
	}
	if !stage.Traits.Ordered && p.Has(RoleNewState) {
		return errors.New("has a state, so its traits must say that it is Ordered")
	}
	return p.err
}

// Has reports whether any slot has a role.
func (p *Plan) Has(role Role) bool {
	return slices.ContainsFunc(p.Slots, func(slot Slot) bool { return slot.Role == role })
}

func (p *Plan) add(image Image, slot Slot) Buffer {
	if slot.Bytes = image.Bytes(); slot.Bytes == 0 {
		return Buffer{Image: image}
	}
	p.Slots = append(p.Slots, slot)
	return Buffer{Image: image, slot: len(p.Slots)}
}
