package modules

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/messages"
)

// MaxNodes limits the steps of a graph.
const MaxNodes = 1024

// A Graph is a list of modules in an order in which they can run. It never changes.
type Graph struct {
	// links[0] stands for the source.
	links []link

	// reducer is the position of the step that reduces groups of frames, or 0.
	reducer int
}

// A link is one step of a graph: a node, or one part of a node that expands.
type link struct {
	name   string
	module Module
	inputs []int // nil to take the last picture
	inner  bool  // a later part of the same node takes its picture

	// settings is all that determines the step's output, but for its inputs.
	settings []any
	digest   messages.Key
}

// NewGraph connects modules. A scale other than 0 or 1 is passed to the first [Scaler].
func NewGraph(scale float64, modules ...Module) (*Graph, error) {
	if len(modules) == 0 {
		return nil, errors.New("a pipeline needs at least one module")
	}
	g, named := &Graph{links: []link{{name: Source}}}, map[string]int{Source: 0}
	unscaled := scale != 0 && scale != 1
	for position, module := range modules {
		node := AsNode(module)
		if node.Module == nil {
			return nil, fmt.Errorf("module %d is nil", position+1)
		}
		if _, taken := named[node.Name]; taken {
			return nil, fmt.Errorf("two nodes are named %q", node.Name)
		}
		if node.Name == "" {
			node.Name = freeName(node.Module, named)
		}
		if scaler, ok := node.Module.(Scaler); ok && unscaled {
			node.Module, unscaled = scaler.AtScale(scale), false
		}
		if err := g.add(node, named); err != nil {
			return nil, fmt.Errorf("%s: %w", node.Name, err)
		}
		named[node.Name] = len(g.links) - 1
	}
	switch {
	case unscaled:
		return nil, fmt.Errorf("a view at scale %g needs a module that resizes", scale)
	case len(g.links) > MaxNodes:
		return nil, fmt.Errorf("a pipeline has at most %d steps", MaxNodes)
	}
	return g, nil
}

// AsNode returns a module that is a Node as it is, and any other in a Node with no settings.
func AsNode(module Module) Node {
	switch node := module.(type) {
	case Node:
		return node
	case *Node:
		return *node
	}
	return Node{Module: module}
}

func freeName(module Module, named map[string]int) string {
	kind := reflect.TypeOf(module)
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	base := strings.ToLower(kind.Name())
	for name, n := base, 2; ; n++ {
		if _, taken := named[name]; !taken {
			return name
		}
		name = fmt.Sprint(base, n)
	}
}

func (g *Graph) add(node Node, named map[string]int) error {
	var inputs []int
	for _, name := range node.Inputs {
		input, ok := named[name]
		if !ok {
			return fmt.Errorf("its input %q is not an earlier node", name)
		}
		inputs = append(inputs, input)
	}
	parts, err := partsOf(node)
	if err != nil {
		return err
	}
	for i, part := range parts {
		name := node.Name
		if len(parts) > 1 {
			name = fmt.Sprintf("%s/%d", name, i+1)
		}
		if TraitsOf(part).Group > 0 {
			if g.reducer > 0 {
				return fmt.Errorf("%s has reduced the frames already", g.links[g.reducer].name)
			}
			g.reducer = len(g.links)
		}
		g.links = append(g.links, link{
			name: name, module: part, inputs: inputs, inner: i < len(parts)-1,
			settings: []any{node.Module, node.Blend, i},
		})
		inputs = []int{len(g.links) - 1}
	}
	return nil
}

func partsOf(node Node) ([]Module, error) {
	if node.Blend != nil {
		if traits := TraitsOf(node.Module); traits.BlendSpace == messages.NoSpace || traits.Ordered || traits.Group > 0 {
			return nil, errors.New("this module cannot be blended")
		}
		blended, err := node.Blend.Around(node.Module)
		return []Module{blended}, err
	}
	if expander, ok := node.Module.(Expander); ok {
		if parts := expander.Expand(); len(parts) > 0 {
			return parts, nil
		}
	}
	return []Module{node.Module}, nil
}

// Reduction returns the position of the step that reduces frames, and how many make a group.
// Both are 0 if there is none.
func (g *Graph) Reduction() (position, frames int) {
	return g.reducer, TraitsOf(g.links[g.reducer].module).Group
}

// Keyed returns the graph with each step's settings hashed, as pipelines that cache need it.
func (g *Graph) Keyed() (*Graph, error) {
	keyed := &Graph{links: slices.Clone(g.links)}
	for i := range keyed.links {
		step := &keyed.links[i]
		var err error
		if step.digest, err = digest(step.settings); err != nil {
			return nil, fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return keyed, nil
}

// A Stage is a step of a graph, bound to the images of one run.
type Stage struct {
	Name   string
	Module Module
	Traits Traits

	// Digest hashes the settings, if the graph is keyed.
	Digest messages.Key

	// From holds the positions of the stages that make the inputs.
	From   []int
	Inputs []Image
	Output Image
}

// Bind works out what each step makes of a source, and which part of it a region of the last
// picture needs. The first stage stands for the source; last is the position of the last picture.
func (g *Graph) Bind(source Image, region image.Rectangle) (stages []Stage, last int, err error) {
	stages = make([]Stage, len(g.links))
	stages[0] = Stage{Name: Source, Output: whole(source)}
	for i := 1; i < len(stages); i++ {
		if err := g.links[i].bind(stages, i, last); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", g.links[i].name, err)
		}
		if !g.links[i].inner && stages[i].Output.Bytes() > 0 {
			last = i
		}
	}
	if region.Empty() {
		return stages, last, nil
	}
	if bounds := stages[last].Output.Bounds(); !region.Overlaps(bounds) {
		return nil, 0, fmt.Errorf("the region %v lies outside the picture, %v", region, bounds)
	}
	narrow(stages, last, region)
	return stages, last, nil
}

func whole(picture Image) Image {
	picture.Region = picture.Bounds()
	if picture.Bytes() > 0 {
		picture.Frames = max(picture.Frames, 1)
	}
	return picture
}

func (l *link) bind(stages []Stage, position, last int) error {
	stage := &stages[position]
	*stage = Stage{Name: l.name, Module: l.module, Traits: TraitsOf(l.module), Digest: l.digest, From: l.inputs}
	if stage.From == nil && !stage.Traits.Root {
		stage.From = []int{last}
	}
	stage.Inputs = make([]Image, len(stage.From))
	for i, from := range stage.From {
		if stage.Inputs[i] = stages[from].Output; stage.Inputs[i].Bytes() == 0 {
			return fmt.Errorf("its input %s gives no picture", stages[from].Name)
		}
	}
	seen := slices.Clone(stage.Inputs)
	if len(seen) > 0 && stage.Traits.Space != messages.NoSpace {
		seen[0].Space = stage.Traits.Space
	}
	output, err := l.module.Output(seen)
	if output.Width < 0 || output.Height < 0 || output.Channels < 0 || output.Packed < 0 {
		return fmt.Errorf("describes an output of negative size, %dx%d", output.Width, output.Height)
	}
	stage.Output = whole(output)
	stage.Traits.Tiles = stage.Traits.Tiles && stage.Output.Packed == 0 && stage.Output.Bytes() > 0
	return err
}

// narrow shrinks each stage's region to what its consumers need, from the last to the first.
func narrow(stages []Stage, last int, region image.Rectangle) {
	needed := make([]image.Rectangle, len(stages))
	alignments := slices.Repeat([]int{1}, len(stages))
	needed[last] = region.Intersect(stages[last].Output.Bounds())
	for i := len(stages) - 1; i > 0; i-- {
		stage := &stages[i]
		if stage.Traits.Tiles && !needed[i].Empty() {
			stage.Output.Region = align(needed[i], commonMultiple(alignments[i], stage.Traits.Alignment))
		}
		for input, area := range stage.Needs(stage.Output.Region) {
			from := stage.From[input]
			needed[from], alignments[from] = needed[from].Union(area), commonMultiple(alignments[from], stage.Traits.Alignment)
		}
	}
	for _, stage := range stages {
		for input, from := range stage.From {
			stage.Inputs[input] = stages[from].Output
		}
	}
}

func commonMultiple(a, b int) int {
	multiple := a
	for b > 1 && multiple%b != 0 {
		multiple += a
	}
	return multiple
}

// Needs returns the area of each input that a region of the output is computed from.
func (s *Stage) Needs(region image.Rectangle) []image.Rectangle {
	pictures := make([]Image, len(s.Inputs))
	areas := make([]image.Rectangle, len(s.Inputs))
	for i, input := range s.Inputs {
		pictures[i], areas[i] = whole(input), input.Bounds()
	}
	if !s.Traits.Tiles {
		return areas
	}
	return Needs(s.Module, region, pictures)
}
