package frames

import (
	"testing"

	"github.com/pixelbaton/baton/modules"
)

func TestTheReportsOwnProfileIsPlannedOnce(t *testing.T) {
	graph, err := Analysis{Report: true}.Graph()
	if err != nil || len(graph) != 2 || !modules.TraitsOf(modules.AsNode(graph[1]).Module).Reusable {
		t.Errorf("the last of %v is not reusable: %v", graph, err)
	}
}
