package geometry

import (
	"math"
	"slices"
	"strings"
)

// A Sensor is the layer in which photons are counted. They stop at some depth in it, so an oblique
// one is counted a little farther out than where it entered: that is parallax.
type Sensor struct {
	Material  string  `toml:"material" help:"Si, CdTe, GaAs or Ge, by formula or by name."`
	Thickness float64 `toml:"thickness" help:"In metres." min:"0"`

	Attenuation float64 `toml:"attenuation" help:"The linear coefficient, per metre. By default it follows from the material and the wavelength." min:"0"`
}

// Formula returns that of a known material, however it is named, and else the Material as it is.
func (s Sensor) Formula() string {
	switch strings.ToLower(strings.Join(strings.Fields(s.Material), " ")) {
	case "si", "silicon":
		return "Si"
	case "ge", "germanium":
		return "Ge"
	case "cdte", "cadmium telluride":
		return "CdTe"
	case "gaas", "gallium arsenide":
		return "GaAs"
	}
	return s.Material
}

var materials = map[string]*material{"Si": silicon, "Ge": germanium, "CdTe": cadmiumTelluride, "GaAs": galliumArsenide}

// A Parallax is a way to allow for the depth at which photons are counted. A geometry that a program
// has refined is right only with that program's way.
type Parallax int64

// The ways.
const (
	NoParallax Parallax = iota
	ParallaxAsDIALS
	ParallaxAsPyFAI // which takes a sensor of no stated thickness for one that stops every photon
)

// AttenuationAt returns the linear coefficient per metre at a wavelength, or 0 if it is unknown.
func (s Sensor) AttenuationAt(wavelength float64, way Parallax) float64 {
	m := materials[s.Formula()]
	if s.Attenuation > 0 || m == nil {
		return max(s.Attenuation, 0)
	}
	energy := hc / wavelength / 1000
	above := slices.IndexFunc(m.samples, func(s sample) bool { return s.energy > energy })
	if above < 1 {
		return 0
	}
	low, high := m.samples[above-1], m.samples[above]
	if way == ParallaxAsPyFAI {
		share := (energy - low.energy) / (high.energy - low.energy)
		return 100 * m.pyFAIDensity * (low.coefficient + float64(share*(high.coefficient-low.coefficient)))
	}
	share := math.Log(energy/low.energy) / math.Log(high.energy/low.energy)
	return 100 * m.dialsDensity * low.coefficient * math.Pow(high.coefficient/low.coefficient, share)
}
