// Package calibrate is the calibrate command, which refines the place of a flat detector on the rings of a powder.
//
// The peaks of narrow sectors are searched for circles, and those are numbered as rings. Then the rings are traced
// to a fraction of a pixel and fitted, and the result is judged against all the rings of the picture.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// A mismatch says why a picture gives no geometry.
type mismatch string

func (m mismatch) Error() string {
	return string(m) + "; check the calibrant, the wavelength, the pixel size, the distance and the beam"
}

const errNoRings = mismatch("no rings of the calibrant are found round the given beam")

// Calibrate refines a rough calibration, which must give the wavelength and the pixel size. It masks the picture's
// hot pixels and empty rows. It returns an error rather than a geometry that it doubts.
func Calibrate(ctx context.Context, picture *Picture, rough poni.Calibration, calibrant Calibrant) (*Result, error) {
	setup, err := setupOf(rough, picture.Width, picture.Height)
	if err != nil {
		return nil, err
	}
	m, rings := newMount(setup, parallaxOf(rough)), calibrant.pattern(setup.Beam.Wavelength)
	if rings == nil {
		return nil, fmt.Errorf("%s has no rings at a wavelength of %g Å", calibrant.Name, setup.Beam.Wavelength)
	}
	if !picture.clean() {
		return nil, errors.New("the picture is blank: all its pixels are masked or alike")
	}
	given, err := newCake(ctx, picture, m.at(pose{}))
	if err != nil {
		return nil, err
	}
	var failure error
	// Faint rings need long arcs, which a wrong beam smears.
	for _, arc := range []float64{10, 50, 250} {
		result, err := m.attempt(ctx, picture, given.crossings(arc), rough, calibrant)
		if err = cmp.Or(ctx.Err(), err); !errors.As(err, new(mismatch)) {
			return result, err
		} else if failure == nil || errors.Is(failure, errNoRings) {
			failure = err
		}
	}
	return nil, failure
}

func (m *mount) attempt(ctx context.Context, picture *Picture, crossings []crossing, rough poni.Calibration, calibrant Calibrant) (*Result, error) {
	const vaguestBeam, vaguestDistance = 3, 0.005
	rings := calibrant.pattern(m.given.Beam.Wavelength)
	best, rival := m.search(ctx, crossings, rings)
	if best == nil {
		return nil, errNoRings
	}
	f, err := m.refine(ctx, picture, best.pose, rings)
	if f == nil {
		return nil, cmp.Or[error](err, errNoRings)
	}
	warnings, err := m.judge(f, calibrant, rings)
	if err != nil {
		return nil, err
	}
	if rival != nil {
		return nil, mismatch(fmt.Sprintf("the rings fit %s about as well at %.4g mm as at %.4g mm",
			calibrant.Name, 1e3*m.at(best.pose).Distance(), 1e3*m.at(rival.pose).Distance()))
	}
	result := m.result(f, rough, calibrant, rings)
	if sigma := result.Errors; !(sigma.Distance < vaguestDistance*result.After.Distance) || max(sigma.BeamX, sigma.BeamY) > vaguestBeam && m.atBeam {
		return nil, mismatch(fmt.Sprintf("the rings are too few, short or faint: they fix the beam only to %.1f pixels and the distance to %.2f%%",
			max(sigma.BeamX, sigma.BeamY), 100*sigma.Distance/result.After.Distance))
	}
	result.Warnings, result.picture = append(result.Warnings, warnings...), picture
	return result, nil
}

// parallaxOf returns the way in which a profile will use the calibration.
func parallaxOf(c poni.Calibration) geometry.Parallax {
	if c.Parallax {
		return geometry.ParallaxAsPyFAI
	}
	return geometry.NoParallax
}
