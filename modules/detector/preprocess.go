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
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The values of preprocessed pixels that are not valid.
const (
	BadPixel       = preprocess.Bad       // masked, or holding the error marker
	SaturatedPixel = preprocess.Saturated // at or above the saturation limit
)

// Preprocess decodes stored frames to int32 pixels by the pixel rule, and measures their [Stats].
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

// Stats counts the pixels of a frame. Min, Max and Sum are over the valid ones, and 0 if there is none.
type Stats struct {
	Masked, Error, Saturated, Valid int
	Min, Max                        int32
	Sum                             int64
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
	case in.Sample == messages.Float32:
		return modules.Image{}, errors.New("the frames hold floats: only 8, 16 and 32-bit integers are supported")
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
		return preprocessed(in, 1), nil
	}
	return preprocessed(in, in.Frames), nil
}

func preprocessed(stored modules.Image, frames int) modules.Image {
	return modules.Image{
		Sample: messages.Int32, Channels: 1, Width: stored.Width, Height: stored.Height, Region: stored.Bounds(), Frames: frames, Meta: stored.Meta,
	}
}

// Plan implements [modules.Module].
func (p Preprocess) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	table, err := p.maskOf(in.Image)
	if err != nil {
		return err
	}
	meta, params, mask := in.Meta.(*frame.Meta), p.rule(in.Image), step.Table(table)
	if p.Sum > 0 {
		planSum(step, params, mask)
		return nil
	}
	// The plan outlives the batch, whose source may write another's index in the same memory.
	params.Index.Words = slices.Clone(params.Index.Words)
	onGPU, file := step.Target.Backend != kernels.CPU, cmp.Or(meta.File, meta.Series.Name)
	records := step.Result(int64(in.Frames*len(kernels.BytesOf(&preprocess.Record{}))), func(data []byte) modules.Reading {
		return readStats(kernels.View[preprocess.Record](data), file, params.Index.Pixels, onGPU)
	})
	step.Launch(preprocess.Kernel, &params,
		in, step.Index(), mask, step.Output, records, step.Scratch(preprocess.ScratchBytes(&params, step.Target)))
	return nil
}

// rule returns the pixel rule for stored frames.
func (p Preprocess) rule(in modules.Image) preprocess.Params {
	meta := in.Meta.(*frame.Meta)
	return preprocess.Params{
		Index: new(meta.CurrentIndex()), Stride: int(preprocessed(in, 1).FrameStride() / 4), Signed: in.Sample.Signed(),
		Limit: Limit(in.Sample, cmp.Or(p.Saturation, meta.Series.Limit)), MaskNegative: meta.Series.MaskNegative,
		Underload: int32(min(max(meta.Series.Underload, math.MinInt32), int64(Limit(in.Sample, 0)))),
	}
}

// Limit returns the saturation limit that is applied: the given one, kept within the type's range and int32's. 0 is unknown.
func Limit(sample messages.Sample, limit int64) int32 {
	bits := 8 * sample.Bytes()
	if sample.Signed() {
		bits--
	}
	return int32(min(cmp.Or(limit, math.MaxInt32), int64(1)<<bits-1, math.MaxInt32))
}

func readStats(records []preprocess.Record, file string, pixels int, onGPU bool) modules.Reading {
	values := make([]any, len(records))
	for i, record := range records {
		if record.BadBlock != 0 {
			if onGPU {
				return modules.Reading{Rejected: true}
			}
			values[i] = fmt.Errorf("%w: %s: LZ4 block %d of the chunk does not decode", messages.ErrDamaged, file, record.BadBlock-1)
			continue
		}
		stats := Stats{Masked: int(record.Masked), Error: int(record.Error), Saturated: int(record.Saturated), Sum: record.Sum}
		stats.Valid = pixels - stats.Masked - stats.Error - stats.Saturated
		if least, greatest, ok := record.Range(); ok {
			stats.Min, stats.Max = least, greatest
		}
		values[i] = stats
	}
	return modules.Reading{Values: values}
}
