package stream

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// maxSwing is the angle, in degrees, up to which a detector counts as facing the beam. It allows for
// the reading of a motor that stands at 0.
const maxSwing = 0.01

// An experiment is what either version says of the detector, the beam and the sample. A zero field is unknown.
type experiment struct {
	plain    frame.Geometry
	energy   float64 // electronvolts
	detector string
	sensor   geometry.Sensor
	axes     map[string]sweep

	// DECTRIS puts a point P of the detector at R P + translation. V1 may give the first two columns
	// of R as the orientation, and V2 never does.
	translation, orientation []float64

	// tilts are Jungfraujoch's, in radians.
	tilts []float64
}

// describe completes settings that have their size.
func (x *experiment) describe(s *settings) {
	if len(x.axes) > maxAxes {
		s.faults = append(s.faults, fmt.Sprintf("its goniometer has more than %d axes", maxAxes))
	} else {
		s.scan = scanOf(x.axes)
	}
	s.gapsNegative, s.Names.Detector = input.MarksGapsNegative(x.detector), x.detector
	x.complete()
	setup := &geometry.Setup{Beam: geometry.Beam{Wavelength: x.plain.Wavelength}, Goniometer: s.scan.goniometer()}
	setup.Sensor = geometry.Sensor{Material: x.sensor.Material, Thickness: length(x.sensor.Thickness)}
	placed := frame.Series{Geometry: x.plain}
	if setup.Sensor != (geometry.Sensor{}) || setup.Goniometer != nil {
		placed.Setup = setup
	}
	if placed.Unplaced = x.unplaced(); placed.Unplaced == "" && x.turned() && x.whole() {
		setup.Panels = []geometry.FlatPanel{x.panel(s.Size.X, s.Size.Y)}
		placed.Place(setup)
	}
	s.Geometry, s.Setup, s.Unplaced = placed.Geometry, placed.Setup, placed.Unplaced
	s.description = s.checked()
}

// complete works out the figures that are absent from those that imply them. Detectors send a
// translation of either sign along the beam, and some leave it at 0 across, so the beam centre comes first.
func (x *experiment) complete() {
	g := &x.plain
	g.Wavelength, g.Distance, g.PixelX, g.PixelY = length(g.Wavelength), length(g.Distance), length(g.PixelX), length(g.PixelY)
	if g.Wavelength == 0 && x.energy > 0 {
		g.Wavelength = geometry.WavelengthOf(x.energy)
	}
	if len(x.translation) != 3 || x.turned() {
		return
	}
	g.Distance = cmp.Or(g.Distance, length(x.translation[2]))
	if g.BeamX == 0 && g.BeamY == 0 {
		g.BeamX, g.BeamY = finite(x.translation[0]/g.PixelX), finite(x.translation[1]/g.PixelY)
	}
}

func (x *experiment) whole() bool {
	return x.plain.Distance > 0 && x.plain.PixelX > 0 && x.plain.PixelY > 0
}

// directions returns those of the columns and the rows.
func (x *experiment) directions() (fast, slow geometry.Vector) {
	if o := x.orientation; len(o) == 6 && slices.ContainsFunc(o, func(cosine float64) bool { return cosine != 0 }) {
		return geometry.Vector{X: o[0], Y: o[1], Z: o[2]}.Unit(), geometry.Vector{X: o[3], Y: o[4], Z: o[5]}.Unit()
	}
	return geometry.Vector{X: -1}, geometry.Vector{Y: -1}
}

func (x *experiment) turned() bool {
	fast, slow := x.directions()
	return !within(fast.Plus(1, geometry.Vector{X: 1}).Length()) || !within(slow.Plus(1, geometry.Vector{Y: 1}).Length())
}

func within(radians float64) bool { return math.Abs(radians) <= maxSwing*math.Pi/180 }

// panel puts the beam centre on the beam, at the distance.
func (x *experiment) panel(width, height int) geometry.FlatPanel {
	fast, slow := x.directions()
	p := geometry.FlatPanel{Width: width, Height: height, Fast: fast.Scaled(x.plain.PixelX), Slow: slow.Scaled(x.plain.PixelY)}
	p.Origin = geometry.Vector{Z: x.plain.Distance}.Plus(-x.plain.BeamX, p.Fast).Plus(-x.plain.BeamY, p.Slow)
	return p
}

// unplaced says why the figures do not place the detector, if they show that it is swung or tilted.
func (x *experiment) unplaced() string {
	if arm := x.axes[armAxis]; math.Abs(arm.Start) > maxSwing || arm.Increment != 0 {
		return fmt.Sprintf("the detector is swung (two_theta starts at %g° and moves by %g°), and the stream does not say about which axis", arm.Start, arm.Increment)
	}
	if slices.ContainsFunc(x.tilts, func(tilt float64) bool { return !within(tilt) }) {
		return "the stream tilts the detector by poni_rot1, poni_rot2 or poni_rot3, which are not read"
	}
	fast, slow := x.directions()
	tilted := !within(fast.Z) || !within(slow.Z)
	if !x.whole() {
		if tilted {
			return "the detector_orientation is tilted, and the distance or the pixel size is unknown"
		}
		return ""
	}
	if len(x.translation) != 3 {
		return ""
	}
	given, implied := geometry.Vector{X: x.translation[0], Y: x.translation[1], Z: x.translation[2]}, x.panel(0, 0).Origin
	pixel, across := max(x.plain.PixelX, x.plain.PixelY), math.Hypot(given.X, given.Y)
	switch {
	case tilted && given.Plus(-1, implied).Length() > pixel:
		return "the detector_orientation is tilted, and the detector_translation does not fit it, the distance and the beam centre"
	case !tilted && across > 0 && across < math.Hypot(implied.X, implied.Y)-pixel: // a turn about the beam would keep its length
		return "the detector_translation is shorter than the beam centre implies, as for a tilted detector, and the stream gives no tilt"
	}
	return ""
}
