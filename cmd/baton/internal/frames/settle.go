package frames

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// maxCellHits is how many hits may be searched for a cell, crystal.CellHits at a time.
const maxCellHits = 4 * crystal.CellHits

// A Settling finds the cell of a graph's index node, from a run's first hits.
type Settling struct {
	graph  []modules.Module
	at     int // the node's position
	notify func(string)
	limits holdLimits
	find   func([]crystal.Pattern, string) (crystal.FoundCell, error)

	// patterns has those of the hits so far, and tried says how far the searches have come.
	patterns []crystal.Pattern
	tried    int

	mutex   sync.Mutex
	outcome search
}

// A search is the outcome of looking for a cell in so many hits, of which the last was the run's nth.
type search struct {
	crystal.FoundCell
	hits, nth int
	err       error
}

func (s search) found() bool { return s.hits > 0 && s.err == nil }

// NewSettling returns nil unless the graph has an index node with no cell.
func NewSettling(graph []modules.Module, notify func(string)) *Settling {
	for i := range graph {
		if !hasCell(graph[i : i+1]) {
			return &Settling{graph: graph, at: i, notify: notify, limits: usualHold, find: crystal.FindCell}
		}
	}
	return nil
}

// hasCell is true also of a graph that needs none.
func hasCell(graph []modules.Module) bool {
	return !slices.ContainsFunc(graph, func(module modules.Module) bool {
		index, ok := find[crystal.Index]([]modules.Module{module})
		return ok && index.Cell == (symmetry.Cell{})
	})
}

// Finder returns the part of the graph that finds the hits.
func (s *Settling) Finder() []modules.Module { return s.graph[:s.at:s.at] }

// Settle reads as many of the finder's records as it needs. Finding no cell is no error.
func (s *Settling) Settle(records iter.Seq2[*Record, error]) error {
	for record, err := range records {
		if err != nil {
			return err
		}
		if record.Err != nil && s.patterns == nil && failsAll(record) {
			return nil // the run itself reports it
		}
		if s.add(s.patternOf(record)); s.due() && s.conclude(s.next()()) {
			return nil
		}
	}
	if s.fresh() {
		s.conclude(s.next()())
	}
	return nil
}

// patternOf returns nil for a frame that is no hit, or has no place.
func (s *Settling) patternOf(r *Record) *crystal.Pattern {
	found, _ := baton.Value[detector.SpotList](r.Result)
	if !found.Hit {
		return nil
	}
	setup := r.Origin.place()
	if setup == nil || setup.Beam.Wavelength == 0 {
		return nil
	}
	return new(crystal.PatternOf(found.Spots, setup))
}

func (s *Settling) add(pattern *crystal.Pattern) {
	if pattern != nil && len(s.patterns) < maxCellHits {
		s.patterns = append(s.patterns, *pattern)
	}
}

// fresh reports whether any hit has yet to be searched, and due whether there are enough for the next search.
func (s *Settling) fresh() bool { return len(s.patterns) > s.tried }
func (s *Settling) due() bool   { return len(s.patterns) >= s.nextRound() }

func (s *Settling) nextRound() int { return (s.tried/crystal.CellHits + 1) * crystal.CellHits }

// next returns the next search, which may run on any goroutine.
func (s *Settling) next() func() search {
	nth := min(len(s.patterns), s.nextRound())
	patterns := s.patterns[max(nth-crystal.CellHits, 0):nth]
	s.tried = nth
	index, _ := find[crystal.Index](s.graph[s.at:])
	return func() search {
		found, err := s.find(patterns, index.SpaceGroup)
		return search{found, len(patterns), nth, err}
	}
}

// conclude takes the outcome of a search, and reports whether there will be no other.
func (s *Settling) conclude(outcome search) (over bool) {
	s.mutex.Lock()
	s.outcome = outcome
	s.mutex.Unlock()
	if over = outcome.found() || outcome.nth == maxCellHits; outcome.found() {
		s.notify("settled the cell: " + outcome.String())
	} else if over {
		s.notify(outcome.failure(outcome.nth))
	}
	return over
}

// latest may be called from any goroutine.
func (s *Settling) latest() search {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.outcome
}

func (s search) String() string {
	return fmt.Sprintf("%s, %s, indexed in group %s; reduced, %s; it fits %d of %s",
		s.Bravais, cellText(s.Cell.Numbers()), s.SpaceGroup, cellText(s.Reduced.Numbers()), s.Patterns, spell.Count(s.hits, "hit"))
}

// failure says why none of so many hits is indexed.
func (s search) failure(hits int) string {
	const none = "no cell has been found, so no frame is indexed: "
	switch {
	case s.err != nil:
		return fmt.Sprintf("%s%v (%s searched); check the geometry, or give --cell", none, s.err, spell.Count(s.nth, "hit"))
	case hits == 0:
		return none + "there has been no hit"
	}
	return none + "too few hits with a geometry have come"
}

// Graph returns the graph, with the cell if one has been found.
func (s *Settling) Graph() []modules.Module { return s.withCell(s.graph) }

func (s *Settling) withCell(graph []modules.Module) []modules.Module {
	outcome := s.latest()
	if !outcome.found() {
		return graph
	}
	index, _ := find[crystal.Index](graph[s.at:])
	index.Cell, index.SpaceGroup, index.LatticeOnly = outcome.Cell, outcome.SpaceGroup, index.LatticeOnly || index.SpaceGroup == ""
	node := modules.AsNode(graph[s.at])
	node.Module, graph = index, slices.Clone(graph)
	graph[s.at] = node
	return graph
}

// runnable returns a graph without the nodes that need a cell, while it has none.
func runnable(whole []modules.Module) (graph []modules.Module) {
	if hasCell(whole) {
		return whole
	}
	dropped := map[string]bool{}
	isDropped := func(output string) bool {
		node, _, _ := strings.Cut(output, ".")
		return dropped[node] || dropped[output]
	}
	for i, name := range modules.NamesOf(whole) {
		node := modules.AsNode(whole[i])
		_, integrates := node.Module.(crystal.Integrate)
		if dropped[name] = !hasCell(whole[i:i+1]) || integrates || isDropped(node.When) || slices.ContainsFunc(node.Inputs, isDropped); !dropped[name] {
			node.Name = name
			graph = append(graph, node)
		}
	}
	return graph
}
