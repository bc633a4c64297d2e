package crystal

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/merging"
)

// MaxMergeGroups is the most groups that a [Merger] keeps apart.
const MaxMergeGroups = 256

// MergeOptions describe a merge. Only the cell must be given.
type MergeOptions struct {
	// Cell is the one that the merged sets have. The default SpaceGroup is P1.
	Cell       symmetry.Cell
	SpaceGroup string

	// A crystal's lengths may differ from the cell's by so many percent, and its angles by so many degrees.
	// The defaults are those of [Index].
	LengthTolerance, AngleTolerance float64

	// Groups is how many sets are merged apart, on one scale and indexed alike. The default is 1.
	Groups int

	// Reference says how to index, where the lattice allows several ways. It has no part in the intensities.
	Reference *mtz.File

	// Folder takes 12 bytes for each observation, until Close. The default is the system's temporary folder.
	Folder string

	// Threads changes no result. The default is one for each core.
	Threads int
}

// A Merger scales and merges the reflections of any number of crystals. Its memory follows the crystals, and
// the unique reflections times the groups, but not the observations. Any goroutine may call Progress, and one at a time the rest.
type Merger struct {
	options MergeOptions
	group   *symmetry.Group
	merger  *merging.Merger

	// These count, by group, the crystals that Add left out, and the observations that the centring forbids.
	otherCell, offLattice []int

	observations []merging.Observation
}

// NewMerger refuses a cell, group or reference that does not fit the others.
func NewMerger(o MergeOptions) (*Merger, error) {
	if err := o.Cell.Check(); err != nil {
		return nil, err
	}
	group, err := symmetry.GroupOf(o.SpaceGroup, o.Cell)
	if err != nil {
		return nil, err
	}
	if o.Groups = cmp.Or(o.Groups, 1); o.Groups < 0 || o.Groups > MaxMergeGroups {
		return nil, fmt.Errorf("cannot merge %d groups apart: the most is %d", o.Groups, MaxMergeGroups)
	}
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	index := Index{LengthTolerance: o.LengthTolerance, AngleTolerance: o.AngleTolerance}.withDefaults()
	o.Cell, o.LengthTolerance, o.AngleTolerance = group.Constrain(o.Cell), index.LengthTolerance, index.AngleTolerance
	m := &Merger{options: o, group: group, otherCell: make([]int, o.Groups), offLattice: make([]int, o.Groups)}
	reference, err := m.referenceIntensities()
	if err != nil {
		return nil, err
	}
	m.options.Reference = nil
	m.merger, err = merging.New(merging.Options{Cell: o.Cell, Group: group, Groups: o.Groups, Threads: o.Threads, Folder: o.Folder, Reference: reference})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Add takes a crystal of a group, counted from 0. One whose axes are the cell's in another order is brought
// to the cell's setting, and one of another cell is counted and left out. A polarisation of 0 stands for 1.
// It copies the crystal and leaves the work to other goroutines, so a full folder is the error of a later call.
func (m *Merger) Add(group int, c Crystal) error {
	if group < 0 || group >= m.options.Groups {
		return fmt.Errorf("there is no group %d among the %d that are merged", group, m.options.Groups)
	}
	turn, fits := m.settingOf(c.Basis, func(turn symmetry.Operator) bool {
		allowed := 0
		for _, r := range c.Reflections {
			if m.group.Centring.Allows(turn.Apply(r.HKL)) {
				allowed++
			}
		}
		return allowed == len(c.Reflections)
	})
	if !fits {
		m.otherCell[group]++
		return nil
	}
	m.observations = m.observations[:0]
	turned := turn != axisOrders()[0]
	for i := range c.Reflections {
		r := &c.Reflections[i]
		o := merging.Observation{HKL: r.HKL, Intensity: float64(r.Intensity), Sigma: float64(r.Sigma), Polarisation: float64(cmp.Or(r.Polarisation, 1))}
		if turned {
			o.HKL = turn.Apply(r.HKL)
		}
		if !m.group.Centring.Allows(o.HKL) {
			m.offLattice[group]++
		}
		m.observations = append(m.observations, o)
	}
	return m.merger.Add(group, turn.Matrix().Times(c.Basis), c.Wavelength, m.observations)
}

// Progress returns each group's statistics so far, at a cost that follows the unique reflections. Crystals are
// not yet refined or rejected, so the final figures are better.
func (m *Merger) Progress() []MergeStatistics {
	all := make([]MergeStatistics, m.options.Groups)
	for group := range all {
		all[group] = mergeStatistics(m.merger.Progress(group))
	}
	return all
}

// Finish merges the crystals so far, and returns a set for each group. More may be added afterwards.
// If the folder could not take them all, it returns that error with the sets of those that it did.
func (m *Merger) Finish(ctx context.Context) ([]Merged, error) {
	sets, err := m.merger.Finish(ctx)
	if sets == nil {
		return nil, err
	}
	merged := make([]Merged, len(sets))
	for group, set := range sets {
		merged[group] = m.merged(group, set)
	}
	return merged, err
}

// Close gives the room in the folder back.
func (m *Merger) Close() error { return m.merger.Close() }
