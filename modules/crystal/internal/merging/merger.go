// Package merging turns partial observations of many crystals into intensities. See docs/merging.md for the method.
package merging

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// Options describe a merge.
type Options struct {
	Cell            symmetry.Cell
	Group           *symmetry.Group
	Groups, Threads int
	Folder          string

	// Reference may be nil. It has intensities in the cell's setting.
	Reference map[symmetry.Miller]float64
}

// A Merger spools crystals and merges them. Any goroutine may call Progress, and one at a time the rest.
type Merger struct {
	options Options
	table   *table
	spool   *spool
	running *running
	intake  *intake
	census  census

	// sampled is the least number of records that the model is learnt from, if there are so many.
	sampled int64
}

// New makes the spool.
func New(o Options) (*Merger, error) {
	spool, err := newSpool(o.Folder)
	if err != nil {
		return nil, err
	}
	m := &Merger{
		options: o, table: newTable(o.Cell, o.Group), spool: spool, running: &running{crystals: make([]int, o.Groups)},
		census: census{cell: o.Cell, group: o.Group}, sampled: 1e6,
	}
	if o.Reference != nil {
		m.running.reference = contrastsOf(o.Reference, o.Cell, o.Group)
	}
	m.intake = newIntake(o.Groups, m.table, spool, m.running)
	return m, nil
}

// Ways returns in how many ways a crystal can be indexed.
func (m *Merger) Ways() int { return len(m.table.ways) }

// Add copies a crystal whose basis has the beam along z. An error is that of an earlier one.
func (m *Merger) Add(group int, basis symmetry.Basis, wavelength float64, observations []Observation) error {
	return m.intake.add(crystal{reciprocal: basis.Reciprocal(), wavelength: wavelength, group: uint16(group)}, observations)
}

// Progress returns the number of a group's crystals, and the statistics of their running merge.
func (m *Merger) Progress(group int) (crystals int, s Statistics) {
	m.intake.wait()
	crystals, rows := m.running.rows(group)
	return crystals, statistics(rows, &m.census)
}

// An Estimate is a value and its standard deviation. Both are NaN if it is unknown.
type Estimate struct{ Value, Sigma float64 }

var unknown = Estimate{math.NaN(), math.NaN()}

func (e Estimate) times(scale float64) Estimate { return Estimate{e.Value * scale, e.Sigma * scale} }

// A Reflection is a unique one, merged.
type Reflection struct {
	HKL symmetry.Miller

	// Each has the mean, the plus and the minus.
	Intensities, Amplitudes [3]Estimate

	// Count is that of the observations that were merged, and Outliers that of the rest.
	Count, Outliers int

	s2     float64
	absent bool
	halves [2]float64
}

// A Set is one group, merged.
type Set struct {
	Reflections []Reflection
	Statistics

	// Of the Crystals that were merged, some were Reindexed. The others were Rejected, or Empty of usable observations.
	Crystals, Reindexed, Rejected, Empty int

	// Wavelength is their mean.
	Wavelength float64

	// Likeness is the correlation with the reference within rings, or NaN.
	Likeness float64
}

// Finish merges the crystals so far. If the spool could not take them all, it returns its error with the sets of those before.
func (m *Merger) Finish(ctx context.Context) ([]Set, error) {
	sets := slices.Repeat([]Set{{Statistics: statistics(nil, nil), Likeness: math.NaN()}}, m.options.Groups)
	m.intake.wait()
	for group, empty := range m.intake.empty {
		sets[group].Empty = empty
	}
	if m.spool.records == 0 {
		return sets, nil
	}
	for c := range m.spool.crystals {
		c.fit = fit{}
	}
	s := newSolver(m.table, m.spool, m.running.moments.model(), m.running.poll.guide, m.options.Threads)
	const multiplicity = 20
	if err := s.solve(ctx, m.options.Groups, max(m.sampled, multiplicity*int64(len(m.table.uniques)))); err != nil {
		return nil, err
	}
	for c := range m.spool.crystals {
		sets[c.group].count(c)
	}
	for group := range sets {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		set := &sets[group]
		set.Reflections = s.set(group)
		rows := make([]row, len(set.Reflections))
		for i, r := range set.Reflections {
			rows[i] = row{s2: r.s2, signal: r.Intensities[0].Value / r.Intensities[0].Sigma, halves: r.halves, count: int32(r.Count), absent: r.absent}
		}
		set.Statistics, set.Likeness = statistics(rows, &m.census), m.likeness(set.Reflections)
	}
	return sets, m.intake.err()
}

func (s *Set) count(c *crystal) {
	if !c.merged {
		s.Rejected++
		return
	}
	if s.Crystals++; c.way != 0 {
		s.Reindexed++
	}
	s.Wavelength += (c.wavelength - s.Wavelength) / float64(s.Crystals)
}

func (m *Merger) likeness(reflections []Reflection) float64 {
	reference := m.running.reference
	if reference == nil {
		return math.NaN()
	}
	intensities := map[symmetry.Miller]float64{}
	for _, r := range reflections {
		if _, common := reference[r.HKL]; common {
			intensities[r.HKL] = r.Intensities[0].Value
		}
	}
	contrasts := contrastsOf(intensities, m.options.Cell, m.options.Group)
	var ours, theirs []float64
	for _, r := range reflections {
		if contrast, known := contrasts[r.HKL]; known {
			ours, theirs = append(ours, float64(contrast)), append(theirs, float64(reference[r.HKL]))
		}
	}
	if len(ours) < fewestPairs {
		return math.NaN()
	}
	return stat.Correlation(ours, theirs, nil)
}

// Close gives the spool's room back.
func (m *Merger) Close() error {
	m.intake.close()
	return m.spool.file.Close()
}
