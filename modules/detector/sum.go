package detector

import (
	"cmp"
	"math"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/summation"
	"github.com/pixelbaton/baton/modules"
)

// MaxSum is the most frames in a sum.
const MaxSum = 100_000

// slicePixels is how much of a group is decoded at a time.
const slicePixels = 16 << 20

// planSum preprocesses a group slice by slice into a total, and that once more as a plain frame,
// which gives its statistics.
func planSum(step *modules.Step, rule preprocess.Params, mask modules.Buffer) {
	in := step.Inputs[0]
	meta, pixels := in.Meta.(*frame.Meta), in.Width*in.Height
	sliceImage := preprocessed(in.Image, min(max(slicePixels/pixels, 1), in.Frames, frame.MaxBatchFrames))

	var parts []*preprocess.Params
	var words []uint32
	var scratchBytes int64
	for first := 0; first < rule.Index.Count; first += sliceImage.Frames {
		part := rule
		part.Index = &preprocess.Index{}
		part.Index.Reset(min(sliceImage.Frames, in.Frames-first), pixels, rule.Index.PixelBytes)
		for i := range part.Index.Count {
			part.Index.Place(i, rule.Index, first+i, 0)
		}
		parts, words = append(parts, &part), append(words, part.Index.Words...)
		scratchBytes = max(scratchBytes, preprocess.ScratchBytes(&part, step.Target))
	}

	onGPU := step.Target.Backend != kernels.CPU
	result := step.Result(int64(summation.RecordBytes+4*in.Frames), func(data []byte) modules.Reading { return readSum(data, meta, pixels, onGPU) })
	indexes, index := step.Constant(kernels.AsBytes(words)), step.Scratch(preprocess.MostIndexBytes(sliceImage.Frames, pixels))
	slice, records := step.ScratchImage(sliceImage), step.Scratch(int64(summation.RecordBytes*sliceImage.Frames))
	total, scratch := step.ScratchImage(preprocessed(in.Image, 1)), step.Scratch(scratchBytes)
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
	if rule.Underload != 0 {
		plain.Underload = preprocess.Bad + 1 // bad pixels then count as masked
	}
	plain.Index.Reset(1, pixels, 4)
	plain.Index.SetPlain(0, 0)
	step.Launch(preprocess.Kernel, plain, total, step.Constant(plain.Index.Bytes()), mask, step.Output, result, modules.Buffer{})
}

func readSum(data []byte, meta *frame.Meta, pixels int, onGPU bool) modules.Reading {
	record := kernels.View[preprocess.Record](data)[0]
	record.BadBlock = cmp.Or(kernels.View[uint32](data[summation.RecordBytes:])...)
	return readStats([]preprocess.Record{record}, cmp.Or(meta.File, meta.Series.Name), pixels, onGPU)
}
