package modules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// MaxNodes limits the steps of a graph.
const MaxNodes = 1024

// A Graph is a list of modules in an order in which they can run. It never changes.
type Graph struct {
	// links[0] stands for the source. named holds the last step of each node.
	links []link
	named map[string]int

	// reducer is the position of the step that reduces groups of frames, or 0.
	reducer int
}

// A link is one step of a graph: a node, or one part of a node that expands.
type link struct {
	name, node    string
	module, whole Module // the part, and the node's own
	traits        Traits
	ports         Ports
	inputs        []Outlet
	when          *condition
	selects       bool // frames, by its results
	inner         bool // a later part of the same node takes its picture
	fuses         int  // the position of the step whose work its module does too, or 0

	// settings is all that determines the step's output, but for its inputs.
	settings []any
	digest   messages.Key
}

// NewGraph connects modules. A scale other than 0 or 1 is passed to the first [Scaler].
func NewGraph(scale float64, modules ...Module) (*Graph, error) {
	if len(modules) == 0 {
		return nil, errors.New("a pipeline needs at least one module")
	}
	g := &Graph{links: []link{{name: Source, node: Source}}, named: map[string]int{Source: 0}}
	unscaled := scale != 0 && scale != 1
	for position, module := range modules {
		node := AsNode(module)
		if node.Module == nil {
			return nil, fmt.Errorf("module %d is nil", position+1)
		}
		if _, taken := g.named[node.Name]; taken {
			return nil, fmt.Errorf("two nodes are named %q", node.Name)
		}
		if node.Name == "" {
			node.Name = freeName(node.Module, g.named)
		}
		if scaler, ok := node.Module.(Scaler); ok && unscaled {
			node.Module, unscaled = scaler.AtScale(scale), false
		}
		if err := g.add(node); err != nil {
			return nil, fmt.Errorf("%s: %w", node.Name, err)
		}
		g.named[node.Name] = len(g.links) - 1
	}
	switch {
	case unscaled:
		return nil, fmt.Errorf("a view at scale %g needs a module that resizes", scale)
	case len(g.links) > MaxNodes:
		return nil, fmt.Errorf("a pipeline has at most %d steps", MaxNodes)
	}
	for _, l := range g.links {
		if l.when != nil && l.when.first < g.reducer {
			return nil, fmt.Errorf("%s: frames can be selected only once %s has reduced them", l.node, g.links[g.reducer].node)
		}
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
	base := Entry{Module: module}.Name()
	for name, n := base, 2; ; n++ {
		if _, taken := named[name]; !taken {
			return name
		}
		name = fmt.Sprint(base, n)
	}
}

func (g *Graph) add(node Node) error {
	parts, err := partsOf(node)
	if err != nil {
		return err
	}
	when, err := g.conditionOn(node.When)
	if err != nil {
		return err
	}
	var own []Port // the node's inputs
	var taken []Outlet
	for i, part := range parts {
		l := link{
			name: node.Name, node: node.Name, module: part, whole: node.Module, traits: ownTraits(part), ports: PortsOf(part),
			inputs: []Outlet{{Step: len(g.links) - 1}}, inner: i < len(parts)-1, settings: []any{node.Module, node.Blend, i, node.When},
		}
		if len(parts) > 1 {
			l.name = fmt.Sprintf("%s/%d", l.name, i+1)
		}
		if i == 0 {
			if own = PortsOf(node.Module).Inputs; own == nil || node.Blend != nil {
				own = l.ports.Inputs
			}
			if taken, err = g.connect(node.Inputs, own, l.traits); err != nil {
				return err
			}
			// A first part that names only some inputs is spared the others, which may lie on another device.
			l.when, l.inputs = when, nil
			if fewer := len(l.ports.Inputs) > 0 && len(l.ports.Inputs) < len(own); !fewer || l.take(l.ports.Inputs, own, taken) != nil {
				l.ports.Inputs, l.inputs = own, taken
			}
		} else if err := l.take(l.ports.Inputs[min(1, len(l.ports.Inputs)):], own, taken); err != nil {
			return err
		}
		if err := g.check(&l); err != nil {
			return err
		}
		if l.traits.Group > 0 {
			g.reducer = len(g.links)
		}
		if len(parts) == 1 && node.Blend == nil {
			g.fuse(&l)
		}
		g.links = append(g.links, l)
	}
	return nil
}

// fuse has a step do the work of the one whose picture it takes, if its module can.
func (g *Graph) fuse(l *link) {
	fuser, ok := l.module.(Fuser)
	if !ok || len(l.inputs) == 0 || l.inputs[0].Port > 0 || embedsForeignTraits(reflect.TypeOf(l.module), nil) {
		return
	}
	position := l.inputs[0].Step
	if l.inputs[0] == lastPicture {
		position = len(g.links) - 1
	}
	if earlier := &g.links[position]; position > 0 && l.when == nil && earlier.when == nil {
		if both := fuser.After(earlier.module); both != nil {
			l.module, l.traits, l.fuses, l.settings = both, ownTraits(both), position, slices.Concat(l.settings, earlier.settings)
		}
	}
}

// kind returns the type of the step's module, as it was given.
func (l *link) kind() reflect.Type {
	if l.fuses > 0 {
		return reflect.TypeOf(l.whole)
	}
	return reflect.TypeOf(l.module)
}

// take adds to a part's inputs those of its node that have the names of some ports.
func (l *link) take(ports, own []Port, taken []Outlet) error {
	for _, port := range ports {
		at := slices.IndexFunc(own, func(p Port) bool { return p.Name == port.Name })
		if at < 0 || at >= len(taken) || port.Name == "" {
			return fmt.Errorf("its step %s takes %q, which is none of its own inputs", l.name, port.Name)
		}
		l.inputs = append(l.inputs, taken[at])
	}
	return nil
}

func (g *Graph) check(l *link) error {
	_, concludes := l.module.(Concluder)
	switch {
	case l.traits.Group > 0 && g.reducer > 0:
		return fmt.Errorf("%s has reduced the frames already", g.links[g.reducer].name)
	case concludes && !l.traits.Ordered:
		return errors.New("concludes each series, so its traits must say that it is Ordered")
	case l.isInput() && (l.inputs != nil || l.when != nil):
		return errors.New("is a source, so it has neither inputs nor a condition")
	}
	return l.ports.check()
}

func (l *link) isInput() bool {
	switch l.module.(type) {
	case Input, *Input:
		return true
	}
	return false
}

func partsOf(node Node) ([]Module, error) {
	if node.Blend != nil {
		traits := TraitsOf(node.Module)
		if traits.BlendSpace == messages.NoSpace || traits.Ordered || traits.Group > 0 || PortsOf(node.Module).Outputs != nil {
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
	return g.reducer, g.links[g.reducer].traits.Group
}

// Replaces says why the graph cannot take another's place in a running stream, or returns nil.
func (g *Graph) Replaces(old *Graph) error {
	if len(g.links) != len(old.links) {
		return fmt.Errorf("the graph has %d steps, and the pipeline %d: only settings can change", len(g.links)-1, len(old.links)-1)
	}
	for i, l := range g.links {
		switch was := old.links[i]; {
		case l.name != was.name || l.kind() != was.kind():
			return fmt.Errorf("%s, a %T, stands in the place of %s, a %T: only settings can change", l.node, l.whole, was.node, was.whole)
		case l.traits.Group != was.traits.Group:
			return fmt.Errorf("%s: the size of a group cannot change, from %d frames to %d", l.node, was.traits.Group, l.traits.Group)
		case l.traits.Ordered != was.traits.Ordered:
			return fmt.Errorf("%s: whether it keeps state cannot change", l.node)
		}
	}
	return nil
}

// Keyed returns the graph with each step's settings hashed, as pipelines that cache need it.
func (g *Graph) Keyed() (*Graph, error) {
	keyed := &Graph{links: slices.Clone(g.links), named: g.named}
	for i := range keyed.links {
		step := &keyed.links[i]
		var err error
		if step.digest, err = digest(step.settings); err != nil {
			return nil, fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return keyed, nil
}
