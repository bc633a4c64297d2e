// Package tiling plans how a picture goes through a graph in tiles: in which passes, and on which grid.
// It only calls modules, so all but [Pass.Add] is for a pipeline's planner.
package tiling

import (
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Picture is one on its way through a graph. It takes a pass for each survey that depends on another.
type Picture struct {
	source messages.Image
	limits Limits

	// nodes[0] stands for the source.
	nodes []node

	// Last is the node that gives the last picture. wanted holds those whose pictures are yet to be made.
	Last   string
	wanted []int

	surveying []int // in the pass in hand
}

type node struct {
	modules.Node
	from   []int
	inputs []modules.Image
	taken  bool            // its picture is
	survey *modules.Survey // still to be finished
	value  any
}

// A Want says which pictures the caller borrows.
type Want struct {
	Last  bool
	Named []string
}

// Begin returns nil if the picture should go whole. If it must, it also returns the node to blame.
// A graph that does not suit the picture is left for the engine to refuse.
func Begin(graph *modules.Graph, given []modules.Module, source messages.Image, want Want, limits Limits) (_ *Picture, blamed string) {
	stages, last, err := graph.Bind(source, image.Rectangle{})
	if err != nil || want.Last && last == 0 {
		return nil, ""
	}
	if bytes, err := limits.workingBytes(stages); err != nil || bytes <= limits.Whole {
		return nil, ""
	}
	p := &Picture{source: source, limits: limits, Last: stages[last].Node, nodes: []node{{Node: modules.Node{Name: modules.Source}}}}
	for _, name := range want.Named {
		outlet, err := graph.Find(name)
		if err != nil || outlet.Step == 0 || outlet.Port > 0 || stages[outlet.Step].Output.Bytes() == 0 {
			return nil, ""
		}
		p.wanted = append(p.wanted, outlet.Step)
	}
	if want.Last {
		p.wanted = append(p.wanted, last)
	}
	for i := 1; i < len(stages); i++ {
		if stage := &stages[i]; stage.Name != stage.Node || !p.add(modules.AsNode(given[i-1]), stage, stages) {
			return nil, stage.Node
		}
	}
	// With nothing to measure, the picture is still read, as only that shows whether it is whole.
	if p.wanted == nil && !slices.ContainsFunc(p.nodes, func(n node) bool { return n.survey != nil }) {
		p.wanted = append(p.wanted, last)
	}
	return p, ""
}

// add reports whether a node can work in tiles.
func (p *Picture) add(given modules.Node, stage *modules.Stage, stages []modules.Stage) bool {
	position := len(p.nodes)
	n := node{Node: given, taken: slices.Contains(p.wanted, position) || slices.ContainsFunc(stages, func(later modules.Stage) bool {
		return slices.Contains(later.Given, modules.Outlet{Step: position})
	})}
	n.Name, n.Inputs = stage.Node, nil
	for _, from := range stage.Given {
		n.from, n.Inputs = append(n.from, from.Step), append(n.Inputs, stages[from.Step].Node)
		n.inputs = append(n.inputs, stages[from.Step].Output)
	}
	if stage.Selective || stage.Named != nil || stage.Traits.Ordered || stage.Traits.Group > 0 {
		return false
	}
	if given.Blend == nil {
		n.survey = modules.SurveyOf(n.Module, n.inputs, n.taken)
	}
	p.nodes = append(p.nodes, n)
	if n.survey != nil {
		return true
	}
	plan, err := stage.Plan(p.limits.CPU, 0)
	return err == nil && stage.Traits.Tiles && plan.Read == nil
}

// A Pass is a graph, and the grid of tiles to take through it.
type Pass struct {
	Graph *modules.Graph

	// Gives says that it makes the pictures that the caller wants.
	Gives bool

	grid    grid
	goals   []int
	surveys map[string]*modules.Survey
}

// First returns the first tile of the grid.
func (p *Pass) First() messages.Tile {
	return messages.Tile{Columns: p.grid.columns, Rows: p.grid.rows}
}

// Add takes what a node measured of the next tile.
func (p *Pass) Add(node string, value any) (err error) {
	defer messages.CatchPanic(&err)
	p.surveys[node].Add(value)
	return nil
}

// Next ends the pass in hand, and returns the one to follow, or nil.
func (p *Picture) Next() (*Pass, error) {
	if err := p.finishSurveys(); err != nil {
		return nil, err
	}
	// Goals share a pass unless that is more work, as where their tiles lie in different parts of the source.
	var pass *Pass
	for _, goals := range p.ready() {
		alone, err := p.passFor(goals)
		if err != nil {
			return nil, err
		} else if pass == nil {
			pass = alone
			continue
		}
		both, err := p.passFor(slices.Concat(pass.goals, goals))
		if err != nil {
			return nil, err
		} else if both.grid.bytes <= max(p.limits.Most, pass.grid.bytes) && both.grid.work() <= pass.grid.work()+alone.grid.work() {
			pass = both
		}
	}
	for i := 0; pass != nil && i < len(pass.goals); i++ {
		if n := &p.nodes[pass.goals[i]]; n.survey != nil {
			p.surveying, pass.surveys[n.Name] = append(p.surveying, pass.goals[i]), n.survey
		} else {
			pass.Gives, p.wanted = true, nil
		}
	}
	return pass, nil
}

// ready returns what a pass could do now: each survey, and the wanted pictures together.
func (p *Picture) ready() (goals [][]int) {
	// A node's picture can be made once no survey is left, in it or before it.
	known := make([]bool, len(p.nodes))
	unknown := func(i int) bool { return !known[i] }
	for i, n := range p.nodes {
		ready := !slices.ContainsFunc(n.from, unknown)
		if known[i] = ready && n.survey == nil; ready && n.survey != nil {
			goals = append(goals, []int{i})
		}
	}
	if p.wanted != nil && !slices.ContainsFunc(p.wanted, unknown) {
		goals = append(goals, p.wanted)
	}
	return goals
}

func (p *Picture) passFor(goals []int) (pass *Pass, err error) {
	pass = &Pass{goals: goals, surveys: map[string]*modules.Survey{}}
	if pass.Graph, err = modules.NewGraph(1, p.leadingTo(goals)...); err == nil {
		pass.grid, err = p.limits.cut(pass.Graph, p.source, p.names(goals))
	}
	return pass, err
}

func (p *Picture) finishSurveys() error {
	for _, i := range p.surveying {
		n := &p.nodes[i]
		value, next := n.survey.Finish()
		if err, failed := value.(error); failed {
			return fmt.Errorf("%s: %w", n.Name, err)
		}
		if n.Module, n.survey = next, modules.SurveyOf(next, n.inputs, n.taken); value != nil {
			n.value = value
		}
	}
	p.surveying = nil
	return nil
}

// leadingTo returns the nodes that some goals need, with each survey in its module's place.
func (p *Picture) leadingTo(goals []int) (graph []modules.Module) {
	needed := make([]bool, len(p.nodes))
	for i := len(p.nodes) - 1; i > 0; i-- {
		n := p.nodes[i]
		if !needed[i] && !slices.Contains(goals, i) {
			continue
		}
		for _, from := range n.from {
			needed[from] = true
		}
		if n.survey != nil {
			n.Module = n.survey.Measure
		}
		graph = append(graph, n.Node)
	}
	slices.Reverse(graph)
	return graph
}

func (p *Picture) names(positions []int) (names []string) {
	for _, i := range positions {
		names = append(names, p.nodes[i].Name)
	}
	return names
}

// Values gives what each node measured of the whole picture, in the order of the graph.
func (p *Picture) Values(yield func(node string, value any) bool) {
	for _, n := range p.nodes {
		if n.value != nil && !yield(n.Name, n.value) {
			return
		}
	}
}
