package baton

import (
	"context"
	"encoding"
	"log/slog"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pixelbaton/baton/modules"
)

const (
	// settingsDepth stops the walk through settings that refer to themselves.
	settingsDepth = 12

	// warningsOfASetting bounds the log, and the memory of it, while a slider is dragged out of range.
	warningsOfASetting = 4
)

// warnOfSettings logs, once for a system, each setting that lies outside what its tags allow.
// Whether it can run even so is for the module to say.
func (s *System) warnOfSettings(graph []modules.Module) {
	if !s.logger.Enabled(context.Background(), slog.LevelWarn) {
		return
	}
	for _, module := range graph {
		node := modules.AsNode(module)
		faults := faultsIn(reflect.ValueOf(node.Module), &rule{}, 0)
		faults = append(faults, faultsIn(reflect.ValueOf(node.Blend), &rule{}, 0).under("blend")...)
		for _, fault := range faults {
			if kind := reflect.TypeOf(node.Module); s.warned.add(kind, fault) {
				s.logger.Warn("a setting is outside its range", "module", kind.String(), "setting", fault.path, "cause", fault.cause)
			}
		}
	}
}

type settingFault struct{ path, cause string }

type settingFaults []settingFault

func (faults settingFaults) under(name string) settingFaults {
	for i, fault := range faults {
		if faults[i].path = name; name == "" || fault.path == "" {
			faults[i].path += fault.path
		} else {
			faults[i].path += "." + fault.path
		}
	}
	return faults
}

// faultsIn checks a value, and the settings within it. A list has the faults of its first bad element.
func faultsIn(value reflect.Value, r *rule, depth int) (faults settingFaults) {
	kind := value.Kind()
	switch {
	case kind == reflect.Invalid || depth > settingsDepth:
	case kind == reflect.Pointer || kind == reflect.Interface:
		return faultsIn(value.Elem(), r, depth+1)
	case kind == reflect.Slice || kind == reflect.Array:
		for i := 0; faults == nil && i < value.Len() && (r.limits || mayHoldSettings(value.Type())); i++ {
			faults = faultsIn(value.Index(i), r, depth+1)
		}
	case kind == reflect.Struct:
		for _, member := range rulesOf(value.Type()) {
			// Zero stands for the default, or for none.
			if field := value.Field(member.Field.Index[0]); !field.IsZero() {
				faults = append(faults, faultsIn(field, member, depth+1).under(member.Name)...)
			}
		}
	case r.limits:
		if err := r.check(value); err != nil {
			return settingFaults{{cause: err.Error()}}
		}
	}
	return faults
}

// A rule is a setting with its tags parsed. An embedded struct has one with no name.
type rule struct {
	modules.Setting
	limits      bool
	least, most float64
}

var rulesByType sync.Map

// rulesOf leaves out the fields that cannot be wrong.
func rulesOf(kind reflect.Type) []*rule {
	if known, ok := rulesByType.Load(kind); ok {
		return known.([]*rule)
	}
	settings := modules.SettingsOf(kind)
	for field := range kind.Fields() {
		tag := field.Tag.Get
		switch {
		case tag("toml") != "":
		case field.Anonymous:
			settings = append(settings, modules.Setting{Field: field})
		case field.IsExported() && (tag("min")+tag("max")+tag("enum") != "" || field.Type.Kind() == reflect.Struct):
			// A module that is in no pipeline file needs no toml tags.
			enum := strings.FieldsFunc(tag("enum"), func(r rune) bool { return r == ',' })
			settings = append(settings, modules.Setting{Name: field.Name, Min: tag("min"), Max: tag("max"), Enum: enum, Field: field})
		}
	}
	var rules []*rule
	for _, setting := range settings {
		setting.Default = "" // a zero that gets as far as Check is meant
		r := &rule{setting, setting.Range() != "", boundOr(setting.Min, -math.MaxFloat64), boundOr(setting.Max, math.MaxFloat64)}
		if r.limits || mayHoldSettings(setting.Field.Type) {
			rules = append(rules, r)
		}
	}
	rulesByType.Store(kind, rules)
	return rules
}

func boundOr(tag string, otherwise float64) float64 {
	if bound, err := strconv.ParseFloat(tag, 64); err == nil {
		return bound
	}
	return otherwise
}

func mayHoldSettings(kind reflect.Type) bool {
	for range settingsDepth {
		if !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array}, kind.Kind()) {
			break
		}
		kind = kind.Elem()
	}
	return kind.Kind() == reflect.Struct || kind.Kind() == reflect.Interface
}

// check spares what is plainly right the cost of Setting.Check, and gives that a bare number or text.
func (r *rule) check(value reflect.Value) error {
	if len(r.Enum) > 0 && value.CanInterface() {
		if spelt, ok := value.Interface().(encoding.TextMarshaler); ok {
			text, err := spelt.MarshalText()
			if err != nil {
				return err
			}
			return r.Check(string(text))
		}
	}
	within := func(number float64) bool { return len(r.Enum) == 0 && number >= r.least && number <= r.most }
	switch {
	case value.Kind() == reflect.String && !slices.Contains(r.Enum, value.String()):
		return r.Check(value.String())
	case value.CanInt() && !within(float64(value.Int())):
		return r.Check(value.Int())
	case value.CanUint() && !within(float64(value.Uint())):
		return r.Check(value.Uint())
	case value.Kind() == reflect.Float32 && !within(value.Float()):
		return r.Check(float32(value.Float()))
	case value.CanFloat() && !within(value.Float()):
		return r.Check(value.Float())
	}
	return nil
}

// warnedSettings holds the causes that a system has logged.
type warnedSettings struct {
	mutex  sync.Mutex
	causes map[settingOfType][]string
}

type settingOfType struct {
	module reflect.Type
	path   string
}

// add reports whether a fault is to be logged.
func (w *warnedSettings) add(module reflect.Type, fault settingFault) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	key := settingOfType{module, fault.path}
	if len(w.causes[key]) == warningsOfASetting || slices.Contains(w.causes[key], fault.cause) {
		return false
	}
	if w.causes == nil {
		w.causes = map[settingOfType][]string{}
	}
	w.causes[key] = append(w.causes[key], fault.cause)
	return true
}
