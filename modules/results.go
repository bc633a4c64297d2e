package modules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/schema"
)

// A Result declares one type of the values that a module measures. Sinks, workers and reports work
// from it. A module declares its results by having a method Results() []Result, and most need only
//
//	type Focus struct {
//		Blur  float64 `result:"blur" unit:"pixel" help:"Width of an edge."`
//		Sharp bool    `result:"sharp" help:"Whether the frame is in focus."`
//	}
//
//	func (Focusing) Results() []modules.Result { return []modules.Result{{Value: Focus{}}} }
//
// A field is a bool, a number or a string; a slice of those, or an array of any rank; a struct of
// fields; or a slice of such structs, which is a list of records. NaN and a nil pointer are unknown.
// docs/results.md lists the other tags.
type Result struct {
	// Value is any value of the type. The type tells a module's results apart.
	Value any

	// Name, Unit and Help are the tags of a value that is not a struct. A Name gathers a struct's fields under it.
	Name, Unit, Help string

	// Series marks a value that is given at the end of a series, and not for each frame.
	Series bool

	// Labels names the records of a list that always has the same ones, so that each gets columns of its own.
	Labels []string

	// Omit names the fields that the module's settings leave unfilled, as [Field.Name] does.
	Omit []string

	// View, if set, makes what is shown of a value, always of one type, whose tags then count.
	// It serves for figures that follow from others.
	View func(value any) any
}

// A Field is one part of a result.
type Field struct {
	// Name has those of the records that the field is in before it, with dots.
	Name string

	// Type is bool, integer, number or text, with any dimensions as in number[3][3]; or record or list.
	Type string

	Unit, Help string

	// Omitted says that the module's settings leave it unfilled.
	Omitted bool
}

// Fields lists the parts of a result, each record before its members.
func (r Result) Fields() ([]Field, error) {
	compiled, err := schema.Compile(schema.Declaration(r))
	if err != nil {
		return nil, err
	}
	return listFields("", compiled.Fields), nil
}

func listFields(prefix string, fields []*schema.Field) (all []Field) {
	for _, f := range fields {
		all = append(all, Field{Name: prefix + f.Name, Type: f.Type(), Unit: f.Unit, Help: f.Help, Omitted: f.Omitted})
		all = append(all, listFields(prefix+f.Name+".", f.Members)...)
	}
	return all
}

// ResultsOf returns the results that a module declares, or else its steps do, or what is wrong with them.
func ResultsOf(module Module) ([]Result, error) {
	compiled, err := compiledResults(module)
	var results []Result
	for _, result := range compiled {
		results = append(results, Result(result.Declaration))
	}
	return results, err
}

func declaredResults(module Module) (results []Result) {
	if declared, ok := module.(interface{ Results() []Result }); ok {
		return declared.Results()
	}
	if expander, ok := module.(Expander); ok {
		for _, part := range expander.Expand() {
			if declared, ok := part.(interface{ Results() []Result }); ok {
				results = append(results, declared.Results()...)
			}
		}
	}
	return results
}

func compiledResults(module Module) (all []*schema.Result, err error) {
	type column struct {
		heading string // as in CSV, which joins a record's name to its members'
		series  bool
	}
	taken := map[column]bool{}
	for _, declared := range declaredResults(AsNode(module).Module) {
		result, err := schema.Compile(schema.Declaration(declared))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(r *schema.Result) bool { return r.Type == result.Type && r.Series == result.Series }) {
			return nil, fmt.Errorf("two results are of type %v: give each a type of its own", result.Type)
		}
		for _, field := range listFields("", result.Fields) {
			name := column{strings.ReplaceAll(field.Name, ".", "_"), result.Series}
			if taken[name] {
				return nil, fmt.Errorf("two results are named %q", name.heading)
			}
			taken[name] = true
		}
		all = append(all, result)
	}
	return all, nil
}

// conditionOf returns the test of a module's boolean result. field is empty if the module has just one.
// The error lists the boolean results that it has. A result that is unknown does not hold.
func conditionOf(module Module, field string) (test func(value any) (holds, applies bool), err error) {
	results, err := compiledResults(module)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, result := range results {
		for _, path := range schema.Leaves(result.Fields, 0) {
			if result.Series || path.Last().Kind != schema.Bool || !path.Last().Scalar() {
				continue
			}
			if names = append(names, path.Name(".")); field == "" || field == path.Name(".") {
				test = testOf(result, path)
			}
		}
	}
	switch {
	case names == nil:
		return nil, errors.New("it declares no result that is true or false")
	case test == nil:
		return nil, fmt.Errorf("it has no result %q that is true or false, only %s", field, strings.Join(names, ", "))
	case field == "" && len(names) > 1:
		return nil, fmt.Errorf("it has several results that are true or false: name one of %s", strings.Join(names, ", "))
	}
	return test, nil
}

func testOf(result *schema.Result, path schema.Path) func(value any) (holds, applies bool) {
	return func(value any) (holds, applies bool) {
		if reflect.TypeOf(value) != result.Type {
			return false, false
		}
		shown := result.Shown(value)
		if reflect.TypeOf(shown) != result.ShownType {
			return false, true
		}
		truth := path.In(reflect.Indirect(reflect.ValueOf(shown)))
		return truth.IsValid() && truth.Bool(), true
	}
}
