package detector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/summation"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/pixelrule"
)

// The values of preprocessed integers that are not valid. A bad float is NaN, and a saturated one +Inf.
const (
	BadPixel       = preprocess.Bad       // masked, or holding the error marker
	SaturatedPixel = preprocess.Saturated // at or above the saturation limit
)

// Preprocess decodes stored frames by the pixel rule, and measures their [Stats]. Integers become int32, and floats stay float32.
type Preprocess struct {
	// Mask replaces the source's, and AddMask adds to whichever is used.
	Mask    *frame.Mask `toml:"-"`
	AddMask *AddedMask  `toml:"add_mask" help:"Pixels to mask besides those of the mask."`

	Saturation int64 `toml:"saturation" min:"0" help:"The least saturated value. 0 takes the source's, or else the type's maximum."`
	StatsOnly  bool  `toml:"stats_only" help:"Give no picture, which is faster where no module needs one."`

	// Sum holds each frame to the pixel rule: a pixel that is bad in any is bad in the sum, and else
	// saturated if it is in any. A group with a missing or damaged frame has that error.
	Sum int `toml:"sum" min:"0" max:"100000" help:"Add up each group of so many frames to one. The last of a series may have fewer."`
}

// Traits implements a module's optional method.
func (p Preprocess) Traits() modules.Traits {
	return modules.Traits{Group: min(p.Sum, MaxSum), Reusable: p.Sum == 0, Indexed: p.Sum == 0}
}

// Output implements [modules.Module].
func (p Preprocess) Output(inputs []modules.Image) (modules.Image, error) {
	if len(inputs) != 1 {
		return modules.Image{}, fmt.Errorf("takes one input, not %d", len(inputs))
	}
	in := inputs[0]
	meta, ok := in.Meta.(*frame.Meta)
	switch {
	case in.Channels > 1:
		return modules.Image{}, fmt.Errorf("the frames have %d channels: RGB input is not supported", in.Channels)
	case !ok || meta.Series == nil || in.Packed == 0 || in.Sample == 0:
		return modules.Image{}, errors.New("its input is not a source of detector frames")
	case p.Saturation < 0:
		return modules.Image{}, fmt.Errorf("the saturation limit %d is negative", p.Saturation)
	case p.Sum < 0 || p.Sum > MaxSum:
		return modules.Image{}, fmt.Errorf("sums up to %d frames, not %d", MaxSum, p.Sum)
	}
	if _, err := p.maskOf(in); err != nil {
		return modules.Image{}, err
	}
	switch {
	case p.StatsOnly:
		return modules.Image{}, nil
	case p.Sum > 0:
		sum := preprocessed(in, 1)
		if in.Frames > 1 && meta.Joined == 0 { // the source gave the whole group as one batch
			sum.Meta = &frame.Meta{
				Series: meta.Series, File: meta.File, Place: meta.Place, Arrived: meta.Arrived, Shots: meta.Shots, Joined: in.Frames, InputBytes: meta.InputBytes,
			}
		}
		return sum, nil
	}
	return preprocessed(in, in.Frames), nil
}

func preprocessed(stored modules.Image, frames int) modules.Image {
	sample := messages.Int32
	if stored.Sample == messages.Float32 {
		sample = messages.Float32
	}
	return modules.Image{
		Sample: sample, Channels: 1, Width: stored.Width, Height: stored.Height, Region: stored.Bounds(), Frames: frames, Meta: stored.Meta,
	}
}

// Plan implements [modules.Module].
func (p Preprocess) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	table, err := p.maskOf(in.Image)
	if err != nil {
		return err
	}
	params, later := p.rule(in.Image)
	if size := params.Index.PixelBytes; in.Sample == messages.Float32 && size != 0 && size != 4 {
		return fmt.Errorf("the frames are said to hold floats, and their pixels have %d bytes", size)
	}
	meta, mask := in.Meta.(*frame.Meta), step.Table(table)
	if p.Sum > 0 {
		planSum(step, params, later, mask)
		return nil
	}
	// The plan outlives the batch, whose source may write another's index in the same memory.
	params.Index.Words = slices.Clone(params.Index.Words)
	onGPU, file := step.Target.Backend != kernels.CPU, cmp.Or(meta.File, meta.Series.Name)
	frames, recordBytes := in.Frames, in.Frames*summation.RecordBytes
	if later == nil {
		records := step.Result(int64(recordBytes), func(data []byte) modules.Reading {
			records := kernels.View[preprocess.Record](data)
			return readStats(records, file, onGPU, func(i int) Stats { return statsOf(records[i], params.Index.Pixels) })
		})
		step.Launch(preprocess.Kernel, &params,
			in, step.Index(), mask, step.Output, records, step.Scratch(preprocess.ScratchBytes(&params, step.Target)))
		return nil
	}
	judging, pixels := judgingOf(*later, in.Image, frames), outputOrScratch(step, frames)
	judging.Reserve(recordBytes)
	result := step.Result(judging.ResultBytes(), func(data []byte) modules.Reading {
		return readStats(kernels.View[preprocess.Record](data)[:frames], file, onGPU, func(i int) Stats { return judgedStats(judging, data, i) })
	})
	step.Launch(preprocess.Kernel, &params,
		in, step.Index(), modules.Buffer{}, pixels, result, step.Scratch(preprocess.ScratchBytes(&params, step.Target)))
	step.Launch(pixelrule.Kernel, judging, pixels, mask, result)
	return nil
}

// rule returns the pixel rule for stored frames. For floats and dummy values, the preprocessing kernel
// only decodes, and the rule is applied later.
func (p Preprocess) rule(in modules.Image) (params preprocess.Params, later *pixelrule.Rule) {
	meta := in.Meta.(*frame.Meta)
	index, stride, limit := new(meta.CurrentIndex()), int(preprocessed(in, 1).FrameStride()/4), cmp.Or(p.Saturation, meta.Series.Limit)
	if in.Sample != messages.Float32 {
		limit = int64(Limit(in.Sample, limit))
	}
	if in.Sample == messages.Float32 || meta.Series.Dummy.Set {
		return pixelrule.Decoding(index, stride, in.Sample), new(pixelrule.Of(in.Sample, meta.Series, limit))
	}
	return preprocess.Params{
		Index: index, Stride: stride, Signed: in.Sample.Signed(), Limit: int32(limit), MaskNegative: meta.Series.MaskNegative,
		Underload: int32(min(max(meta.Series.Underload, math.MinInt32), int64(Limit(in.Sample, 0)))),
	}, nil
}

// judgingOf returns the launch that applies a rule to so many decoded frames.
func judgingOf(rule pixelrule.Rule, stored modules.Image, frames int) *pixelrule.Params {
	stride := preprocessed(stored, 1).FrameStride() / 4
	return &pixelrule.Params{Rule: rule, Pixels: uint32(stored.Width * stored.Height), Stride: uint32(stride), Frames: uint32(frames)}
}

// outputOrScratch returns room for so many preprocessed frames, even if only their statistics are wanted.
func outputOrScratch(step *modules.Step, frames int) modules.Buffer {
	if step.Output.Bytes() > 0 {
		return step.Output
	}
	return step.ScratchImage(preprocessed(step.Inputs[0].Image, frames))
}

// Limit returns the saturation limit that is applied to integers: the given one, kept within the type's range and int32's. 0 is unknown.
func Limit(sample messages.Sample, limit int64) int32 {
	bits := 8 * sample.Bytes()
	if sample.Signed() {
		bits--
	}
	return int32(min(cmp.Or(limit, math.MaxInt32), int64(1)<<bits-1, math.MaxInt32))
}
