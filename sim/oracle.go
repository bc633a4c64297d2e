package sim

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// An answer is the right result of a batch. It is computed with no actors, faults, tiles, chains, cache
// or reused plans: each stage whole, in turn, on the CPU.
type answer struct {
	stages   []modules.Stage
	last     int
	steps    []solvedStep
	measures []messages.Measure

	// err is set if the graph cannot be computed even so.
	err error
}

type solvedStep struct {
	done     bool
	outputs  map[int][]byte // by port
	measures []messages.Measure
	left     carried
}

// carried is what an ordered step leaves to the next batch.
type carried struct {
	module modules.Module
	state  []byte
}

// solveBatch takes the state of each ordered stage from resume, if that is set.
func solveBatch(graph *modules.Graph, lent []modules.Outlet, batch *messages.Batch, resume func(*modules.Stage) carried) (a answer) {
	defer messages.CatchPanic(&a.err)
	a.steps = make([]solvedStep, len(graph.Steps()))
	for i, stage := range graph.Steps() {
		if source := cmp.Or(batch.Others[stage.Node], batch); stage.Source {
			input := aligned(whole(source.Image).Bytes())
			source.Filler()(context.Background(), input)
			a.steps[i] = solvedStep{done: true, outputs: map[int][]byte{0: input}}
		}
	}
	measured := func(step int) ([]messages.Measure, bool) { return a.steps[step].measures, a.steps[step].done }
	for i := 0; i < len(a.steps); i++ {
		if i == 0 || a.stages[i-1].Selects {
			stages, last, err := graph.Binder(image.Rectangle{}, lent).Bind(batch, measured)
			if err != nil {
				a.err = cmp.Or(a.err, err)
				return a
			}
			a.stages, a.last = stages, last
		}
		// After an error, the stages that do not depend on it may still advance their state.
		if stage := a.stages[i]; !stage.Source && !stage.LeftOut() && !slices.ContainsFunc(stage.From, func(from int) bool { return !a.steps[from].done }) {
			from := carried{module: stage.Module}
			if stage.Traits.Ordered && resume != nil {
				from = resume(&stage)
			}
			stage.Module = from.module
			a.err = cmp.Or(a.err, a.solveStage(i, &stage, from.state))
		}
	}
	return a
}

func (a *answer) solveStage(position int, stage *modules.Stage, state []byte) (err error) {
	defer messages.CatchPanic(&err)
	plan, err := stage.Plan(kernels.Target{Backend: kernels.CPU, Units: 1}, math.MaxInt32)
	if err != nil {
		return err
	}
	step := solvedStep{done: true, outputs: map[int][]byte{}, left: carried{module: stage.Module}}
	buffers := make([][]byte, len(plan.Slots)+1) // the first is the empty buffer
	for i, slot := range plan.Slots {
		buffer := &buffers[i+1]
		switch slot.Role {
		case modules.RoleInput:
			from := stage.Takes[slot.Input]
			*buffer = a.steps[from.Step].outputs[from.Port]
		case modules.RoleConstant:
			*buffer = slot.Data
		case modules.RoleTable:
			*buffer = slot.Table.Bytes()
		default:
			*buffer = aligned(slot.Bytes)
		}
		switch {
		case slot.Role == modules.RoleOutput:
			step.outputs[slot.Port] = *buffer
		case slot.Role == modules.RoleOldState && len(state) == len(*buffer):
			copy(*buffer, state)
		case slot.Role == modules.RoleNewState:
			step.left.state = *buffer
		}
	}
	for _, launch := range plan.Launches {
		call := kernels.Call{Params: launch.Params, Parallel: kernels.Serial}
		for _, slot := range launch.Slots {
			call.Buffers = append(call.Buffers, buffers[slot+1])
		}
		if err := launch.Kernel.Go(call); err != nil {
			return err
		}
	}
	for _, result := range plan.Results {
		reading := result.Read(buffers[result.Slot+1])
		if reading.Next != nil {
			step.left.module = reading.Next
		}
		if stage.OfConstants && len(reading.Values) == 1 {
			reading.Values = slices.Repeat(reading.Values, cmp.Or(len(stage.Frames), a.stages[0].Output.Frames, 1))
		}
		if reading.Values != nil {
			step.measures = append(step.measures, messages.Measure{Node: stage.Node, Step: position, Values: reading.Values, Frames: stage.Frames})
		}
	}
	a.steps[position], a.measures = step, append(a.measures, step.measures...)
	return nil
}

func aligned(size int64) []byte {
	return kernels.AsBytes(make([]uint64, (size+7)/8))[:size:size]
}

func checkMeasures(got, want []messages.Measure) error {
	// DeepEqual takes no NaN for its equal, and printing does.
	if !reflect.DeepEqual(got, want) && fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("measures %v, and a run without faults measures %v", got, want)
	}
	return nil
}

// checkOutput compares a lent output. A picture must cover the region asked for.
func (a *answer) checkOutput(outlet modules.Outlet, loan messages.Loan, data []byte, region image.Rectangle) error {
	stage := &a.stages[outlet.Step]
	got, want, wanted := loan.Image, *stage.Gives(outlet.Port), a.steps[outlet.Step].outputs[outlet.Port]
	if region.Empty() || loan.Name != "" {
		region = got.Region
	}
	switch {
	case !region.Intersect(want.Bounds()).In(got.Region) || got.Bounds() != want.Bounds() || got.Frames != want.Frames || !slices.Equal(loan.Frames, stage.Frames):
		return fmt.Errorf("gives %v of frames %v for the region %v of %v of frames %v", got, loan.Frames, region, want, stage.Frames)
	case got.Record != nil:
		header, ends := want.ListHeader(), kernels.View[uint32](wanted)[:want.Frames]
		if records := wanted[header:][:int64(ends[len(ends)-1])*want.RecordBytes()]; !bytes.HasPrefix(data, kernels.AsBytes(ends)) || !bytes.HasPrefix(data[header:], records) {
			return fmt.Errorf("differs from a run without faults in its list %s", loan.Name)
		}
		return nil
	case got.Packed > 0:
		return nil // what a packed picture holds beyond its list is undefined
	}
	for frame := range int64(got.Frames) {
		for y := got.Region.Min.Y; y < got.Region.Max.Y; y++ {
			have := data[frame*got.FrameStride()+int64(y-got.Region.Min.Y)*got.RowBytes():][:got.RowBytes()]
			if !bytes.HasPrefix(wanted[frame*want.FrameStride()+int64(y)*want.RowBytes()+int64(got.Region.Min.X*got.PixelBytes()):], have) {
				return fmt.Errorf("differs from a run without faults in row %d of frame %d", y, frame)
			}
		}
	}
	return nil
}
