package pipefile_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// Index takes a list.
type Index struct{ modules.Module }

func (Index) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "spots", Record: detector.Spot{}}}}
}

// Alarm has a setting of the name that nodes came to use later.
type Alarm struct {
	modules.Module
	When int `toml:"when"`
}

// readNodes puts each node on its own line, from line 2.
func readNodes(nodes ...string) ([]modules.Module, error) {
	return read("version = 1\nnode = [{" + strings.Join(nodes, "},\n{") + "}]")
}

func TestConditionsAndListsOrderTheNodes(t *testing.T) {
	type node = modules.Node
	preprocess, spots := detector.Preprocess{}, detector.Spots{}
	for _, c := range []struct {
		nodes []string
		want  []modules.Module
	}{{
		[]string{"module = 'preprocess'", "module = 'spots'", "module = 'index'", "module = 'checksum', when = 'spots.hit'"},
		[]modules.Module{preprocess, spots, Index{}, node{Module: detector.Checksum{}, When: "spots.hit"}},
	}, {
		[]string{"module = 'preprocess'", "module = 'checksum', when = 'spots'", "module = 'spots', inputs = ['preprocess']"},
		[]modules.Module{
			node{Name: "preprocess", Module: preprocess}, node{Name: "spots", Module: spots, Inputs: []string{"preprocess"}},
			node{Name: "checksum", Module: detector.Checksum{}, Inputs: []string{"preprocess"}, When: "spots"},
		},
	}, {
		[]string{"module = 'index', inputs = ['a.b.list']", "module = 'preprocess', inputs = ['source']", "module = 'spots', name = 'a.b'"},
		[]modules.Module{
			node{Name: "preprocess", Module: preprocess, Inputs: []string{"source"}}, node{Name: "a.b", Module: spots},
			node{Name: "index", Module: Index{}, Inputs: []string{"a.b.list"}},
		},
	}, {
		// The list above it in the file is no longer the last before it.
		[]string{"module = 'preprocess'", "module = 'spots'", "module = 'index', when = 'spots2.hit'", "module = 'spots', inputs = ['preprocess']"},
		[]modules.Module{
			node{Name: "preprocess", Module: preprocess}, node{Name: "spots", Module: spots},
			node{Name: "spots2", Module: spots, Inputs: []string{"preprocess"}},
			node{Name: "index", Module: Index{}, Inputs: []string{"spots.list"}, When: "spots2.hit"},
		},
	}} {
		if got, err := readNodes(c.nodes...); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q: got %+v, %v", c.nodes, got, err)
		}
		checkReadsBack(t, c.want)
	}
}

func TestAWrongConnectionHasItsLineAndNode(t *testing.T) {
	// Each | ends a line. The text begins on line 7, within a node.
	const start = "version = 1|[[node]]|module = 'preprocess'|[[node]]|module = 'spots'|[[node]]|"
	for text, want := range map[string]string{
		"module = 'index'|inputs = ['preprocess']":                     `:8: index: takes a list of spots.Spot, and its input preprocess is a picture`,
		"module = 'profile'|when = 'spots'|inputs = ['spots.list']":    `:9: profile: takes a picture, and its input spots.list is a list of spots.Spot`,
		"module = 'index'|inputs = ['spots.lists']":                    `:8: index: its input "spots.lists" is no output of spots; spots.list is`,
		"module = 'index'|inputs = ['spot.list']":                      `:8: no node is named "spot": did you mean "spots"?`,
		"module = 'index'|inputs = ['spots.list']|when = 'spots.hits'": `:9: index: runs when "spots.hits": it has no result "hits" that is true or false, only hit`,
		"module = 'index'|when = 'spot.hit'":                           `:8: no node is named "spot": did you mean "spots"?`,
		"module = 'index'|when = 'source'":                             `:8: index: runs when "source", which is no result`,
		"module = 'index'|when = true":                                 `:8: when is`,
		"module = 'index'|wen = 'spots'":                               `:8: index has no setting "wen": did you mean "when"?`,
		"module = 'spots'|when = 'spots2.hit'":                         `:8: the nodes form a cycle, each taking the next: spots2 ← spots2; a node cannot`,
		"module = 'index'|when = 'spots2'|[[node]]|module = 'spots'":   `:8: the nodes form a cycle, each taking the next: index ← spots2 ← index; put index below spots2`,
	} {
		if _, err := read(strings.ReplaceAll(start+text, "|", "\n")); err == nil || !strings.HasPrefix(err.Error(), "p.toml"+want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	if _, err := readNodes("module = 'preprocess'", "module = 'index'"); err == nil || !strings.HasPrefix(err.Error(), "p.toml:3: index: takes a list") {
		t.Errorf("with no list: %v", err)
	}
}

func TestAModuleKeepsItsOwnSettingNamedWhen(t *testing.T) {
	want := []modules.Module{Alarm{When: 7}}
	if got, err := readNodes("module = 'alarm', when = 7"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	checkReadsBack(t, want)
	var text strings.Builder
	if err := pipefile.Write(&text, []modules.Module{detector.Spots{}, modules.Node{Module: Alarm{}, When: "spots"}}, registry); err == nil {
		t.Errorf("wrote %s", &text)
	}
}
