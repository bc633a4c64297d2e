package nxmx

import (
	"math"
	"path"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// setFloor says which pixels are too low to be counts.
func (m *master) setFloor(series *frame.Series, groups []string) {
	var paths []string
	for _, group := range groups {
		paths = append(paths, group+"/underload_value")
	}
	number, _, found := m.quantity(paths...)
	underload, signed := int64(min(max(math.Ceil(number), math.MinInt32), math.MaxInt32)), !m.hasData() || m.sample.Signed()
	if underload > 0 || signed {
		series.Underload = underload
	}
	series.MaskNegative = signed && (found != "" && underload == 0 || !m.kept && input.MarksGapsNegative(m.detectorNames()))
}

// detectorNames returns what the file calls its detector, in the places that DECTRIS, areaDetector,
// Lima, BLISS and Data Exchange use.
func (m *master) detectorNames() string {
	names := []string{path.Base(m.detector), m.text("/measurement/instrument/detector/model")}
	frames := m.initial.links[0]
	names = append(names, path.Base(frames.Path), path.Base(path.Dir(frames.Path)))
	if node, err := m.tree.Find(frames); err == nil {
		names = append(names, node.Attribute("Model").Text(), node.Attribute("model").Text())
	}
	for _, field := range []string{"description", "type", "local_name", "model", "detector_information/model", "detector_information/type"} {
		names = append(names, m.text(m.detector+"/"+field))
	}
	for _, group := range []string{m.instrument + "/NDAttributes", m.detector + "/NDAttributes"} {
		attributes, _ := m.names(group) // a fault there shows when the frames are read
		for _, name := range attributes {
			if strings.Contains(strings.ToLower(name), "model") {
				names = append(names, m.text(group+"/"+name))
			}
		}
	}
	if _, err := m.root.Find(m.detector + "/detectorSpecific/eiger_fw_version"); err == nil {
		names = append(names, "EIGER")
	}
	return strings.Join(names, " ")
}
