package modules

import (
	"image"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/messages"
)

// A part declares its ports, and gives a picture of a width.
type part struct {
	ports Ports
	width int
}

func (p part) Ports() Ports   { return p.ports }
func (part) Plan(*Step) error { return nil }
func (p part) Output([]Image) (Image, error) {
	return Image{Sample: messages.Int32, Channels: 1, Width: p.width, Height: 1}, nil
}

type parted struct {
	part
	parts []Module
}

func (p parted) Expand() []Module { return p.parts }

func taking(width int, names ...string) part {
	p := part{width: width}
	for _, name := range names {
		port := Port{Name: name}
		if name == "list" {
			port.Record = int32(0)
		}
		p.ports.Inputs = append(p.ports.Inputs, port)
	}
	return p
}

// lister is step 1, and gives a list besides its picture.
var lister = Node{Name: "lister", Module: part{width: 1, ports: Ports{Outputs: []Port{{
	Name: "list", Record: int32(0), Describe: func(inputs []Image) (Image, error) { return ListOf[int32](inputs[0], 4), nil },
}}}}}

func TestPartsTakeTheInputsThatTheyName(t *testing.T) {
	list, picture, first, second := Outlet{1, 1}, Outlet{1, 0}, Outlet{2, 0}, Outlet{3, 0}
	for name, c := range map[string]struct {
		inputs []string
		parts  []Module
		want   [][]Outlet
	}{
		"no ports":             {nil, []Module{taking(2), taking(3)}, [][]Outlet{{list, picture}, {first}}},
		"some each":            {nil, []Module{taking(2, "list"), taking(3, "made", "frames")}, [][]Outlet{{list}, {first, picture}}},
		"in another order":     {nil, []Module{taking(2, "frames"), taking(3), taking(4, "made", "frames", "list")}, [][]Outlet{{picture}, {first}, {second, picture, list}}},
		"named by the node":    {[]string{"lister.list", Source}, []Module{taking(2, "list"), taking(3, "made", "frames")}, [][]Outlet{{list}, {first, {}}}},
		"names of a first own": {nil, []Module{taking(2, "mine"), taking(3)}, [][]Outlet{{list, picture}, {first}}},
	} {
		graph, err := NewGraph(0, lister, Node{Module: parted{taking(0, "list", "frames"), c.parts}, Inputs: c.inputs})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		stages, _, err := graph.Bind(Image{Sample: messages.Int32, Channels: 1, Width: 9, Height: 1}, image.Rectangle{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !slices.EqualFunc(stages[2:], c.want, func(s Stage, want []Outlet) bool { return reflect.DeepEqual(s.Takes, want) }) {
			t.Errorf("%s: the first two parts take %v and %v, want %v", name, stages[2].Takes, stages[3].Takes, c.want)
		}
	}
}

func TestAPartCannotTakeWhatItsModuleDoesNot(t *testing.T) {
	_, err := NewGraph(0, lister, parted{taking(0, "list", "frames"), []Module{taking(2), taking(3, "made", "mask")}})
	if err == nil || !strings.Contains(err.Error(), `parted/2 takes "mask"`) {
		t.Fatal(err)
	}
}
