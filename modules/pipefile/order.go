package pipefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/modules"
)

// A sorter puts each node after its inputs, and otherwise keeps the order of the file.
type sorter struct {
	nodes []modules.Node
	names []string
	order []int
	path  []int // the nodes whose inputs are being placed
}

func connect(nodes []modules.Node) ([]modules.Module, *fault) {
	s := sorter{nodes: nodes}
	if fault := s.name(); fault != nil {
		return nil, fault
	}
	for i := range nodes {
		if fault := s.place(i); fault != nil {
			return nil, fault
		}
	}
	moved := !slices.IsSorted(s.order)
	graph := make([]modules.Module, len(nodes))
	for position, i := range s.order {
		node := nodes[i]
		// The names and inputs that a graph supplies depend on the order.
		if moved {
			node.Name = s.names[i]
			if keptPlace := slices.Index(s.order, i-1)+1 == position; !keptPlace {
				node.Inputs = s.inputs(i)
			}
		}
		if graph[position] = node; node.Name == "" && node.Inputs == nil && node.Blend == nil {
			graph[position] = node.Module
		}
	}
	return graph, nil
}

// name gives each node the name that a graph would.
func (s *sorter) name() *fault {
	taken := map[string]bool{modules.Source: true}
	for i, node := range s.nodes {
		name := node.Name
		if taken[name] {
			return placeOf(i).key("name").faultf("the name %q is taken", name)
		}
		base := modules.Entry{Module: node.Module}.Name()
		if name == "" {
			name = base
		}
		for n := 2; taken[name]; n++ {
			name = fmt.Sprint(base, n)
		}
		taken[name] = true
		s.names = append(s.names, name)
	}
	return nil
}

// inputs returns those that a node names, or else the node above it.
func (s *sorter) inputs(i int) []string {
	switch node := s.nodes[i]; {
	case node.Inputs != nil || modules.TraitsOf(node.Module).Root:
		return node.Inputs
	case i == 0:
		return []string{modules.Source}
	}
	return []string{s.names[i-1]}
}

func (s *sorter) place(i int) *fault {
	if slices.Contains(s.order, i) {
		return nil
	}
	if start := slices.Index(s.path, i); start >= 0 {
		return s.cycle(s.path[start:])
	}
	s.path = append(s.path, i)
	for position, name := range s.inputs(i) {
		input := slices.Index(s.names, name)
		if input >= 0 {
			if fault := s.place(input); fault != nil {
				return fault
			}
		} else if name != modules.Source {
			known := append([]string{modules.Source}, s.names...)
			return placeOf(i).key("inputs").index(position).faultf("no node is named %q%s", name, suggest(name, known))
		}
	}
	s.path, s.order = s.path[:len(s.path)-1], append(s.order, i)
	return nil
}

// cycle blames the loop's first node in the file, since that one must name an input that is not above it.
func (s *sorter) cycle(loop []int) *fault {
	first := slices.Index(loop, slices.Min(loop))
	var names []string
	for step := range len(loop) + 1 {
		names = append(names, s.names[loop[(first+step)%len(loop)]])
	}
	return placeOf(loop[first]).key("inputs").faultf("the nodes form a cycle, each taking the next: %s; give %s an input other than %s",
		strings.Join(names, " ← "), names[0], names[1])
}
