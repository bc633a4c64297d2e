package nxmx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// quantity returns the first of some settings that holds a finite number, with its units and path.
func (m *master) quantity(paths ...string) (number float64, unit, path string) {
	for _, path := range paths {
		node, value := m.value(path)
		if number, ok := value.Number(); ok && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number, node.Attribute("units").Text(), path
		}
	}
	return 0, "", ""
}

// length returns a setting in metres, which is also what it is taken to be in if it names no unit.
func (m *master) length(paths ...string) float64 {
	number, unit, path := m.quantity(paths...)
	return math.Abs(number) * m.scale(unit, 1, path)
}

func (m *master) scale(unit string, want float64, path string) float64 {
	if unit == "" {
		return 1
	}
	if input.Metres(unit) == 0 {
		m.warn(fmt.Sprintf("%s: %s is not used: its unit, %q, is no known length", m.path, path, unit))
	}
	return input.Metres(unit) / want
}

// pixels returns a position on the detector, which may be given as a length, or 0.
func (m *master) pixels(path string, pixelSize float64) float64 {
	number, unit, _ := m.quantity(path)
	switch {
	case unit == "" || strings.HasPrefix(strings.ToLower(unit), "p") && input.Metres(unit) == 0:
		return number
	case pixelSize == 0:
		return 0
	}
	return number * m.scale(unit, pixelSize, path)
}

// numbers returns a setting that nothing rests on, and its units. One that cannot be read is absent.
func (m *master) numbers(path string) (values perFrame, unit string) {
	node, err := m.root.Find(path)
	if err != nil {
		return nil, ""
	}
	value, _ := node.Value()
	return value.Numbers, node.Attribute("units").Text()
}

// text is numbers for a text.
func (m *master) text(path string) string {
	node, err := m.root.Find(path)
	if err != nil {
		return ""
	}
	value, _ := node.Value()
	return value.Text()
}

// perFrame holds one number for all frames, or one for each.
type perFrame []float64

// at returns NaN for a frame that has none.
func (p perFrame) at(frame int) float64 {
	switch {
	case len(p) == 1:
		return p[0]
	case frame < len(p):
		return p[frame]
	}
	return math.NaN()
}

// or is at, but gives a fixed number if there are none.
func (p perFrame) or(fixed float64, frame int) float64 {
	if p == nil {
		return fixed
	}
	return p.at(frame)
}

// settled returns the first number alone if the others are within a tolerance of it.
func (p perFrame) settled(tolerance float64) perFrame {
	if slices.ContainsFunc(p, func(number float64) bool { return !(math.Abs(number-p[0]) <= tolerance) }) {
		return p
	}
	return p[:min(len(p), 1)]
}

func (p perFrame) scaled(factor float64) perFrame {
	scaled := make(perFrame, len(p))
	for i, number := range p {
		scaled[i] = number * factor
	}
	return scaled
}

// degreesOf returns the size of a unit of angle, or 0 if it is none.
func degreesOf(unit string) float64 {
	return map[string]float64{
		"deg": 1, "degree": 1, "°": 1, "rad": 180 / math.Pi, "radian": 180 / math.Pi, "mrad": 0.18 / math.Pi,
	}[strings.TrimSuffix(strings.ToLower(unit), "s")]
}
