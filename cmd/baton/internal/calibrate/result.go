package calibrate

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// A Result is a calibration and its fit. Later releases only add fields to its JSON while the version stays.
type Result struct {
	Version    int     `json:"version"`
	Calibrant  string  `json:"calibrant"`
	Wavelength float64 `json:"wavelength"` // ångström

	// Errors are the standard errors of After.
	Before    Place `json:"before"`
	After     Place `json:"after"`
	Errors    Place `json:"errors"`
	TiltsHeld bool  `json:"tilts_held"`

	// RMS and RMSBefore are of the points' distances from their rings, in pixels.
	Points    int     `json:"points"`
	RMS       float64 `json:"rms"`
	RMSBefore float64 `json:"rms_before"`

	Rings    []Ring   `json:"rings"`
	Warnings []string `json:"warnings"`

	Calibration poni.Calibration `json:"-"`

	picture *Picture
	place   *placement
}

// A Place has the beam in pixels, and the rest as a .poni has it, in metres and radians. The beam is 0,0 if it
// never meets the detector's plane.
type Place struct {
	BeamX    float64 `json:"beam_x"`
	BeamY    float64 `json:"beam_y"`
	Distance float64 `json:"distance"`
	Poni1    float64 `json:"poni1"`
	Poni2    float64 `json:"poni2"`
	Rot1     float64 `json:"rot1"`
	Rot2     float64 `json:"rot2"`
	Rot3     float64 `json:"rot3"`
}

// refined lists the parts that a fit may change.
func (p *Place) refined() []*float64 {
	return []*float64{&p.BeamX, &p.BeamY, &p.Distance, &p.Poni1, &p.Poni2, &p.Rot1, &p.Rot2}
}

// A Ring is one that was fitted. Its width, at half its height, and its offsets are in pixels, outwards.
type Ring struct {
	Number   int     `json:"number"`    // from 1
	Spacing  float64 `json:"spacing"`   // ångström
	TwoTheta float64 `json:"two_theta"` // degrees
	Points   int     `json:"points"`
	Width    float64 `json:"width"`
	Mean     float64 `json:"mean"`
	RMS      float64 `json:"rms"`

	residuals []residual
}

// A residual is a point's offset in pixels, at pyFAI's χ in degrees.
type residual struct{ azimuth, offset float64 }

func (m *mount) describe(p pose, rough poni.Calibration) (poni.Calibration, Place) {
	panel := m.at(p).FlatPanel
	c := placed(rough, &panel, panel.Width, panel.Height)
	if p[tiltX] == 0 && p[tiltY] == 0 {
		c.Rot1, c.Rot2 = rough.Rot1, rough.Rot2
	}
	x, y, _ := panel.Meets(geometry.Vector{Z: 1})
	return c, Place{x, y, c.Distance, c.Poni1, c.Poni2, c.Rot1, c.Rot2, c.Rot3}
}

// errorsOf carries a fit's covariance over to its place.
func (m *mount) errorsOf(f *fit, rough poni.Calibration) (errors Place) {
	_, here := m.describe(f.pose, rough)
	slopes := make([]pose, len(here.refined()))
	for i := range f.covariance.SymmetricDim() {
		moved, step := f.pose, pose{0.01, 0.01, 0.01, 1e-5, 1e-5}[i]
		moved[i] += step
		_, there := m.describe(moved, rough)
		for j, value := range there.refined() {
			slopes[j][i] = (*value - *here.refined()[j]) / step
		}
	}
	for j, sigma := range errors.refined() {
		*sigma = math.Sqrt(max(varianceOf(slopes[j][:], f.covariance), 0))
	}
	if f.holdsTilts() {
		errors.Rot1, errors.Rot2 = 0, 0
	}
	return errors
}

func (m *mount) result(f *fit, rough poni.Calibration, calibrant Calibrant, rings pattern) *Result {
	r := &Result{
		Version: 1, Calibrant: calibrant.Name, Wavelength: rounded(m.given.Beam.Wavelength),
		Errors: m.errorsOf(f, rough), TiltsHeld: f.holdsTilts(), Warnings: []string{}, place: m.at(f.pose),
	}
	_, r.Before = m.describe(pose{}, rough)
	r.Calibration, r.After = m.describe(f.pose, rough)
	given, spacings := m.at(pose{}), calibrant.spacings()
	for _, t := range f.traces {
		ring := Ring{Number: t.ring + 1, Spacing: spacings[t.ring], TwoTheta: rings[t.ring] / degree, Points: len(t.points)}
		ring.Mean, ring.RMS = t.offsets(r.place, rings)
		_, before := t.offsets(given, rings)
		for _, on := range t.points {
			s := r.place.see(on.x, on.y)
			_, azimuth := polar(r.place.At(on.x, on.y).Scaled(-1))
			ring.Width += t.width / s.perPixel / float64(ring.Points)
			ring.residuals = append(ring.residuals, residual{azimuth / degree, s.beyond(rings[t.ring])})
			r.Points, r.RMS, r.RMSBefore = r.Points+1, r.RMS+square(ring.RMS), r.RMSBefore+square(before)
		}
		r.Rings = append(r.Rings, ring)
	}
	r.RMS, r.RMSBefore = math.Sqrt(r.RMS/float64(r.Points)), math.Sqrt(r.RMSBefore/float64(r.Points))
	if r.TiltsHeld {
		first := rings[f.traces[0].ring]
		r.Warnings = append(r.Warnings, fmt.Sprintf("the rings cannot fix the tilts, which are held: each degree that they are wrong moves the beam by about %.2g pixels",
			r.After.Distance/m.pixel*square(math.Tan(first))*degree))
	}
	if len(r.Rings) < 3 {
		r.Warnings = append(r.Warnings, "so few rings cannot confirm the calibrant or the wavelength")
	}
	return r
}
