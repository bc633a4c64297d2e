package sinks_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
)

// A probe declares any results, and is never run.
type probe struct {
	Level    int `toml:"level" default:"3"`
	Declared []modules.Result
	Callback func()
}

func (probe) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }
func (probe) Plan(*modules.Step) error                      { return nil }
func (p probe) Results() []modules.Result                   { return p.Declared }

func node(name string, results ...modules.Result) modules.Module {
	return modules.Node{Name: name, Module: probe{Declared: results}}
}

type (
	lattice struct {
		Basis [2][2]float32 `result:"basis" unit:"angstrom"`
		Kind  string        `result:"kind"`
	}
	indexing struct {
		Indexed  bool      `result:"indexed" help:"Whether any fits."`
		Score    *float64  `result:"score" unit:"pixel"`
		Tries    int16     `result:"tries" unknown:"-1"`
		Note     string    `result:"note"`
		Misfits  []float64 `result:"misfits"`
		Lattices []lattice `result:"lattices"`
		Shift    struct {
			X float64 `result:"x"`
		} `result:"shift"`
	}
	total uint64
)

var indexer = node("index", modules.Result{Value: indexing{}}, modules.Result{Value: total(0), Name: "photons", Unit: "counts"},
	modules.Result{Value: total(0), Name: "photons", Series: true})

func resultOf(frame int, measured ...baton.Measurement) *baton.Result {
	result := &baton.Result{Name: "card", Frame: frame, Device: "cpu"}
	result.SetMeasurements(measured)
	return result
}

func of(node string, value any) baton.Measurement { return baton.Measurement{Node: node, Value: value} }

// sample has a damaged frame, a whole one, one with unknown values, one that the node skipped, and the end of their series.
func sample() []*baton.Result {
	whole := indexing{
		Indexed: true, Score: new(0.1234567891), Tries: 2, Note: "=1+1\n", Misfits: []float64{1.5, math.NaN(), math.Inf(1)},
		Lattices: []lattice{{[2][2]float32{{0.1, 2}, {3, 4}}, "P 1"}, {[2][2]float32{{5, 6}, {7, 8}}, "C"}},
	}
	whole.Shift.X = -2
	end := resultOf(3, of("index", total(99)))
	end.EndsSeries = true
	return []*baton.Result{
		{Name: "card", Device: "cpu", Err: fmt.Errorf("%w: torn", baton.ErrDamaged)},
		resultOf(1, of("index", whole), of("index", total(1<<63+1)), of("undeclared", 7)),
		resultOf(2, of("index", indexing{Tries: -1}), of("index", total(0))),
		resultOf(3), end,
	}
}

func reconfigured(result *baton.Result, version int, graph ...modules.Module) *baton.Result {
	result.Settings = baton.Settings{Version: version, Graph: graph}
	return result
}

// write returns the first error, and closes the sink in any case.
func write(sink sinks.Sink, results ...*baton.Result) error {
	for _, result := range results {
		if err := sink.Add(result); err != nil {
			return errors.Join(err, sink.Close())
		}
	}
	return sink.Close()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFiguresAreTheSingleNumbers(t *testing.T) {
	figures, err := sinks.NewFigures([]modules.Module{indexer})
	check(t, err)
	var got string
	for _, result := range sample()[1:] {
		all, err := figures.Of(result)
		check(t, err)
		for _, figure := range all {
			got += fmt.Sprintf("%s=%.3g%s ", figure.Name, figure.Value, figure.Unit)
		}
		got += "\n"
	}
	const want = "indexed=1 score=0.123pixel tries=2 lattices=2 shift_x=-2 photons=9.22e+18counts \n" +
		"indexed=0 score=NaNpixel tries=NaN lattices=0 shift_x=0 photons=0counts \n" +
		"indexed=NaN score=NaNpixel tries=NaN lattices=NaN shift_x=NaN photons=NaNcounts \n\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
