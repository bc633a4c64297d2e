package crystal

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// ErrMergeReference is wrapped by the error for a reference that cannot serve.
var ErrMergeReference = errors.New("the reference")

// referenceIntensities returns any reference's, in the merge's setting.
func (m *Merger) referenceIntensities() (map[symmetry.Miller]float64, error) {
	file := m.options.Reference
	if file == nil {
		return nil, nil
	}
	if file.Group == nil {
		return nil, fmt.Errorf("%w has no space group", ErrMergeReference)
	}
	if theirs, ours := file.Group.PointGroup(), m.group.PointGroup(); theirs != ours {
		return nil, fmt.Errorf("%w is in %s, of point group %s, and the crystals are in %s, of point group %s", ErrMergeReference, file.Group.Symbol, theirs, m.group.Symbol, ours)
	}
	if latticePoints(file.Group) != latticePoints(m.group) {
		return nil, fmt.Errorf("%w is in %s and the crystals are in %s, whose cells are centred differently: give its cell and group, or reindex it", ErrMergeReference, file.Group.Symbol, m.group.Symbol)
	}
	centred := func(turn symmetry.Operator) bool {
		return !slices.ContainsFunc(file.HKL, func(hkl symmetry.Miller) bool {
			return file.Group.Centring.Allows(hkl) && !m.group.Centring.Allows(turn.Apply(hkl))
		})
	}
	turn, fits := m.settingOf(file.Cell.Basis(), centred)
	if !fits || !centred(turn) {
		return nil, fmt.Errorf("%w has the cell %v in %s, and the crystals have %v in %s", ErrMergeReference, file.Cell, file.Group.Symbol, m.options.Cell, m.group.Symbol)
	}
	columns := referenceColumns(file)
	intensities := map[symmetry.Miller]float64{}
	for row, hkl := range file.HKL {
		var total, count float64
		for _, column := range columns {
			if row >= len(column.Values) {
				return nil, fmt.Errorf("%w has too few values of %s", ErrMergeReference, column.Label)
			}
			value := float64(column.Values[row])
			if column.Type == 'F' || column.Type == 'G' {
				value *= value
			}
			if !math.IsNaN(value) && !math.IsInf(value, 0) {
				total, count = total+value, count+1
			}
		}
		if count > 0 && hkl != (symmetry.Miller{}) {
			intensities[turn.Apply(hkl)] = total / count
		}
	}
	if len(intensities) == 0 {
		return nil, fmt.Errorf("%w has no intensities or amplitudes, which are columns of type J, K, F or G", ErrMergeReference)
	}
	return intensities, nil
}

func latticePoints(group *symmetry.Group) int {
	return int(math.Round(1 / group.Centring.Primitive().Volume()))
}

// referenceColumns goes by type, since labels vary. It takes intensities before amplitudes, and no difference map's.
func referenceColumns(file *mtz.File) (columns []mtz.Column) {
	for i, letter := range []byte("JKFG") {
		wanted := 1 + i%2 // K and G come in pairs
		for _, c := range file.Columns {
			if c.Type == letter && !differenceLabel.MatchString(c.Label) && len(columns) < wanted {
				columns = append(columns, c)
			}
		}
		if columns != nil {
			break
		}
	}
	return columns
}

var differenceLabel = regexp.MustCompile(`(?i)^(DEL|FOFC|ANOM|FAN$)`)
