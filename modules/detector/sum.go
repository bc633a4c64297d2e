package detector

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/summation"
	"github.com/pixelbaton/baton/modules"
)

// MaxSum limits the frames of a [Sum].
const MaxSum = 100_000

// slicePixels is how much of a group is decoded at a time.
const slicePixels = 16 << 20

// Sum stands in the place of [Preprocess], and adds up each group of frames to one, whose [Stats]
// it measures. The pixel rule holds for each frame: a pixel that is bad in any is bad in the sum,
// and else saturated if it is in any. A group with a missing or damaged frame has that error.
type Sum struct {
	Frames int `toml:"frames" min:"1" max:"100000" help:"How many frames make one. The last sum of a series may have fewer."`

	// Mask replaces the source's.
	Mask *frame.Mask `toml:"-"`

	Saturation int64 `toml:"saturation" min:"0" help:"The least saturated value in one frame. 0 takes the source's, or else the type's maximum."`
}

func (s Sum) each() Preprocess {
	return Preprocess{Mask: s.Mask, Saturation: s.Saturation}
}

// Traits implements a module's optional method.
func (s Sum) Traits() modules.Traits {
	return modules.Traits{Group: min(s.Frames, MaxSum)}
}

// Output implements [modules.Module].
func (s Sum) Output(inputs []modules.Image) (modules.Image, error) {
	if s.Frames < 1 || s.Frames > MaxSum {
		return modules.Image{}, fmt.Errorf("adds from 1 to %d frames, not %d", MaxSum, s.Frames)
	}
	output, err := s.each().Output(inputs)
	output.Frames = 1
	return output, err
}

// Plan implements [modules.Module]. It preprocesses the group slice by slice into a total, and
// that once more as a plain frame, which gives its statistics.
func (s Sum) Plan(step *modules.Step) error {
	in, pixels := step.Inputs[0], step.Output.Width*step.Output.Height
	meta := in.Meta.(*frame.Meta)
	sliceImage := step.Output.Image
	sliceImage.Frames = min(max(slicePixels/pixels, 1), in.Frames, frame.MaxBatchFrames)
	rule, mask := s.each().rule(step)

	var parts []*preprocess.Params
	var words []uint32
	var scratchBytes int64
	for first := 0; first < meta.Index.Count; first += sliceImage.Frames {
		part := rule
		part.Index = &preprocess.Index{}
		part.Index.Reset(min(sliceImage.Frames, in.Frames-first), pixels, meta.Index.PixelBytes)
		for i := range part.Index.Count {
			part.Index.Place(i, &meta.Index, first+i, 0)
		}
		parts, words = append(parts, &part), append(words, part.Index.Words...)
		scratchBytes = max(scratchBytes, preprocess.ScratchBytes(&part, step.Target))
	}

	onGPU := step.Target.Backend != kernels.CPU
	result := step.Result(int64(summation.RecordBytes+4*in.Frames), func(data []byte) modules.Reading { return readSum(data, meta, onGPU) })
	indexes, index := step.Constant(kernels.AsBytes(words)), step.Scratch(preprocess.MostIndexBytes(sliceImage.Frames, pixels))
	slice, records := step.ScratchImage(sliceImage), step.Scratch(int64(summation.RecordBytes*sliceImage.Frames))
	total, scratch := step.ScratchImage(step.Output.Image), step.Scratch(scratchBytes)
	from := 0
	for i, part := range parts {
		frames := uint32(part.Index.Count)
		step.Launch(summation.Stage, &summation.Staging{From: uint32(from), Words: uint32(len(part.Index.Words)), Frames: frames}, indexes, index, records)
		step.Launch(preprocess.Kernel, part, in, index, mask, slice, records, scratch)
		adding := &summation.Adding{Pixels: uint32(pixels), Stride: uint32(rule.Stride), Frames: frames, First: uint32(i * sliceImage.Frames)}
		step.Launch(summation.Add, adding, slice, records, total, result)
		from += len(part.Index.Words)
	}
	plain := &preprocess.Params{Index: &preprocess.Index{}, Stride: rule.Stride, Signed: true, Limit: math.MaxInt32, MaskNegative: rule.MaskNegative}
	plain.Index.Reset(1, pixels, 4)
	plain.Index.SetPlain(0, 0)
	step.Launch(preprocess.Kernel, plain, total, step.Constant(plain.Index.Bytes()), mask, step.Output, result, modules.Buffer{})
	return nil
}

func readSum(data []byte, meta *frame.Meta, onGPU bool) modules.Reading {
	record := kernels.View[preprocess.Record](data)[0]
	record.BadBlock = cmp.Or(kernels.View[uint32](data[summation.RecordBytes:])...)
	return readStats([]preprocess.Record{record}, meta, onGPU)
}
