package crystal

import (
	"errors"
	"fmt"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal/internal/integration"
)

// usualBoxes is the room that a frame gets at first.
const usualBoxes = 3072

// Expand splits the work: reflections are predicted on the CPU, and summed where the frames lie.
func (n Integrate) Expand() []modules.Module {
	return []modules.Module{predictedBoxes{n}, summedBoxes{n}}
}

// Plan refuses, since only the steps of [Integrate.Expand] can run.
func (Integrate) Plan(*modules.Step) error {
	return errors.New("integrate runs as the steps that Expand returns")
}

func mostBoxes(frames modules.Image) int { return integration.MostBoxes(frames.Width * frames.Height) }

func boxCapacity(step *modules.Step) int {
	list := step.Inputs[0]
	return step.Capacity(list.Frames*usualBoxes, list.Frames*mostBoxes(list.Image))
}

// roomForBoxes leaves a margin for the next batch, which is likely to be much the same.
func roomForBoxes(boxes int) modules.Reading { return modules.Reading{Capacity: boxes + boxes/4} }

// predictedBoxes is the first step of Integrate. It takes only the lattices, so that the frames stay on
// their device. Its picture is a list of boxes.
type predictedBoxes struct{ Settings Integrate }

func (predictedBoxes) Traits() modules.Traits { return modules.Traits{Reusable: true} }

func (predictedBoxes) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{latticesPort}}
}

func (m predictedBoxes) Output(inputs []modules.Image) (modules.Image, error) {
	if _, err := m.Settings.Output(inputs); err != nil {
		return modules.Image{}, err
	}
	return modules.ListOf[integration.Box](inputs[0], inputs[0].Frames*mostBoxes(inputs[0])), nil
}

// A predictionTally is what the prediction of a frame came to.
type predictionTally struct{ boxes, fault uint32 }

type predictionParams struct {
	integration.Predictor
	frames int
}

func (m predictedBoxes) Plan(step *modules.Step) error {
	n, lattices := m.Settings, step.Inputs[0]
	setup, err := n.Geometry.SetupOf(lattices.Image)
	if err != nil {
		return err
	}
	capacity := boxCapacity(step)
	tallies := step.Result(int64(8*lattices.Frames), func(data []byte) (reading modules.Reading) {
		tallies, boxes := kernels.View[predictionTally](data), 0
		for frame, tally := range tallies {
			if boxes += int(tally.boxes); tally.fault == 0 {
				continue
			}
			if reading.Values == nil {
				reading.Values = make([]any, len(tallies))
			}
			reading.Values[frame] = fmt.Errorf("integrate: %w", integration.Fault(tally.fault))
		}
		if boxes > capacity {
			return roomForBoxes(boxes)
		}
		reading.Used = modules.ListOf[integration.Box](lattices.Image, boxes).Packed
		return reading
	})
	params := &predictionParams{frames: lattices.Frames, Predictor: n.predictor(setup, mostBoxes(lattices.Image))}
	step.Launch(predictKernel, params, lattices, step.Pack(modules.ListOf[integration.Box](lattices.Image, capacity).Packed), tallies)
	return nil
}

var spareBoxes = sync.Pool{New: func() any { return new([]integration.Box) }}

// predictKernel lists the boxes of each frame. After an overflow it holds those that had room.
var predictKernel = &kernels.Kernel{Name: "predict", Go: func(call kernels.Call) error {
	p := call.Params.(*predictionParams)
	lattices, list := modules.ViewList[Lattice](call.Buffers[0], p.frames), modules.ViewList[integration.Box](call.Buffers[1], p.frames)
	tallies, found := kernels.View[predictionTally](call.Buffers[2]), make([]*[]integration.Box, p.frames)
	call.Parallel(p.frames, func(from, to int) {
		for frame := from; frame < to; frame++ {
			boxes := spareBoxes.Get().(*[]integration.Box)
			var fault integration.Fault
			*boxes, fault = boxesOf(&p.Predictor, lattices.Frame(frame), (*boxes)[:0])
			found[frame], tallies[frame] = boxes, predictionTally{uint32(len(*boxes)), uint32(fault)}
		}
	})
	end := 0
	for frame, boxes := range found {
		if boxes != nil { // else the run was aborted
			end += copy(list.Records[end:], *boxes)
			spareBoxes.Put(boxes)
		}
		list.Ends[frame] = uint32(end)
	}
	return nil
}}

func (n Integrate) predictor(setup *geometry.Setup, most int) integration.Predictor {
	return integration.Predictor{Setup: setup, DMin: n.DMin, Radii: n.Radii, Polarisation: n.polarisation(), Most: most}
}

func boxesOf(p *integration.Predictor, lattices []Lattice, boxes []integration.Box) (_ []integration.Box, fault integration.Fault) {
	for number, l := range lattices {
		lattice := integration.Lattice{
			Basis: l.Basis, Centring: l.Centring, Shift: geometry.Vector{X: l.Shift[0], Y: l.Shift[1], Z: l.Shift[2]},
			Spread: l.Spread, Resolution: l.Resolution, Residual: l.Residual,
		}
		if boxes, fault = p.Append(boxes, lattice, number); fault != 0 {
			return boxes[:0], fault
		}
	}
	return boxes, 0
}

// summedBoxes is the second step of Integrate.
type summedBoxes struct{ Settings Integrate }

func (summedBoxes) Traits() modules.Traits { return modules.Traits{Reusable: true} }

func (summedBoxes) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "boxes", Record: integration.Box{}}, framesPort}}
}

func (summedBoxes) Output(inputs []modules.Image) (modules.Image, error) {
	if boxes, frames := inputs[0], inputs[1]; frames.Channels != 1 || frames.Packed != 0 || frames.Bounds() != boxes.Bounds() || frames.Frames != boxes.Frames {
		return modules.Image{}, fmt.Errorf("takes the int32 frames in which its lattices were found, not %v", frames)
	}
	return modules.Image{}, nil
}

func (m summedBoxes) Plan(step *modules.Step) error {
	boxes, frames := step.Inputs[0], step.Inputs[1]
	params := &integration.SumParams{
		Width: frames.Width, Height: frames.Height, Frames: frames.Frames, Stride: int(frames.FrameStride() / 4),
		Capacity: boxCapacity(step), Gain: m.Settings.gain(),
	}
	sums := step.Result(params.SumsBytes(), func(data []byte) modules.Reading {
		return m.read(modules.ViewList[integration.Sums](data, params.Frames))
	})
	step.Launch(integration.Sum, params, boxes, frames, step.Zeroed(params.ClaimsBytes()), sums)
	return nil
}

func (m summedBoxes) read(list modules.List[integration.Sums]) modules.Reading {
	if boxes := int(list.Ends[len(list.Ends)-1]); boxes > len(list.Records) {
		return roomForBoxes(boxes)
	}
	values, gain := make([]any, len(list.Ends)), m.Settings.gain()
	for frame := range values {
		all := list.Frame(frame)
		reflections := make([]Reflection, 0, len(all))
		for i := range all {
			sums := &all[i]
			if sums.PeakPixels == 0 {
				continue
			}
			intensity, sigma, background := sums.Estimate(gain)
			r := unmeasured(&sums.Label)
			r.Intensity, r.Sigma, r.Peak, r.Background = float32(intensity), float32(sigma), float32(sums.Greatest), float32(background)
			reflections = append(reflections, r)
		}
		values[frame] = Integration{Reflections: reflections}
	}
	return modules.Reading{Values: values}
}

func unmeasured(label *integration.Label) Reflection {
	return Reflection{HKL: label.HKL, Lattice: label.Lattice, X: label.X, Y: label.Y, Polarisation: label.Polarisation}
}
