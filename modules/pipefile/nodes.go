package pipefile

import (
	"maps"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/modules"
)

// nodeKeys returns those that belong to a node, and not to its module. A module that has a setting named
// when keeps it, as files of version 1 may set it.
func nodeKeys(module modules.Module) []string {
	keys := []string{"module", "name", "inputs", "blend"}
	if kind := (modules.Entry{Module: module}).Type(); kind.Kind() == reflect.Struct &&
		slices.ContainsFunc(modules.SettingsOf(kind), func(s modules.Setting) bool { return s.Name == "when" }) {
		return keys
	}
	return append(keys, "when")
}

type decoder struct {
	registry modules.Registry
	folder   string
	allow    func(path string) error

	// root, if set, confines each [File] in place of allow.
	root string
}

func (d decoder) document(document map[string]any) ([]modules.Module, *fault) {
	version, ok := document["version"].(int64)
	switch {
	case !ok || version < 1:
		return nil, place{"version"}.faultf("a pipeline file begins with the line: version = %d", Version)
	case version > Version:
		return nil, place{"version"}.faultf("the file is of version %d, and this Baton reads up to version %d", version, Version)
	}
	known := []string{"version", "node"}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		if !slices.Contains(known, key) {
			return nil, place{key}.faultf("unknown key %q%s", key, suggest(key, known))
		}
	}
	tables, _ := document["node"].([]any)
	if len(tables) == 0 || len(tables) > modules.MaxNodes/2 {
		return nil, place{"node"}.faultf("a pipeline needs from 1 to %d nodes, each under the heading [[node]]", modules.MaxNodes/2)
	}
	nodes := make([]modules.Node, len(tables))
	for i, table := range tables {
		if fault := d.node(&nodes[i], table, placeOf(i)); fault != nil {
			return nil, fault
		}
	}
	return connect(nodes)
}

func placeOf(node int) place {
	return place{"node"}.index(node)
}

func (d decoder) node(node *modules.Node, value any, at place) *fault {
	table, _ := value.(map[string]any)
	name, ok := table["module"].(string)
	if !ok {
		return at.key("module").faultf(`a node needs a line such as: module = "exposure"`)
	}
	entry, ok := d.registry.Find(name)
	if !ok {
		var names []string
		for _, entry := range d.registry.Entries {
			names = append(names, entry.Name())
		}
		return at.key("module").faultf("unknown module %q%s", name, suggest(name, names))
	}
	module, settings := newLike(entry.Module)
	keys := nodeKeys(entry.Module)
	if fault := d.table(settings, table, at, name, keys); fault != nil {
		return fault
	}
	node.Module = module()
	if checked, ok := node.Module.(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			return &fault{at, err}
		}
	}
	for _, link := range []struct {
		key    string
		target any
	}{{"name", &node.Name}, {"inputs", &node.Inputs}, {"when", &node.When}} {
		if value, given := table[link.key]; given && slices.Contains(keys, link.key) {
			if fault := d.value(reflect.ValueOf(link.target).Elem(), value, modules.Setting{Name: link.key}, at.key(link.key)); fault != nil {
				return fault
			}
		}
	}
	if value, given := table["blend"]; given {
		return d.blend(node, value, at.key("blend"))
	}
	return nil
}

func (d decoder) blend(node *modules.Node, value any, at place) *fault {
	if d.registry.Blend == nil {
		return at.faultf("no blend is registered")
	}
	blend, settings := newLike(d.registry.Blend)
	if fault := d.value(settings, value, modules.Setting{Name: "blend"}, at); fault != nil {
		return fault
	}
	node.Blend = blend()
	if _, err := modules.NewGraph(1, modules.Node{Module: node.Module, Blend: node.Blend}); err != nil {
		return &fault{at, err}
	}
	return nil
}

// newLike returns zero settings to fill in, and a function that gives them in the form of the
// model: a struct, or a pointer to one.
func newLike[T any](model T) (result func() T, settings reflect.Value) {
	kind := reflect.TypeOf(model)
	if kind.Kind() == reflect.Pointer {
		pointer := reflect.New(kind.Elem())
		return func() T { return pointer.Interface().(T) }, pointer.Elem()
	}
	settings = reflect.New(kind).Elem()
	return func() T { return settings.Interface().(T) }, settings
}
