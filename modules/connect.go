package modules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Outlet is an output of the step at a position: its own picture as port 0, or a named one from 1.
type Outlet struct{ Step, Port int }

// lastPicture is the input that only the images can settle, as a step may turn out to give no picture.
var lastPicture = Outlet{Step: -1}

// behind is the input of a port that has a Behind, and that its node leaves out.
var behind = Outlet{Step: -2}

// Find returns the output that "node" or "node.output" names.
func (g *Graph) Find(name string) (Outlet, error) {
	step, part := g.split(name)
	if step < 0 {
		return Outlet{}, fmt.Errorf("%q is not an earlier node", name)
	}
	if part == "" {
		return Outlet{Step: step}, nil
	}
	for at := step; at >= 0 && g.links[at].node == g.links[step].node; at-- {
		if port := slices.IndexFunc(g.links[at].ports.Outputs, func(p Port) bool { return p.Name == part }); port >= 0 {
			return Outlet{at, port + 1}, nil
		}
	}
	return Outlet{}, fmt.Errorf("%q is no output of %s%s", name, g.links[step].node, g.offers(step))
}

// split returns the last step of the node that a name begins with, or -1, and what follows the dot.
// A node's own name may hold dots.
func (g *Graph) split(name string) (step int, part string) {
	if step, ok := g.named[name]; ok {
		return step, ""
	}
	if dot := strings.LastIndex(name, "."); dot >= 0 && dot < len(name)-1 {
		if step, ok := g.named[name[:dot]]; ok {
			return step, name[dot+1:]
		}
	}
	return -1, ""
}

// offers lists the named outputs of a step's node, to end a message.
func (g *Graph) offers(step int) (text string) {
	for _, l := range g.links {
		for _, port := range l.ports.Outputs {
			if l.node == g.links[step].node {
				text += fmt.Sprintf("; %s.%s is %s", l.node, port.Name, port.Type())
			}
		}
	}
	return text
}

func (g *Graph) portAt(outlet Outlet) Port {
	ports := g.links[outlet.Step].ports
	if outlet.Port == 0 {
		return Port{Sample: ports.Sample}
	}
	return ports.Outputs[outlet.Port-1]
}

// connect finds the outputs that a node takes, for a first step with the given ports and traits.
func (g *Graph) connect(names []string, ports []Port, traits Traits) (inputs []Outlet, err error) {
	switch {
	case len(names) == 0 && traits.Root:
		return nil, nil
	case len(names) == 0:
		return g.defaultInputs(ports)
	case ports != nil && (len(names) > len(ports) || slices.ContainsFunc(ports[len(names):], func(p Port) bool { return p.Behind == nil })):
		return nil, fmt.Errorf("takes %d inputs, and is given %d", len(ports), len(names))
	}
	for i, name := range names {
		input, err := g.Find(name)
		if err != nil {
			return nil, fmt.Errorf("its input %w", err)
		}
		if wanted, given := portOr(ports, i), g.portAt(input); !wanted.takes(given) {
			return nil, fmt.Errorf("takes %s, and its input %s is %s%s", wanted.Type(), name, given.Type(), g.hint(input))
		}
		inputs = append(inputs, input)
	}
	for len(inputs) < len(ports) {
		inputs = append(inputs, behind)
	}
	return inputs, nil
}

func (g *Graph) hint(input Outlet) string {
	if input.Port > 0 {
		return ""
	}
	return g.offers(input.Step)
}

func portOr(ports []Port, input int) Port {
	if input < len(ports) {
		return ports[input]
	}
	return Port{}
}

// defaultInputs gives each port the last output of its kind.
func (g *Graph) defaultInputs(ports []Port) (inputs []Outlet, err error) {
	for i := range max(len(ports), 1) {
		input, port := lastPicture, portOr(ports, i)
		if i > 0 && port.Behind != nil {
			inputs = append(inputs, behind)
			continue
		}
		if port.Record != nil {
			for step, l := range g.links {
				if at := slices.IndexFunc(l.ports.Outputs, port.takes); at >= 0 {
					input = Outlet{step, at + 1}
				}
			}
			if input == lastPicture {
				return nil, fmt.Errorf("takes %s, and no earlier node gives one", port.Type())
			}
		}
		// A step that declares its sample is sure to give a picture.
		if before := (Outlet{Step: len(g.links) - 1}); input == lastPicture && !port.takes(g.portAt(before)) {
			return nil, fmt.Errorf("takes %s, and its input %s is %s", port.Type(), g.links[before.Step].node, g.portAt(before).Type())
		}
		if slices.Contains(inputs, input) {
			return nil, errors.New("takes several inputs of one kind, so its node must name them")
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// A condition selects the frames for which a result of the steps from first to last holds.
type condition struct {
	first, last int
	test        func(value any) (holds, applies bool)
}

func (g *Graph) conditionOn(name string) (*condition, error) {
	if name == "" {
		return nil, nil
	}
	last, field := g.split(name)
	if last <= 0 {
		return nil, fmt.Errorf("runs when %q, which is no result of an earlier node", name)
	}
	test, err := conditionOf(g.links[last].whole, field)
	if err != nil {
		return nil, fmt.Errorf("runs when %q: %w", name, err)
	}
	first := slices.IndexFunc(g.links, func(l link) bool { return l.node == g.links[last].node })
	g.links[last].selects = true
	return &condition{first, last, test}, nil
}
