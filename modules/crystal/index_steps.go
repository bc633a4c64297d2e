package crystal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal/internal/search"
	"github.com/pixelbaton/baton/modules/detector"
)

var spotsPort = modules.Port{Name: "spots", Help: "The spots of each frame.", Record: detector.Spot{}}

// Expand splits the work: the CPU picks spots, any device searches for orientations, and the CPU refines the best.
func (x Index) Expand() []modules.Module {
	indexer, err := x.indexer()
	return []modules.Module{asking{indexer, err}, searching{}, refining{indexer}}
}

// Ports implements a module's optional method.
func (Index) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{spotsPort}, Outputs: refining{}.Ports().Outputs}
}

// Output checks the settings against the frames. Index makes no picture.
func (x Index) Output(inputs []modules.Image) (modules.Image, error) {
	_, err := x.Expand()[0].Output(inputs)
	return modules.Image{}, err
}

// Plan refuses, since only the steps of [Index.Expand] can run.
func (Index) Plan(*modules.Step) error {
	return errors.New("index runs as the steps that Expand returns")
}

func (x *indexer) placerOf(spots modules.Image) (*placer, error) {
	setup, err := x.Geometry.SetupOf(spots)
	if err != nil {
		return nil, fmt.Errorf("cannot index: %w", err)
	}
	return newPlacer(setup), nil
}

// bytesOfEach describes a picture that has one record for each frame.
func bytesOfEach(frames, bytes int) modules.Image {
	return modules.Image{Sample: messages.Uint8, Channels: 1, Width: bytes, Height: 1, Frames: frames}
}

// eachFrame is a kernel for the CPU, whose parameter is its work.
var eachFrame = &kernels.Kernel{Name: "index", Go: func(call kernels.Call) error {
	call.Params.(func(kernels.Call))(call)
	return nil
}}

// asking is the first step of Index. Its picture has the queries.
type asking struct {
	indexer *indexer
	err     error
}

func (asking) Traits() modules.Traits { return modules.Traits{Reusable: true} }

func (m asking) Output(inputs []modules.Image) (modules.Image, error) {
	if m.err != nil {
		return modules.Image{}, m.err
	}
	_, err := m.indexer.placerOf(inputs[0])
	return bytesOfEach(inputs[0].Frames, search.QueryBytes), err
}

func (m asking) Plan(step *modules.Step) error {
	frames := step.Inputs[0].Frames
	placer, err := m.indexer.placerOf(step.Inputs[0].Image)
	step.Launch(eachFrame, func(call kernels.Call) {
		spots, queries := modules.ViewList[detector.Spot](call.Buffers[0], frames), kernels.View[search.Query](call.Buffers[1])
		call.Parallel(frames, func(from, to int) {
			for frame := from; frame < to; frame++ {
				m.indexer.Ask(&queries[frame], placer.pattern(spots.Frame(frame)))
			}
		})
	}, step.Inputs[0], step.Output)
	return err
}

// searching is the second. Its picture has the candidates.
type searching struct{}

func (searching) Output(inputs []modules.Image) (modules.Image, error) {
	return bytesOfEach(inputs[0].Frames, search.CandidatesBytes), nil
}

func (searching) Plan(step *modules.Step) error {
	step.Launch(search.Kernel, step.Inputs[0].Frames, step.Inputs[0], step.Table(search.Table), step.Output)
	return nil
}

// refining is the third.
type refining struct{ indexer *indexer }

func (m refining) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "candidates"}, spotsPort}, Outputs: []modules.Port{{
		Name: "list", Help: "The lattices of each frame.", Record: Lattice{},
		Describe: func(inputs []modules.Image) (modules.Image, error) { return m.room(inputs[1]), nil },
	}}}
}

func (m refining) room(spots modules.Image) modules.Image {
	return modules.ListOf[Lattice](spots, spots.Frames*m.indexer.MaxLattices)
}

func (refining) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (m refining) Plan(step *modules.Step) error {
	spots := step.Inputs[1]
	frames := spots.Frames
	placer, err := m.indexer.placerOf(spots.Image)
	result := step.Result(m.room(spots.Image).Packed, func(data []byte) modules.Reading {
		list, values := modules.ViewList[Lattice](data, frames), make([]any, frames)
		for frame := range values {
			values[frame] = Indexing{Indexed: len(list.Frame(frame)) > 0, Lattices: slices.Clone(list.Frame(frame))}
		}
		return modules.Reading{Values: values, Records: []int{int(list.Ends[frames-1])}}
	})
	step.Launch(eachFrame, func(call kernels.Call) {
		m.refine(call, placer, frames)
		copy(call.Buffers[3], call.Buffers[2])
	}, step.Inputs[0], spots, result, step.Named("list"))
	return err
}

func (m refining) refine(call kernels.Call, placer *placer, frames int) {
	candidates, spots := kernels.View[search.Candidates](call.Buffers[0]), modules.ViewList[detector.Spot](call.Buffers[1], frames)
	list, most := modules.ViewList[Lattice](call.Buffers[2], frames), m.indexer.MaxLattices
	// Each frame fills its own room, and the gaps are closed afterwards.
	call.Parallel(frames, func(from, to int) {
		for frame := from; frame < to; frame++ {
			for i, found := range m.indexer.Find(placer.pattern(spots.Frame(frame)), &candidates[frame], most) {
				list.Records[frame*most+i], list.Ends[frame] = m.indexer.lattice(found, 1/placer.s0.Z), uint32(i+1)
			}
		}
	})
	end := 0
	for frame, count := range list.Ends {
		end += copy(list.Records[end:], list.Records[frame*most:][:count])
		list.Ends[frame] = uint32(end)
	}
}
