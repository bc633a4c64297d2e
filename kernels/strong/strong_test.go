package strong_test

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/strong"
)

// A reference applies the definitions to each pixel on its own, with no sliding sums or bit maps.
type reference struct {
	*strong.Params
	pixels []int32
}

func (r reference) around(i, reach int, visit func(j int)) {
	x, y := i%r.Width, i/r.Width
	for row := max(y-reach, 0); row <= min(y+reach, r.Height-1); row++ {
		for column := max(x-reach, 0); column <= min(x+reach, r.Width-1); column++ {
			visit(row*r.Width + column)
		}
	}
}

func (r reference) sums(i, reach int, skip []bool) (m, s, q int64) {
	r.around(i, reach, func(j int) {
		if v := int64(r.pixels[j]); v >= 0 && v < 1<<24 && !skip[j] {
			m, s, q = m+1, s+v, q+v*v
		}
	})
	return m, s, q
}

func (r reference) strong() (found []strong.Pixel) {
	dispersed, eroded := make([]bool, len(r.pixels)), make([]bool, len(r.pixels))
	for i, v := range r.pixels {
		m, s, q := r.sums(i, r.Radius, eroded)
		spread := new(big.Int).Mul(big.NewInt(m), big.NewInt(q))
		variance, _ := spread.Sub(spread, new(big.Int).Mul(big.NewInt(s), big.NewInt(s))).Float64()
		dispersed[i] = v >= 0 && v != math.MaxInt32 && m >= int64(r.MinLocal) &&
			variance > r.Gain*float64(s)*(float64(m-1)+r.SigmaBackground*math.Sqrt(float64(2*(m-1))))
		if !r.Extended && dispersed[i] && float64(v) > r.Threshold &&
			float64(m*int64(v)-s) > r.SigmaStrong*math.Sqrt(r.Gain*float64(s*m)) {
			found = append(found, strong.Pixel{Index: uint32(i), Value: v})
		}
	}
	if !r.Extended {
		return found
	}
	for i := range eroded {
		eroded[i] = dispersed[i]
		r.around(i, r.Radius-1, func(j int) {
			eroded[i] = eroded[i] && (dispersed[j] || r.pixels[j] < 0 || r.pixels[j] == math.MaxInt32)
		})
	}
	for i, v := range r.pixels {
		if !eroded[i] || float64(v) <= r.Threshold {
			continue
		}
		mean := 0.0
		if m, s, _ := r.sums(i, r.Radius+2, eroded); m >= 2 {
			mean = float64(s) / float64(m)
		}
		if float64(v) >= mean+r.SigmaStrong*math.Sqrt(r.Gain*mean) {
			found = append(found, strong.Pixel{Index: uint32(i), Value: v})
		}
	}
	return found
}

func drawParams(t *rapid.T) *strong.Params {
	p := &strong.Params{
		Width:  rapid.SampledFrom([]int{1, 2, 7, 63, 64, 65, 128, 176, 177, 353, 1540}).Draw(t, "width"),
		Height: rapid.SampledFrom([]int{1, 3, 15, 16, 17, 35, 50, 70}).Draw(t, "height"),
		Frames: rapid.IntRange(1, 3).Draw(t, "frames"), Extended: rapid.Bool().Draw(t, "extended"),
		Radius:   rapid.SampledFrom([]int{3, 3, 3, 1, 2, 4, strong.MaxRadius}).Draw(t, "radius"),
		MinLocal: rapid.IntRange(2, 9).Draw(t, "min local"), Threshold: rapid.SampledFrom([]float64{0, 4}).Draw(t, "threshold"),
		SigmaBackground: rapid.SampledFrom([]float64{6, 0.5}).Draw(t, "sigma background"),
		SigmaStrong:     rapid.SampledFrom([]float64{3, 1}).Draw(t, "sigma strong"),
		Gain:            rapid.SampledFrom([]float64{1, 0.5, 4, 30}).Draw(t, "gain"),
	}
	if p.Width > 1000 {
		p.Height = min(p.Height, 17)
	}
	p.Stride = kernels.GroupsFor(p.Width*p.Height, 64) * 64
	return p
}

func drawPixels(t *rapid.T, count int) []int32 {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	level := rapid.SampledFrom([]float64{0.2, 2, 100, 270, 900, 945, 1160, 4090, 8100, 8191, 1 << 20, 1<<24 - 5000}).Draw(t, "level")
	rarity := rapid.SampledFrom([]int{200, 3, 2000}).Draw(t, "rarity")
	odd := []int32{math.MinInt32, math.MinInt32, math.MaxInt32, math.MaxInt32 - 1, -1, 0, 1<<24 - 1, 1 << 24, 8192, 32768, 46340, 46341, int32(2*level + 20), int32(level + 200)}
	pixels := make([]int32, count)
	for i := range pixels {
		pixels[i] = int32(max(level+1.2*math.Sqrt(level)*random.NormFloat64(), 0))
		if random.IntN(rarity) == 0 {
			pixels[i] = odd[random.IntN(len(odd))]
		}
	}
	return pixels
}

func TestEveryDeviceListsWhatTheDefinitionsSay(t *testing.T) {
	drivers, listed := drivertest.Drivers(t), 0
	kerneltest.Check(t, func(t *rapid.T) {
		p := drawParams(t)
		pixels := drawPixels(t, (p.Frames-1)*p.Stride+p.Width*p.Height)
		var want strong.List
		for frame := range p.Frames {
			want.Pixels = append(want.Pixels, reference{p, pixels[frame*p.Stride:][:p.Width*p.Height]}.strong()...)
			want.Ends = append(want.Ends, uint32(len(want.Pixels)))
		}
		listed += len(want.Pixels)
		p.Capacity = len(want.Pixels) / rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "shortfall")
		for i, driver := range append([]devices.Driver{drivers[0]}, drivers...) {
			kernel := strong.Kernel
			if i == 0 {
				kernel = strong.Portable
			}
			name, size := kernel.Name+" on "+driver.Info().Name, strong.ListBytes(p.Frames, p.Capacity)
			poison := func(size int64) []byte { return bytes.Repeat([]byte{0xa5}, int(size)) }
			list, counts := poison(size+64), make([]byte, p.CountsBytes())
			if err := drivertest.Launch(driver, kernel, p, kernels.AsBytes(pixels), list, counts, poison(p.ScratchBytes())); err != nil {
				t.Fatal(err)
			}
			if total := strong.Total(counts); total != len(want.Pixels) {
				t.Fatalf("%s counts %d strong pixels, want %d", name, total, len(want.Pixels))
			}
			if !bytes.Equal(list[size:], poison(64)) {
				t.Fatalf("%s wrote past the list", name)
			}
			got := strong.ViewList(list[:size], p.Frames)
			if p.Capacity == len(want.Pixels) && (!slices.Equal(got.Ends, want.Ends) || !slices.Equal(got.Pixels, want.Pixels)) {
				t.Fatalf("%s lists other pixels than the reference", name)
			}
		}
	})
	if listed == 0 {
		t.Error("no case had a strong pixel")
	}
}

// Assembly settles boxes in float32, and leaves bright rows to wider sums. These frames have thousands of boxes
// near each bound, with counts that rise through the limit of the narrow sums.
func TestAssemblyAgreesWithPlainGoNearItsBounds(t *testing.T) {
	const width, height = 1603, 150
	random, cpu := rand.New(rand.NewPCG(1, 2)), drivertest.Drivers(t)[0]
	for radius := 1; radius <= strong.MaxRadius; radius++ {
		box := float64((2*radius + 1) * (2*radius + 1))
		for i, gain := range []float64{1, 1, 0.3, 0.3, 1.7, 1.7} {
			pixels := make([]int32, width*height)
			for j := range pixels {
				level := 46341 / box * (0.6 + 0.45*float64(j)/float64(len(pixels)))
				pixels[j] = int32(level + math.Sqrt(gain*level*(1+math.Sqrt(2/(box-1))))*random.NormFloat64())
			}
			p := &strong.Params{
				Width: width, Height: height, Frames: 1, Stride: len(pixels), Capacity: len(pixels), Extended: i%2 == 0,
				Radius: radius, MinLocal: 2, SigmaBackground: 1, SigmaStrong: 0.1, Gain: gain,
			}
			listOf := func(kernel *kernels.Kernel) []byte {
				list, counts := make([]byte, strong.ListBytes(1, p.Capacity)), make([]byte, p.CountsBytes())
				if err := drivertest.Launch(cpu, kernel, p, kernels.AsBytes(pixels), list, counts, make([]byte, p.ScratchBytes())); err != nil {
					t.Fatal(err)
				}
				return list[:strong.ListBytes(1, strong.Total(counts))]
			}
			if want := listOf(strong.Portable); len(want) < 100 || !bytes.Equal(listOf(strong.Kernel), want) {
				t.Errorf("%+v: the lists differ, or are short: plain Go's has %d bytes", *p, len(want))
			}
		}
	}
}
