package modules

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/internal/pick"
	"github.com/pixelbaton/baton/kernels"
)

// selectFrames leaves a stage those of a batch's frames that its condition holds for and its inputs have.
func (s *Stage) selectFrames(stages []Stage, when *condition, frames int, measured Measured) error {
	selected := make([]int, 0, frames)
	for frame := range frames {
		lacks := func(from int) bool { return stages[from].Frames != nil && !slices.Contains(stages[from].Frames, frame) }
		if !slices.ContainsFunc(s.From, lacks) && when.holds(stages, frame, measured) {
			selected = append(selected, frame)
		}
	}
	if len(selected) < frames {
		s.Frames = selected
	}
	for i, from := range s.From {
		input, has := &s.Inputs[i], stages[from].Frames
		switch {
		case input.Frames == 1:
		case input.Packed > 0 && input.Record == nil:
			return fmt.Errorf("cannot run on some frames of %s, which are packed together", stages[from].Name)
		case s.Frames == nil || len(has) == len(selected) && !s.LeftOut():
		case s.LeftOut():
			s.addPick(i, 0) // so that the module describes its outputs from inputs that agree
		case has == nil && input.Frames == frames, input.Frames == len(has):
			for _, frame := range selected {
				if has != nil {
					frame = slices.Index(has, frame)
				}
				s.addPick(i, frame)
			}
		}
	}
	return nil
}

func (s *Stage) addPick(input, frame int) {
	if s.picks == nil {
		s.picks = make([][]uint32, len(s.Inputs))
	}
	s.picks[input] = append(s.picks[input], uint32(frame))
}

func (c *condition) holds(stages []Stage, frame int, measured Measured) bool {
	if c == nil || measured == nil {
		return true
	}
	if _, done := measured(c.last); !done && !stages[c.last].LeftOut() {
		return true
	}
	for step := c.first; step <= c.last; step++ {
		measures, _ := measured(step)
		for i := range measures {
			if value, ok := measures[i].Of(frame); ok {
				if holds, applies := c.test(value); applies {
					return holds
				}
			}
		}
	}
	return false
}

// seen returns the inputs as the module gets them, with the selected frames alone.
func (s *Stage) seen() []Image {
	if s.picks == nil {
		return s.Inputs
	}
	inputs := slices.Clone(s.Inputs)
	for i, picks := range s.picks {
		if input := &inputs[i]; picks != nil {
			header := input.ListHeader()
			if input.Frames = len(picks); input.Record != nil {
				input.Packed += input.ListHeader() - header
			}
		}
	}
	return inputs
}

// pick copies some frames of an input into scratch of the given description.
func (s *Step) pick(from Buffer, frames []uint32, picked Image) Buffer {
	kernel, params := pick.Pictures, &pick.Params{Frames: len(frames), Bytes: from.FrameBytes(), Stride: from.FrameStride()}
	if from.Record != nil {
		kernel, params.Bytes, params.Header, params.PickedHeader = pick.Lists, from.RecordBytes(), from.ListHeader(), picked.ListHeader()
	}
	to := s.ScratchImage(picked)
	s.Launch(kernel, params, from, s.Constant(kernels.AsBytes(frames)), to)
	return to
}
