package modules

import (
	"math"
	"slices"
	"strings"
	"testing"
)

type declaring []Result

func (declaring) Output([]Image) (Image, error) { return Image{}, nil }
func (declaring) Plan(*Step) error              { return nil }
func (d declaring) Results() []Result           { return d }

type verdict struct {
	Good  bool `result:"good"`
	Inner *struct {
		Fine bool `result:"fine"`
	} `result:"inner"`
	Flags [2]bool `result:"flags"`
}

func TestAConditionTestsOneBooleanResult(t *testing.T) {
	module := declaring{{Value: verdict{}}, {Value: 0.0, Name: "level"}, {Value: false, Name: "done", Series: true}}
	good, err := conditionOf(Node{Module: module}, "good")
	if err != nil {
		t.Fatal(err)
	}
	fine, _ := conditionOf(module, "inner.fine")
	only, _ := conditionOf(declaring{{Value: false, Name: "bright"}}, "")
	for i, c := range []struct {
		test           func(any) (bool, bool)
		value          any
		holds, applies bool
	}{
		{good, verdict{Good: true}, true, true}, {good, verdict{}, false, true}, {good, math.Pi, false, false}, {good, nil, false, false},
		{fine, verdict{Good: true}, false, true}, {only, true, true, true},
	} {
		if holds, applies := c.test(c.value); holds != c.holds || applies != c.applies {
			t.Errorf("case %d gives %v, %v", i, holds, applies)
		}
	}
	for _, field := range []string{"", "level", "flags", "done"} {
		if _, err := conditionOf(module, field); err == nil || !strings.HasSuffix(err.Error(), " good, inner.fine") {
			t.Errorf("%q gives %v", field, err)
		}
	}
	if _, err := conditionOf(declaring{}, ""); err == nil {
		t.Error("a module with no results has a condition")
	}
}

type (
	lattice struct {
		Basis [3][3]float64 `result:"basis" unit:"angstrom" help:"Rows."`
	}
	endless struct {
		Next *endless `result:"next"`
	}
)

func TestFieldsAreListedWithTheirTypes(t *testing.T) {
	type indexed struct {
		lattice
		All     []lattice `result:"all"`
		Counts  []uint8   `result:"counts"`
		Private string
	}
	got, err := Result{Value: &indexed{}, Omit: []string{"all.basis"}}.Fields()
	want := []Field{
		{"basis", "number[3][3]", "angstrom", "Rows.", false}, {Name: "all", Type: "list"},
		{"all.basis", "number[3][3]", "angstrom", "Rows.", true}, {Name: "counts", Type: "integer[]"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadDeclarationsAreRefused(t *testing.T) {
	for want, module := range map[string]declaring{
		"has no Value":                    {{Name: "x"}},
		"needs a Name":                    {{Value: 1.5}},
		`the name "a b"`:                  {{Value: 1.5, Name: "a b"}},
		"has no field with a tag":         {{Value: struct{ X int }{}}},
		"map[int]int cannot be a result":  {{Value: map[int]int{}, Name: "x"}},
		"make a list of records":          {{Value: [][]int{}, Name: "x"}},
		"has no elements":                 {{Value: [0]int{}, Name: "x"}},
		"nest more than":                  {{Value: endless{}}},
		`no field "cell" to omit`:         {{Value: lattice{}, Omit: []string{"cell"}}},
		"has Labels":                      {{Value: lattice{}, Labels: []string{"a"}}},
		"its View gives nil":              {{Value: 1, View: func(any) any { return nil }}},
		"two results are of type float64": {{Value: 1.0, Name: "a"}, {Value: 1.0, Name: "b"}},
		`two results are named "basis"`:   {{Value: lattice{}}, {Value: 1, Name: "basis"}},
		`are named "cell_basis"`:          {{Value: lattice{}, Name: "cell"}, {Value: 1, Name: "cell_basis"}},
		"x: it is not exported": {{Value: struct {
			x int `result:"x"`
		}{}}},
		`two fields are named "x"`: {{Value: struct {
			A, B int `result:"x"`
		}{}}},
		`hide has "xml"`: {{Value: struct {
			A int `result:"a" hide:"csv,xml"`
		}{}}},
		"on a field of numbers": {{Value: struct {
			A string `result:"a" unknown:"0"`
		}{}}},
		"cannot hold a []int": {{Name: "list", Value: []struct {
			A []int `result:"a"`
		}{}}},
	} {
		if _, err := ResultsOf(module); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, and got %v", want, err)
		}
	}
}

func TestNodesGetTheirDefaultNames(t *testing.T) {
	got := NamesOf([]Module{declaring{}, Node{Name: "declaring2", Module: declaring{}}, &Node{Module: &declaring{}}})
	if want := []string{"declaring", "declaring2", "declaring3"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
