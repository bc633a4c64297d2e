package crystal

import (
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/crystal/internal/indexing"
)

// A GeometryFit finds the place of the detector that fits a run's lattices best. The zero value has none yet.
type GeometryFit struct {
	lattices         float64
	weighted, weight [3]float64
}

// Add takes the lattices of a frame.
func (f *GeometryFit) Add(lattices []Lattice) {
	for _, l := range lattices {
		if !(min(l.ShiftError[0], l.ShiftError[1], l.ShiftError[2]) > 0) {
			continue
		}
		f.lattices++
		for axis, deviation := range l.ShiftError {
			f.weighted[axis] += l.Shift[axis] / (deviation * deviation)
			f.weight[axis] += 1 / (deviation * deviation)
		}
	}
}

// Refined returns a copy of the frames' setup that is moved to that place, or nil if there has been no lattice.
func (f *GeometryFit) Refined(setup *geometry.Setup) *geometry.Setup {
	if f.lattices == 0 {
		return nil
	}
	// Each lattice's shift was drawn towards none, and the run's should be so only once.
	central := setup.Central()
	var shift [3]float64
	for axis, likely := range indexing.LikelyShift(central.Fast.Length(), central.Distance()) {
		drawn := 1 / (likely * likely)
		shift[axis] = f.weighted[axis] / max(f.weight[axis]-(f.lattices-1)*drawn, drawn)
	}
	refined := *setup
	refined.Panels = slices.Clone(setup.Panels)
	for i := range refined.Panels {
		panel := &refined.Panels[i]
		panel.Origin = panel.Origin.Plus(1, geometry.Vector{X: shift[0], Y: shift[1], Z: shift[2]})
	}
	return &refined
}
