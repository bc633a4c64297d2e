package settings

import (
	"encoding"
	"encoding/json"
	"errors"
	"math"
	"reflect"

	"github.com/pixelbaton/baton/modules"
)

// A table is a JSON object.
type table = map[string]any

// tableOf spells out a struct of settings, or a pointer to one.
func tableOf(settings any) table {
	value, t := reflect.Indirect(reflect.ValueOf(settings)), table{}
	for _, setting := range modules.SettingsOf(value.Type()) {
		if field := value.FieldByIndex(setting.Field.Index); field.IsZero() && setting.Default != "" {
			t[setting.Name] = literal(setting.Default, field.Type())
		} else {
			t[setting.Name] = plain(field)
		}
	}
	return t
}

// plain returns nil for what JSON cannot hold.
func plain(value reflect.Value) any {
	if !reflect.Indirect(value).IsValid() {
		return nil
	}
	if marshaler, ok := value.Interface().(encoding.TextMarshaler); ok {
		if text, err := marshaler.MarshalText(); err == nil {
			return string(text)
		}
		return nil
	}
	value = reflect.Indirect(value)
	switch kind := value.Kind(); {
	case kind == reflect.Struct:
		return tableOf(value.Interface())
	case kind == reflect.Slice || kind == reflect.Array:
		list := make([]any, value.Len())
		for i := range list {
			list[i] = plain(value.Index(i))
		}
		return list
	case kind == reflect.Bool:
		return value.Bool()
	case kind == reflect.String:
		return value.String()
	case value.CanInt() || value.CanUint() || value.CanFloat():
		if number := value.Convert(reflect.TypeFor[float64]()).Float(); !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number
		}
	}
	return nil
}

// literal reads the text of a tag as a value for a setting of a type.
func literal(text string, kind reflect.Type) (value any) {
	if isText(kind) || json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

func isText(kind reflect.Type) bool {
	kind = pointee(kind)
	return kind.Kind() == reflect.String || reflect.PointerTo(kind).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func pointee(kind reflect.Type) reflect.Type {
	if kind.Kind() == reflect.Pointer {
		return kind.Elem()
	}
	return kind
}

// clone copies a table and those within it. Lists are shared.
func clone(t table) table {
	copied := make(table, len(t))
	for key, value := range t {
		if inner, ok := value.(table); ok {
			value = clone(inner)
		}
		copied[key] = value
	}
	return copied
}

// patchOf returns a value of a patch as a table. Null stands for a null at each key that is shown.
func patchOf(value any, shown table) (table, error) {
	patch, ok := value.(table)
	switch {
	case ok:
		return patch, nil
	case value != nil:
		return nil, errors.New("it must be a table of settings, in curly brackets, or null")
	}
	patch = table{}
	for key := range shown {
		patch[key] = nil
	}
	return patch, nil
}

// changesOf returns a patch without the values that are shown already.
func changesOf(patch, shown table) table {
	changes := table{}
	for key, value := range patch {
		old, known := shown[key]
		inner, isTable := value.(table)
		if oldInner, wasTable := old.(table); isTable && wasTable {
			if inner = changesOf(inner, oldInner); len(inner) > 0 {
				changes[key] = inner
			}
		} else if !known || !same(value, old) {
			changes[key] = value
		}
	}
	return changes
}

// same compares values as they come back from JSON, which mends text that is not UTF-8.
func same(a, b any) bool {
	decoded := func(value any) (back any, ok bool) {
		text, err := json.Marshal(value)
		ok = err == nil && json.Unmarshal(text, &back) == nil
		return back, ok
	}
	a, okA := decoded(a)
	b, okB := decoded(b)
	return okA && okB && reflect.DeepEqual(a, b)
}
