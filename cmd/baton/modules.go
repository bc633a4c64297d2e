package main

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"text/tabwriter"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

type modulesCommand struct {
	Names []string `arg:"" optional:"" name:"module" help:"The modules to describe, or blend. The default is all."`
}

func (c *modulesCommand) Run(env *environment) error {
	all := registry()
	names := c.Names
	if names == nil {
		for _, entry := range all.Entries {
			names = append(names, entry.Name())
		}
		names = append(names, "blend")
	}
	var sections []string
	for _, name := range names {
		entry, known := all.Find(name)
		switch {
		case name == "blend":
			sections = append(sections, describeSettings("blend: Mix a node's output with its input, under [node.blend].", reflect.TypeOf(all.Blend)))
		case !known:
			return usagef("unknown module %q: baton modules lists them all", name)
		default:
			text, err := describeModule(entry)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			sections = append(sections, text)
		}
	}
	_, err := io.WriteString(env.stdout, strings.Join(sections, "\n"))
	return err
}

func describeModule(entry modules.Entry) (string, error) {
	heading := entry.Name() + ": " + entry.Help
	if modules.TraitsOf(entry.Module).BlendSpace != messages.NoSpace {
		heading += " It can be blended."
	}
	results, err := describeResults(entry.Module)
	return describeSettings(heading, entry.Type()) + describePorts(entry) + results, err
}

// describePorts leaves out what a module need not declare: that it takes a picture, and its own picture.
func describePorts(entry modules.Entry) string {
	rows := func(prefix string, ports []modules.Port) (rows string) {
		for _, port := range ports {
			rows += "    " + prefix + port.Name + "\t" + port.Type() + "\t" + port.Help + "\n"
		}
		return rows
	}
	ports := modules.PortsOf(entry.Module)
	return section("  Inputs:\n", rows("", ports.Inputs)) + section("  Named outputs:\n", rows(entry.Name()+".", ports.Outputs))
}

func section(heading, rows string) string {
	if rows == "" {
		return ""
	}
	return aligned(heading + rows)
}

func describeSettings(heading string, kind reflect.Type) string {
	return aligned(heading + "\n" + settingRows("", modules.SettingsOf(kind)))
}

func aligned(rows string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, rows) // a builder takes every write
	_ = table.Flush()
	return text.String()
}

func describeResults(module modules.Module) (string, error) {
	results, err := modules.ResultsOf(module)
	if err != nil {
		return "", err
	}
	rows := map[bool]string{}
	for _, result := range results {
		fields, err := result.Fields()
		if err != nil {
			return "", err
		}
		for _, field := range fields {
			rows[result.Series] += "    " + field.Name + "\t" + strings.TrimSuffix(field.Type+", "+field.Unit, ", ") + "\t" + field.Help + "\n"
		}
	}
	return section("  Results of each frame:\n", rows[false]) + section("  Results of each series:\n", rows[true]), nil
}

func settingRows(prefix string, settings []modules.Setting) (rows string) {
	for _, setting := range settings {
		var facts []string
		if allowed := setting.Range(); allowed != "" {
			facts = append(facts, allowed)
		}
		if setting.Default != "" {
			facts = append(facts, "default "+setting.Default)
		} else if zero := reflect.Zero(setting.Field.Type); zero.Kind() <= reflect.Float64 && setting.Check(zero.Interface()) == nil {
			facts = append(facts, fmt.Sprint("default ", zero))
		}
		rows += "  " + prefix + setting.Name + "\t" + setting.Help
		if facts != nil {
			rows += " [" + strings.Join(facts, "; ") + "]"
		}
		rows += "\n" + settingRows(prefix+setting.Name+".", setting.Members())
	}
	return rows
}
