package detector_test

import (
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules/detector"
)

// outliers returns each frame's lists. It holds them to a plain loop over the pixels, and every device to the CPU.
func (b *bench) outliers(e exposure, spots detector.Spots) (onCPU []detector.OutlierList) {
	b.Helper()
	spots.Checksum = true
	for device, system := range b.systems {
		pipe, err := system.Pipeline(b.preprocess, spots, detector.Outliers{})
		check(b, err)
		var lists []detector.OutlierList
		for result, err := range pipe.Stream(b.Context(), e.source(), baton.WithOutput()) {
			check(b, err)
			check(b, result.Err)
			if step := result.Steps[len(result.Steps)-1]; step.Device != b.names[device] {
				b.Fatalf("%s ran on %s and not on %s: %v", step.Node, step.Device, b.names[device], step.Fallback)
			}
			list, _ := baton.Value[detector.OutlierList](result)
			found, _ := baton.Value[detector.SpotList](result)
			b.checkOutliers(list, found, kernels.View[int32](result.Output.Bytes)[:len(e.frames[0])])
			lists = append(lists, list)
		}
		pipe.Close()
		if device == 0 {
			onCPU = lists
		} else if !reflect.DeepEqual(lists, onCPU) {
			b.Fatalf("%s differs from the CPU", b.names[device])
		}
	}
	return onCPU
}

func (b *bench) checkOutliers(got detector.OutlierList, spots detector.SpotList, pixels []int32) {
	b.Helper()
	var want detector.OutlierList
	var maximum int64
	isRest := got.Rest == 0
	for i, value := range pixels {
		if value == detector.SaturatedPixel {
			want.Saturated = append(want.Saturated, uint32(i))
			continue
		}
		if maximum, isRest = max(maximum, int64(value)), isRest || value == got.Rest; value > got.Rest {
			want.Greatest = append(want.Greatest, detector.IndexedPixel{Index: uint32(i), Value: value})
		}
	}
	if len(want.Saturated) > 16384 {
		want.Saturated = nil
	}
	if !slices.Equal(got.Saturated, want.Saturated) || !slices.Equal(got.Greatest, want.Greatest) || !isRest {
		b.Fatalf("%d saturated and %d above %d, want %d and %d", len(got.Saturated), len(got.Greatest), got.Rest, len(want.Saturated), len(want.Greatest))
	}

	// One within a fifth of the maximum may be left out only if 1,024 others are about as great, or greater.
	crowd, marks := 0, make([]byte, len(pixels))
	for _, value := range pixels {
		if value != detector.SaturatedPixel && int64(value) >= int64(got.Rest)-maximum/320 {
			crowd++
		}
	}
	if got.Rest > 0 && 5*int64(got.Rest) >= 4*maximum && crowd <= 1024 {
		b.Errorf("a pixel of %d is left out, beside a maximum of %d", got.Rest, maximum)
	}

	for _, index := range got.Strong {
		marks[index] = 1
	}
	if spots.Flooded || spots.Strong > 262144 {
		if len(got.Strong) > 0 {
			b.Errorf("%d of %d strong pixels are listed", len(got.Strong), spots.Strong)
		}
	} else if len(got.Strong) != spots.Strong || crc32.ChecksumIEEE(marks) != spots.StrongCRC32 || !slices.IsSorted(got.Strong) {
		b.Errorf("%d strong pixels are not the %d of spots, in order", len(got.Strong), spots.Strong)
	}
}

// sprinkled returns noise below 4, with a value from draw at so many random places.
func sprinkled(pixels, places int, draw func(*rand.Rand) int32) []int32 {
	random, values := rand.New(rand.NewPCG(uint64(pixels), uint64(places))), make([]int32, pixels)
	for i := range values {
		values[i] = random.Int32N(4)
	}
	for range places {
		values[random.IntN(pixels)] = draw(random)
	}
	return values
}

func TestOutliersAreThoseOfAPlainLoop(t *testing.T) {
	const width, pixels = 211, 211 * 157
	b := newBench(t)
	between := func(low, high int32) func(*rand.Rand) int32 {
		return func(r *rand.Rand) int32 { return low + r.Int32N(high-low) }
	}
	e := exposure{width: width, series: frame.Series{Limit: 60000}, frames: [][]int32{
		sprinkled(pixels, 40, between(100, 80000)),
		sprinkled(pixels, 0, nil),
		sprinkled(pixels, 6000, between(40000, 80000)), // more than the first room, and than the list of the greatest
		sprinkled(pixels, pixels, between(59000, 80000)),
		slices.Repeat([]int32{60000}, pixels),
		slices.Repeat([]int32{55000}, pixels),
		slices.Repeat([]int32{-5}, pixels),
		slices.Repeat([]int32{detector.BadPixel}, pixels),
		sprinkled(pixels, 12000, between(1000, 1100)), // flooded
	}}
	e.frames[0][0], e.frames[0][pixels-1], e.frames[0][pixels-2] = 60000, 60000, 59999
	lists := b.outliers(e, detector.Spots{Algorithm: detector.Dispersion})
	if crowded := lists[2]; len(crowded.Strong)+len(crowded.Saturated) <= 2048 || len(crowded.Greatest) < 900 || crowded.Rest < 48000 || len(lists[8].Strong) > 0 {
		t.Error("the frames do not reach the limits")
	}

	b.preprocess.Sum = 2
	b.outliers(e, detector.Spots{})

	b.preprocess.Sum, e.series.Limit = 0, 0
	e.frames = [][]int32{sprinkled(pixels, 30, between(1<<30, 1<<31-1)), slices.Repeat([]int32{1<<31 - 2}, pixels)}
	b.outliers(e, detector.Spots{})
	b.outliers(exposure{width: 3, frames: [][]int32{{1, 9, detector.SaturatedPixel}}}, detector.Spots{})
}

func TestOutliersOfPanelsAreInTheOrderOfTheFrame(t *testing.T) {
	e, _ := sideBySide()
	e.frames = [][]int32{sprinkled(len(e.frames[0]), 100, func(*rand.Rand) int32 { return 500 })}
	if lists := newBench(t).outliers(e, detector.Spots{}); len(lists[0].Strong) == 0 {
		t.Error("no pixel is strong")
	}
}

func TestTooManyStrongPixelsAreNotListed(t *testing.T) {
	pixels := sprinkled(1100*1100, 0, nil)
	for i := 0; i < len(pixels); i += 4 {
		pixels[i] = 1000
	}
	pixels[5] = detector.SaturatedPixel
	list := newBench(t).outliers(exposure{width: 1100, frames: [][]int32{pixels}}, detector.Spots{Algorithm: detector.Dispersion, MaxStrongFraction: 1})[0]
	if len(list.Strong) > 0 || len(list.Saturated) != 1 {
		t.Errorf("%d strong and %d saturated", len(list.Strong), len(list.Saturated))
	}
}

// BenchmarkOutliers reports the median time of the kernels on 16 megapixels, by the device's own clock, beside that of Spots.
func BenchmarkOutliers(b *testing.B) {
	const side = 4096
	for _, driver := range drivertest.Drivers(b) {
		system, err := baton.Start(baton.WithDevices(driver.Info().Name))
		check(b, err)
		for name, pixels := range map[string][]int32{
			"spots":     sprinkled(side*side, 5000, func(r *rand.Rand) int32 { return r.Int32N(61000) }),
			"blank":     sprinkled(side*side, 0, nil),
			"saturated": slices.Repeat([]int32{60000}, side*side),
		} {
			b.Run(string(driver.Info().Backend)+"/"+name, func(b *testing.B) {
				pipe, err := system.Pipeline(detector.Preprocess{}, detector.Spots{}, detector.Outliers{})
				check(b, err)
				defer pipe.Close()
				e, micros := exposure{width: side, series: frame.Series{Limit: 60000}, frames: slices.Repeat([][]int32{pixels}, b.N)}, map[string][]float64{}
				for result, err := range pipe.Stream(b.Context(), e.source(), baton.WithWindow(1)) {
					check(b, errors.Join(err, result.Err))
					for i, unit := range []string{"µs/strong", "µs/join", "µs/frame"} {
						micros[unit] = append(micros[unit], result.Steps[1+i].Kernels.Seconds()*1e6)
					}
				}
				for unit, times := range micros {
					slices.Sort(times)
					b.ReportMetric(times[len(times)/2], unit)
				}
			})
		}
		check(b, system.Close())
	}
}
