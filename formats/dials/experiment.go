// Package dials reads and writes the geometry in the experiment lists that DIALS saves as .expt files.
// Users need it only to read or write one themselves.
package dials

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// maxMiB leaves room for the crystals of a hundred thousand stills.
const maxMiB = 512

// ReadExperiment returns the detector, beam and goniometer of a .expt file, in NeXus's frame. Its
// experiments must share one detector. If their beams differ, as shots do, the setup has no wavelength.
// Errors name the file.
func ReadExperiment(path string) (*geometry.Setup, error) {
	return input.ParseText(path, maxMiB, parse)
}

// A vector is in imgCIF's frame, in millimetres.
type vector [3]float64

type list struct {
	Detector   []detector
	Goniometer []goniometer
	Beam       []struct {
		Direction  vector // towards the source
		Wavelength float64
	}
}

func parse(text string) (*geometry.Setup, error) {
	var l list
	if err := json.Unmarshal([]byte(text), &l); err != nil {
		return nil, fmt.Errorf("not a DIALS experiment list: %w", err)
	}
	if len(l.Detector) == 0 || len(l.Beam) == 0 {
		return nil, errors.New("not a DIALS experiment list with a detector and a beam")
	}
	if slices.ContainsFunc(l.Detector, func(d detector) bool { return !reflect.DeepEqual(d, l.Detector[0]) }) {
		return nil, fmt.Errorf("its %d detectors differ: take one with dials.split_experiments, or join them with dials.combine_experiments", len(l.Detector))
	}
	toNeXus := frameOf(l.Beam[0].Direction)
	setup, err := l.Detector[0].setup(toNeXus)
	if err != nil {
		return nil, err
	}
	setup.Beam.Wavelength = max(l.Beam[0].Wavelength, 0)
	for _, beam := range l.Beam {
		if beam.Wavelength != setup.Beam.Wavelength {
			setup.Beam.Wavelength = 0
		}
	}
	if len(l.Goniometer) == 1 {
		setup.Goniometer = l.Goniometer[0].axes(toNeXus)
	}
	return setup, nil
}

// frameOf returns the change to NeXus's frame: half a turn about y, and then the least turn that lays a
// refined beam along z.
func frameOf(toSource vector) func(geometry.Vector) geometry.Vector {
	half := func(v geometry.Vector) geometry.Vector { return geometry.Vector{X: 0 - v.X, Y: v.Y, Z: 0 - v.Z} }
	beam := half(toSource.plain()).Scaled(-1)
	axis := beam.Cross(geometry.Vector{Z: 1})
	degrees := math.Atan2(axis.Length(), beam.Z) * 180 / math.Pi
	return func(v geometry.Vector) geometry.Vector {
		return half(v).Turned(cmp.Or(axis, geometry.Vector{Y: 1}), degrees)
	}
}

func (v vector) plain() geometry.Vector { return geometry.Vector{X: v[0], Y: v[1], Z: v[2]} }

type goniometer struct {
	// One of several axes has these.
	Axes     []vector
	Angles   []float64
	Names    []string
	ScanAxis int `json:"scan_axis"`

	// One of a single axis has this, which the matrix turns.
	RotationAxis    vector      `json:"rotation_axis"`
	SettingRotation *[9]float64 `json:"setting_rotation"`
}

func (g goniometer) axes(toNeXus func(geometry.Vector) geometry.Vector) (axes []geometry.Axis) {
	if len(g.Axes) == 0 || len(g.Angles) != len(g.Axes) || len(g.Names) != len(g.Axes) {
		axis, m := g.RotationAxis.plain(), cmp.Or(g.SettingRotation, &[9]float64{0: 1, 4: 1, 8: 1})
		axis = geometry.Vector{X: vector(m[:3]).plain().Dot(axis), Y: vector(m[3:6]).plain().Dot(axis), Z: vector(m[6:]).plain().Dot(axis)}
		return []geometry.Axis{{Name: "omega", Direction: toNeXus(axis).Unit(), Scanned: true}}
	}
	for i, direction := range g.Axes {
		axis := geometry.Axis{Name: g.Names[i], Direction: toNeXus(direction.plain()).Unit(), Scanned: i == g.ScanAxis}
		if !axis.Scanned {
			axis.Angle = g.Angles[i]
		}
		axes = append(axes, axis)
	}
	return axes
}
