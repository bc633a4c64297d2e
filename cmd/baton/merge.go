package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/merge"
	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/modules/crystal"
)

// mergeFlags are those of every command that merges.
type mergeFlags struct {
	MergeReference string `placeholder:"FILE.mtz" help:"Index every crystal as these intensities or amplitudes are, where the lattice allows several ways."`
	MergeGroups    string `placeholder:"NAME,NAME" help:"Merge frames apart that come in turn. light,dark gives FILE_light.mtz of the even frames and FILE_dark.mtz of the odd."`
}

// merging returns what the flags ask for. The path may be empty.
func (f mergeFlags) merging(path string) (m frames.Merging, err error) {
	if path == "" {
		if f != (mergeFlags{}) {
			return m, usagef("--merge-reference and --merge-groups need --merge")
		}
		return m, nil
	}
	m = frames.Merging{Path: path, Reference: f.MergeReference}
	if m.Groups, err = merge.ParseGroups(f.MergeGroups); err != nil {
		return m, usagef("--merge-groups: %w", err)
	}
	if err := m.Check(nil); err != nil {
		return m, usageError{err}
	}
	if m.Reference != "" {
		if _, err := mtz.ReadFile(m.Reference); err != nil {
			return m, usagef("--merge-reference: %w", err)
		}
	}
	return m, nil
}

type mergeCommand struct {
	Inputs []string `arg:"" name:"input" help:"Results files that baton frames --integrate --out wrote, or CrystFEL streams, which may be gzipped."`
	Out    string   `required:"" aliases:"merge" placeholder:"FILE.mtz" help:"The merged intensities. --merge is another name for it."`

	Cell          cellFlag  `placeholder:"A,B,C,α,β,γ|FILE" help:"The cell in ångström and degrees, or a CrystFEL, PDB or MTZ file that has it. The default is the first that the inputs record."`
	SpaceGroup    string    `placeholder:"GROUP" help:"By symbol or number. The default is that of a PDB or MTZ file given as --cell, or of the results files."`
	CellTolerance tolerance `placeholder:"PERCENT,DEGREES" help:"How far a crystal's lengths and angles may be from the cell's. The default is that of the results files, or 5,1.5."`
	Polarisation  float64   `default:"1" placeholder:"FACTOR" help:"Of the beam, for streams: 1 if horizontal, the default, 0 if unpolarised, -1 if vertical. Results files record theirs."`
	mergeFlags
}

func (*mergeCommand) Help() string {
	return `Examples:

	baton merge shard*.h5 --out run.mtz
	baton merge a.stream b.stream.gz --space-group P43212 --out both.mtz
	baton merge run.h5 --merge-groups light,dark --merge-reference model.mtz --out run.mtz`
}

func (c *mergeCommand) Run(env *environment) error {
	inputs := merge.Inputs{Paths: c.Inputs, Polarisation: c.Polarisation}
	job, err := c.job(inputs)
	if err != nil {
		return err
	}
	console := frames.NewConsole(env.stdout, env.stderr)
	whole, err := inputs.Feed(env.ctx, job, console.Notify)
	if err == nil {
		// Ctrl-C ends the reading, and what was read is merged. A second one ends the process.
		err = job.Finish(context.WithoutCancel(env.ctx), console.Notify)
	}
	text := job.Tables()
	for _, fact := range job.Facts() {
		text += fmt.Sprintf("%-8s %s\n", fact.Name, printable.Text(fact.Value))
	}
	_, _ = fmt.Fprint(env.stderr, text) // a failure has nowhere to be reported
	if err = errors.Join(err, job.Close()); err == nil && !whole {
		return errReported
	}
	return cmp.Or(err, env.ctx.Err())
}

// job refuses all that it can before any crystal is read.
func (c *mergeCommand) job(inputs merge.Inputs) (*merge.Job, error) {
	switch {
	case !strings.EqualFold(filepath.Ext(c.Out), ".mtz"):
		return nil, usagef("--out %s does not end in .mtz", c.Out)
	case !(c.Polarisation >= -1 && c.Polarisation <= 1):
		return nil, usagef("--polarisation is %g: want a factor from -1 to 1", c.Polarisation)
	}
	target, err := c.merging(c.Out)
	if err = cmp.Or(err, c.Cell.checkCentring(c.SpaceGroup)); err != nil {
		return nil, err
	}
	read := slices.DeleteFunc(append(slices.Clone(c.Inputs), c.Cell.file), func(name string) bool { return name == "" })
	if err := cmp.Or(inputs.Check(), target.Check(read)); errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil {
		return nil, usageError{err}
	}
	index, err := inputs.Complete(crystal.Index{
		Cell: c.Cell.Cell, SpaceGroup: cmp.Or(c.SpaceGroup, c.Cell.spaceGroup), LengthTolerance: c.CellTolerance[0], AngleTolerance: c.CellTolerance[1],
	})
	if errors.Is(err, merge.ErrUnknown) {
		return nil, usageError{err}
	} else if err != nil {
		return nil, err
	}
	job, err := merge.NewJob(target, index)
	if err != nil {
		return nil, usageError{err}
	}
	return job, nil
}
