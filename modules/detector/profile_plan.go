package detector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/radial"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/rebin"
)

// A profilePlan has the launches that fill one result buffer: with each frame's bins, and then each frame's cake.
// Bins of whole counts go to the kernel that sums them exactly, and is faster.
type profilePlan struct {
	blank    RadialProfile
	divisors []divisor

	// factor turns a weight into that of the scaled intensity.
	factor float64

	exact        *radial.Params
	shared, cake *rebin.Params
	cakeFrom     int64
}

// Plan implements [modules.Module].
func (p Profile) Plan(step *modules.Step) error {
	frames := step.Inputs[0]
	grid, blank, err := p.suit(frames.Image)
	if err != nil {
		return err
	}
	plan := &profilePlan{blank: blank, divisors: p.Corrections.divisors(step), factor: cmp.Or(p.Transmission, 1) / cmp.Or(p.Scale, 1)}
	var table, cakeTable *messages.Table
	if p.sumsExactly(frames.Image) {
		plan.exact = &radial.Params{Binning: p.binning(grid), Frames: frames.Frames, Stride: int(frames.FrameStride() / 4)}
		table, plan.cakeFrom = messages.LazyTable(messages.KeyOf(plan.exact.Identity()), plan.exact.TableBytes(), plan.exact.Table), plan.exact.ResultBytes()
	} else if plan.shared, table, err = p.rebinning(*grid, 0, frames.Image); err != nil {
		return err
	} else {
		plan.cakeFrom = plan.shared.ResultBytes()
	}
	size := plan.cakeFrom
	if p.Cake > 0 {
		if plan.cake, cakeTable, err = p.rebinning(*grid, p.Cake, frames.Image); err != nil {
			return err
		}
		plan.cake.ResultFrom, plan.cake.Narrow = plan.cakeFrom, true
		size += plan.cake.ResultBytes()
	}

	result := step.Result(size, plan.read)
	if plan.exact != nil {
		step.Launch(radial.Kernel, plan.exact, frames, step.Table(table), result)
		if plan.cake == nil {
			return nil
		}
	}
	weights, dark := step.Table(p.weights(grid)), mapOf(step, p.Corrections.Dark)
	launch := func(params *rebin.Params, matrix *messages.Table) {
		if params != nil {
			step.Launch(rebin.Kernel, params, frames, step.Table(matrix), weights, dark,
				step.Scratch(params.PartialBytes()), step.Scratch(params.BoundsBytes()), step.Scratch(params.StartsBytes()), result)
		}
	}
	launch(plan.shared, table)
	launch(plan.cake, cakeTable)
	return nil
}

func (p Profile) sumsExactly(frames modules.Image) bool {
	return frames.Sample == messages.Int32 && splits[p.Split] == rebin.Whole && !p.hasErrors() && p.Clip == 0 && !p.Log &&
		p.Unit != UnitD && p.Unit != UnitR && p.azimuth() == [2]float64{} && p.Corrections.Dark == nil && p.Corrections.Flat == nil
}

func (p Profile) binning(grid *rebin.Grid) *radial.Binning {
	binning := p.weighting(grid)
	if binning.Bins, binning.Min, binning.Max = grid.Bins, grid.Min, grid.Max; grid.Axis.Quantity == rebin.Sine {
		binning.QScale = grid.Axis.Scale
	}
	return binning
}

func (p Profile) weighting(grid *rebin.Grid) *radial.Binning {
	return &radial.Binning{
		Setup: grid.Setup, Parallax: grid.Parallax, Width: grid.Width, Height: grid.Height,
		SolidAngle: p.SolidAngle, Polarisation: p.polarises(), Factor: p.PolarisationFactor,
	}
}

func (p Profile) weighs() bool { return p.SolidAngle || p.polarises() || p.Corrections.Flat != nil }

// weights returns the product of each pixel's corrections, or nil.
func (p Profile) weights(grid *rebin.Grid) *messages.Table {
	if !p.weighs() {
		return nil
	}
	weighting, flat := p.weighting(grid), p.Corrections.Flat
	identity := append([]byte("weights"), weighting.Identity()...)
	if flat != nil {
		key := flat.Table().Key()
		identity = append(identity, key[:]...)
	}
	return messages.LazyTable(messages.KeyOf(identity), 4*int64(grid.Width*grid.Height), func() []byte {
		weights := weighting.Weights()
		if flat != nil {
			for i, response := range kernels.View[float32](flat.Table().Bytes()) {
				weights[i] *= float32(usable(float64(response)))
			}
		}
		return kernels.AsBytes(weights)
	})
}

func (p Profile) rebinning(grid rebin.Grid, sectors int, frames modules.Image) (*rebin.Params, *messages.Table, error) {
	grid.Sectors, grid.InOrder = sectors, p.Errors == ErrorsAzimuthal || p.Clip != 0 && p.Errors != ErrorsPoisson
	matrix, err := grid.Matrix()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a profile: %w", err)
	}
	params := &rebin.Params{
		Layout: matrix.Layout, Frames: frames.Frames, Stride: int(frames.FrameStride() / 4), Floats: frames.Sample == messages.Float32,
		Weighted: p.weighs(), Scatter: p.Errors == ErrorsAzimuthal, Clip: p.Clip,
	}
	if p.Corrections.Dark != nil {
		params.Darks = summedIn(frames)
	}
	return params, matrix.Table, nil
}

func (plan *profilePlan) read(data []byte) modules.Reading {
	values := make([]any, len(plan.divisors))
	for i, monitor := range plan.divisors {
		if values[i] = monitor.err; monitor.err == nil {
			values[i] = plan.profileOf(data, i, monitor.value*plan.factor)
		}
	}
	return modules.Reading{Values: values}
}

func (plan *profilePlan) profileOf(data []byte, frame int, factor float64) RadialProfile {
	profile, frames := plan.blank, len(plan.divisors)
	switch {
	case plan.shared != nil:
		profile.Sums = weighed(shareOf(kernels.View[Sums[float64]](data[:plan.cakeFrom]), frame, frames), factor)
	case factor == 1:
		profile.Bins = shareOf(kernels.View[Bin](data[:plan.cakeFrom]), frame, frames)
	default:
		for _, bin := range shareOf(kernels.View[Bin](data[:plan.cakeFrom]), frame, frames) {
			profile.Sums = append(profile.Sums, sumsOf(bin))
		}
		weighed(profile.Sums, factor)
	}
	if plan.cake != nil {
		profile.Cake = weighed(shareOf(kernels.View[Sums[float32]](data[plan.cakeFrom:][:plan.cake.ResultBytes()]), frame, frames), factor)
	}
	return profile
}

// shareOf copies one frame's part of a result.
func shareOf[T any](all []T, frame, frames int) []T {
	each := len(all) / frames
	return slices.Clone(all[frame*each:][:each])
}

func weighed[T float32 | float64](sums []Sums[T], factor float64) []Sums[T] {
	for i := 0; i < len(sums) && factor != 1; i++ {
		sums[i].Weight = T(float64(sums[i].Weight) * factor)
	}
	return sums
}
