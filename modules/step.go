package modules

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/messages"
)

// A Buffer stands for memory that the engine will provide. The zero Buffer is an empty one.
type Buffer struct {
	Image
	slot int // 1 + its position in Plan.Slots
}

// Layout describes a picture's buffer to a kernel that takes samples of any type.
func (b Buffer) Layout() raster.Layout {
	r := b.Region
	l := raster.Layout{
		X: int32(r.Min.X), Y: int32(r.Min.Y), Width: int32(r.Dx()), Height: int32(r.Dy()),
		WholeWidth: int32(b.Width), WholeHeight: int32(b.Height), Channels: int32(b.Channels), Sample: raster.Sample(b.Sample),
	}
	if _, marks := b.Meta.(messages.Marker); marks && b.Sample == messages.Int32 {
		l.Sample = raster.Marked
	}
	if b.Frames > 1 {
		l.Stride = b.FrameStride()
	}
	return l
}

// To describes the buffer, as an input, and an output to such a kernel.
func (b Buffer) To(output Buffer) raster.Pair {
	return raster.Pair{In: b.Layout(), Out: output.Layout(), Frames: int64(output.Frames)}
}

// A Step is a module's view of one piece of work: one region of its output, on one device.
type Step struct {
	Inputs []Buffer
	Output Buffer
	Target kernels.Target

	// Frames is nil unless a condition selected some of the batch's frames. It then holds their
	// positions in the batch, and the inputs hold those frames alone.
	Frames []int

	// Failed holds, for an [Traits.Ordered] module, the positions in its inputs of the frames that a source
	// or an earlier step has given an error. Their pixels are undefined, and should stay out of a state.
	Failed []int

	// Position counts, for a [Concluder], the frames of the series that came before this batch, with those
	// that failed before the module. After a reduction it counts groups.
	Position int

	plan *Plan
}

// Area returns the part of its first input that a step which gives no picture must measure: all of it,
// but in a [Survey].
func (s *Step) Area() image.Rectangle {
	if s.Output.Region.Empty() {
		return s.Inputs[0].Bounds()
	}
	return s.Output.Region
}

// Launch adds a kernel to the step. If the kernel has no form for the target, the step runs on the CPU.
func (s *Step) Launch(kernel *kernels.Kernel, params any, buffers ...Buffer) {
	for _, buffer := range buffers {
		s.plan.positions = append(s.plan.positions, buffer.slot-1)
	}
	slots := s.plan.positions[len(s.plan.positions)-len(buffers):]
	s.plan.Launches = append(s.plan.Launches, Launch{Kernel: kernel, Params: params, Slots: slots})
	s.plan.Declined = s.plan.Declined || !kernel.RunsOn(s.Target.Backend)
}

// Decline says that the target cannot handle these settings. The step runs on the CPU, with no notice.
func (s *Step) Decline() {
	s.plan.Declined = true
}

// Scratch declares a temporary buffer of undefined content.
func (s *Step) Scratch(bytes int64) Buffer {
	return s.ScratchImage(Image{Packed: bytes})
}

// ScratchImage declares a temporary image of undefined content.
func (s *Step) ScratchImage(image Image) Buffer {
	return s.plan.add(image, Slot{Role: RoleScratch})
}

// Zeroed declares a temporary buffer that is cleared before the first launch.
func (s *Step) Zeroed(bytes int64) Buffer {
	return s.plan.add(Image{Packed: bytes}, Slot{Role: RoleZeroed})
}

// Constant declares a small read-only buffer that is uploaded with the step. The data must not
// change until the run ends.
func (s *Step) Constant(data []byte) Buffer {
	return s.plan.add(Image{Packed: int64(len(data))}, Slot{Role: RoleConstant, Data: data})
}

// Index declares the index of the first input, whose Meta is a [messages.Indexer], as a constant.
// It is that of the batch in hand, also where the plan is reused. See [Traits.Indexed].
func (s *Step) Index() Buffer {
	if own := s.plan.step.Inputs; len(own) == 0 || own[0].slot != s.Inputs[0].slot {
		s.plan.otherIndex = true
	}
	var index []byte
	if indexer, ok := s.Inputs[0].Meta.(messages.Indexer); ok {
		index, _ = indexer.Locate()
	}
	return s.plan.add(Image{Packed: int64(len(index))}, Slot{Role: RoleConstant, Data: index, Index: true})
}

// Table declares a read-only buffer that stays on the device between steps. A nil table is empty.
func (s *Step) Table(table *messages.Table) Buffer {
	if table == nil {
		return Buffer{}
	}
	return s.plan.add(Image{Packed: table.Size()}, Slot{Role: RoleTable, Table: table})
}

// A Reading is what a module makes of its result buffer.
type Reading struct {
	// Values is nil, or has one value for each frame, which the caller finds in that frame's result.
	// A value that is an error becomes the frame's error.
	Values []any

	// Rejected says that a GPU could not decode its input, so that the CPU has the last word.
	Rejected bool

	// Capacity, if above the step's, reruns the step with room for that many items.
	Capacity int

	// Used, if set, is how many bytes at the start of a packed output matter. Copies skip the rest.
	Used int64

	// Records, if set, counts those in each list, in the order of the module's named outputs. Copies
	// skip the room beyond them.
	Records []int

	// Next, if set, stands in for an [Traits.Ordered] module from the stream's next batch on. It is a
	// new value with the new state: a step may be tried again, and must then find the old one unchanged.
	Next Module
}

// Result declares a small buffer that is cleared beforehand and read back afterwards. A step may have
// several. Its size is the same on every target. read must not keep the data. Such a step is never tiled.
func (s *Step) Result(bytes int64, read func(data []byte) Reading) Buffer {
	buffer := s.plan.add(Image{Packed: bytes}, Slot{Role: RoleResult})
	if read != nil {
		s.plan.Results = append(s.plan.Results, ResultSlot{buffer.slot - 1, read})
		s.plan.Read = s.plan.Results[0].Read
	}
	return buffer
}

// State declares the memory that an [Traits.Ordered] module keeps on the device from batch to batch.
// The step reads before, and writes all of after. before is zeros at first, and whenever its size has
// changed. The host gets a copy of after with each step, so that the state survives a lost device.
func (s *Step) State(bytes int64) (before, after Buffer) {
	if s.plan.Has(RoleNewState) {
		s.plan.err = errors.New("declares two states, and a step has one")
	}
	return s.plan.add(Image{Packed: bytes}, Slot{Role: RoleOldState}), s.plan.add(Image{Packed: bytes}, Slot{Role: RoleNewState})
}

// A namedBuffer is a named output, with its slot once the plan has asked for it.
type namedBuffer struct {
	NamedOutput
	slot int
}

// Wants reports whether anything takes a named output. If not, the plan may leave it out.
func (s *Step) Wants(name string) bool {
	return slices.ContainsFunc(s.plan.named, func(output namedBuffer) bool { return output.Name == name && output.Wanted })
}

// Named returns an output that the module declares in its [Ports]. One that nothing takes is scratch.
func (s *Step) Named(name string) Buffer {
	at := slices.IndexFunc(s.plan.named, func(output namedBuffer) bool { return output.Name == name })
	if at < 0 {
		s.plan.err = fmt.Errorf("plans an output %q, which its ports do not declare", name)
		return Buffer{}
	}
	output := &s.plan.named[at]
	if output.slot == 0 {
		slot := Slot{Role: RoleScratch}
		if output.Wanted {
			slot = Slot{Role: RoleOutput, Port: at + 1}
		}
		output.slot = s.plan.add(output.Image, slot).slot
	}
	return Buffer{Image: output.Image, slot: output.slot}
}

// List is [Step.Named] for a list with room for so many records, such as [Step.Capacity] gives.
func (s *Step) List(name string, records int) Buffer {
	list := s.Named(name)
	switch {
	case list.slot == 0:
	case list.Record == nil || records < 0 || listBytes(list.Image, records) > list.Packed:
		s.plan.err = fmt.Errorf("plans %d records in its output %s, which is %v", records, name, list.Image)
	default:
		list.Packed = listBytes(list.Image, records)
		s.plan.Slots[list.slot-1].Bytes = list.Packed
	}
	return list
}

// Capacity returns how many items of an output of unknown size to make room for: usual at first,
// more once a [Reading] has asked for more, and never more than most.
func (s *Step) Capacity(usual, most int) int {
	s.plan.Capacity = min(max(usual, s.plan.Capacity), most)
	return s.plan.Capacity
}

// Pack sets the size of a packed output that depends on [Step.Capacity], and returns that output.
// The module's Output gives the size at the greatest capacity.
func (s *Step) Pack(bytes int64) Buffer {
	s.Output.Packed = bytes
	s.plan.Slots[s.Output.slot-1].Bytes = bytes
	return s.Output
}

// Convert returns a buffer in the given colour space: the same one if it is there already, else scratch.
func (s *Step) Convert(from Buffer, space messages.Space) (Buffer, error) {
	if space == messages.NoSpace || space == from.Space {
		return from, nil
	}
	converter, ok := from.Meta.(Converter)
	if !ok || from.Space == messages.Raw || space == messages.Raw {
		return Buffer{}, fmt.Errorf("needs %v pixels, and its input's %v cannot be converted", space, from.Space)
	}
	converted := from.Image
	converted.Space = space
	to := s.ScratchImage(converted)
	return to, converter.Convert(s, from, to)
}

// Run plans a module as a part of this step, with its first input in the colour space that it wants.
func (s *Step) Run(module Module, inputs []Buffer, output Buffer) error {
	return (&Step{Inputs: inputs, Output: output, Target: s.Target, Frames: s.Frames, Failed: s.Failed, Position: s.Position, plan: s.plan}).planWith(module)
}

func (s *Step) planWith(module Module) error {
	if traits := TraitsOf(module); traits.Space != messages.NoSpace {
		if len(s.Inputs) == 0 {
			return errors.New("wants a colour space, but has no input")
		}
		first, err := s.Convert(s.Inputs[0], traits.spaceFor(s.Inputs[0].Image))
		if err != nil {
			return err
		}
		s.Inputs = append([]Buffer{first}, s.Inputs[1:]...)
	}
	return module.Plan(s)
}
