package baton_test

import (
	"context"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"testing"

	"go.uber.org/goleak"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// A series is compressed frames with their right results, worked out pixel by pixel.
type series struct {
	format frame.Format
	chunks [][]byte
	pixels [][]int32
	stats  []detector.Stats
}

func newSeries(width, height, frames int) *series {
	const limit = 1000
	random, masked := rand.New(rand.NewPCG(1, 2)), make([]bool, width*height)
	for i := range masked {
		masked[i] = i%97 == 0
	}
	s := &series{format: frame.Format{
		Width: width, Height: height, Sample: messages.Uint16, Compressed: true,
		Series: frame.Series{Name: "test", Mask: frame.NewMask(width, height, masked), Limit: limit},
	}}
	for range frames {
		stored, pixels, stats := make([]uint16, len(masked)), make([]int32, len(masked)), detector.Stats{Min: math.MaxInt32}
		for i := range stored {
			stored[i] = uint16(random.IntN(3))
			if random.IntN(500) == 0 {
				stored[i] = []uint16{limit - 1, limit, math.MaxUint16}[random.IntN(3)]
			}
			switch v := int32(stored[i]); {
			case masked[i]:
				pixels[i], stats.Masked = math.MinInt32, stats.Masked+1
			case v == math.MaxUint16:
				pixels[i], stats.Error = math.MinInt32, stats.Error+1
			case v >= limit:
				pixels[i], stats.Saturated = math.MaxInt32, stats.Saturated+1
			default:
				pixels[i], stats.Valid, stats.Sum = v, stats.Valid+1, stats.Sum+int64(v)
				stats.Min, stats.Max = min(stats.Min, v), max(stats.Max, v)
			}
		}
		s.chunks = append(s.chunks, bitshuffle.Encode(kernels.AsBytes(stored), 2, bitshuffle.LZ4, 0))
		s.pixels, s.stats = append(s.pixels, pixels), append(s.stats, stats)
	}
	return s
}

func (s *series) source() *frame.Slice {
	return &frame.Slice{Format: s.format, Frames: s.chunks}
}

// sourceFunc makes a source of a function.
type sourceFunc func(ctx context.Context) (*messages.Batch, error)

func (f sourceFunc) Next(ctx context.Context, _ int) (*messages.Batch, error) { return f(ctx) }

// endless repeats the series, a frame a batch.
func (s *series) endless() sourceFunc {
	next := -1
	return func(context.Context) (*messages.Batch, error) {
		next++
		return s.format.Batch(next, s.chunks[next%len(s.chunks)]), nil
	}
}

func (s *series) check(t testing.TB, result *baton.Result) {
	t.Helper()
	i := result.Frame % len(s.stats)
	if stats, _ := baton.Value[detector.Stats](result); result.Err != nil || stats != s.stats[i] {
		t.Fatalf("frame %d: %+v, %v; want %+v", result.Frame, stats, result.Err, s.stats[i])
	}
	want := crcOf(s.pixels[i])
	if sum, ok := baton.Value[detector.CRC32](result); ok && sum != want {
		t.Fatalf("frame %d has the checksum %08x, want %08x", result.Frame, sum, want)
	}
	if pixels := result.Output.Bytes; pixels != nil && crcOf(kernels.View[int32](pixels)) != want {
		t.Fatalf("frame %d has the wrong pixels", result.Frame)
	}
}

func crcOf(pixels []int32) detector.CRC32 {
	return detector.CRC32(crc32.ChecksumIEEE(kernels.AsBytes(pixels)))
}

// run streams the series through a graph, checks every frame, and returns the results.
func (s *series) run(t *testing.T, system *baton.System, graph ...modules.Module) (results []*baton.Result) {
	t.Helper()
	for result, err := range pipeline(t, system, graph...).Stream(t.Context(), s.source()) {
		if err != nil || result.Frame != len(results) {
			t.Fatalf("after %d frames: %v, %v", len(results), result, err)
		}
		s.check(t, result)
		results = append(results, result)
	}
	if len(results) != len(s.chunks) {
		t.Fatalf("%d results for %d frames", len(results), len(s.chunks))
	}
	return results
}

func start(t testing.TB, options ...baton.Option) *baton.System {
	t.Helper()
	system, err := baton.Start(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := system.Close(); err != nil {
			t.Error(err)
		}
	})
	return system
}

func pipeline(t testing.TB, system *baton.System, graph ...modules.Module) *baton.Pipeline {
	t.Helper()
	pipe, err := system.Pipeline(graph...)
	if err != nil {
		t.Fatal(err)
	}
	return pipe
}

func usage(t testing.TB, report func() ([]baton.Usage, error)) []baton.Usage {
	t.Helper()
	all, err := report()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// onEach runs a subtest with the name of a device of each back end that has one.
func onEach(t *testing.T, test func(t *testing.T, device string), backends ...kernels.Backend) {
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) { test(t, drivertest.Open(t, backend).Info().Name) })
	}
}

var (
	gpus       = []kernels.Backend{kernels.CUDA, kernels.OpenCL}
	allDevices = []kernels.Backend{kernels.CPU, kernels.CUDA, kernels.OpenCL}
	checked    = []modules.Module{detector.Preprocess{}, detector.Checksum{}}
)
