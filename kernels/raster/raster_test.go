package raster_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
)

// roundTrip writes floats as samples, copies those by their keys, and reads the copy. It has no PTX, as a user's may not.
var roundTrip = &kernels.Kernel{
	Name: "round trip",
	Program: raster.Program("round trip", `KERNEL trip(GLOBAL float *floats, GLOBAL u8 *samples, GLOBAL i32 *keys, Layout l) {
    PIXEL_OF(l);
    EACH_CHANNEL(l) {
        i64 at = place(l, x, y) + c;
        write_float(samples, at, l.sample, floats[at]);
        write_key(samples, at, l.sample, keys[at] = read_key(samples, at, l.sample));
        floats[at] = read_float(samples, at, l.sample);
    }
}`, ""),
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		l := params.(*raster.Layout)
		return []kernels.Pass{raster.Pass("trip", l.Region(), 1, kernels.BytesOf(l), target)}
	},
	Go: func(call kernels.Call) error {
		floats, samples, keys, s := kernels.View[float32](call.Buffers[0]), call.Buffers[1], kernels.View[int32](call.Buffers[2]), call.Params.(*raster.Layout).Sample
		raster.Write(samples, floats, s)
		raster.Read(keys, samples, s)
		raster.Write(samples, slices.Clone(keys), s)
		raster.Read(floats, samples, s)
		return nil
	},
}

func TestEverySampleIsRoundedClippedAndKeptInOrder(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	given := []float32{nan, -inf, -1e10, -200, -0.5, 0.5, 1.5, 2.5, 255.5, 70000, 1e10, inf}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for sample, want := range map[raster.Sample][]float32{
			raster.Uint8:   {0, 0, 0, 0, 0, 0, 2, 2, 255, 255, 255, 255},
			raster.Int8:    {0, -128, -128, -128, 0, 0, 2, 2, 127, 127, 127, 127},
			raster.Uint16:  {0, 0, 0, 0, 0, 0, 2, 2, 256, 65535, 65535, 65535},
			raster.Int16:   {0, -32768, -32768, -200, 0, 0, 2, 2, 256, 32767, 32767, 32767},
			raster.Uint32:  {0, 0, 0, 0, 0, 0, 2, 2, 256, 70000, 1 << 32, 1 << 32},
			raster.Int32:   {0, -1 << 31, -1 << 31, -200, 0, 0, 2, 2, 256, 70000, 1 << 31, 1 << 31},
			raster.Marked:  {0, nan, nan, -200, 0, 0, 2, 2, 256, 70000, inf, inf},
			raster.Float32: given,
		} {
			// Assembly takes the first copies, and plain Go the last.
			const copies = 5
			floats, keys := slices.Repeat(given, copies), make([]int32, copies*len(given))
			layout := &raster.Layout{Width: int32(len(floats) / 3), Height: 1, Channels: 3, Sample: sample}
			if err := drivertest.Launch(driver, roundTrip, layout, kernels.AsBytes(floats), make([]byte, 4*len(floats)), kernels.AsBytes(keys)); err != nil {
				t.Fatal(err)
			}
			same := func(a, b float32) bool { return a == b || a != a && b != b }
			if !slices.EqualFunc(floats, slices.Repeat(want, copies), same) || !slices.IsSorted(keys[1:len(given)]) {
				t.Errorf("sample %d gives %v, with the keys %v", sample, floats, keys[:len(given)])
			}
			for i, key := range keys {
				if !same(float32(sample.Value(key)), floats[i]) {
					t.Errorf("sample %d has the value %v for the key of %v", sample, sample.Value(key), floats[i])
				}
			}
		}
	})
}

func TestRowsGoOnBeyondThePicture(t *testing.T) {
	layout := &raster.Layout{Width: 3, Height: 1, WholeWidth: 3, WholeHeight: 1, Channels: 1, Sample: raster.Uint8}
	for mode, want := range map[raster.EdgeMode][]float32{
		raster.Nearest:  {1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3},
		raster.Reflect:  {3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1},
		raster.Mirror:   {1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3},
		raster.Constant: {9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9},
	} {
		var got []float32
		raster.Blocks(kernels.Call{Parallel: kernels.Serial}, layout.Region(), 1, image.Pt(3, 1), func(b *raster.Block) {
			rows := raster.NewRows[float32](b, layout, []byte{1, 2, 3}, raster.Edge{Mode: mode, Fill: 9}, -4, 7, 1)
			got = append(got, rows.At(0)...)
		})
		if !slices.Equal(got, want) {
			t.Errorf("mode %d gives %v, want %v", mode, got, want)
		}
	}
}
