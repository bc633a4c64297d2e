package detector

import (
	"cmp"
	"math"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/summation"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/pixelrule"
)

// MaxSum is the most frames in a sum.
const MaxSum = 100_000

// slicePixels is how much of a group is decoded at a time.
const slicePixels = 16 << 20

// planSum preprocesses a group slice by slice into a total, and that once more as a plain frame,
// which gives its statistics. The rules are those of [Preprocess.rule].
func planSum(step *modules.Step, rule preprocess.Params, later *pixelrule.Rule, mask modules.Buffer) {
	in := step.Inputs[0]
	meta, pixels := in.Meta.(*frame.Meta), in.Width*in.Height
	file, onGPU, frames := cmp.Or(meta.File, meta.Series.Name), step.Target.Backend != kernels.CPU, in.Frames
	read := func(data []byte, stats Stats) modules.Reading {
		badBlock := cmp.Or(kernels.View[uint32](data[summation.RecordBytes:])[:frames]...)
		return readStats([]preprocess.Record{{BadBlock: badBlock}}, file, onGPU, func(int) Stats { return stats })
	}
	resultBytes := summation.RecordBytes + 4*frames

	if in.Sample == messages.Float32 {
		judging, total, sum := judgingOf(pixelrule.OfSum(), in.Image, 1), step.Scratch(8*int64(pixels)), outputOrScratch(step, 1)
		judging.Reserve(resultBytes)
		result := step.Result(judging.ResultBytes(), func(data []byte) modules.Reading { return read(data, judgedStats(judging, data, 0)) })
		planSlices(step, rule, later, mask, func(adding summation.Adding, slice, records modules.Buffer) {
			step.Launch(pixelrule.Add, new(adding), slice, total, sum)
			adding.Pixels = 0 // so that it only notes the frames that did not decode
			step.Launch(summation.Add, &adding, slice, records, total, result)
		})
		step.Launch(pixelrule.Kernel, judging, sum, mask, result)
		return
	}

	total := step.ScratchImage(preprocessed(in.Image, 1))
	result := step.Result(int64(resultBytes), func(data []byte) modules.Reading {
		return read(data, statsOf(kernels.View[preprocess.Record](data)[0], pixels))
	})
	planSlices(step, rule, later, mask, func(adding summation.Adding, slice, records modules.Buffer) {
		step.Launch(summation.Add, &adding, slice, records, total, result)
	})
	plain := &preprocess.Params{Index: &preprocess.Index{}, Stride: rule.Stride, Signed: true, Limit: math.MaxInt32, MaskNegative: rule.MaskNegative}
	if rule.Underload != 0 || later != nil {
		plain.Underload = preprocess.Bad + 1 // bad pixels then count as masked
	}
	plain.Index.Reset(1, pixels, 4)
	plain.Index.SetPlain(0, 0)
	step.Launch(preprocess.Kernel, plain, total, step.Constant(plain.Index.Bytes()), mask, step.Output, result, modules.Buffer{})
}

// planSlices preprocesses a group a few frames at a time, and lets add take each slice.
func planSlices(step *modules.Step, rule preprocess.Params, later *pixelrule.Rule, mask modules.Buffer, add func(adding summation.Adding, slice, records modules.Buffer)) {
	in := step.Inputs[0]
	pixels := in.Width * in.Height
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

	indexes, index := step.Constant(kernels.AsBytes(words)), step.Scratch(preprocess.MostIndexBytes(sliceImage.Frames, pixels))
	slice, records := step.ScratchImage(sliceImage), step.Scratch(int64(summation.RecordBytes*sliceImage.Frames))
	scratch, from := step.Scratch(scratchBytes), 0
	var pieces modules.Buffer
	if later != nil {
		pieces = step.Scratch(judgingOf(*later, in.Image, sliceImage.Frames).ResultBytes())
	}
	for i, part := range parts {
		frames := uint32(part.Index.Count)
		step.Launch(summation.Stage, &summation.Staging{From: uint32(from), Words: uint32(len(part.Index.Words)), Frames: frames}, indexes, index, records)
		if later == nil {
			step.Launch(preprocess.Kernel, part, in, index, mask, slice, records, scratch)
		} else {
			step.Launch(preprocess.Kernel, part, in, index, modules.Buffer{}, slice, records, scratch)
			step.Launch(pixelrule.Kernel, judgingOf(later.ForAdding(), in.Image, part.Index.Count), slice, mask, pieces)
		}
		add(summation.Adding{Pixels: uint32(pixels), Stride: uint32(rule.Stride), Frames: frames, First: uint32(i * sliceImage.Frames)}, slice, records)
		from += len(part.Index.Words)
	}
}
