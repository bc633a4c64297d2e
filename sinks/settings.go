package sinks

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
)

// settingsOf writes a graph as TOML, with defaults spelled out, since a later version's may differ.
func settingsOf(graph []modules.Module) (string, error) {
	var text strings.Builder
	for _, module := range graph {
		settings := reflect.Indirect(reflect.ValueOf(modules.AsNode(module).Module))
		if settings.Kind() != reflect.Struct {
			continue
		}
		table, err := toml.Marshal(map[string][]any{strings.ToLower(settings.Type().Name()): {recordable(settings)}})
		if err != nil {
			return "", fmt.Errorf("cannot record the settings: %w", err)
		}
		text.Write(append(table, '\n'))
	}
	return text.String(), nil
}

// reconfigured is [catalogue.after], with the new settings as TOML.
func (c *catalogue) reconfigured(settings baton.Settings) (next *catalogue, text string, err error) {
	if next, err = c.after(settings); next != nil {
		text, err = settingsOf(next.graph)
	}
	if err != nil {
		return nil, "", err
	}
	return next, text, nil
}

// recordable returns a struct of a module's tagged settings and its other scalars. The rest may be
// functions or whole pictures.
func recordable(settings reflect.Value) any {
	var fields []reflect.StructField
	var values []reflect.Value
	for _, field := range reflect.VisibleFields(settings.Type()) {
		kind := field.Type.Kind()
		scalar := kind <= reflect.Float64 && kind != reflect.Uintptr || kind == reflect.String
		if value, err := settings.FieldByIndexErr(field.Index); err == nil && value.CanInterface() && (scalar || field.Tag.Get("toml") != "") {
			fields, values = append(fields, reflect.StructField{Name: field.Name, Type: field.Type, Tag: field.Tag}), append(values, value)
		}
	}
	filled := reflect.New(reflect.StructOf(fields)).Elem()
	for i, value := range values {
		if filled.Field(i).Set(value); value.IsZero() {
			setDefault(filled.Field(i), fields[i].Tag.Get("default"))
		}
	}
	return filled.Interface()
}

func setDefault(field reflect.Value, text string) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && (field.CanInt() || field.CanUint() || field.CanFloat()) {
		field.Set(reflect.ValueOf(number).Convert(field.Type()))
	} else if field.Kind() == reflect.String {
		field.SetString(text)
	}
}
