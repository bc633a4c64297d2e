package crystal_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

func TestEveryBravaisLatticeIsFound(t *testing.T) {
	for _, c := range bravaisCases {
		all := stillsOf(experimentOn(c.cell, c.centring, 2.5), 3, rand.New(rand.NewPCG(1, 2)))
		found, err := crystal.FindCell(patternsOf(all), "")
		if err != nil || found.Bravais != c.bravais || !near(found.Cell.Numbers(), c.cell, 0.005) || found.Patterns != len(all) {
			t.Errorf("%s %v: found %+v, %v", c.bravais, c.cell, found, err)
		}
	}
}

func TestALongEdgeIsNotFoundAsAMultiple(t *testing.T) {
	cell := cellOf(30, 40, 300, 90, 90, 90)
	found, err := crystal.FindCell(patternsOf(stillsOf(experimentOn(cell, 'P', 2.5), 6, rand.New(rand.NewPCG(1, 2)))), "")
	if err != nil || !near(found.Reduced.Numbers(), cell, 0.005) {
		t.Errorf("found %+v, %v", found, err)
	}
}

func TestAFoundCellIsInTheSettingOfItsGroup(t *testing.T) {
	// Its I cell has the edges c, b and a + c.
	cell := cellOf(112.3, 54.1, 66.9, 90, 116.2, 90)
	patterns := patternsOf(stillsOf(experimentOn(cell, 'C', 2.5), 3, rand.New(rand.NewPCG(3, 4))))
	for group, want := range map[string]symmetry.Cell{"C2": cell, "I2": cellOf(66.9, 54.1, 102.24, 90, 99.75, 90)} {
		if found, err := crystal.FindCell(patterns, group); err != nil || found.SpaceGroup != group || !near(found.Cell.Numbers(), want, 0.005) {
			t.Errorf("%s: found %+v, %v", group, found, err)
		}
	}
	if _, err := crystal.FindCell(patterns, "P21"); err == nil || !strings.Contains(err.Error(), "does not fit the space group P21") {
		t.Errorf("a centred lattice in P21: %v", err)
	}
}
