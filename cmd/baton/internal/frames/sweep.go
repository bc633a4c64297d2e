package frames

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// sweepNodes returns the nodes that follow a spots node to join its pixels across frames. With an index, they index each sweep.
func sweepNodes(spots detector.Spots, index *crystal.Index) []modules.Module {
	return []modules.Module{crystal.Sweep{
		MinSize: spots.MinSize, MaxSize: spots.MaxSize, MaxSeparation: spots.MaxSeparation, Geometry: spots.Geometry, Index: index,
	}}
}

// A sweepTally is the part of the summary that is about sweeps.
type sweepTally struct {
	sweeps, spots  int
	tried, indexed int

	// outcomes says how the first sweeps indexed.
	outcomes []outcome
}

type outcome struct{ sweep, text string }

func (t *sweepTally) add(r *Record) {
	rotation, ok := baton.Value[crystal.Rotation](r.Result)
	if !ok {
		return
	}
	t.sweeps, t.spots = t.sweeps+1, t.spots+len(rotation.Spots)
	text := "none: " + rotation.Failure
	if rotation.Indexed {
		t.indexed, text = t.indexed+1, describeSweep(&rotation)
	} else if rotation.Failure == "" {
		return
	}
	if t.tried++; len(t.outcomes) < maxDistinct {
		t.outcomes = append(t.outcomes, outcome{cmp.Or(r.Origin.Series, filepath.Base(r.Origin.File)), text})
	}
}

func describeSweep(rotation *crystal.Rotation) string {
	first := &rotation.Lattices[0]
	text := fmt.Sprintf("%s, %v, for %s of %s", rotation.Bravais, first.Basis.Cell(), spell.Number(first.Spots), spell.Count(len(rotation.Spots), "spot"))
	if others := len(rotation.Lattices) - 1; others > 0 {
		text += "; and " + spell.Count(others, "further lattice")
	}
	return text
}

func (t *sweepTally) facts() []report.Fact {
	if t.sweeps == 0 {
		return nil
	}
	text := fmt.Sprintf("%s in %s", spell.Count(t.spots, "3-D spot"), spell.Count(t.sweeps, "sweep"))
	if t.tried > 0 {
		text += "; " + spell.Number(t.indexed) + " indexed"
	}
	facts := []report.Fact{{Name: "sweeps", Value: text}}
	for _, o := range t.outcomes {
		if t.sweeps > 1 {
			o.text += " (" + o.sweep + ")"
		}
		facts = append(facts, report.Fact{Name: "cell", Value: o.text})
	}
	return facts
}
