package photo

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Fuse joins neighbouring modules of this package into single steps, which the CPU works through a
// band of rows at a time. The pixels are the same, and the pictures between the modules never
// exist in full, so a photo takes about half the memory, and less time.
//
// It suits streams on the CPU. A GPU gains nothing, and an editor would lose what it caches. Nodes
// are left as they are, and so is a graph in which any node names its inputs.
func Fuse(graph []modules.Module) (fused []modules.Module) {
	if slices.ContainsFunc(graph, func(module modules.Module) bool { return modules.AsNode(module).Inputs != nil }) {
		return graph
	}
	var links chain
	flush := func() {
		if name := links.nameAmong(fused); strings.Contains(name, "+") {
			fused = append(fused, modules.Node{Name: name, Module: links})
		} else if len(links) > 0 {
			fused = append(fused, links[1]) // the only module, after its conversion
		}
		links = nil
	}
	for _, module := range graph {
		switch module.(type) {
		case LocalContrast:
			// It reads so far that all before it would be computed half again.
			links = links.converting(messages.Lab)
			flush()
			links = links.then(module)
		case Repair, Levels, Highlights, Shading, Demosaic, Denoise, Lens, Frame, Orient, Straighten, Crop, Resize, Exposure, Matrix, Tone, Sharpen, Encode:
			links = links.then(module)
		default:
			flush()
			fused = append(fused, module)
		}
	}
	flush()
	return fused
}

func (c chain) then(module modules.Module) chain {
	return append(c, conversion(modules.TraitsOf(module).Space), module)
}

func (c chain) converting(space messages.Space) chain {
	if len(c) == 0 {
		return c
	}
	return append(c, conversion(space))
}

func nameOf(module modules.Module) string {
	return strings.ToLower(reflect.TypeOf(module).Name())
}

// nameAmong lists the modules, and numbers the list if another node has it already.
func (c chain) nameAmong(others []modules.Module) string {
	var names []string
	for _, module := range c {
		if _, implied := module.(conversion); !implied {
			names = append(names, nameOf(module))
		}
	}
	name := strings.Join(names, "+")
	if slices.ContainsFunc(others, func(other modules.Module) bool { return modules.AsNode(other).Name == name }) {
		return fmt.Sprint(name, len(others))
	}
	return name
}
