package dials

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
)

type object = map[string]any

// FormatExperiment returns a .expt file of a setup's detector, beam and goniometer, which DIALS loads and
// [ReadExperiment] reads back. A nominal wavelength that is not the setup's own gets a second experiment,
// so that a reader leaves each shot its own.
func FormatExperiment(setup *geometry.Setup) ([]byte, error) {
	wavelength := cmp.Or(setup.Beam.Wavelength, setup.Beam.Nominal)
	if len(setup.Panels) == 0 || !(wavelength > 0) {
		return nil, errors.New("a DIALS experiment needs panels and a wavelength")
	}
	wavelengths := []float64{wavelength}
	if nominal := setup.Beam.Nominal; nominal != 0 && nominal != wavelength {
		wavelengths = append(wavelengths, nominal)
	}
	var experiments, beams []object
	goniometers := goniometersOf(setup.Goniometer)
	for i, wavelength := range wavelengths {
		experiment := object{"__id__": "Experiment", "identifier": "", "beam": i, "detector": 0}
		if len(goniometers) > 0 {
			experiment["goniometer"] = 0
		}
		experiments = append(experiments, experiment)
		beams = append(beams, object{
			"direction": vector{0, 0, 1}, "wavelength": wavelength, "divergence": 0, "sigma_divergence": 0,
			"polarization_normal": vector{0, 1, 0}, "polarization_fraction": 0.999,
		})
	}
	text, err := json.MarshalIndent(object{
		"__id__": "ExperimentList", "experiment": experiments,
		"beam": beams, "detector": []object{detectorOf(setup, wavelength)}, "goniometer": goniometers,
	}, "", "  ")
	return append(text, '\n'), err
}

// fromNeXus is half a turn about y.
func fromNeXus(v geometry.Vector) vector { return vector{0 - v.X, v.Y, 0 - v.Z} }

func detectorOf(setup *geometry.Setup, wavelength float64) object {
	sensor, strategy := setup.Sensor, "SimplePxMmStrategy"
	attenuation := sensor.AttenuationAt(wavelength, geometry.ParallaxAsDIALS)
	if sensor.Thickness > 0 && attenuation > 0 {
		strategy = "ParallaxCorrectedPxMmStrategy"
	}
	var panels, children []object
	for i, p := range setup.Panels {
		children = append(children, object{"panel": i})
		panels = append(panels, object{
			"name": fmt.Sprint("p", i), "type": "SENSOR_PAD",
			"origin": fromNeXus(p.Origin.Scaled(1 / millimetre)), "fast_axis": fromNeXus(p.Fast.Unit()), "slow_axis": fromNeXus(p.Slow.Unit()),
			"raw_image_offset": [2]int{p.Column, p.Row}, "image_size": [2]int{p.Width, p.Height},
			"pixel_size": [2]float64{p.Fast.Length() / millimetre, p.Slow.Length() / millimetre},
			// A setup has no limits, and DIALS requires some.
			"trusted_range": [2]int{0, 1<<31 - 1}, "mask": []int{},
			"material": sensor.Formula(), "thickness": sensor.Thickness / millimetre, "mu": attenuation * millimetre,
			"px_mm_strategy": object{"type": strategy},
		})
	}
	return object{"panels": panels, "hierarchy": object{
		"name": "", "type": "", "origin": vector{}, "fast_axis": vector{1, 0, 0}, "slow_axis": vector{0, 1, 0}, "children": children,
	}}
}

// goniometersOf gives none unless one axis is scanned, and the direction of each is known.
func goniometersOf(axes []geometry.Axis) []object {
	scanned := slices.IndexFunc(axes, func(a geometry.Axis) bool { return a.Scanned })
	if scanned < 0 || slices.ContainsFunc(axes, func(a geometry.Axis) bool { return a.Direction == geometry.Vector{} }) {
		return []object{}
	}
	var all goniometer
	for _, axis := range axes {
		all.Axes, all.Angles, all.Names = append(all.Axes, fromNeXus(axis.Direction)), append(all.Angles, axis.Angle), append(all.Names, axis.Name)
	}
	return []object{{"axes": all.Axes, "angles": all.Angles, "names": all.Names, "scan_axis": scanned}}
}
