package imaging_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging"
)

// BenchmarkModules reports the median time of the last module's kernels, by the device's own clock,
// on 4096 × 4096 noisy pixels of 16 bits with some 8,000 round objects.
func BenchmarkModules(b *testing.B) {
	const side = 4096
	random, pixels := rand.New(rand.NewPCG(1, 2)), make([]uint16, side*side)
	for i := range pixels {
		pixels[i] = uint16(25000 + 20000*math.Sin(float64(i%side)/10)*math.Sin(float64(i/side)/10) + 500*random.Float64())
	}
	mask := imaging.Threshold{Level: new(36000.0)}
	for _, driver := range drivertest.Drivers(b) {
		system := start(b, baton.WithDevices(driver.Info().Name))
		for _, graph := range [][]modules.Module{
			{mask}, {imaging.Convert{Sample: "float32"}, imaging.Arithmetic{Value: new(1.0)}, imaging.Convert{Scale: new(0.5)}, modules.Node{Name: "chain", Module: mask}},
			{modules.Node{Name: "otsu", Module: imaging.Threshold{}}}, {imaging.Gaussian{Sigma: 2}}, {imaging.Sobel{}},
			{imaging.Median{}}, {modules.Node{Name: "median5", Module: imaging.Median{Radius: 5}}}, {imaging.Erode{Radius: 5}},
			{imaging.Resize{Scale: 0.9}}, {imaging.Warp{Rotate: 30}}, {imaging.Statistics{}}, {imaging.Histogram{}}, {mask, imaging.Objects{}}, {imaging.Mean{}},
		} {
			b.Run(string(driver.Info().Backend)+"/"+modules.NamesOf(graph)[len(graph)-1], func(b *testing.B) {
				var micros []float64
				source := formats.Batches(slices.Repeat([]*messages.Batch{grey(messages.Uint16, side, pixels...)}, b.N)...)
				for _, result := range run(b, system, graph, source, baton.WithWindow(1)).results {
					check(b, result.Err)
					micros = append(micros, result.Steps[len(result.Steps)-1].Kernels.Seconds()*1e6)
				}
				slices.Sort(micros)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(micros[len(micros)/2], "µs")
			})
		}
	}
}
