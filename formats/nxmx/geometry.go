package nxmx

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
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

// length returns a setting in a unit, which is also what it is taken to be in if it names none.
func (m *master) length(want float64, paths ...string) float64 {
	number, unit, path := m.quantity(paths...)
	return math.Abs(number) * m.scale(unit, want, path)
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

// pixels returns a position on the detector, which may be given as a length.
func (m *master) pixels(path string, pixelSize float64) (position float64, ok bool) {
	number, unit, found := m.quantity(path)
	if unit == "" || strings.HasPrefix(strings.ToLower(unit), "p") && input.Metres(unit) == 0 {
		return number, found != ""
	}
	if pixelSize == 0 {
		return 0, false
	}
	scale := m.scale(unit, pixelSize, path)
	return number * scale, scale != 0
}

// readGeometry prefers the detector's plain fields, and takes what they lack from its chain of
// transformations. It leaves out the distance where it would give wrong resolutions.
func (m *master) readGeometry() frame.Geometry {
	d, wavelength := m.detector, "/beam/incident_wavelength"
	g := frame.Geometry{
		Wavelength: m.length(input.Angstrom, m.entry+"/instrument"+wavelength, m.entry+"/sample"+wavelength, m.entry+"/instrument/monochromator/wavelength"),
		Distance:   m.length(1, d+"/distance", d+"/detector_distance"),
		PixelX:     m.length(1, d+"/x_pixel_size", d+"/module/fast_pixel_direction"),
		PixelY:     m.length(1, d+"/y_pixel_size", d+"/module/slow_pixel_direction"),
	}
	var hasX, hasY bool
	g.BeamX, hasX = m.pixels(d+"/beam_center_x", g.PixelX)
	g.BeamY, hasY = m.pixels(d+"/beam_center_y", g.PixelY)
	placed, ok := m.placement()
	if ok && placed.tilt() > input.MaxTilt {
		m.warn(fmt.Sprintf("%s: the detector is tilted by %.1f°, so its distance is not used; give its geometry with --poni", m.path, placed.tilt()))
		g.Distance = 0
		return g
	}
	if _, _, given := m.quantity(d+"/distance", d+"/detector_distance"); ok && given == "" {
		g.Distance = math.Abs(placed.origin[2])
	}
	if ok && (!hasX || !hasY) && g.PixelX > 0 && g.PixelY > 0 {
		toBeam := vector{-placed.origin[0], -placed.origin[1]}
		g.BeamX, g.BeamY = toBeam.dot(placed.fast)/g.PixelX, toBeam.dot(placed.slow)/g.PixelY
	}
	return g
}

type vector [3]float64

func (v vector) dot(w vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v vector) cross(w vector) vector {
	return vector{v[1]*w[2] - v[2]*w[1], v[2]*w[0] - v[0]*w[2], v[0]*w[1] - v[1]*w[0]}
}

// plus returns v + factor × w.
func (v vector) plus(factor float64, w vector) vector {
	return vector{v[0] + factor*w[0], v[1] + factor*w[1], v[2] + factor*w[2]}
}

func (v vector) unit() vector {
	return vector{}.plus(1/cmp.Or(math.Sqrt(v.dot(v)), 1), v)
}

// turned is Rodrigues's rotation about a unit axis.
func (v vector) turned(axis vector, radians float64) vector {
	sin, cos := math.Sincos(radians)
	return vector{}.plus(cos, v).plus(sin, axis.cross(v)).plus((1-cos)*axis.dot(v), axis)
}

func vectorOf(node h5data.Node, attribute string) (v vector) {
	copy(v[:], node.Attribute(attribute).Numbers)
	return v
}

// A placement is the first pixel's corner, in metres from the sample with the beam along z, and the
// directions of rows and columns.
type placement struct {
	origin, fast, slow vector
}

// tilt returns the angle between the beam and the detector's normal, in degrees.
func (p placement) tilt() float64 {
	return math.Acos(min(math.Abs(p.fast.cross(p.slow).unit()[2]), 1)) * 180 / math.Pi
}

// placement follows depends_on from the detector's module. ok is false if the chain is not whole.
func (m *master) placement() (p placement, ok bool) {
	const maxSteps = 32
	node, fastErr := m.root.Find(m.detector + "/module/fast_pixel_direction")
	slow, slowErr := m.root.Find(m.detector + "/module/slow_pixel_direction")
	if fastErr != nil || slowErr != nil {
		return p, false
	}
	p.fast, p.slow = vectorOf(node, "vector").unit(), vectorOf(slow, "vector").unit()
	for steps := range maxSteps {
		next := node.Attribute("depends_on").Text()
		if next == "." || next == "" {
			return p, steps > 0 && p.fast.cross(p.slow) != vector{}
		}
		if !strings.HasPrefix(next, "/") {
			next = node.Path[:strings.LastIndex(node.Path, "/")+1] + next
		}
		number, unit, found := m.quantity(next)
		if node, _ = m.root.Find(next); found == "" {
			break
		}
		p.move(node, number, unit)
	}
	return p, false
}

// move applies one transformation.
func (p *placement) move(node h5data.Node, amount float64, unit string) {
	axis := vectorOf(node, "vector")
	if node.Attribute("transformation_type").Text() == "rotation" {
		if !strings.HasPrefix(unit, "rad") {
			amount *= math.Pi / 180
		}
		axis = axis.unit()
		p.origin, p.fast, p.slow = p.origin.turned(axis, amount), p.fast.turned(axis, amount), p.slow.turned(axis, amount)
		unit = "m"
	} else {
		p.origin = p.origin.plus(amount*input.Metres(cmp.Or(unit, "m")), axis)
	}
	p.origin = p.origin.plus(input.Metres(cmp.Or(node.Attribute("offset_units").Text(), unit, "m")), vectorOf(node, "offset"))
}
