package calibrate

import (
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
)

const degree = math.Pi / 180

// A pose says how the detector has moved from where it was given: along X, Y and Z in pixels, and about
// X and Y in radians. A turn about the beam changes no ring.
type pose [5]float64

const shiftX, shiftY, shiftZ, tiltX, tiltY = 0, 1, 2, 3, 4

// A mount moves the given detector.
type mount struct {
	given    geometry.Setup
	parallax geometry.Parallax

	// pivot is the point that tilts leave in place: the direct beam, unless that grazes the detector or misses its plane.
	pivot  geometry.Vector
	atBeam bool

	// pixel is a pixel's side in metres, and distance that of the pivot in pixels.
	pixel, distance float64
}

func newMount(given *geometry.Setup, parallax geometry.Parallax) *mount {
	panel := &given.Panels[0]
	m := &mount{given: *given, parallax: parallax, pixel: min(panel.Fast.Length(), panel.Slow.Length())}
	m.pivot = panel.At(float64(panel.Column)+float64(panel.Width)/2, float64(panel.Row)+float64(panel.Height)/2)
	if x, y, ok := panel.Meets(geometry.Vector{Z: 1}); ok && panel.Normal().Z > 0.5 {
		m.pivot, m.atBeam = panel.At(x, y), true
	}
	m.distance = m.pivot.Length() / m.pixel
	return m
}

// A placement is the detector in one pose.
type placement struct {
	geometry.Rays
	pivot geometry.Vector
	pixel float64
}

func (m *mount) at(p pose) *placement {
	axis, setup, panel := geometry.Vector{X: p[tiltX], Y: p[tiltY]}, m.given, m.given.Panels[0]
	turned := func(v geometry.Vector) geometry.Vector { return v.Turned(axis, axis.Length()/degree) }
	pivot := m.pivot.Plus(m.pixel, geometry.Vector{X: p[shiftX], Y: p[shiftY], Z: p[shiftZ]})
	panel.Origin, panel.Fast, panel.Slow = pivot.Plus(1, turned(panel.Origin.Plus(-1, m.pivot))), turned(panel.Fast), turned(panel.Slow)
	setup.Panels = []geometry.FlatPanel{panel}
	return &placement{setup.Rays(m.parallax)[0], pivot, m.pixel}
}

// scaled returns the pose in which the detector is so many times as far away.
func (m *mount) scaled(factor float64) pose {
	shift := m.pivot.Scaled((factor - 1) / m.pixel)
	return pose{shiftX: shift.X, shiftY: shift.Y, shiftZ: shift.Z}
}

// A sight is how a position on the detector lies from the sample.
type sight struct {
	// angle is 2θ, and perPixel how much that grows in a pixel, in radians.
	angle, perPixel float64

	// slopes say how the angle, counted in such pixels, grows with each part of the pose.
	slopes pose
}

// beyond returns how many pixels the position lies outside a ring.
func (s *sight) beyond(angle float64) float64 { return (s.angle - angle) / s.perPixel }

// see takes the position at which photons enter, which is free of parallax.
func (p *placement) see(x, y float64) sight {
	v := p.At(x, y)
	across, length := max(math.Sqrt(v.X*v.X+v.Y*v.Y), 1e-9*p.pixel), v.Length()
	outward := geometry.Vector{X: v.X * v.Z / across, Y: v.Y * v.Z / across, Z: -across}.Scaled(1 / (length * length))
	perPixel := math.Sqrt(square(outward.Dot(p.Fast)) + square(outward.Dot(p.Slow)))
	shift, tilt := outward.Scaled(p.pixel/perPixel), v.Plus(-1, p.pivot).Cross(outward).Scaled(1/perPixel)
	return sight{math.Atan2(across, v.Z), perPixel, pose{shift.X, shift.Y, shift.Z, tilt.X, tilt.Y}}
}

// polar returns the scattering angle and the azimuth of a ray.
func polar(v geometry.Vector) (angle, azimuth float64) {
	return math.Atan2(math.Sqrt(v.X*v.X+v.Y*v.Y), v.Z), math.Atan2(v.Y, v.X)
}

func rayAt(angle, azimuth float64) geometry.Vector {
	across, along := math.Sincos(angle)
	sin, cos := math.Sincos(azimuth)
	return geometry.Vector{X: across * cos, Y: across * sin, Z: along}
}

// A point is where a ring was seen, and its error across the ring, in pixels.
type point struct{ x, y, sigma float64 }

// restrain keeps a step from a pose within so many radians of the given tilts, and loosely within a distance
// of the given place. That settles what the points leave open.
func (m *mount) restrain(fit squares, from pose, tilt float64) {
	for i, value := range from[:len(fit.right)] {
		if i < tiltX {
			fit.expect(i, -value, m.distance)
		} else {
			fit.expect(i, -value, tilt)
		}
	}
}

func (p pose) plus(step []float64) pose {
	for i, value := range step {
		p[i] += value
	}
	return p
}
