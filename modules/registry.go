package modules

import (
	"reflect"
	"slices"
	"strings"
)

// A Registry lists the modules that pipeline files may name. It is a plain value: start from the zero
// Registry or a package's, and extend it with [Registry.With].
type Registry struct {
	Entries []Entry

	// Blend is a zero struct of the type that a node's blend is read into, or nil.
	Blend Blender
}

// An Entry is one module of a registry.
type Entry struct {
	// Module is a zero struct, whose tags declare its settings as [SettingsOf] describes.
	Module Module
	Help   string
}

// Name returns what files call the module: its type, in lower case, as with a [Node].
func (e Entry) Name() string {
	return strings.ToLower(e.Type().Name())
}

// Type returns the module's struct type.
func (e Entry) Type() reflect.Type {
	kind := reflect.TypeOf(e.Module)
	if kind.Kind() == reflect.Pointer {
		return kind.Elem()
	}
	return kind
}

// With returns a copy of the registry with more modules. Each replaces an earlier one of its name.
func (r Registry) With(entries ...Entry) Registry {
	r.Entries = slices.Clone(r.Entries)
	for _, entry := range entries {
		r.Entries = append(slices.DeleteFunc(r.Entries, func(old Entry) bool { return old.Name() == entry.Name() }), entry)
	}
	return r
}

// Find returns the module of a name.
func (r Registry) Find(name string) (Entry, bool) {
	for _, entry := range r.Entries {
		if entry.Name() == name {
			return entry, true
		}
	}
	return Entry{}, false
}

// Has reports whether a module, or the one in a node, is of a registered type.
func (r Registry) Has(module Module) bool {
	wanted := Entry{Module: AsNode(module).Module}
	return wanted.Module != nil && slices.ContainsFunc(r.Entries, func(entry Entry) bool { return entry.Type() == wanted.Type() })
}
