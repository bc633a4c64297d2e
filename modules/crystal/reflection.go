package crystal

import "github.com/pixelbaton/baton/kernels/symmetry"

// Integration is what [Integrate] measures in one frame.
type Integration struct {
	Reflections []Reflection `result:"reflections" lines:"count" width:"11" help:"The reflections that were measured, lattice by lattice."`
}

// A Reflection is one measurement, of what may be only a part of the whole.
type Reflection struct {
	HKL     symmetry.Miller `result:"hkl" help:"Its indices in its lattice's basis."`
	Lattice int32           `result:"lattice" help:"Which of the frame's lattices it belongs to, from 0."`

	X float32 `result:"x" unit:"pixel" help:"Where it was predicted, across."`
	Y float32 `result:"y" unit:"pixel" help:"Where it was predicted, down."`

	Intensity  float32 `result:"intensity" unit:"counts" help:"Its counts above the background, with no correction."`
	Sigma      float32 `result:"sigma" unit:"counts" help:"Their standard deviation."`
	Peak       float32 `result:"peak" unit:"counts" help:"Its greatest pixel."`
	Background float32 `result:"background" unit:"counts" help:"The mean pixel round it."`

	Polarisation float32 `result:"polarisation" help:"The share that the beam's polarisation lets it have. Merging divides by it."`
}

// A Crystal is a lattice with its reflections, as merging takes them.
type Crystal struct {
	// Basis is in axes that have the beam along z.
	Basis       symmetry.Basis
	Wavelength  float64
	Reflections []Reflection
}
