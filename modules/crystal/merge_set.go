package crystal

import (
	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/merging"
)

// Merged is one group's intensities, on the scale of a whole reflection from the mean crystal.
type Merged struct {
	// File is nil if no crystal was merged. Its columns are IMEAN, SIGIMEAN, I(+), SIGI(+), I(-), SIGI(-), N,
	// F, SIGF, F(+), SIGF(+), F(-) and SIGF(-).
	File *mtz.File

	MergeStatistics

	// These count the crystals that were left out: for their cell, for having no usable reflection, and
	// for having no signal or disagreeing with the rest.
	OtherCell, Empty, Rejected int

	// Outliers counts the observations that were left out of the other crystals, and OffLattice those
	// that the group's centring forbids.
	Outliers, OffLattice int

	// Ways is in how many a crystal could be indexed. Reindexed counts those that had come in another.
	Ways, Reindexed int

	// Likeness is the correlation with the reference, once the fall with resolution is taken out of both, or NaN.
	Likeness float64
}

func (m *Merger) merged(group int, set merging.Set) Merged {
	merged := Merged{
		MergeStatistics: mergeStatistics(set.Crystals, set.Statistics),
		OtherCell:       m.otherCell[group], Empty: set.Empty, Rejected: set.Rejected, OffLattice: m.offLattice[group],
		Ways: m.merger.Ways(), Reindexed: set.Reindexed, Likeness: set.Likeness,
	}
	if len(set.Reflections) == 0 {
		return merged
	}
	file := &mtz.File{Cell: m.options.Cell, Group: m.group, Wavelength: set.Wavelength, HKL: make([]symmetry.Miller, len(set.Reflections))}
	const types = "JQKMKMIFQGLGL"
	for i, label := range [len(types)]string{"IMEAN", "SIGIMEAN", "I(+)", "SIGI(+)", "I(-)", "SIGI(-)", "N", "F", "SIGF", "F(+)", "SIGF(+)", "F(-)", "SIGF(-)"} {
		file.Columns = append(file.Columns, mtz.Column{Label: label, Type: types[i], Values: make([]float32, len(file.HKL))})
	}
	for row, r := range set.Reflections {
		file.HKL[row] = r.HKL
		merged.Outliers += r.Outliers
		i, f := r.Intensities, r.Amplitudes
		for column, value := range [len(types)]float64{
			i[0].Value, i[0].Sigma, i[1].Value, i[1].Sigma, i[2].Value, i[2].Sigma, float64(r.Count),
			f[0].Value, f[0].Sigma, f[1].Value, f[1].Sigma, f[2].Value, f[2].Sigma,
		} {
			file.Columns[column].Values[row] = float32(value)
		}
	}
	merged.File = file
	return merged
}
