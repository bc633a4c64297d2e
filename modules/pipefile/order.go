package pipefile

import (
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/pixelbaton/baton/modules"
)

// A sorter puts each node after its inputs and the node of its condition, and otherwise keeps the order of the file.
type sorter struct {
	nodes []modules.Node
	names []string
	order []int
	path  []link
}

// A link is a node with the need for which another is being placed.
type link struct {
	node int
	need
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
			if keptPlace := slices.Index(s.order, i-1)+1 == position; node.Inputs == nil && (!keptPlace || takesList(node)) {
				node.Inputs = s.defaults(i)
			}
		}
		if graph[position] = node; node.Name == "" && node.Inputs == nil && node.When == "" && node.Blend == nil {
			graph[position] = node.Module
		}
	}
	return graph, s.check(graph)
}

// name gives each node the name that a graph would.
func (s *sorter) name() *fault {
	graph := make([]modules.Module, len(s.nodes))
	for i, node := range s.nodes {
		graph[i] = node
	}
	s.names = modules.NamesOf(graph)
	for i, name := range s.names {
		if name == modules.Source || slices.Contains(s.names[:i], name) {
			return placeOf(i).key("name").faultf("the name %q is taken", name)
		}
	}
	return nil
}

// above returns the default input of a node that takes a picture.
func (s *sorter) above(i int) []string {
	switch {
	case modules.TraitsOf(s.nodes[i].Module).Root:
		return nil
	case i == 0:
		return []string{modules.Source}
	}
	return []string{s.names[i-1]}
}

// defaults spells out the inputs of a node that names none: the node above it for a picture, and for a list
// the nearest above of its type. It returns nil if there is no such list, which the graph then says.
func (s *sorter) defaults(i int) (inputs []string) {
	if !takesList(s.nodes[i]) {
		return s.above(i)
	}
	for _, port := range modules.PortsOf(s.nodes[i].Module).Inputs {
		if port.Record == nil {
			inputs = append(inputs, s.above(i)...)
		} else if list := s.listAbove(i, port); list != "" {
			inputs = append(inputs, list)
		} else {
			return nil
		}
	}
	return inputs
}

func takesList(node modules.Node) bool {
	return slices.ContainsFunc(modules.PortsOf(node.Module).Inputs, func(port modules.Port) bool { return port.Record != nil })
}

func (s *sorter) listAbove(i int, wanted modules.Port) string {
	for i, node := range slices.Backward(s.nodes[:i]) {
		for _, port := range modules.PortsOf(node.Module).Outputs {
			if reflect.TypeOf(port.Record) == reflect.TypeOf(wanted.Record) {
				return s.names[i] + "." + port.Name
			}
		}
	}
	return ""
}

// A need is a name that a node refers to, and where.
type need struct {
	name string
	at   place
	when bool
}

func (s *sorter) needs(i int) (needs []need) {
	node, at := s.nodes[i], placeOf(i)
	inputs := node.Inputs
	if inputs == nil {
		if inputs = s.above(i); takesList(node) {
			inputs = append(inputs, s.defaults(i)...)
		}
	}
	for position, name := range inputs {
		needs = append(needs, need{name: name, at: at.key("inputs").index(position)})
	}
	if node.When != "" {
		needs = append(needs, need{name: node.When, at: at.key("when"), when: true})
	}
	return needs
}

// nodeOf returns the node's part of "node" or "node.output". A node's own name may hold dots.
func (s *sorter) nodeOf(name string) string {
	if dot := strings.LastIndex(name, "."); dot > 0 && !slices.Contains(s.names, name) {
		return name[:dot]
	}
	return name
}

func (s *sorter) place(i int) *fault {
	if slices.Contains(s.order, i) {
		return nil
	}
	if start := slices.IndexFunc(s.path, func(l link) bool { return l.node == i }); start >= 0 {
		return s.cycle(s.path[start:])
	}
	for _, need := range s.needs(i) {
		name := s.nodeOf(need.name)
		if other := slices.Index(s.names, name); other >= 0 {
			s.path = append(s.path, link{i, need})
			if fault := s.place(other); fault != nil {
				return fault
			}
			s.path = s.path[:len(s.path)-1]
		} else if name != modules.Source {
			return need.at.faultf("no node is named %q%s", name, suggest(name, append([]string{modules.Source}, s.names...)))
		}
	}
	s.order = append(s.order, i)
	return nil
}

// cycle blames the loop's first node in the file, since that one must name a node that is not above it.
func (s *sorter) cycle(loop []link) *fault {
	blamed := slices.MinFunc(loop, func(a, b link) int { return a.node - b.node })
	first := slices.IndexFunc(loop, func(l link) bool { return l.node == blamed.node })
	var names []string
	for step := range len(loop) + 1 {
		names = append(names, s.names[loop[(first+step)%len(loop)].node])
	}
	remedy := fmt.Sprintf("give %s an input other than %s", names[0], names[1])
	switch {
	case blamed.when && len(loop) == 1:
		remedy = "a node cannot run on a result of its own"
	case blamed.when:
		remedy = fmt.Sprintf("put %s below %s, whose result it waits for", names[0], names[1])
	}
	return blamed.at.faultf("the nodes form a cycle, each taking the next: %s; %s", strings.Join(names, " ← "), remedy)
}

// check has a graph try the connections, and blames the first node with which it fails.
func (s *sorter) check(graph []modules.Module) *fault {
	refusal := func(nodes []modules.Module) error {
		_, err := modules.NewGraph(1, nodes...)
		return err
	}
	if refusal(graph) == nil {
		return nil
	}
	position := sort.Search(len(graph), func(last int) bool { return refusal(graph[:last+1]) != nil })
	err, node, at := refusal(graph[:position+1]), modules.AsNode(graph[position]), placeOf(s.order[position])
	node.When = ""
	if without := refusal(append(graph[:position:position], node)); without == nil || without.Error() != err.Error() {
		return &fault{at.key("when"), err}
	}
	return &fault{at.key("inputs"), err}
}
