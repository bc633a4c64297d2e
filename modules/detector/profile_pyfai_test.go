package detector_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/modules/detector"
)

// A powderRecord is one result of scripts/record-powder. An empty bin has nil.
type powderRecord struct {
	Poni                     string
	Floats, Corrected        bool
	Settings                 map[string]any
	Centre                   []float64
	Pixels, Intensity, Error []*float64
}

func mapBy(e exposure, value func(place int) float32) *pixelmap.Map {
	values := make([]float32, len(e.frames[0]))
	for i := range values {
		values[i] = value(i)
	}
	return pixelmap.New(e.width, len(values)/e.width, values)
}

func TestSplitCorrectedAndClippedProfilesAgreeWithPyFAI(t *testing.T) {
	b, counts := newBench(t), recordedExposure(t)
	counts.series.Limit = 1 << 24 // pyFAI's float32 corners cannot share out a greater pixel
	var pyFAI struct{ Profiles []powderRecord }
	check(t, json.Unmarshal(unzipped(t, "testdata/powder.json.gz"), &pyFAI))
	corrections := detector.Corrections{
		Dark: mapBy(counts, func(i int) float32 { return float32(i%7) / 64 }), Flat: mapBy(counts, func(i int) float32 { return 0.75 + float32(i%33)/64 }), Monitor: "2.5",
	}
	floats := exposure{width: counts.width, floats: true, frames: [][]int32{nil}}
	for i, count := range counts.frames[0] {
		value := float32(count)*0.375 - float32(i%3)/32
		if count < 0 || int64(count) >= counts.series.Limit {
			value = float32(math.NaN())
		}
		floats.frames[0] = append(floats.frames[0], int32(math.Float32bits(value)))
	}
	for _, want := range pyFAI.Profiles {
		calibration, err := poni.ReadFile("testdata/" + want.Poni)
		check(t, err)
		module, e := detector.Profile{Geometry: detector.Geometry{Poni: calibration}}, counts
		if applySettings(t, want.Settings, &module); want.Corrected {
			module.Corrections = corrections
		}
		if want.Floats {
			e = floats
		}
		if faults := want.faultsOf(measure[detector.RadialProfile](b, e, module)[0], module); len(faults) > 0 {
			t.Errorf("%s %v: %d faults, such as %v", want.Poni, want.Settings, len(faults), faults[:min(len(faults), 4)])
		}
	}
}

func (want powderRecord) faultsOf(got detector.RadialProfile, module detector.Profile) (faults []string) {
	for i, centre := range want.Centre {
		if !near(got.Centre(i), centre, 1e-5) {
			faults = append(faults, fmt.Sprintf("bin %d is at %g, and not %g", i, got.Centre(i), centre))
		}
	}
	onEdges := 0
	for i, pixels := range want.Pixels {
		sector, bin := i/got.Len(), i%got.Len()
		m, own := got.At(bin), got.SumsOf(bin).Pixels
		if module.Cake > 0 {
			m, own = got.Cell(sector, bin), float64(got.Cake[i].Pixels)
		}
		atEnd := bin == 0 || bin == got.Len()-1 || module.Cake > 0 && (sector == 0 || sector == module.Cake-1)
		switch {
		case atEnd:
		case pixels == nil:
			if !math.IsNaN(m.Intensity) {
				faults = append(faults, fmt.Sprintf("bin %d of sector %d is %v of %g pixels, and not empty", bin, sector, m, own))
			}
		case math.Abs(m.Intensity-*want.Intensity[i]) <= 1e-3*max(math.Abs(m.Intensity), m.Error) && near(m.Error, *want.Error[i], 1e-3):
		case module.Split == detector.SplitNone && math.Abs(own-*pixels) == 1 && onEdges < 8:
			onEdges++ // pyFAI places a pixel in float32
		default:
			faults = append(faults, fmt.Sprintf("bin %d of sector %d is %v of %g pixels, and not {%g %g} of %g", bin, sector, m, own, *want.Intensity[i], *want.Error[i], *pixels))
		}
	}
	return faults
}
