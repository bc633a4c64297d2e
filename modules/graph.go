package modules

import (
	"errors"
	"fmt"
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
	name, node string
	module     Module
	inputs     []int // nil to take the last picture
	inner      bool  // a later part of the same node takes its picture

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
			name: name, node: node.Name, module: part, inputs: inputs, inner: i < len(parts)-1,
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
