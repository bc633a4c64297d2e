// Package schema compiles the declaration of a module's result into fields that read its values.
package schema

import (
	"fmt"
	"math"
	"reflect"
	"strings"
)

// A Kind is what a field holds.
type Kind uint8

// The kinds. A Record has members, and a List has any number of records.
const (
	Bool Kind = iota
	Int
	Uint
	Float
	Text
	Record
	List
)

// An Output is a set of the places that results go to.
type Output uint8

// The outputs.
const (
	JSON Output = 1 << iota
	CSV
	Table
	File
	Report
)

// Varying is the one dimension of a slice.
const Varying = -1

// A Field is one named part of a result.
type Field struct {
	Name, Unit, Help string
	Kind             Kind

	// Dims are those of an array of scalars, and Members the fields of a record or of a list's.
	Dims    []int
	Members []*Field

	// Omitted says that the module's settings leave the field unfilled.
	Omitted bool

	// Counted says that lines give only the length of a list.
	Counted bool

	// Whole says that a float is mostly a count, and is then written as an integer. Its value may be an integer too.
	Whole bool

	// Width is the least in a table. Digits are significant ones, Decimals those after the point,
	// and each is -1 if it is not set. Bits is the size of a float.
	Width, Digits, Decimals, Bits int

	hidden  Output
	index   []int
	unknown *float64
}

// Shows reports whether the field goes to an output.
func (f *Field) Shows(output Output) bool { return !f.Omitted && f.hidden&output == 0 }

// Hides reports whether the field's tags keep it from all of some outputs.
func (f *Field) Hides(outputs Output) bool { return f.hidden&outputs == outputs }

// Scalar reports whether the field is one number, truth value or text.
func (f *Field) Scalar() bool { return f.Kind < Record && f.Dims == nil }

// Marks reports whether some number stands for an unknown value.
func (f *Field) Marks() bool { return f.unknown != nil }

// In returns the field of a record. It is the zero Value if either is unknown.
func (f *Field) In(record reflect.Value) reflect.Value {
	for _, i := range f.index {
		if !record.IsValid() {
			break
		}
		record = record.Field(i)
	}
	return f.Known(record)
}

// Known returns the field's value, or an element of it, with no pointer. It is the zero Value if that is unknown.
func (f *Field) Known(value reflect.Value) reflect.Value {
	if value.Kind() == reflect.Interface {
		if value = value.Elem(); !reflect.Indirect(value).CanInt() && !reflect.Indirect(value).CanFloat() {
			return reflect.Value{}
		}
	}
	if value.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	if f.Kind == Float || f.unknown != nil {
		if number, ok := Number(value); ok && (math.IsNaN(number) || f.unknown != nil && number == *f.unknown) {
			return reflect.Value{}
		}
	}
	return value
}

// Elements gives each scalar of the field's value to use, row by row. An array of fixed size that is
// unknown has as many, each the zero Value.
func (f *Field) Elements(value reflect.Value, use func(reflect.Value)) {
	f.elements(value, f.Dims, use)
}

func (f *Field) elements(value reflect.Value, dims []int, use func(reflect.Value)) {
	switch {
	case len(dims) == 0:
		use(f.Known(value))
	case !value.IsValid():
		for range dims[0] {
			f.elements(value, dims[1:], use)
		}
	default:
		for i := range value.Len() {
			f.elements(value.Index(i), dims[1:], use)
		}
	}
}

// Number returns a number as a float, and a truth value as 0 or 1.
func Number(value reflect.Value) (number float64, ok bool) {
	switch {
	case value.CanFloat():
		return value.Float(), true
	case value.CanInt():
		return float64(value.Int()), true
	case value.CanUint():
		return float64(value.Uint()), true
	case value.Kind() == reflect.Bool && value.Bool():
		return 1, true
	}
	return 0, value.Kind() == reflect.Bool
}

// Type names the field's type for people, as in "number[3][3]".
func (f *Field) Type() string {
	var text strings.Builder
	text.WriteString([...]string{"bool", "integer", "integer", "number", "text", "record", "list"}[f.Kind])
	for _, length := range f.Dims {
		if length == Varying {
			text.WriteString("[]")
		} else {
			fmt.Fprintf(&text, "[%d]", length)
		}
	}
	return text.String()
}

// A Path leads from a result's value through records to a field.
type Path []*Field

// Last returns the field that the path leads to.
func (p Path) Last() *Field { return p[len(p)-1] }

// Name joins the names along the path.
func (p Path) Name(separator string) string {
	names := make([]string, len(p))
	for i, field := range p {
		names[i] = field.Name
	}
	return strings.Join(names, separator)
}

// In is [Field.In] along the path.
func (p Path) In(record reflect.Value) reflect.Value {
	for _, field := range p {
		record = field.In(record)
	}
	return record
}

// Leaves returns the paths to all fields but records that go to an output. It does not enter lists.
func Leaves(fields []*Field, output Output) (paths []Path) {
	for _, field := range fields {
		switch {
		case !field.Shows(output):
		case field.Kind == Record:
			for _, rest := range Leaves(field.Members, output) {
				paths = append(paths, append(Path{field}, rest...))
			}
		default:
			paths = append(paths, Path{field})
		}
	}
	return paths
}
