package frames

import (
	"errors"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/modules/crystal"
)

// Merging, if it has a path, says how intensities are merged.
type Merging struct {
	Path, Reference string
	Groups          []string
}

// mergedShells are the statistics of one group of frames, which has no name if it is the only one.
type mergedShells struct {
	Group string

	// Final is false while crystals are being added, when they have a scale and no other correction.
	Final bool

	crystal.MergeStatistics
}

// A mergeOutput merges the crystals of the records when it is closed.
type mergeOutput struct{}

func newMergeOutput(m Merging, o *Outputs) (*mergeOutput, error) {
	return nil, errors.ErrUnsupported
}

func (m *mergeOutput) add(*Record) error { return nil }

// discard makes Close write nothing, for a run that failed before its first record.
func (m *mergeOutput) discard() {}

// Close merges, writes the files and prints their tables.
func (m *mergeOutput) Close() error { return nil }

// shells gives each group's statistics so far. Any goroutine may call it, and m may be nil.
func (m *mergeOutput) shells() []mergedShells { return nil }

// facts is for the summary. Any goroutine may call it, and m may be nil.
func (m *mergeOutput) facts() []report.Fact { return nil }
