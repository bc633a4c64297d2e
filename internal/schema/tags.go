package schema

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxDepth stops the walk through a type that refers to itself.
const maxDepth = 8

// A name has no dot, space or slash, so the outputs can join names with those.
var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

var outputNames = map[string]Output{"json": JSON, "csv": CSV, "table": Table, "file": File, "report": Report}

// A place is where in a result a field lies.
type place struct {
	depth  int
	listed bool
}

// Pointee returns the type that a pointer points to, and any other type as it is.
func Pointee(kind reflect.Type) reflect.Type {
	if kind.Kind() == reflect.Pointer {
		return kind.Elem()
	}
	return kind
}

// membersOf returns the tagged fields of a struct, with those of the structs that it embeds.
func membersOf(kind reflect.Type, at place) (members []*Field, err error) {
	if at.depth++; at.depth > maxDepth {
		return nil, fmt.Errorf("records nest more than %d deep", maxDepth)
	}
	for _, member := range reflect.VisibleFields(kind) {
		name := member.Tag.Get("result")
		if name == "" || name == "-" {
			continue
		}
		field := &Field{Name: name, index: member.Index}
		if err := errors.Join(reachable(kind, member), field.describe(member.Type, member.Tag, at)); err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
		if slices.ContainsFunc(members, func(other *Field) bool { return other.Name == name }) {
			return nil, fmt.Errorf("two fields are named %q", name)
		}
		members = append(members, field)
	}
	if members == nil {
		return nil, fmt.Errorf(`%v has no field with a tag such as result:"name"`, kind)
	}
	return members, nil
}

func reachable(kind reflect.Type, member reflect.StructField) error {
	for _, i := range member.Index[:len(member.Index)-1] {
		if kind = kind.Field(i).Type; kind.Kind() == reflect.Pointer {
			return errors.New("its struct is embedded by a pointer")
		}
	}
	if !member.IsExported() {
		return errors.New("it is not exported")
	}
	return nil
}

func (f *Field) describe(kind reflect.Type, tag reflect.StructTag, at place) error {
	if !plainName.MatchString(f.Name) {
		return fmt.Errorf("the name %q is not a letter followed by letters, digits and underscores", f.Name)
	}
	if kind == reflect.TypeFor[any]() && tag.Get("whole") != "" { // an integer or a float, since a float cannot hold every int64
		kind = reflect.TypeFor[float64]()
	}
	if err := f.shape(kind, at); err != nil {
		return err
	}
	return f.readTags(tag)
}

func (f *Field) shape(whole reflect.Type, at place) (err error) {
	kind := Pointee(whole)
	for ; (kind.Kind() == reflect.Array || kind.Kind() == reflect.Slice) && len(f.Dims) < maxDepth; kind = kind.Elem() {
		if kind.Kind() == reflect.Slice {
			f.Dims = append(f.Dims, Varying)
		} else {
			f.Dims = append(f.Dims, kind.Len())
		}
	}
	if f.Dims != nil {
		kind = Pointee(kind)
	}
	varies, zero := slices.Contains(f.Dims, Varying), reflect.Zero(kind)
	switch isStruct := kind.Kind() == reflect.Struct; {
	case slices.Contains(f.Dims, 0):
		return fmt.Errorf("a %v has no elements", whole)
	case len(f.Dims) > 1 && (varies || isStruct):
		return fmt.Errorf("a %v has several dimensions, so it must be an array of scalars: make a list of records of it", whole)
	case at.listed && (varies || isStruct && f.Dims != nil):
		return fmt.Errorf("a list's records have one size, so they cannot hold a %v", whole)
	case isStruct:
		if f.Kind = Record; f.Dims != nil {
			f.Kind, f.Dims, at.listed = List, nil, true
		}
		f.Members, err = membersOf(kind, at)
	case kind.Kind() == reflect.Bool:
		f.Kind = Bool
	case kind.Kind() == reflect.String:
		f.Kind = Text
	case zero.CanInt():
		f.Kind = Int
	case zero.CanUint():
		f.Kind = Uint
	case zero.CanFloat():
		f.Kind, f.Bits = Float, kind.Bits()
	default:
		return fmt.Errorf("a %v cannot be a result", whole)
	}
	return err
}

func (f *Field) readTags(tag reflect.StructTag) error {
	f.Unit, f.Help = tag.Get("unit"), tag.Get("help")
	for name := range strings.FieldsFuncSeq(tag.Get("hide"), func(r rune) bool { return r == ',' || r == ' ' }) {
		if outputNames[name] == 0 {
			return fmt.Errorf("the tag hide has %q: want json, csv, table, file or report", name)
		}
		f.hidden |= outputNames[name]
	}
	if text, ok := tag.Lookup("unknown"); ok {
		marker, err := strconv.ParseFloat(text, 64)
		if err != nil || f.Kind != Int && f.Kind != Uint && f.Kind != Float {
			return fmt.Errorf("the tag unknown is %q: want a number, on a field of numbers", text)
		}
		if f.Bits == 32 {
			marker = float64(float32(marker))
		}
		f.unknown = &marker
	}
	if text, ok := tag.Lookup("lines"); ok {
		if f.Counted = true; text != "count" || f.Kind != List {
			return fmt.Errorf("the tag lines is %q: want count, on a list of records", text)
		}
	}
	if text, ok := tag.Lookup("whole"); ok {
		if f.Whole = true; text != "true" || f.Kind != Float {
			return fmt.Errorf("the tag whole is %q: want true, on a field of floats", text)
		}
	}
	return errors.Join(readCount(tag, "width", &f.Width), readCount(tag, "digits", &f.Digits), readCount(tag, "decimals", &f.Decimals))
}

func readCount(tag reflect.StructTag, key string, count *int) error {
	text, ok := tag.Lookup(key)
	if *count = -1; !ok {
		return nil
	}
	number, err := strconv.ParseUint(text, 10, 8)
	if *count = int(number); err != nil {
		return fmt.Errorf("the tag %s is %q: want 0 to 255", key, text)
	}
	return nil
}
