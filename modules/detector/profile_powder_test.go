package detector_test

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

var splits = []string{detector.SplitNone, detector.SplitBBox, detector.SplitFull}

func evenExposure(counts ...int32) exposure {
	e := exposure{width: 211, series: frame.Series{Geometry: squareOn}}
	for _, count := range counts {
		e.frames = append(e.frames, slices.Repeat([]int32{count}, 211*150))
	}
	return e
}

func isValid(value int32) bool { return value != detector.BadPixel && value != detector.SaturatedPixel }

func TestSplittingLosesNoCountOnAnyPanel(t *testing.T) {
	b := newBench(t)
	e, position := sideBySide()
	e.frames = e.frames[:2]
	var counts, pixels float64
	for i, value := range e.frames[1] {
		if across, _ := position(float64(i%e.width)+0.5, float64(i/e.width)+0.5); isValid(value) && !math.IsNaN(across) {
			value %= 1000
			e.frames[1][i], counts, pixels = value, counts+float64(value), pixels+1
		}
	}
	for _, split := range splits {
		for _, module := range []detector.Profile{
			{Unit: detector.UnitR, Bins: 1, Max: 50, Cake: 1}, {Bins: 700, Max: 3, Cake: 36}, {Unit: detector.UnitD, Min: 1, Max: 1e4, Log: true, Bins: 50, Cake: 7, AzimuthMin: -350, AzimuthMax: 10},
		} {
			module.Split = split
			got := measure[detector.RadialProfile](b, e, module)[1]
			var inBins, inCake [2]float64
			for i := range got.Len() {
				inBins = [2]float64{inBins[0] + got.SumsOf(i).Signal, inBins[1] + got.SumsOf(i).Pixels}
			}
			for _, cell := range got.Cake {
				inCake = [2]float64{inCake[0] + float64(cell.Signal), inCake[1] + float64(cell.Pixels)}
			}
			// A box that holds the beam reaches below the axis.
			if !near(inBins[0], counts, 5e-5) || !near(inBins[1], pixels, 5e-5) || !near(inCake[0], counts, 5e-5) || !near(inCake[1], pixels, 5e-5) {
				t.Errorf("%s in %q: the bins have %v and the cake %v, want %g counts in %g pixels", split, module.Unit, inBins, inCake, counts, pixels)
			}
		}
	}
}

func TestASectorMayCrossTheCutOfTheCircle(t *testing.T) {
	b, e := newBench(t), wildExposure()
	for _, ends := range [][2]float64{{150, -160}, {150, 200}, {-210, -160}} {
		module := detector.Profile{Bins: 10, Unit: detector.UnitR, Max: 10, AzimuthMin: ends[0], AzimuthMax: ends[1], Cake: 5, Errors: detector.ErrorsPoisson}
		var want [5][10]struct{ sum, variance, count float64 }
		for i, value := range e.frames[1] {
			x, y := float64(i%e.width)+0.5-squareOn.BeamX, float64(i/e.width)+0.5-squareOn.BeamY
			past := math.Mod(math.Atan2(y, x)*180/math.Pi+360-150, 360)
			if bin := int(math.Hypot(x, y) / 10); past < 50 && bin < 10 && isValid(value) {
				cell := &want[int(past/10)][bin]
				cell.sum, cell.variance, cell.count = cell.sum+float64(value), cell.variance+max(float64(value), 1), cell.count+1
			}
		}
		got := measure[detector.RadialProfile](b, e, module)[1]
		for bin := range got.Len() {
			var count float64
			for sector := range got.Sectors() {
				w, cell := want[sector][bin], got.Cell(sector, bin)
				if count += w.count; !near(cell.Intensity, w.sum/w.count, 1e-5) || !near(cell.Error, math.Sqrt(w.variance)/w.count, 1e-5) {
					t.Errorf("%v: bin %d of sector %d is %v, want %+v", ends, bin, sector, cell, w)
				}
			}
			if got.SumsOf(bin).Pixels != count {
				t.Errorf("%v: bin %d has %g pixels, want %g", ends, bin, got.SumsOf(bin).Pixels, count)
			}
		}
	}
}

func TestClippingTakesSpotsOutOfABackground(t *testing.T) {
	b, e, random := newBench(t), evenExposure(0, 7), rand.New(rand.NewPCG(1, 2))
	for i := range e.frames[0] {
		if e.frames[0][i] = 100 + int32(math.Round(10*random.NormFloat64())); random.IntN(200) == 0 {
			e.frames[0][i] += 1e5
		}
	}
	for _, split := range splits {
		got := measure[detector.RadialProfile](b, e, detector.Profile{Bins: 10, Min: 0.2, Max: 1.2, Clip: 3, Split: split, Errors: detector.ErrorsHybrid})
		for bin := range 10 {
			if m, even := got[0].At(bin), got[1].At(bin); math.Abs(m.Intensity-100) > 4*m.Error || m.Error > 0.5 || !near(even.Intensity, 7, 1e-6) {
				t.Errorf("%s: bin %d is %v and %v, want 100 and 7", split, bin, m, even)
			}
		}
	}
}

func TestUnusableDarksAndFlatsLeaveTheirPixelsOut(t *testing.T) {
	b, e := newBench(t), evenExposure(9)
	nan, infinite := float32(math.NaN()), float32(math.Inf(1))
	module := detector.Profile{Bins: 1, Corrections: detector.Corrections{
		Dark: mapBy(e, func(i int) float32 { return []float32{1, nan, infinite, 1, 1, 1, 1, 1, 1, 1}[i%10] }),
		Flat: mapBy(e, func(i int) float32 { return []float32{2, 2, 2, 0, -1, nan, infinite, 2, 2, 2}[i%10] }),
	}}
	if got := measure[detector.RadialProfile](b, e, module)[0]; got.At(0).Intensity != 4 || got.SumsOf(0).Pixels != 211*150*4/10 {
		t.Errorf("%+v, want 4 in two fifths of the pixels", got.Sums)
	}
}

// withShots gives each frame of a source its own.
type withShots struct {
	*frame.Slice
	shots []frame.Shot
}

func (s withShots) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	batch, err := s.Slice.Next(ctx, pixels)
	if err == nil {
		batch.Image.Meta.(*frame.Meta).Shots = s.shots[batch.First:][:batch.Image.Frames]
	}
	return batch, err
}

func TestEachFrameIsDividedByItsOwnMonitor(t *testing.T) {
	b, e := newBench(t), evenExposure(12, 22, 42, 52, 62)
	var shots []frame.Shot
	for _, monitor := range []float64{1, 2, 0, 5, 6} {
		shots = append(shots, frame.Shot{Exposure: time.Duration(monitor) * time.Second / 2, Monitors: []frame.Monitor{{Name: "I0", Value: monitor}}})
	}
	dark := mapBy(e, func(int) float32 { return 2 })
	for _, c := range []struct {
		corrections detector.Corrections
		sum         int
		want        []float64 // 0 for an error that names the monitor
	}{
		{detector.Corrections{Monitor: "I0"}, 0, []float64{12, 11, 0, 10.4, 62.0 / 6}},
		{detector.Corrections{Monitor: "I0", Dark: dark}, 0, []float64{10, 10, 0, 10, 10}},
		{detector.Corrections{Monitor: "exposure", Dark: dark}, 2, []float64{20, 0, 20}},
		{detector.Corrections{Monitor: "4", Dark: dark}, 2, []float64{3.75, 11.25, 15}},
		{detector.Corrections{Dark: dark}, 3, []float64{70, 110}},
		{detector.Corrections{Monitor: "I1"}, 0, []float64{0, 0, 0, 0, 0}},
	} {
		for _, system := range b.systems {
			pipe, err := system.Pipeline(detector.Preprocess{Sum: c.sum}, detector.Profile{Bins: 3, Corrections: c.corrections})
			check(t, err)
			var got []float64
			for result, err := range pipe.Stream(t.Context(), withShots{e.source(), shots}) {
				check(t, err)
				if result.Err != nil && strings.Contains(result.Err.Error(), "the monitor "+c.corrections.Monitor) {
					got = append(got, 0)
					continue
				}
				check(t, result.Err)
				profile, _ := baton.Value[detector.RadialProfile](result)
				got = append(got, profile.At(1).Intensity)
			}
			if pipe.Close(); !slices.EqualFunc(got, c.want, func(a, b float64) bool { return near(a, b, 1e-7) }) {
				t.Errorf("%+v in sums of %d: %v, want %v", c.corrections, c.sum, got, c.want)
			}
		}
	}
}

// inOneBatch gives all its frames at once, however few are asked for.
type inOneBatch struct{ withShots }

func (s inOneBatch) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	return s.withShots.Next(ctx, math.MaxInt)
}

func TestASumThatComesInOneBatchGetsEachFramesCorrections(t *testing.T) {
	b, e := newBench(t), evenExposure(12, 22, 32)
	c := detector.Corrections{Monitor: "exposure", Dark: mapBy(e, func(int) float32 { return 2 })}
	pipe, err := b.systems[0].Pipeline(detector.Preprocess{Sum: 3}, detector.Profile{Bins: 1, Corrections: c},
		modules.Node{Name: "regions", Inputs: []string{"preprocess"}, Module: detector.Regions{Regions: []detector.Region{detector.Box(0, 0, 1, 1)}, Corrections: c}})
	check(t, err)
	defer pipe.Close()
	var got []float64
	shots := []frame.Shot{{Exposure: time.Second}, {Exposure: 2 * time.Second}, {Exposure: 3 * time.Second}}
	for result, err := range pipe.Stream(t.Context(), inOneBatch{withShots{e.source(), shots}}) {
		check(t, cmp.Or(err, result.Err))
		profile, _ := baton.Value[detector.RadialProfile](result)
		regions, _ := baton.Value[detector.RegionSums](result)
		got = append(got, profile.At(0).Intensity, regions[0].FloatSum)
	}
	if !slices.Equal(got, []float64{10, 10}) {
		t.Errorf("the profile and the region have %v, want (66 − 3 × 2) / 6", got)
	}
}

func TestABackgroundIsSubtractedAndItsErrorDoesNotAverageOut(t *testing.T) {
	b, e := newBench(t), evenExposure(8, 8, 8, 8)
	// This is 10 q, in Å⁻¹, and ends before the last bin's centre.
	background := &curve.Curve{Unit: detector.UnitQNm, X: []float64{0, 2.5, 7.5}, Y: []float64{0, 2.5, 7.5}, Error: []float64{0.1, 0.1, 0.1}}
	module := detector.Profile{Bins: 9, Max: 0.9, Errors: detector.ErrorsPoisson, Background: background, Transmission: 0.5, Scale: 3, Cake: 2}
	var mean detector.ProfileMean
	for _, profile := range measure[detector.RadialProfile](b, e, module) {
		mean.Add(profile)
	}
	got := mean.Profile()
	for bin := range 8 {
		want := detector.Measurement{Intensity: 3 * (16 - (float64(bin) + 0.5)), Error: 3 * math.Hypot(2*math.Sqrt(8/got.SumsOf(bin).Pixels), 0.1)}
		if m := got.At(bin); !near(m.Intensity, want.Intensity, 1e-6) || !near(m.Error, want.Error, 1e-6) || !near(got.Cell(1, bin).Intensity, want.Intensity, 1e-6) {
			t.Errorf("bin %d is %v, and %v in a sector: want %v", bin, m, got.Cell(1, bin), want)
		}
	}
	if m := got.At(8); !math.IsNaN(m.Intensity) || mean.Frames() != 4 {
		t.Errorf("beyond the background, %d frames give %v", mean.Frames(), m)
	}
	module.Scale = 4
	if mean.Add(measure[detector.RadialProfile](b, e, module)[0]) {
		t.Error("the mean took a profile with another background")
	}
}

func TestAFineBackgroundIsTakenAtItsOwnPoints(t *testing.T) {
	b, background := newBench(t), &curve.Curve{}
	for i := range 1000 { // these lie closer than a file's rounding may move them
		background.X, background.Y = append(background.X, 1+(float64(i)+0.5)*1e-6), append(background.Y, float64(i))
	}
	got := measure[detector.RadialProfile](b, evenExposure(8), detector.Profile{Min: 1, Max: 1.001, Background: background})[0]
	for bin, m := range got.Background {
		if m.Intensity != float64(bin) {
			t.Fatalf("bin %d has the background of point %g", bin, m.Intensity)
		}
	}
}

func TestDefaultRangesCoverTheDetector(t *testing.T) {
	b, e := newBench(t), evenExposure(1)
	corner := math.Hypot(211-squareOn.BeamX, 150-squareOn.BeamY)
	spacing := func(pixels float64) float64 { return 0.5 / math.Sin(math.Atan(pixels/500)/2) }
	for _, c := range []struct {
		module   detector.Profile
		min, max float64
	}{
		{detector.Profile{Unit: detector.UnitR}, 0, corner / 10},
		{detector.Profile{Unit: detector.UnitR, Geometry: detector.Geometry{BeamX: -30, BeamY: -40}}, 5, math.Hypot(241, 190) / 10},
		{detector.Profile{Unit: detector.UnitD}, spacing(corner), 20 * spacing(corner)},
		{detector.Profile{Unit: detector.UnitD, Log: true}, spacing(corner), spacing(1)},
		{detector.Profile{Log: true, Max: 1}, 2 * math.Pi / spacing(1), 1},
	} {
		if got := measure[detector.RadialProfile](b, e, c.module)[0]; !near(got.Min, c.min, 1e-9) || !near(got.Max, c.max, 1e-9) {
			t.Errorf("%q goes from %g to %g, want %g to %g", got.Unit, got.Min, got.Max, c.min, c.max)
		}
	}
	if got := measure[detector.RadialProfile](b, e, detector.Profile{Bins: 2, Min: 20, Max: 30, Split: detector.SplitBBox})[0]; !math.IsNaN(got.At(0).Intensity) {
		t.Errorf("beyond the detector: %+v", got.Sums)
	}
}

func TestPowderSettingsThatCannotServeAreRefused(t *testing.T) {
	b, e := newBench(t), evenExposure(1)
	line := []float64{50, 60}
	for words, module := range map[string]detector.Profile{
		`"box"`: {Split: "box"}, `"gauss"`: {Errors: "gauss"}, "none below 0": {Transmission: -1}, "a full turn": {AzimuthMin: -200, AzimuthMax: 200},
		"the azimuth is 5 to 5": {AzimuthMin: 5, AzimuthMax: 5}, "cells in all": {Cake: 3600, Bins: 2000}, "the detector starts": {Log: true, Max: 1e-5},
		"the monitor is 0": {Corrections: detector.Corrections{Monitor: "0"}}, "the monitor is nan": {Corrections: detector.Corrections{Monitor: "nan"}},
		"the flat has 2 rows and 1 columns": {Corrections: detector.Corrections{Flat: pixelmap.New(1, 2, []float32{1, 1})}},
		"b.xy has the unit 2theta":          {Background: &curve.Curve{Name: "b.xy", Unit: detector.UnitTwoTheta, X: line, Y: line}},
		"b.xy goes from 50 to 60":           {Background: &curve.Curve{Name: "b.xy", X: line, Y: line}},
		"an axis that rises":                {Background: &curve.Curve{X: line}},
	} {
		b.refuses(e, module, words)
	}
}
