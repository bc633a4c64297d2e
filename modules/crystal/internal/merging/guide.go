package merging

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// contrastsOf says by what share each intensity of a reference exceeds the mean of its ring.
func contrastsOf(reference map[symmetry.Miller]float64, cell symmetry.Cell, group *symmetry.Group) map[symmetry.Miller]float32 {
	indices := make([]symmetry.Miller, 0, len(reference))
	for hkl := range reference {
		indices = append(indices, hkl)
	}
	slices.SortFunc(indices, byIndices)
	t := newTable(cell, group)
	var intensities []float64
	for _, hkl := range indices {
		if id := t.enter(hkl).id(); id == len(intensities) {
			intensities = append(intensities, reference[hkl]/float64(t.uniques[id].epsilon))
		}
	}
	rings := newRings(t.uniques)
	sums := make([]struct{ total, size, count float64 }, len(rings.centres))
	for id, intensity := range intensities {
		s := &sums[rings.of[id]]
		s.total, s.size, s.count = s.total+intensity, s.size+math.Abs(intensity), s.count+1
	}
	contrasts := make(map[symmetry.Miller]float32, len(intensities))
	for id, intensity := range intensities {
		// A ring of mere noise has a mean near 0, and says little.
		if s := sums[rings.of[id]]; s.total > 0 {
			contrasts[t.uniques[id].hkl] = float32(clamp((intensity*s.count-s.total)/s.size, -1, contrastLimit) * s.total / s.size)
		}
	}
	return contrasts
}

func byIndices(a, b symmetry.Miller) int { return slices.Compare(a[:], b[:]) }
