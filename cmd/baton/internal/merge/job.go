// Package merge turns crystals into MTZ files and tables, for --merge and for the merge command.
package merge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/modules/crystal"
)

// A Job is one merge. Any goroutine may call Statistics and Facts, and one at a time the rest.
type Job struct {
	target Target
	index  crystal.Index
	sets   []string
	turns  []int // the set of each frame, in turn
	merger *crystal.Merger
	failed bool // Add has returned an error
	close  func() error

	mutex sync.Mutex
	final []crystal.Merged
	saved bool
}

// NewJob merges with the cell, the space group and the tolerances that crystals were indexed with.
func NewJob(target Target, index crystal.Index) (job *Job, err error) {
	job = &Job{target: target, index: index, sets: target.sets(), turns: make([]int, max(len(target.Groups), 1))}
	for turn, name := range target.Groups {
		job.turns[turn] = slices.Index(job.sets, name)
	}
	options := crystal.MergeOptions{
		Cell: index.Cell, SpaceGroup: index.SpaceGroup, LengthTolerance: index.LengthTolerance, AngleTolerance: index.AngleTolerance,
		Groups: len(job.sets), Folder: filepath.Dir(resolved(target.Path)),
	}
	if target.Reference != "" {
		if options.Reference, err = mtz.ReadFile(target.Reference); err != nil {
			return nil, err
		}
	}
	if job.merger, err = crystal.NewMerger(options); errors.Is(err, crystal.ErrMergeReference) {
		return nil, fmt.Errorf("%s: %w", target.Reference, err)
	} else if err != nil {
		return nil, err
	}
	job.close = sync.OnceValue(job.merger.Close)
	return job, nil
}

// Add takes the crystals of a frame, whose number is counted from 0.
func (j *Job) Add(frame int, crystals []crystal.Crystal) error {
	turn := (frame%len(j.turns) + len(j.turns)) % len(j.turns)
	for _, c := range crystals {
		if err := j.merger.Add(j.turns[turn], c); err != nil {
			j.failed = true
			return err
		}
	}
	return nil
}

// Crystals gives each of a frame's lattices its reflections, with no copy where they come lattice by lattice.
func Crystals(lattices []crystal.Lattice, reflections []crystal.Reflection) []crystal.Crystal {
	crystals := make([]crystal.Crystal, len(lattices))
	for i, lattice := range lattices {
		crystals[i] = crystal.Crystal{Basis: lattice.Basis, Wavelength: lattice.Wavelength}
	}
	for len(reflections) > 0 {
		lattice, end := int(reflections[0].Lattice), 1
		for end < len(reflections) && int(reflections[end].Lattice) == lattice {
			end++
		}
		if lattice >= 0 && lattice < len(crystals) {
			if c := &crystals[lattice]; c.Reflections == nil {
				c.Reflections = reflections[:end:end]
			} else {
				c.Reflections = append(c.Reflections, reflections[:end]...)
			}
		}
		reflections = reflections[end:]
	}
	return crystals
}

// Finish merges, and writes the file of each set that has a crystal. A set with none is an error.
// If the disk has filled, the crystals from before are still merged. None can be added afterwards.
func (j *Job) Finish(ctx context.Context, notify func(string)) error {
	const patience = 5 * time.Second
	notice := time.AfterFunc(patience, func() { notify("refining and merging the crystals for " + j.target.Path) })
	sets, lost := j.merger.Finish(ctx)
	notice.Stop()
	if sets == nil {
		return lost
	} else if j.failed {
		lost = nil // it has been reported
	}
	_ = j.close() // the files may need the room, and Close reports any error
	paths, files := make([]string, len(sets)), make([]*mtz.File, len(sets))
	var empty error
	for i, set := range sets {
		if paths[i], files[i] = j.target.pathOf(j.sets[i]), set.File; set.File == nil {
			empty = errors.Join(empty, NotWritten(paths[i], j.whyEmpty(set)))
		} else {
			set.File.Title = strings.TrimSpace("Merged by Baton " + j.sets[i])
		}
	}
	err := writeAll(paths, files)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.final, j.saved = sets, err == nil
	return errors.Join(lost, err, empty)
}

// NotWritten is the error for a file that has no crystal.
func NotWritten(path, why string) error {
	if startOf(path, 1) != "" {
		return fmt.Errorf("%s is left as it was: %s", path, why)
	}
	return fmt.Errorf("%s is not written: %s", path, why)
}

func (j *Job) whyEmpty(set crystal.Merged) string {
	if left := j.leftOut(set); left != "" {
		return "no crystal can be merged: " + left
	}
	return "no frame was indexed, so there is no crystal to merge"
}

// Statistics returns the names of the sets and their figures, which are final after Finish.
func (j *Job) Statistics() (sets []string, all []crystal.MergeStatistics, final bool) {
	merged, _ := j.outcome()
	if merged == nil {
		return j.sets, j.merger.Progress(), false
	}
	for _, set := range merged {
		all = append(all, set.MergeStatistics)
	}
	return j.sets, all, true
}

func (j *Job) outcome() (sets []crystal.Merged, saved bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.final, j.saved
}

// Close frees the room that the observations take.
func (j *Job) Close() error { return j.close() }
