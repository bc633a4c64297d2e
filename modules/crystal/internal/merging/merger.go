// Package merging turns partial observations of many crystals into intensities. See docs/merging.md for the method.
package merging

import (
	"context"
	"math"
	"slices"
	"sync"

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
	options   Options
	spool     *spool
	census    census
	splitter  splitter
	contrasts map[symmetry.Miller]float32

	// sampled is the least number of records that the model is learnt from, if there are so many.
	sampled int64

	// mutex guards what Add changes and Progress reads.
	mutex    sync.Mutex
	table    *table
	running  running
	crystals []int
}

// New makes the spool.
func New(o Options) (*Merger, error) {
	spool, err := newSpool(o.Folder)
	if err != nil {
		return nil, err
	}
	m := &Merger{
		options: o, spool: spool, census: census{cell: o.Cell, group: o.Group}, sampled: 1e6,
		table: newTable(o.Cell, o.Group), crystals: make([]int, o.Groups),
	}
	m.running = running{poll: poll{table: m.table}, groups: o.Groups}
	if o.Reference != nil {
		m.contrasts = contrastsOf(o.Reference, o.Cell, o.Group)
	}
	return m, nil
}

// Ways returns in how many ways a crystal can be indexed.
func (m *Merger) Ways() int { return len(m.table.ways) }

// Add takes a crystal whose basis has the beam along z, and reports whether it had any usable observation.
// It may change the observations.
func (m *Merger) Add(group int, basis symmetry.Basis, wavelength float64, observations []Observation) (bool, error) {
	c := crystal{reciprocal: basis.Reciprocal(), wavelength: wavelength, group: uint16(group), half: uint8(m.crystals[group] % 2)}
	observations = slices.DeleteFunc(observations, func(o Observation) bool { return !c.usable(o, m.options.Group.Centring) })
	if len(observations) == 0 {
		return false, nil
	}
	points := m.splitter.split(&c, observations)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for i, o := range observations {
		points[i].slot = m.table.slot(o.HKL)
	}
	if poll := &m.running.poll; m.contrasts != nil {
		for _, u := range m.table.uniques[len(poll.guide):] {
			poll.guide = append(poll.guide, m.contrasts[u.hkl])
		}
	}
	if err := m.spool.add(c, points); err != nil {
		return false, err
	}
	m.running.add(&c, points)
	m.crystals[group]++
	return true, nil
}

// Progress returns the number of a group's crystals, and the statistics of their running merge.
func (m *Merger) Progress(group int) (crystals int, s Statistics) {
	m.mutex.Lock()
	crystals, rows := m.crystals[group], m.running.rows(group)
	m.mutex.Unlock()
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

	// Of the Crystals that were merged, some were Reindexed. Rejected counts the others.
	Crystals, Reindexed, Rejected int

	// Wavelength is their mean.
	Wavelength float64

	// Likeness is the correlation with the reference within rings, or NaN.
	Likeness float64
}

// Finish merges the crystals so far.
func (m *Merger) Finish(ctx context.Context) ([]Set, error) {
	sets := slices.Repeat([]Set{{Statistics: statistics(nil, nil), Likeness: math.NaN()}}, m.options.Groups)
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
		set := &sets[group]
		set.Reflections = s.set(group)
		rows := make([]row, len(set.Reflections))
		for i, r := range set.Reflections {
			rows[i] = row{s2: r.s2, signal: r.Intensities[0].Value / r.Intensities[0].Sigma, halves: r.halves, count: int32(r.Count), absent: r.absent}
		}
		set.Statistics, set.Likeness = statistics(rows, &m.census), m.likeness(set.Reflections)
	}
	return sets, nil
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
	if m.contrasts == nil {
		return math.NaN()
	}
	intensities := map[symmetry.Miller]float64{}
	for _, r := range reflections {
		if _, common := m.contrasts[r.HKL]; common {
			intensities[r.HKL] = r.Intensities[0].Value
		}
	}
	contrasts := contrastsOf(intensities, m.options.Cell, m.options.Group)
	var ours, theirs []float64
	for _, r := range reflections {
		if contrast, known := contrasts[r.HKL]; known {
			ours, theirs = append(ours, float64(contrast)), append(theirs, float64(m.contrasts[r.HKL]))
		}
	}
	if len(ours) < fewestPairs {
		return math.NaN()
	}
	return stat.Correlation(ours, theirs, nil)
}

// Close gives the spool's room back.
func (m *Merger) Close() error { return m.spool.file.Close() }
