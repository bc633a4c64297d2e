package modules

import (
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
)

// A Slot is one buffer of a plan.
type Slot struct {
	Role  Role
	Bytes int64
	Input int             // which input, for RoleInput
	Data  []byte          // for RoleConstant
	Table *messages.Table // for RoleTable
}

// A Launch is a kernel with the slots that it works on. A slot of -1 is an empty buffer.
type Launch struct {
	Kernel *kernels.Kernel
	Params any
	Slots  []int
}

// A Plan is all that a module declared for one step. Since it lists the real buffers, the engine
// knows the step's exact need of memory before it allocates anything.
type Plan struct {
	Slots    []Slot
	Launches []Launch
	Read     func(data []byte) Reading
	Capacity int

	// Declined says that the target cannot run the step.
	Declined bool

	step      Step
	positions []int // holds the slots of all launches
}

// NewPlan asks a module how it computes the output's region from the inputs' regions.
func NewPlan(module Module, inputs []Image, output Image, target kernels.Target, capacity int) (*Plan, error) {
	plan := &Plan{}
	return plan, plan.Remake(module, inputs, output, target, capacity)
}

// Remake is NewPlan in the memory of a plan that is no longer used.
func (p *Plan) Remake(module Module, inputs []Image, output Image, target kernels.Target, capacity int) error {
	buffers := p.step.Inputs[:0]
	*p = Plan{Capacity: capacity, Slots: p.Slots[:0], Launches: p.Launches[:0], positions: p.positions[:0]}
	for i, input := range inputs {
		buffers = append(buffers, p.add(input, Slot{Role: RoleInput, Input: i}))
	}
	p.step = Step{Inputs: buffers, Output: p.add(output, Slot{Role: RoleOutput}), Target: target, plan: p}
	return p.step.planWith(module)
}

func (p *Plan) add(image Image, slot Slot) Buffer {
	if slot.Bytes = image.Bytes(); slot.Bytes == 0 {
		return Buffer{Image: image}
	}
	p.Slots = append(p.Slots, slot)
	return Buffer{Image: image, slot: len(p.Slots)}
}
