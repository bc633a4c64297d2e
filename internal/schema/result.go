package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Declaration has the fields of a modules.Result, which explains them.
type Declaration struct {
	Value            any
	Name, Unit, Help string
	Series           bool
	Labels           []string
	Omit             []string
	View             func(value any) any
}

// A Result is a compiled declaration.
type Result struct {
	Declaration

	// Type is that of the module's values. Fields are in what [Result.Shown] makes of one, a ShownType.
	Type, ShownType reflect.Type
	Fields          []*Field
}

// Compile checks a declaration and makes its fields.
func Compile(declared Declaration) (*Result, error) {
	r := &Result{Declaration: declared, Type: reflect.TypeOf(declared.Value)}
	if r.Type == nil {
		return nil, errors.New("a result has no Value to give its type")
	}
	if err := r.compile(); err != nil {
		return nil, fmt.Errorf("the result %v: %w", r.Type, err)
	}
	return r, nil
}

func (r *Result) compile() (err error) {
	r.ShownType = reflect.TypeOf(r.Shown(r.Value))
	switch shown := r.ShownType; {
	case shown == nil:
		return errors.New("its View gives nil")
	case r.Name != "":
		field := &Field{Name: r.Name}
		err = field.describe(shown, "", place{})
		field.Unit, field.Help, r.Fields = r.Unit, r.Help, []*Field{field}
	case Pointee(shown).Kind() == reflect.Struct:
		r.Fields, err = membersOf(Pointee(shown), place{})
	default:
		return errors.New("it is not a struct, so it needs a Name")
	}
	if err != nil {
		return err
	}
	if r.Labels != nil && (r.Name == "" || r.Fields[0].Kind != List) {
		return errors.New("it has Labels, and is not a list of records")
	}
	for i, label := range r.Labels {
		if label == "" {
			return fmt.Errorf("label %d is empty", i+1)
		}
	}
	for _, name := range r.Omit {
		field := r.find(name)
		if field == nil {
			return fmt.Errorf("it has no field %q to omit", name)
		}
		field.Omitted = true
	}
	return nil
}

func (r *Result) find(path string) (found *Field) {
	fields := r.Fields
	for name := range strings.SplitSeq(path, ".") {
		i := slices.IndexFunc(fields, func(f *Field) bool { return f.Name == name })
		if i < 0 {
			return nil
		}
		found, fields = fields[i], fields[i].Members
	}
	return found
}

// Shown returns what the outputs show of one of the module's values.
func (r *Result) Shown(value any) any {
	if r.View != nil {
		return r.View(value)
	}
	return value
}
