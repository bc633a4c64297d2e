package main

import (
	"path/filepath"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/demo"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/modules/crystal"
)

type demoCommand struct {
	Folder string `arg:"" optional:"" default:"baton-demo" help:"Where the data set, the report and the merged file go (baton-demo)."`

	Small bool `help:"Use one detector module and a short scan."`
	JSON  bool `help:"Print a JSON line for each frame, and not a table."`
	deviceFlags
}

func (c *demoCommand) Run(env *environment) error {
	options := demo.Options{Columns: demo.DefaultColumns}
	if c.Small {
		options = demo.Options{Columns: 4, Rows: 3, Across: 1, Down: 1}
	}
	index := &crystal.Index{Cell: demo.Cell, SpaceGroup: demo.SpaceGroup}
	graph, err := frames.Analysis{Index: index, Integrate: &crystal.Integrate{}, Report: true}.Graph()
	if err != nil {
		return err
	}
	flags := frameFlags{JSON: c.JSON, Report: filepath.Join(c.Folder, "report.html"), Grid: aboveZero(options.Columns)}
	flags.Merge = filepath.Join(c.Folder, "merged.mtz")
	return c.withSystem(env, func(system *baton.System) error {
		env.notef("writing a synthetic grid scan to %s", c.Folder)
		master, err := demo.Write(env.ctx, c.Folder, options)
		if err != nil {
			return err
		}
		cell, _ := demo.Cell.MarshalText() // which cannot fail
		env.notef("running: baton frames %s --cell %s --space-group %s --merge %s --report %s --grid %d",
			master, cell, demo.SpaceGroup, flags.Merge, flags.Report, flags.Grid)
		if err := flags.process(env, system, placing{}, frames.Job{Graph: graph}, []string{master}); err != nil {
			return err
		}
		correlation, reflections, err := demo.Correlation(flags.Merge)
		if err != nil {
			return err
		}
		env.notef("the %d merged intensities correlate with the true ones at %.3f", reflections, correlation)
		env.notef("open %s in a browser", flags.Report)
		return nil
	})
}
