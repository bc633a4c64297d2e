package sinks_test

import (
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

func lines(format sinks.Format, options sinks.LineOptions, graph []modules.Module, results ...*baton.Result) (string, error) {
	var text strings.Builder
	sink, err := sinks.NewLines(&text, format, graph, options)
	if err == nil {
		err = write(sink, results...)
	}
	return text.String(), err
}

func expectLines(t *testing.T, options sinks.LineOptions, graph []modules.Module, results []*baton.Result, wants map[sinks.Format]string) {
	t.Helper()
	for format, want := range wants {
		if got, err := lines(format, options, graph, results...); err != nil || got != want {
			t.Errorf("got %v and\n%swant\n%s", err, got, want)
		}
	}
}

func TestEveryShapeOfResultInEachFormat(t *testing.T) {
	expectLines(t, sinks.LineOptions{Batch: true}, []modules.Module{indexer, node("undeclared")}, sample(), map[sinks.Format]string{
		sinks.JSON: `{"frame":0,"batch":"card","status":"damaged","cause":"torn"}
{"frame":1,"batch":"card","status":"ok","device":"cpu","indexed":true,"score":0.1234567891,"tries":2,"note":"=1+1\n","misfits":[1.5,null,null],` +
			`"lattices":[{"basis":[[0.1,2],[3,4]],"kind":"P 1"},{"basis":[[5,6],[7,8]],"kind":"C"}],"shift":{"x":-2},"photons":9223372036854775809}
{"frame":2,"batch":"card","status":"ok","device":"cpu","indexed":false,"score":null,"tries":null,"note":"","misfits":[],"lattices":[],"shift":{"x":0},"photons":0}
{"frame":3,"batch":"card","status":"ok","device":"cpu"}
{"end_of_series":true,"last_frame":3,"batch":"card","photons":99}
`,
		sinks.CSV: `frame,batch,status,device,cause,indexed,score,tries,note,misfits,lattices,lattices_basis,lattices_kind,shift_x,photons
0,card,damaged,,torn,,,,,,,,,,
1,card,ok,cpu,,true,0.1234567891,2,"""=1+1\n""",1.5 NaN +Inf,2,0.1 2 3 4 5 6 7 8,"""P 1"" ""C""",-2,9223372036854775809
2,card,ok,cpu,,false,,,,,0,,,0,0
3,card,ok,cpu,,,,,,,,,,,
`,
		sinks.Table: `  frame  batch             status   device    indexed          score     tries      note  lattices        shift_x   photons
      0  card              damaged  torn
      1  card              ok       cpu          true      0.1234568         2  "=1+1\n"         2             -2  9223372036854775809
      2  card              ok       cpu         false              -         -         -         0              0         0
      3  card              ok       cpu             -              -         -         -         -              -         -
`,
	})
}

func TestClashingNamesAllArriveAndTheFirstKeepsItsOwn(t *testing.T) {
	box := detector.Regions{Regions: []detector.Region{{Name: "a"}}}
	graph := []modules.Module{
		node(`=my "own"`, modules.Result{Value: 0, Name: "hit"}, modules.Result{Value: "", Name: "frame"}, modules.Result{Value: 0.0, Name: "blur"}),
		box, detector.Spots{}, detector.Spots{}, box,
	}
	result := resultOf(0, of(`=my "own"`, 1), of(`=my "own"`, "-f"), of(`=my "own"`, 0.5), of("regions", detector.RegionSums{{Region: box.Regions[0], Sum: 2}}),
		of("spots2", detector.SpotList{Strong: 3}), of("regions2", detector.RegionSums{{Region: box.Regions[0], Sum: 4}}))
	expectLines(t, sinks.LineOptions{}, graph, []*baton.Result{result}, map[sinks.Format]string{
		sinks.JSON: `{"frame":0,"status":"ok","device":"cpu","regions":[{"name":"a","sum":2,"count":0,"saturated":0,"max":null,"x":0,"y":0}],` +
			`"=my \"own\".hit":1,"=my \"own\".frame":"-f","blur":0.5,"spots2.strong":3,"spots2.spots":0,"spots2.hit":false,"spots2.resolution":null,` +
			`"regions2.regions":[{"name":"a","sum":4,"count":0,"saturated":0,"max":null,"x":0,"y":0}]}` + "\n",
		sinks.CSV: `frame,status,device,strong,spots,hit,resolution,a sum,a count,a saturated,a max,a x,a y,cause,"'=my ""own"".hit","'=my ""own"".frame",blur,` +
			`spots2.strong,spots2.spots,spots2.hit,spots2.resolution,regions2.a sum,regions2.a count,regions2.a saturated,regions2.a max,regions2.a x,regions2.a y
0,ok,cpu,,,,,2,0,0,,0,0,,1,'-f,0.5,3,0,false,,4,0,0,,0,0
`,
	})
}

func TestLinesAreMarkedWithNewSettings(t *testing.T) {
	level := func(name, unit string) modules.Module {
		return node("probe", modules.Result{Value: 0, Name: name, Unit: unit})
	}
	graph := []modules.Module{level("level", "m")}
	changedTo := func(module modules.Module) []*baton.Result {
		return []*baton.Result{resultOf(0, of("probe", 5)), reconfigured(resultOf(1, of("probe", 6)), 1, module)}
	}
	expectLines(t, sinks.LineOptions{}, graph, changedTo(level("depth", "m")), map[sinks.Format]string{
		sinks.JSON: `{"frame":0,"status":"ok","device":"cpu","level":5}
{"frame":1,"status":"ok","device":"cpu","depth":6,"settings":1}
`,
		sinks.Table: `  frame  status   device       level
      0  ok       cpu              5
  frame  settings  status   device       depth
      1         1  ok       cpu              6
`,
	})
	marked := sinks.LineOptions{Settings: true}
	expectLines(t, marked, graph, changedTo(graph[0]), map[sinks.Format]string{sinks.CSV: "frame,status,device,cause,level,settings\n0,ok,cpu,,5,0\n1,ok,cpu,,6,1\n"})
	for _, c := range []struct {
		options sinks.LineOptions
		module  modules.Module
		want    string
	}{{sinks.LineOptions{}, graph[0], "LineOptions.Settings"}, {marked, level("depth", "m"), "changes the columns"}, {marked, level("level", "mm"), "their units"}} {
		got, err := lines(sinks.CSV, c.options, graph, changedTo(c.module)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Count(got, "\n") != 2 {
			t.Errorf("want %q, and got %v with\n%s", c.want, err, got)
		}
	}
}

func TestAMistakenDeclarationIsAnError(t *testing.T) {
	box := modules.Result{Value: []lattice{}, Name: "cells", Labels: []string{"a"}}
	for want, c := range map[string]struct {
		declared modules.Result
		value    any
	}{
		"probe: the result float64: it is not a struct":                         {modules.Result{Value: 1.5}, nil},
		"probe declares a result of type sinks_test.lattice, and gave a *sinks": {modules.Result{Value: lattice{}}, &lattice{}},
		"probe declares 1 labels, and gave 2 records":                           {box, make([]lattice, 2)},
		"probe declares a View that gives a int, and it gave a string": {modules.Result{Value: 0, Name: "x", View: func(value any) any {
			return []any{0, "one"}[value.(int)]
		}}, 1},
	} {
		_, err := lines(sinks.JSON, sinks.LineOptions{}, []modules.Module{node("probe", c.declared)}, resultOf(0, of("probe", c.value)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, and got %v", want, err)
		}
	}
}

func TestSumsOfIntegersStayExactAndFractionsWidenTheTable(t *testing.T) {
	graph := []modules.Module{detector.Preprocess{}}
	whole := resultOf(0, of("preprocess", detector.Stats{Valid: 9, Min: -3, Max: 2e9, Sum: 1<<53 + 1}))
	float := resultOf(1, of("preprocess", detector.Stats{Valid: 9, Float: true, FloatMin: -0.125, FloatMax: 7, FloatSum: 12.3456789}))
	expectLines(t, sinks.LineOptions{}, graph, []*baton.Result{float, whole}, map[sinks.Format]string{
		sinks.JSON: `{"frame":1,"status":"ok","device":"cpu","masked":0,"error":0,"saturated":0,"min":-0.125,"max":7,"sum":12.3456789}
{"frame":0,"status":"ok","device":"cpu","masked":0,"error":0,"saturated":0,"min":-3,"max":2000000000,"sum":9007199254740993}
`,
		sinks.Table: `  frame  status   device      masked     error  saturated            min            max            sum
      1  ok       cpu              0         0          0         -0.125              7       12.34568
      0  ok       cpu              0         0          0             -3     2000000000  9007199254740993
`,
	})
}
