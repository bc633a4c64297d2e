package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"math"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// An answer is the right result of a batch.
type answer struct {
	values [][]any
	image  modules.Image
	pixels []byte
	next   map[string]modules.Module

	// err is set if the graph cannot be computed even so.
	err error
}

// solveBatch computes a batch with no actors, no faults, no tiles and no cache: each stage whole, in turn, on the CPU.
// successors holds, by name, the modules that earlier batches left in the place of ordered ones.
func solveBatch(graph *modules.Graph, batch *messages.Batch, successors map[string]modules.Module) (a answer) {
	defer messages.CatchPanic(&a.err)
	input := aligned(whole(batch.Image).Bytes())
	batch.Fill(input)
	stages, last, err := graph.Bind(batch.Image, image.Rectangle{})
	if err != nil {
		return answer{err: err}
	}
	pictures := make([][]byte, len(stages))
	pictures[0], a.values, a.next = input, make([][]any, len(stages)), map[string]modules.Module{}
	for i := 1; i < len(stages); i++ {
		// After an error, the stages that do not depend on it may still advance their state.
		stage := &stages[i]
		if a.err != nil && slices.ContainsFunc(stage.From, func(from int) bool { return pictures[from] == nil }) {
			continue
		}
		if successor := successors[stage.Name]; successor != nil {
			stage.Module = successor
		}
		var reading modules.Reading
		pictures[i], reading, err = solveStage(stage, pictures)
		a.values[i], a.next[stage.Name], a.err = reading.Values, reading.Next, cmp.Or(a.err, err)
	}
	a.image, a.pixels = stages[last].Output, pictures[last]
	return a
}

func solveStage(stage *modules.Stage, pictures [][]byte) (output []byte, reading modules.Reading, err error) {
	defer func() {
		if err != nil {
			output = nil
		}
	}()
	defer messages.CatchPanic(&err)
	plan, err := modules.NewPlan(stage.Module, stage.Inputs, stage.Output, kernels.Target{Backend: kernels.CPU, Units: 1}, math.MaxInt32)
	if err != nil {
		return nil, reading, err
	}
	buffers := make([][]byte, len(plan.Slots)+1) // the first is the empty buffer
	var result []byte
	for i, slot := range plan.Slots {
		buffer := &buffers[i+1]
		switch slot.Role {
		case modules.RoleInput:
			*buffer = pictures[stage.From[slot.Input]]
		case modules.RoleConstant:
			*buffer = slot.Data
		case modules.RoleTable:
			*buffer = slot.Table.Bytes()
		default:
			*buffer = aligned(slot.Bytes)
		}
		switch slot.Role {
		case modules.RoleOutput:
			output = *buffer
		case modules.RoleResult:
			result = *buffer
		}
	}
	for _, launch := range plan.Launches {
		call := kernels.Call{Params: launch.Params, Parallel: kernels.Serial}
		for _, slot := range launch.Slots {
			call.Buffers = append(call.Buffers, buffers[slot+1])
		}
		if err := launch.Kernel.Go(call); err != nil {
			return nil, reading, err
		}
	}
	if plan.Read != nil {
		reading = plan.Read(result)
	}
	return output, reading, nil
}

func aligned(size int64) []byte {
	return kernels.AsBytes(make([]uint64, (size+7)/8))[:size:size]
}

func (a *answer) checkValues(values [][]any) error {
	// DeepEqual takes no NaN for its equal, and printing does.
	if !reflect.DeepEqual(values, a.values) && fmt.Sprint(values) != fmt.Sprint(a.values) {
		return fmt.Errorf("measures %v, and a run without faults measures %v", values, a.values)
	}
	return nil
}

// checkPixels compares a delivered picture, which must cover the region asked for.
func (a *answer) checkPixels(got modules.Image, pixels []byte, region image.Rectangle) error {
	if region.Empty() {
		region = a.image.Bounds()
	}
	if !region.Intersect(a.image.Bounds()).In(got.Region) || got.Bounds() != a.image.Bounds() {
		return fmt.Errorf("gives %v for the region %v of %v", got, region, a.image)
	}
	if got.Packed > 0 {
		return nil // what a packed picture holds beyond its list is undefined
	}
	for frame := range int64(got.Frames) {
		for y := got.Region.Min.Y; y < got.Region.Max.Y; y++ {
			have := pixels[frame*got.FrameStride()+int64(y-got.Region.Min.Y)*got.RowBytes():][:got.RowBytes()]
			want := a.pixels[frame*a.image.FrameStride()+int64(y)*a.image.RowBytes()+int64(got.Region.Min.X*got.PixelBytes()):]
			if !bytes.HasPrefix(want, have) {
				return fmt.Errorf("differs from a run without faults in row %d of frame %d", y, frame)
			}
		}
	}
	return nil
}
