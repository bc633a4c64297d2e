package rebin

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// oddGrid has shapes round a tile's, a beam on a pixel's centre or corner, and ranges that are empty or a sliver.
func oddGrid(random *rand.Rand) *Grid {
	g := &Grid{
		Width: oneOf(random, 1, 7, 128, 131), Height: oneOf(random, 1, 3, 66), Bins: oneOf(random, 1, 9, 300), Sectors: oneOf(random, 0, 0, 1, 5),
		Axis: Axis{oneOf(random, Sine, Spacing, TwoTheta, Radius), 10}, Split: oneOf(random, Whole, ByBox, ByArea), InOrder: oneOf(random, false, true),
	}
	g.Setup = &geometry.Setup{Panels: []geometry.FlatPanel{{
		Width: g.Width, Height: g.Height, Fast: geometry.Vector{X: -1.0 / 1024}, Slow: geometry.Vector{Y: -1.0 / 1024, Z: oneOf(random, 0, -0.002)},
		Origin: geometry.Vector{X: oneOf(random, 0, 0.5, 3, -40) / 1024, Y: oneOf(random, 0, 0.5) / 1024, Z: 0.0625},
	}}}
	g.Log = oneOf(random, false, true)
	near, far := g.Axis.Span(g.Setup, geometry.NoParallax, true)
	g.Min = min(near, far) / 2
	g.Max = oneOf(random, 2*max(near, far), 2*max(near, far), 3*g.Min, math.Nextafter(g.Min, math.Inf(1)))
	azimuth := oneOf(random, [2]float64{}, [2]float64{}, [2]float64{-30, 100}, [2]float64{170, 300}, [2]float64{0, 1e-320})
	g.From, g.To = azimuth[0], azimuth[1]
	return g
}

func TestSumsDependOnNeitherTheDeviceNorItsScratch(t *testing.T) {
	random, drivers, filled := rand.New(rand.NewPCG(1, 2)), drivertest.Drivers(t), 0
	const trials = 200
	for range trials {
		g := oddGrid(random)
		matrix, err := g.Matrix()
		if err != nil {
			t.Fatalf("%+v: %v", g, err)
		}
		p := &Params{
			Layout: matrix.Layout, Frames: 2, Stride: g.Width*g.Height + 3, Floats: oneOf(random, false, true), Weighted: oneOf(random, false, true),
			Darks: oneOf(random, 0, 3), Scatter: g.InOrder && oneOf(random, false, true), Clip: oneOf(random, 0, 2.5), Narrow: oneOf(random, false, true),
		}
		pixels := make([]int32, p.Frames*p.Stride)
		for i := range pixels {
			if pixels[i] = random.Int32N(200) - 20; p.Floats {
				pixels[i] = int32(math.Float32bits(float32(pixels[i]) / 7))
			}
			if random.IntN(20) == 0 { // as floats, these are −0, NaN, a denormal and +Inf
				pixels[i] = oneOf[int32](random, preprocess.Bad, preprocess.Saturated, 9000, 0x7f800000)
			}
		}
		perPixel := func(wanted bool) (values []float32) {
			for i := 0; wanted && i < g.Width*g.Height; i++ {
				values = append(values, oneOf(random, 0, float32(math.NaN()), 0.3, 0.7, 1, 1.1, 1.9))
			}
			return values
		}
		weights, dark := perPixel(p.Weighted), perPixel(p.Darks != 0)
		var want []byte
		for _, driver := range drivers {
			for _, old := range []byte{0, 0xff} {
				used := func(size int64) []byte { return bytes.Repeat([]byte{old}, int(size)) }
				got := used(p.ResultBytes())
				if err := drivertest.Launch(driver, Kernel, p, kernels.AsBytes(pixels), bytes.Clone(matrix.Table.Bytes()), kernels.AsBytes(weights), kernels.AsBytes(dark),
					used(p.PartialBytes()), used(p.BoundsBytes()), used(p.StartsBytes()), got); err != nil {
					t.Fatal(err)
				}
				if want == nil {
					want = got
				} else if !bytes.Equal(got, want) {
					t.Fatalf("%+v, %+v: %s differs, with scratch of %#x", g, p, driver.Info().Name, old)
				}
			}
		}
		if bytes.Count(want, []byte{0}) < len(want) {
			filled++
		}
	}
	if filled < trials/3 {
		t.Errorf("only %d of %d grids had any pixel", filled, trials)
	}
}
