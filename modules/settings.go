package modules

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Setting is a field of a module, as its tags declare it.
type Setting struct {
	Name, Help string

	// Min, Max and Default are as the tags spell them, or empty. A field that is zero stands for the
	// default, so one that could be meant as zero and has another default is a pointer.
	Min, Max, Default string
	Enum              []string

	// Path says that the value names a file, relative to the pipeline file.
	Path bool

	Field reflect.StructField
}

// SettingsOf lists the exported fields of a struct type that have a toml tag, such as
//
//	Radius float64 `toml:"radius" help:"In pixels." min:"0.3" max:"4" default:"1"`
//	Method string  `toml:"method" help:"How to do it." enum:"best,fast" default:"best"`
//
// A setting is a bool, a number, a string, an [encoding.TextUnmarshaler], a struct of settings, or a
// pointer, slice or array of those. The tag type:"path" marks the name of a file.
func SettingsOf(kind reflect.Type) (settings []Setting) {
	if kind.Kind() != reflect.Struct {
		return nil
	}
	for field := range kind.Fields() {
		tag := field.Tag.Get
		if name := tag("toml"); name != "" && name != "-" && field.IsExported() {
			settings = append(settings, Setting{
				Name: name, Help: tag("help"), Min: tag("min"), Max: tag("max"), Default: tag("default"),
				Enum: strings.FieldsFunc(tag("enum"), func(r rune) bool { return r == ',' }),
				Path: tag("type") == "path", Field: field,
			})
		}
	}
	return settings
}

// Members returns the settings within a setting that is a struct of them.
func (s Setting) Members() []Setting {
	kind := s.Field.Type
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if reflect.PointerTo(kind).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return nil
	}
	return SettingsOf(kind)
}

// Range returns the values allowed, such as "from 0 to 1" or "best or fast", or "" if the tags set no limit.
func (s Setting) Range() string {
	switch last := len(s.Enum) - 1; {
	case last > 0:
		return strings.Join(s.Enum[:last], ", ") + " or " + s.Enum[last]
	case last == 0:
		return s.Enum[0]
	case s.Min != "" && s.Max != "":
		return "from " + s.Min + " to " + s.Max
	case s.Min != "":
		return "at least " + s.Min
	case s.Max != "":
		return "at most " + s.Max
	}
	return ""
}

// Check says what is wrong with a number or string that a user gave for the setting.
func (s Setting) Check(value any) error {
	text := fmt.Sprint(value)
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, text) {
		return fmt.Errorf("is %#v, and must be %s", value, s.Range())
	}
	given := reflect.ValueOf(value)
	if !given.CanInt() && !given.CanUint() && !given.CanFloat() {
		return nil
	}
	number := numberOr(text, math.NaN())
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return fmt.Errorf("is %s, and must be a finite number", text)
	case number < numberOr(s.Min, number) || number > numberOr(s.Max, number):
		return fmt.Errorf("is %s, and must be %s", text, s.Range())
	case number == 0 && numberOr(s.Default, 0) != 0 && s.Field.Type.Kind() != reflect.Pointer:
		return fmt.Errorf("cannot be 0, which stands for the default of %s: give a small number instead", s.Default)
	}
	return nil
}

func numberOr(text string, otherwise float64) float64 {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	return otherwise
}
