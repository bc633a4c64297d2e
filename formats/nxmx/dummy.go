package nxmx

import (
	"cmp"
	"strconv"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
)

// readDummy returns what stands for no data in float frames: by their attributes, as pyFAI or netCDF
// names them, or by the EDF header that Lima and silx keep beside them.
func (m *master) readDummy() frame.Dummy {
	if kept := m.readKeptDummy(); kept.Set {
		return kept
	}
	if m.sample != messages.Float32 {
		return frame.Dummy{}
	}
	var found []frame.Dummy
	if node, err := m.tree.Find(m.initial.links[0]); err == nil {
		attribute := func(name string) string { return spell(node.Attribute(name)) }
		found = append(found,
			input.SAXSDummy(cmp.Or(attribute("Dummy"), attribute("dummy")), cmp.Or(attribute("DDummy"), attribute("delta_dummy"))),
			input.ExactDummy(attribute("_FillValue")), input.ExactDummy(attribute("missing_value")))
	}
	for _, header := range []string{m.detector + "/header/", m.detector + "/others/"} {
		_, dummy := m.value(header + "Dummy")
		_, delta := m.value(header + "DDummy")
		found = append(found, input.SAXSDummy(spell(dummy), spell(delta)))
	}
	return cmp.Or(found...)
}

// spell returns the first number or text of a value, or "".
func spell(value hdf5.Value) string {
	if number, ok := value.Number(); ok {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return value.Text()
}
