package settings

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/modules"
)

// A field leads to a setting of type T, through the structs of a module.
type field[T any] []modules.Setting

// fieldsOf returns all of a module's settings of a type.
func fieldsOf[T any](module modules.Module) []field[T] {
	return field[T]{}.within(modules.SettingsOf(modules.Entry{Module: module}.Type()))
}

func (f field[T]) within(settings []modules.Setting) (fields []field[T]) {
	for _, setting := range settings {
		if inner := append(slices.Clip(f), setting); setting.Field.Type == reflect.TypeFor[T]() {
			fields = append(fields, inner)
		} else {
			fields = append(fields, inner.within(setting.Members())...)
		}
	}
	return fields
}

func (f field[T]) path() string {
	names := make([]string, len(f))
	for i, setting := range f {
		names[i] = setting.Name
	}
	return strings.Join(names, ".")
}

// get reports false if a pointer on the way is nil.
func (f field[T]) get(module modules.Module) (setting T, ok bool) {
	value := reflect.ValueOf(module)
	for _, step := range f {
		if value = reflect.Indirect(value); !value.IsValid() {
			return setting, false
		}
		value = value.FieldByIndex(step.Field.Index)
	}
	return value.Interface().(T), true
}

// set returns a copy of the module, and of all that lies on the way to a field that it has.
func (f field[T]) set(module modules.Module, setting T) modules.Module {
	return f.replace(reflect.ValueOf(module), setting).Interface().(modules.Module)
}

func (f field[T]) replace(value reflect.Value, setting T) reflect.Value {
	if len(f) == 0 {
		return reflect.ValueOf(setting)
	}
	copied := reflect.New(pointee(value.Type()))
	copied.Elem().Set(reflect.Indirect(value))
	inner := copied.Elem().FieldByIndex(f[0].Field.Index)
	inner.Set(f[1:].replace(inner, setting))
	if value.Kind() == reflect.Pointer {
		return copied
	}
	return copied.Elem()
}

// holder returns the table that would have the field's key, among those of a module's. It may be nil.
func (f field[T]) holder(t table) (holder table, key string) {
	for _, step := range f[:len(f)-1] {
		t, _ = t[step.Name].(table)
	}
	return t, f[len(f)-1].Name
}
