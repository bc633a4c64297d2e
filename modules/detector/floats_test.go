package detector_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// Frames of this shape have several of the kernels' pieces and bands, and end inside one.
const floatWidth, floatHeight = 211, 163

var nan32, inf32 = math.Float32frombits(0x7fc00000), float32(math.Inf(1))

// wildFloats spans many orders of magnitude, so that the order of a sum shows in its bits.
func wildFloats(frames int) [][]float32 {
	random := rand.New(rand.NewPCG(3, 4))
	special := []float32{
		nan32, math.Float32frombits(0x7fffffff), math.Float32frombits(0xffc00001), inf32, -inf32, math.Float32frombits(1 << 31), 0, 1e-42,
		-1.1, -1.25, 5000, math.Nextafter32(5000, 0), -3, 3e9, -1, -2, -1.5,
	}
	all := make([][]float32, frames)
	for i := range all {
		for range floatWidth * floatHeight {
			value := float32((random.Float64() - 0.2) * math.Pow(10, 12*random.Float64()-8))
			if random.IntN(30) == 0 {
				value = special[random.IntN(len(special))]
			}
			all[i] = append(all[i], value)
		}
	}
	return all
}

func sliceOf[T any](sample messages.Sample, series frame.Series, compressed bool, frames [][]T) frame.Slice {
	source := frame.Slice{Format: frame.Format{Width: floatWidth, Height: floatHeight, Sample: sample, Compressed: compressed, Series: series}}
	for _, pixels := range frames {
		data := kernels.AsBytes(pixels)
		if compressed {
			data = bitshuffle.Encode(data, sample.Bytes(), bitshuffle.LZ4, 0)
		}
		source.Frames = append(source.Frames, data)
	}
	return source
}

// An outcome is what became of one frame.
type outcome struct {
	stats   detector.Stats
	regions detector.RegionSums
	pixels  []byte
	err     error
}

// outcomes runs a graph on every device, and demands the very same of each.
func (b *bench) outcomes(source frame.Slice, graph ...modules.Module) (onCPU []outcome) {
	b.Helper()
	for device, system := range b.systems {
		pipe, err := system.Pipeline(graph...)
		check(b, err)
		var options []baton.StreamOption
		if !graph[0].(detector.Preprocess).StatsOnly {
			options = append(options, baton.WithOutput())
		}
		var all []outcome
		for result, err := range pipe.Stream(b.Context(), new(source), options...) {
			check(b, err)
			o := outcome{err: result.Err}
			if o.err == nil {
				o.stats, _ = baton.Value[detector.Stats](result)
				o.regions, _ = baton.Value[detector.RegionSums](result)
				o.pixels = slices.Clone(result.Output.Bytes)
			}
			for _, step := range result.Steps {
				if step.Device != b.names[device] && !slices.ContainsFunc(source.Frames, isSpoilt) {
					b.Fatalf("%s ran on %s and not on %s: %v", step.Node, step.Device, b.names[device], cmp.Or[any](result.Err, step.Fallback))
				}
			}
			all = append(all, o)
		}
		pipe.Close()
		if device == 0 {
			onCPU = all
		} else if !slices.EqualFunc(all, onCPU, func(a, b outcome) bool {
			return fmt.Sprint(a.stats, a.regions, a.err) == fmt.Sprint(b.stats, b.regions, b.err) && slices.Equal(a.pixels, b.pixels)
		}) {
			b.Fatalf("%+v: %s differs from the CPU", graph, b.names[device])
		}
	}
	return onCPU
}

// spoil makes a chunk's first block undecodable.
func spoil(chunk []byte) { copy(chunk[16:], make([]byte, 8)) }

func isSpoilt(chunk []byte) bool { return slices.Equal(chunk[16:24], make([]byte, 8)) }

type verdict int

// The later of two wins in a sum.
const (
	valid verdict = iota
	saturated
	faulty
	masked
)

// expect checks a preprocessed frame against the value and the verdict of each pixel.
func expect(t *testing.T, got outcome, float bool, pixel func(i int) (float64, verdict)) {
	t.Helper()
	check(t, got.err)
	var counts [4]int
	sum, least, greatest := new(big.Float).SetPrec(400), math.Inf(1), math.Inf(-1)
	for i := range floatWidth * floatHeight {
		value, is := pixel(i)
		want := []uint32{uint32(int32(value)), detector.SaturatedPixel, 1 << 31, 1 << 31}[is]
		if float {
			want = math.Float32bits([]float32{float32(value), inf32, nan32, nan32}[is])
		}
		if got.pixels != nil && kernels.View[uint32](got.pixels)[i] != want {
			t.Fatalf("pixel %d of %g is %#x, want %#x", i, value, kernels.View[uint32](got.pixels)[i], want)
		}
		if counts[is]++; is == valid {
			least, greatest = min(least, value), max(greatest, value)
			sum.Add(sum, big.NewFloat(value))
		}
	}
	s := got.stats
	gotLeast, gotGreatest, gotSum := s.Figures()
	wantSum, _ := sum.Float64()
	if [4]int{s.Valid, s.Saturated, s.Error, s.Masked} != counts || s.Float != float || gotLeast != least || gotGreatest != greatest || !near(gotSum, wantSum, 1e-14) {
		t.Errorf("%+v, want counts of %v from %g to %g, and a sum of %g", s, counts, least, greatest, wantSum)
	}
}

func everySeventh() *frame.Mask {
	values := make([]bool, floatWidth*floatHeight)
	for i := range values {
		values[i] = i%7 == 0
	}
	return frame.NewMask(floatWidth, floatHeight, values)
}

func TestFloatFramesFollowThePixelRule(t *testing.T) {
	b, frames := newBench(t), wildFloats(5)
	for name, c := range map[string]struct {
		series frame.Series
		limit  float32
		masks  func(value float32) bool
	}{
		"no rule":   {frame.Series{}, inf32, func(float32) bool { return false }},
		"dummy":     {frame.Series{Dummy: frame.Dummy{Set: true, Value: -1.1}, Limit: 5000}, 5000, func(v float32) bool { return v == -1.1 }},
		"tolerance": {frame.Series{Dummy: frame.Dummy{Set: true, Value: -1, Tolerance: 0.25}, Mask: everySeventh()}, inf32, func(v float32) bool { return v >= -1.25 && v <= -0.75 }},
		"negative":  {frame.Series{MaskNegative: true, Limit: 1 << 40}, inf32, func(v float32) bool { return v == -1 || v == -2 }},
		"positive":  {frame.Series{MaskNegative: true, Underload: 2}, inf32, func(v float32) bool { return v < 2 }},
		"underload": {frame.Series{Underload: -3, Mask: everySeventh()}, inf32, func(v float32) bool { return v < -3 }},
	} {
		judge := func(frame, i int) (float64, verdict) {
			switch value := frames[frame][i]; {
			case c.series.Mask != nil && i%7 == 0:
				return 0, masked
			case math.IsNaN(float64(value)) || math.IsInf(float64(value), 0):
				return 0, faulty
			case c.masks(value):
				return 0, masked
			case value >= c.limit:
				return 0, saturated
			default:
				return float64(value), valid
			}
		}
		for _, compressed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " compressed ", compressed), func(t *testing.T) {
				source := sliceOf(messages.Float32, c.series, compressed, frames)
				for f, got := range b.outcomes(source, detector.Preprocess{StatsOnly: compressed && c.series.Limit > 0}) {
					expect(t, got, true, func(i int) (float64, verdict) { return judge(f, i) })
				}
				for group, got := range b.outcomes(source, detector.Preprocess{Sum: 3, StatsOnly: !compressed && c.series.Limit > 0}) {
					expect(t, got, true, func(i int) (sum float64, worst verdict) {
						for f := 3 * group; f < min(3*group+3, len(frames)); f++ {
							value, is := judge(f, i)
							sum, worst = sum+value, max(worst, is)
						}
						return float64(float32(sum)), worst
					})
				}
			})
		}
	}
}

// So many frames are added in two slices. Adding them as float32 would give 30.00008.
func TestALongSumOfFloatsIsRoundedOnce(t *testing.T) {
	const frames = 300
	pixels := slices.Repeat([]float32{0.1}, floatWidth*floatHeight)
	pixels[8], pixels[9] = 3e38, -3e38
	got := newBench(t).outcomes(sliceOf(messages.Float32, frame.Series{}, false, slices.Repeat([][]float32{pixels}, frames)), detector.Preprocess{Sum: frames})
	expect(t, got[0], true, func(i int) (float64, verdict) { return 30, map[int]verdict{8: saturated, 9: faulty}[i] })
}

func TestDamagedFloatFramesFailAlone(t *testing.T) {
	b, source := newBench(t), sliceOf(messages.Float32, frame.Series{}, true, wildFloats(4))
	spoil(source.Frames[1])
	for sum, want := range map[int][]bool{0: {false, true, false, false}, 2: {true, false}} {
		var damaged []bool
		for _, got := range b.outcomes(source, detector.Preprocess{Sum: sum}) {
			damaged = append(damaged, errors.Is(got.err, messages.ErrDamaged))
		}
		if !slices.Equal(damaged, want) {
			t.Errorf("sums of %d: damaged are %v, want %v", sum, damaged, want)
		}
	}
}

func TestDummyValuesOfIntegersAreMasked(t *testing.T) {
	b := newBench(t)
	dummies[uint8](b, messages.Uint8, 0, math.MaxUint8)
	dummies[int8](b, messages.Int8, math.MinInt8, math.MaxInt8)
	dummies[uint16](b, messages.Uint16, 0, math.MaxUint16)
	dummies[int16](b, messages.Int16, math.MinInt16, math.MaxInt16)
	dummies[uint32](b, messages.Uint32, 0, math.MaxUint32)
	dummies[int32](b, messages.Int32, math.MinInt32, math.MaxInt32)
}

// dummies tries a valid value, and the two ends of the type, which would otherwise be errors or saturated.
func dummies[T int8 | uint8 | int16 | uint16 | int32 | uint32](b *bench, sample messages.Sample, bottom, top int64) {
	values := []int64{bottom, bottom + 1, 0, 1, 9, 10, 11, top / 2, top/2 + 1, top - 1, top}
	pixels, marker := make([]T, floatWidth*floatHeight), top
	for i := range pixels {
		pixels[i] = T(values[i%len(values)])
	}
	if bottom < 0 {
		marker = bottom
	}
	for n, dummy := range []int64{10, bottom, top} {
		series := frame.Series{Dummy: frame.Dummy{Set: true, Value: float64(dummy), Tolerance: 0.1}, Mask: everySeventh()}
		judge := func(i int) (float64, verdict) {
			switch value := int64(pixels[i]); {
			case i%7 == 0 || value == dummy:
				return 0, masked
			case value == marker:
				return 0, faulty
			case value >= min(top, math.MaxInt32):
				return 0, saturated
			default:
				return float64(value), valid
			}
		}
		b.Run(fmt.Sprint(sample, " ", dummy), func(t *testing.T) {
			source := sliceOf(sample, series, n == 1, [][]T{pixels})
			expect(t, b.outcomes(source, detector.Preprocess{})[0], false, judge)
			expect(t, b.outcomes(source, detector.Preprocess{Sum: 1})[0], false, func(i int) (float64, verdict) {
				if value, is := judge(i); is != faulty {
					return value, is
				}
				return 0, masked // a sum of integers cannot tell the two apart
			})
		})
	}
}

func TestSpotsRefuseFloats(t *testing.T) {
	b := newBench(t)
	b.systems = b.systems[:1]
	if got := b.outcomes(sliceOf(messages.Float32, frame.Series{}, false, wildFloats(1)), detector.Preprocess{}, detector.Spots{}); !errors.Is(got[0].err, detector.ErrFloats) {
		t.Errorf("%v, want a refusal of floats", got[0].err)
	}
}
