package detector_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// BenchmarkAnalysis reports the median time of each step's kernels, by the device's own clock, one
// batch at a time. BATON_FRAMES names a folder of workloads, as `baton bench` reads them.
func BenchmarkAnalysis(b *testing.B) {
	chunks, _ := filepath.Glob(filepath.Join(os.Getenv("BATON_FRAMES"), "*.bslz4"))
	if len(chunks) == 0 {
		b.Skip("BATON_FRAMES does not name a folder of workloads")
	}
	rings := []detector.Region{detector.Ring(3.6, 3.95), detector.Box(100, 100, 900, 900)}
	for _, driver := range drivertest.Drivers(b) {
		system, err := baton.Start(baton.WithDevices(driver.Info().Name))
		check(b, err)
		for _, chunk := range chunks {
			for _, module := range []modules.Node{
				{Name: "dispersion", Module: detector.Spots{Algorithm: detector.Dispersion}},
				{Name: "extended", Module: detector.Spots{}},
				{Name: "profile", Module: detector.Profile{}},
				{Name: "corrected", Module: detector.Profile{SolidAngle: true}},
				{Name: "bbox", Module: detector.Profile{SolidAngle: true, Split: detector.SplitBBox, Errors: detector.ErrorsPoisson}},
				{Name: "clipped", Module: detector.Profile{SolidAngle: true, Clip: 3}},
				{Name: "cake", Module: detector.Profile{SolidAngle: true, Split: detector.SplitBBox, Cake: 360}},
				{Name: "regions", Module: detector.Regions{Regions: rings}},
			} {
				stem := strings.TrimSuffix(chunk, ".bslz4")
				b.Run(string(driver.Info().Backend)+"/"+filepath.Base(stem)+"/"+module.Name, func(b *testing.B) {
					timeSteps(b, system, loadWorkload(b, stem), module)
				})
			}
		}
		check(b, system.Close())
	}
}

func loadWorkload(b *testing.B, stem string) *frame.Slice {
	read := func(extension string) []byte {
		data, err := os.ReadFile(stem + extension)
		check(b, err)
		return data
	}
	var facts struct {
		Width, Height int
		Type          string
		Saturation    int64
	}
	check(b, json.Unmarshal(read(".json"), &facts))
	return &frame.Slice{Frames: slices.Repeat([][]byte{read(".bslz4")}, b.N), Format: frame.Format{
		Width: facts.Width, Height: facts.Height, Compressed: true,
		Sample: map[string]messages.Sample{"uint8": messages.Uint8, "uint16": messages.Uint16, "uint32": messages.Uint32}[facts.Type],
		Series: frame.Series{Limit: facts.Saturation, Mask: frame.NewMask(facts.Width, facts.Height, read(".mask")), Geometry: frame.Geometry{
			Wavelength: 1, Distance: 0.2, PixelX: 75e-6, PixelY: 75e-6, BeamX: float64(facts.Width) / 2, BeamY: float64(facts.Height) / 2,
		}},
	}}
}

func timeSteps(b *testing.B, system *baton.System, source *frame.Slice, module modules.Module) {
	pipe, err := system.Pipeline(detector.Preprocess{}, module)
	check(b, err)
	defer pipe.Close()
	micros := map[string][]float64{}
	for result, err := range pipe.Stream(b.Context(), source, baton.WithWindow(1)) {
		check(b, err)
		check(b, result.Err)
		for i, step := range result.Steps[1:] {
			unit := []string{"µs/frame", "µs/join"}[i]
			micros[unit] = append(micros[unit], step.Kernels.Seconds()*1e6/float64(result.Input.Frames))
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, times := range micros {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], unit)
	}
}
