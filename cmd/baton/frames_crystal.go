package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/modules/crystal"
)

type indexFlags struct {
	Index         bool      `help:"Index the hits. Without --cell, the run's first hits settle one. Any flag of this group implies it."`
	Cell          cellFlag  `placeholder:"A,B,C,α,β,γ|FILE" help:"The cell in ångström and degrees, or a CrystFEL, PDB or MTZ file that has it."`
	SpaceGroup    string    `placeholder:"GROUP" help:"By symbol or number, such as P43212 or 96. The default is that of a PDB or MTZ file given as --cell."`
	CellTolerance tolerance `placeholder:"PERCENT,DEGREES" help:"How far a crystal's lengths and angles may be from the cell's (5,1.5)."`
	MaxLattices   aboveZero `placeholder:"N" help:"The most lattices in one frame (4)."`
}

func (f indexFlags) module() *crystal.Index {
	if f == (indexFlags{}) {
		return nil
	}
	return &crystal.Index{
		Cell: f.Cell.Cell, SpaceGroup: cmp.Or(f.SpaceGroup, f.Cell.spaceGroup, f.Cell.lattice), LatticeOnly: f.SpaceGroup == "" && f.Cell.lattice != "",
		LengthTolerance: f.CellTolerance[0], AngleTolerance: f.CellTolerance[1], MaxLattices: int(f.MaxLattices),
	}
}

type integrateFlags struct {
	Integrate bool  `help:"Measure the reflections of each lattice, which --out stores. It takes --d-min, --gain and --polarisation (1)."`
	Radii     radii `placeholder:"PEAK,INNER,OUTER" help:"Of a reflection and of the ring of its background, in pixels. By default they follow each lattice's residual."`
}

// crystalOutputs are the files that need a pipeline which indexes.
type crystalOutputs struct {
	RefinedGeometry string `placeholder:"FILE.expt|FILE.geom" help:"Write the geometry that fits the indexed frames best, for --geometry, DIALS or CrystFEL."`
	CrystFEL        string `name:"crystfel" placeholder:"FILE.stream" help:"Write the lattices and their reflections as a CrystFEL stream."`
	Merge           string `placeholder:"FILE.mtz" help:"Scale and merge the reflections. It needs the space group."`
	mergeFlags
}

var errRotation = usagef("integrating or merging a rotation is not supported: --spots-3d finds the spots of a sweep, and with --index its cell")

// crystals adds the indexing and integration that the flags ask for, or that their outputs need.
func (c *framesCommand) crystals(a *frames.Analysis) error {
	if err := c.IndexFlags.Cell.checkCentring(c.IndexFlags.SpaceGroup); err != nil {
		return err
	}
	a.Index = c.IndexFlags.module()
	if c.IntegrateFlags != (integrateFlags{}) || c.CrystFEL != "" || c.Merge != "" {
		a.Integrate = &crystal.Integrate{
			Radii: c.IntegrateFlags.Radii, DMin: c.SpotFlags.DMin, Gain: float64(c.SpotFlags.Gain), Polarisation: c.ProfileFlags.Polarisation,
		}
		if c.ProfileFlags == (profileFlags{Polarisation: c.ProfileFlags.Polarisation}) {
			a.Profile = nil // the polarisation was meant for the reflections
		}
	}
	if a.Sweep && a.Integrate != nil {
		return errRotation
	}
	if a.Integrate != nil || c.RefinedGeometry != "" || c.KeepFrames == keepIndexed {
		a.Index = cmp.Or(a.Index, &crystal.Index{})
	}
	return nil
}

// checkGraph refuses the outputs that a graph has no results for.
func (f *frameFlags) checkGraph(job frames.Job) error {
	index, integrate := frames.CrystalsOf(job.Graph)
	switch {
	case frames.JoinsFrames(job.Graph) && (integrate != nil || f.CrystFEL != "" || f.Merge != ""):
		return errRotation
	case (index == nil || integrate == nil) && (f.CrystFEL != "" || f.Merge != ""):
		return usagef("--crystfel and --merge need a pipeline with an index node and an integrate node")
	case index == nil && (f.RefinedGeometry != "" || f.KeepFrames == keepIndexed):
		return usagef("--refined-geometry and --keep-frames indexed need a pipeline that indexes stills: one with an index node, and no --spots-3d")
	case f.Merge != "" && index.LatticeOnly:
		return usagef("--merge needs --space-group, or space_group with no lattice_only in a pipeline file: a CrystFEL cell " +
			"gives only the lattice, and merging in a guessed group would give wrong figures")
	case f.Merge != "" && index.SpaceGroup == "":
		return usagef("--merge needs the space group, since merging in a guessed one would give wrong figures: " +
			"give --space-group, or space_group in a pipeline file; --index alone proposes the lattice")
	case index != nil:
		if err := index.Validate(); err != nil {
			return usageError{err}
		}
	}
	return nil
}

// A tolerance is in percent of a length, and in degrees.
type tolerance pair

func (t *tolerance) UnmarshalText(text []byte) error {
	bare := strings.NewReplacer("%", "", "°", "").Replace(string(text))
	if err := (*pair)(t).UnmarshalText([]byte(bare)); err != nil || min(t[0], t[1]) <= 0 {
		return fmt.Errorf("%q is not a percentage of the lengths and an angle in degrees, both above zero, such as 5,1.5", text)
	}
	return nil
}

type radii [3]float64

func (r *radii) UnmarshalText(text []byte) error {
	words := strings.Split(string(text), ",")
	for i, word := range words {
		radius, ok := parseFinite(word)
		if !ok || radius <= 0 || len(words) != len(r) {
			return fmt.Errorf("%q is not three radii in pixels, such as 3,4,7", text)
		}
		r[i] = radius
	}
	return nil
}
