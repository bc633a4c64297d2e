package sinks

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/schema"
	"github.com/pixelbaton/baton/modules"
)

// reserved are the names that lines give to what no module measures.
var reserved = []string{
	"frame", "summed", "series", "channel", "file", "batch", "status", "cause", "device", "settings", "end_of_series", "last_frame",
}

// A ranked view is that of a result whose place in the formats has been promised. The first result of
// each rank comes before all others and keeps its names, whatever the order of the graph.
type ranked interface{ PromisedRank() int }

const unranked = math.MaxInt

// An entry is one declared result of one node.
type entry struct {
	*schema.Result
	node string
	rank int

	// prefix is empty, or the node's name and a dot if another result has one of this one's names.
	prefix string

	// unseen says that the output shows nothing of it, so that its view need not be made.
	unseen bool
}

// An inventory lists the results of frames, or those of series, in the order of the outputs.
type inventory struct {
	entries []*entry

	// shown has each entry's record in the result that was read last, or the zero Value.
	shown []reflect.Value
	given []any
}

// A catalogue is all that a graph declares, under one version of its settings.
type catalogue struct {
	graph          []modules.Module
	version        int
	frames, series inventory

	// summed says that a module makes one result of several frames.
	summed bool
}

func newCatalogue(graph []modules.Module, version int) (*catalogue, error) {
	c := &catalogue{graph: graph, version: version}
	connected, err := modules.NewGraph(1, graph...)
	if err != nil {
		return nil, err
	}
	reducer, _ := connected.Reduction()
	c.summed = reducer > 0
	for i, node := range modules.NamesOf(graph) {
		declared, err := modules.ResultsOf(graph[i])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", node, err)
		}
		for _, declaration := range declared {
			result, err := schema.Compile(schema.Declaration(declaration))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", node, err)
			}
			c.of(result.Series).add(result, node)
		}
	}
	c.frames.arrange()
	c.series.arrange()
	return c, nil
}

// after returns the catalogue of a result's settings, or nil if that is this one.
func (c *catalogue) after(settings baton.Settings) (*catalogue, error) {
	if settings.Version == c.version {
		return nil, nil
	}
	next, err := newCatalogue(settings.Graph, settings.Version)
	if err != nil {
		return nil, fmt.Errorf("version %d of the settings: %w", settings.Version, err)
	}
	return next, nil
}

func (c *catalogue) of(series bool) *inventory {
	if series {
		return &c.series
	}
	return &c.frames
}

func (v *inventory) add(result *schema.Result, node string) {
	e := &entry{Result: result, node: node, rank: unranked}
	if view, ok := result.Shown(result.Value).(ranked); ok && !result.Series {
		if !slices.ContainsFunc(v.entries, func(earlier *entry) bool { return earlier.rank == view.PromisedRank() }) {
			e.rank = view.PromisedRank()
		}
	}
	v.entries = append(v.entries, e)
}

// arrange orders the entries, and gives a prefix to each that has a name of an earlier one.
func (v *inventory) arrange() {
	slices.SortStableFunc(v.entries, func(a, b *entry) int { return cmp.Compare(a.rank, b.rank) })
	v.shown, v.given = make([]reflect.Value, len(v.entries)), make([]any, len(v.entries))
	taken := slices.Clone(reserved)
	for _, e := range v.entries {
		names := e.names()
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(taken, name) }) {
			e.prefix = e.node + "."
		} else {
			taken = append(taken, names...)
		}
	}
}

// showOnly spares later reads the entries that have none of the parts.
func (v *inventory) showOnly(parts []part) {
	for i, e := range v.entries {
		e.unseen = !slices.ContainsFunc(parts, func(p part) bool { return p.entry == i })
	}
}

// twin returns an inventory of the same entries, for another goroutine.
func (v *inventory) twin() *inventory {
	return &inventory{entries: v.entries, shown: make([]reflect.Value, len(v.entries)), given: make([]any, len(v.entries))}
}

// names returns the entry's keys and headings, with those that other settings would add, so that a
// result has one prefix in every format.
func (e *entry) names() (names []string) {
	var add func(prefix string, fields []*schema.Field)
	add = func(prefix string, fields []*schema.Field) {
		for _, field := range fields {
			if !field.Hides(schema.JSON | schema.CSV | schema.Table) {
				names = append(names, prefix+field.Name)
				if !field.Counted {
					add(prefix+field.Name+"_", field.Members)
				}
			}
		}
	}
	add("", e.Fields)
	for _, label := range e.Labels {
		add(label+" ", e.Fields[0].Members)
	}
	return names
}

// read finds each entry's value among a result's.
func (v *inventory) read(result *baton.Result) error {
	clear(v.shown)
	clear(v.given)
	var strays []baton.Measurement
	for _, measured := range result.Measurements() {
		if i := v.find(measured); i >= 0 {
			if err := v.take(i, measured.Value); err != nil {
				return fmt.Errorf("%s declares %w", v.entries[i].node, err)
			}
		} else if measured.Value != nil {
			strays = append(strays, measured)
		}
	}
	// A node may measure more than it declares, but one type in place of another is a mistake.
	for _, stray := range strays {
		for i, e := range v.entries {
			if e.node == stray.Node && v.given[i] == nil {
				return fmt.Errorf("%s declares a result of type %v, and gave a %T", e.node, e.Type, stray.Value)
			}
		}
	}
	return nil
}

// find returns the position of the entry that a value is for, or -1.
func (v *inventory) find(measured baton.Measurement) int {
	kind := reflect.TypeOf(measured.Value)
	for i, e := range v.entries {
		if e.Type == kind && v.given[i] == nil && (measured.Node == e.node || measured.Node == "") {
			return i
		}
	}
	return -1
}

func (v *inventory) take(i int, value any) error {
	e := v.entries[i]
	if e.unseen {
		v.given[i] = value
		return nil
	}
	if v.given[i] = e.Shown(value); reflect.TypeOf(v.given[i]) != e.ShownType {
		return fmt.Errorf("a View that gives a %v, and it gave a %T", e.ShownType, v.given[i])
	}
	v.shown[i] = reflect.Indirect(reflect.ValueOf(v.given[i]))
	if e.Labels != nil && v.shown[i].IsValid() && v.shown[i].Len() != len(e.Labels) {
		return fmt.Errorf("%d labels, and gave %d records", len(e.Labels), v.shown[i].Len())
	}
	return nil
}
