package frames

import (
	"testing"

	"github.com/pixelbaton/baton/modules"
)

func TestTheReportsOwnProfileIsPlannedOnce(t *testing.T) {
	nodes, err := Analysis{Report: true}.Graph()
	if err != nil {
		t.Fatal(err)
	}
	graph, err := modules.NewGraph(1, nodes...)
	if err != nil {
		t.Fatal(err)
	}
	steps := graph.Steps()
	last := steps[len(steps)-1]
	if _, ok := last.Module.(profileIfPlaced); !ok || !last.Traits.Reusable {
		t.Errorf("the last step is a %T, with the traits %+v", last.Module, last.Traits)
	}
}
