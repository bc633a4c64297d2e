// Package geometry relates the pixels of a flat detector to scattering angles.
//
// Positions on the detector are in pixels from the outer corner of the first one, so that pixel's
// centre is (0.5, 0.5). Products are rounded before they are added, so that processors with a fused
// multiply-add put a pixel in the same bin as those without.
package geometry

import "math"

// A Vector is in the laboratory's frame, in metres: the sample is at the origin, the beam runs
// along Z, and X is horizontal.
type Vector struct{ X, Y, Z float64 }

func (v Vector) plus(factor float64, w Vector) Vector {
	return Vector{v.X + float64(factor*w.X), v.Y + float64(factor*w.Y), v.Z + float64(factor*w.Z)}
}

func (v Vector) dot(w Vector) float64 {
	return float64(v.X*w.X) + float64(v.Y*w.Y) + float64(v.Z*w.Z)
}

// Length returns the distance from the sample.
func (v Vector) Length() float64 { return math.Sqrt(v.dot(v)) }

// SinSquared returns sin²θ, which rises with the scattering angle 2θ and needs no trigonometry.
func (v Vector) SinSquared() float64 {
	length := v.Length()
	if v.Z < 0 {
		return (length - v.Z) / (2 * length)
	}
	// This form keeps its digits near the beam.
	return (float64(v.X*v.X) + float64(v.Y*v.Y)) / (2 * length * (length + v.Z))
}

// Polarisation returns the share of the intensity that a polarised beam scatters towards v.
// The factor is 1 for a horizontal electric field, 0 for none and -1 for a vertical one.
func (v Vector) Polarisation(factor float64) float64 {
	across := float64(v.X*v.X) - float64(v.Y*v.Y)
	return (1 + (float64(v.Z*v.Z)-float64(factor*across))/v.dot(v)) / 2
}

// Axes returns the directions of a detector's columns, rows and normal after pyFAI's three rotations.
func Axes(rot1, rot2, rot3 float64) (x, y, normal Vector) {
	turn := func(a, b, angle float64) (float64, float64) {
		sin, cos := math.Sincos(angle)
		return float64(a*cos) + float64(b*sin), float64(b*cos) - float64(a*sin)
	}
	rotate := func(v Vector) Vector {
		v.X, v.Z = turn(v.X, v.Z, rot1)
		v.Z, v.Y = turn(v.Z, v.Y, rot2)
		v.X, v.Y = turn(v.X, v.Y, rot3)
		return v
	}
	return rotate(Vector{X: 1}), rotate(Vector{Y: 1}), rotate(Vector{Z: 1})
}

// A Panel is a detector in its place. It holds only numbers, so its bytes can key a table.
type Panel struct {
	// Foot is the point of the detector's plane that is nearest to the sample, and FootX and FootY
	// its position in pixels.
	Foot         Vector
	FootX, FootY float64

	// StepX and StepY lead from a pixel to the next column and to the next row.
	StepX, StepY Vector

	// Wavelength is in ångström, or 0 if it is unknown.
	Wavelength float64
}

// Scaled returns the vector times a factor.
func (v Vector) Scaled(factor float64) Vector { return Vector{}.plus(factor, v) }

// At returns where a position on the detector is.
func (p *Panel) At(x, y float64) Vector {
	return p.Foot.plus(y-p.FootY, p.StepY).plus(x-p.FootX, p.StepX)
}

// Resolution returns the spacing d that scatters to a position, in ångström. It is 0 without a
// wavelength, and in the direct beam.
func (p *Panel) Resolution(x, y float64) float64 {
	if p.Wavelength == 0 {
		return 0
	}
	sin := math.Sqrt(p.At(x, y).SinSquared())
	if sin == 0 {
		return 0
	}
	return p.Wavelength / (2 * sin)
}

// OnRing returns the position of a resolution ring at an azimuth, in radians. It may lie outside
// the frame. ok is false if that ray does not exist or never meets the detector's plane.
func (p *Panel) OnRing(resolution, azimuth float64) (x, y float64, ok bool) {
	sin := p.Wavelength / (2 * resolution)
	if !(sin > 0 && sin <= 1) {
		return 0, 0, false
	}
	outward, forward := math.Sincos(2 * math.Asin(sin))
	return p.Meets(Vector{outward * math.Cos(azimuth), outward * math.Sin(azimuth), forward})
}

// Meets returns where a ray from the sample meets the detector's plane, if it does.
func (p *Panel) Meets(ray Vector) (x, y float64, ok bool) {
	towards := ray.dot(p.Foot)
	if towards <= 0 {
		return 0, 0, false
	}
	point := ray.Scaled(p.Foot.dot(p.Foot) / towards)
	return p.FootX + point.dot(p.StepX)/p.StepX.dot(p.StepX), p.FootY + point.dot(p.StepY)/p.StepY.dot(p.StepY), true
}

// Span returns the least and greatest sin²θ on a frame of the given size.
func (p *Panel) Span(width, height int) (least, greatest float64) {
	w, h := float64(width), float64(height)
	least = 1
	include := func(v Vector) {
		least, greatest = min(least, v.SinSquared()), max(greatest, v.SinSquared())
	}
	corners := [...]Vector{p.At(0, 0), p.At(w, 0), p.At(w, h), p.At(0, h)}
	for i, from := range corners {
		include(from)
		// Along an edge, the angle has at most one turning point.
		edge := corners[(i+1)%len(corners)].plus(-1, from)
		along := from.dot(edge)
		turning := (float64(from.Z*along) - float64(edge.Z*from.dot(from))) / (float64(edge.Z*along) - float64(from.Z*edge.dot(edge)))
		if turning > 0 && turning < 1 {
			include(from.plus(turning, edge))
		}
	}
	for _, beam := range [...]Vector{{Z: 1}, {Z: -1}} {
		if x, y, ok := p.Meets(beam); ok && x >= 0 && x <= w && y >= 0 && y <= h {
			include(beam)
		}
	}
	return least, greatest
}
