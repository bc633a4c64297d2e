package frames

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/merge"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
)

// Merging, if it has a path, says how intensities are merged.
type Merging = merge.Target

// mergedShells are the statistics of one group of frames, which has no name if it is the only one.
type mergedShells struct {
	Group string

	// Final is false while crystals are being added, when they are not yet refined.
	Final bool

	crystal.MergeStatistics
}

// A mergeOutput merges the crystals of the records when it is closed.
type mergeOutput struct {
	target    Merging
	console   *Console
	discarded bool

	// doubt is the first that the watch had.
	watch turnWatch
	doubt atomic.Pointer[string]

	// job is nil until there is a cell, which a live run may have yet to find.
	job atomic.Pointer[merge.Job]
}

func newMergeOutput(m Merging, o *Outputs) (*mergeOutput, error) {
	if len(m.Groups) > 0 && GroupOf(o.Graph) > 1 {
		return nil, merge.ErrGroupsOfSums
	}
	if err := m.Check(o.Results.Inputs); err != nil {
		return nil, err
	}
	output := &mergeOutput{target: m, console: o.Console, watch: turnWatch{turns: len(m.Groups)}}
	index, _ := find[crystal.Index](o.Graph)
	if err := m.CheckReference(index.SpaceGroup); err != nil {
		return nil, Refusal{err}
	}
	if err := output.start(o.Graph); errors.Is(err, crystal.ErrMergeReference) {
		return nil, Refusal{err}
	} else if err != nil {
		return nil, err
	}
	return output, nil
}

// start makes the job, if a graph has the cell.
func (m *mergeOutput) start(graph []modules.Module) error {
	index, _ := find[crystal.Index](graph)
	if index.Cell == (symmetry.Cell{}) {
		return nil
	}
	job, err := merge.NewJob(m.target, index)
	m.job.Store(job)
	return err
}

func (m *mergeOutput) add(r *Record) error {
	if doubt := m.watch.doubt(r); doubt != "" {
		m.doubt.CompareAndSwap(nil, new(doubt))
	}
	indexing, _ := baton.Value[crystal.Indexing](r.Result)
	if r.EndsSeries || r.Err != nil || len(indexing.Lattices) == 0 {
		return nil
	}
	if m.job.Load() == nil {
		if err := m.start(r.Settings.Graph); err != nil || m.job.Load() == nil {
			m.discarded = err != nil // which says why there is no file
			return err
		}
	}
	integration, _ := baton.Value[crystal.Integration](r.Result)
	return m.job.Load().Add(r.Frame+r.renumbered(), merge.Crystals(indexing.Lattices, integration.Reflections))
}

// discard makes Close write nothing, for a run that failed before its first record.
func (m *mergeOutput) discard() { m.discarded = true }

// Close merges, writes the files and prints their tables. It does so after Ctrl-C too, and a second one ends the process.
func (m *mergeOutput) Close() error {
	job := m.job.Load()
	switch {
	case job == nil && m.discarded:
		return nil
	case job == nil:
		return merge.NotWritten(m.target.Path, "no cell was found, so there is no crystal to merge")
	case m.discarded:
		return job.Close()
	}
	err := job.Finish(context.Background(), m.console.Notify)
	m.console.print(job.Tables())
	return errors.Join(err, job.Close())
}

// shells gives each group's statistics so far. Any goroutine may call it, and m may be nil.
func (m *mergeOutput) shells() (groups []mergedShells) {
	if m == nil || m.job.Load() == nil {
		return nil
	}
	names, statistics, final := m.job.Load().Statistics()
	for i, name := range names {
		groups = append(groups, mergedShells{name, final, statistics[i]})
	}
	return groups
}

// warnings is for the summary. Any goroutine may call it, and m may be nil.
func (m *mergeOutput) warnings() []string {
	if m == nil || m.doubt.Load() == nil {
		return nil
	}
	return []string{*m.doubt.Load()}
}

// facts is for the summary. Any goroutine may call it, and m may be nil.
func (m *mergeOutput) facts() []report.Fact {
	if m == nil || m.job.Load() == nil {
		return nil
	}
	return m.job.Load().Facts()
}
