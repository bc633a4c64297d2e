package pipefile

import (
	"bytes"
	"encoding"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/pixelbaton/baton/modules"
)

// Write prints a file that reads back as the same graph. Settings left at their default appear as
// comments. It writes nothing if a module is not in the registry, or holds what a file cannot.
func Write(w io.Writer, graph []modules.Module, registry modules.Registry) error {
	var p printer
	p.line("", "version", Version)
	for _, module := range graph {
		node := modules.AsNode(module)
		if !registry.Has(node) {
			return fmt.Errorf("the module %T is not registered", node.Module)
		}
		p.text.WriteString("\n[[node]]\n")
		p.line("", "module", modules.Entry{Module: node.Module}.Name())
		if node.Name != "" {
			p.line("", "name", node.Name)
		}
		if node.Inputs != nil {
			p.line("", "inputs", node.Inputs)
		}
		if node.When != "" {
			if !slices.Contains(nodeKeys(node.Module), "when") {
				return fmt.Errorf("a pipeline file cannot hold the When of %T, which has a setting of that name", node.Module)
			}
			p.line("", "when", node.When)
		}
		p.table("node", node.Module)
		if node.Blend != nil {
			p.text.WriteString("[node.blend]\n")
			p.table("node.blend", node.Blend)
		}
	}
	if p.err != nil {
		return p.err
	}
	_, err := p.text.WriteTo(w)
	return err
}

// A printer keeps its last error.
type printer struct {
	text bytes.Buffer
	err  error
}

func (p *printer) line(prefix, key string, value any) {
	p.text.WriteString(prefix)
	if err := toml.NewEncoder(&p.text).SetTablesInline(true).Encode(map[string]any{key: value}); err != nil {
		p.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (p *printer) table(heading string, settings any) {
	value := reflect.Indirect(reflect.ValueOf(settings))
	if value.Kind() != reflect.Struct {
		return
	}
	rest := reflect.New(value.Type()).Elem()
	rest.Set(value)
	var tables []modules.Setting
	for _, setting := range modules.SettingsOf(value.Type()) {
		rest.FieldByIndex(setting.Field.Index).SetZero()
		switch field := value.FieldByIndex(setting.Field.Index); {
		case field.IsZero():
			p.comment(setting)
		case setting.Members() != nil:
			tables = append(tables, setting)
		default:
			p.setting(setting.Name, field.Interface())
		}
	}
	for field, content := range rest.Fields() {
		if !content.IsZero() {
			p.err = fmt.Errorf("a pipeline file cannot hold the %s of %s", field.Name, value.Type())
		}
	}
	for _, setting := range tables {
		p.text.WriteString("[" + heading + "." + setting.Name + "]\n")
		p.table(heading+"."+setting.Name, value.FieldByIndex(setting.Field.Index).Interface())
	}
}

func (p *printer) setting(name string, value any) {
	var err error
	switch own := value.(type) {
	case File:
		value, err = own.Path()
	case encoding.TextMarshaler:
		var text []byte
		text, err = own.MarshalText()
		value = string(text)
	}
	if err != nil {
		p.err = fmt.Errorf("%s: %w", name, err)
	}
	p.line("", name, value)
}

// comment shows a setting's default, if that is a value which a file may hold.
func (p *printer) comment(setting modules.Setting) {
	zero := reflect.Zero(setting.Field.Type)
	switch kind := zero.Kind(); {
	case setting.Default != "" && kind == reflect.String:
		p.line("# ", setting.Name, setting.Default)
	case setting.Default != "":
		p.text.WriteString("# " + setting.Name + " = " + setting.Default + "\n")
	case kind <= reflect.Float64 && setting.Check(zero.Interface()) == nil:
		p.line("# ", setting.Name, zero.Interface())
	}
}
