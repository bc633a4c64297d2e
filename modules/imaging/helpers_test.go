package imaging_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, options ...baton.Option) *baton.System {
	system, err := baton.Start(options...)
	check(t, err)
	t.Cleanup(func() { check(t, system.Close()) })
	return system
}

// onEachDevice runs a subtest with the name of each back end's.
func onEachDevice(t *testing.T, test func(t *testing.T, device string)) {
	for _, driver := range drivertest.Drivers(t) {
		t.Run(string(driver.Info().Backend), func(t *testing.T) { test(t, driver.Info().Name) })
	}
}

// An outcome is all that a stream gave, with its tiles put together.
type outcome struct {
	image   messages.Image
	pixels  []byte // of one frame after another
	lines   []byte
	results []*baton.Result
	columns bool // it was cut into those too
}

func run(t testing.TB, system *baton.System, graph []modules.Module, source formats.Source, options ...baton.StreamOption) (o outcome) {
	t.Helper()
	pipe, err := system.Pipeline(graph...)
	check(t, err)
	defer pipe.Close()
	var lines bytes.Buffer
	sink, err := sinks.NewLines(&lines, sinks.JSON, graph, sinks.LineOptions{})
	check(t, err)
	var page []byte
	for result, err := range pipe.Stream(t.Context(), source, options...) {
		check(t, err)
		if out := result.Output; out.Bytes != nil {
			size, area := out.Image.PixelBytes(), out.Image.Region
			if o.image, o.columns = out.Image, o.columns || area.Dx() < out.Image.Width; page == nil {
				page = bytes.Repeat([]byte{0xa5}, out.Image.Width*out.Image.Height*size)
			}
			for y := range area.Dy() {
				copy(page[((area.Min.Y+y)*out.Image.Width+area.Min.X)*size:], out.Bytes[y*area.Dx()*size:][:area.Dx()*size])
			}
		}
		if !result.Tile {
			check(t, sink.Add(result))
			o.pixels, o.results, page = append(o.pixels, page...), append(o.results, result.Detach()), nil
		}
	}
	check(t, sink.Close())
	o.lines = lines.Bytes()
	return o
}

func (o outcome) samples() []float64 {
	return map[messages.Sample]func([]byte) []float64{
		messages.Uint8: widen[uint8], messages.Uint16: widen[uint16], messages.Int16: widen[int16],
		messages.Uint32: widen[uint32], messages.Int32: widen[int32], messages.Float32: widen[float32],
	}[o.image.Sample](o.pixels)
}

func widen[T uint8 | uint16 | int16 | uint32 | int32 | float32](pixels []byte) []float64 {
	samples := make([]float64, len(kernels.View[T](pixels)))
	for i, sample := range kernels.View[T](pixels) {
		samples[i] = float64(sample)
	}
	return samples
}

func (o outcome) expect(t *testing.T, want []float64, within float64) {
	t.Helper()
	got := o.samples()
	if len(got) != len(want) {
		t.Fatalf("got %d samples, of %v, want %d", len(got), o.image, len(want))
	}
	for i, sample := range got {
		if sample != want[i] && !(math.Abs(sample-want[i]) <= within) && !(math.IsNaN(sample) && math.IsNaN(want[i])) {
			pixel := i / o.image.Channels
			t.Fatalf("channel %d at x %d, y %d is %v, want %v within %v", i%o.image.Channels, pixel%o.image.Width, pixel/o.image.Width, sample, want[i], within)
		}
	}
}
