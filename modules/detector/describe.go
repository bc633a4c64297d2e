package detector

import (
	"cmp"
	"errors"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
)

// Describe returns the series of stored frames as the module treats them: with its masks and its limit,
// and placed by overrides. It is for a sink that keeps the frames.
func (p Preprocess) Describe(frames modules.Image, overrides Geometry) (*frame.Series, error) {
	meta, _ := frames.Meta.(*frame.Meta)
	if meta == nil || meta.Series == nil {
		return nil, errors.New("these are no detector frames")
	}
	series := *meta.Series
	if series.Mask = cmp.Or(p.Mask, series.Mask); p.Saturation > 0 {
		series.Limit, series.StrictLimit = p.Saturation, false
	}
	if p.AddMask != nil {
		// Where each shot has its own wavelength, one mask of rings must serve them all.
		usual := *meta.Series
		if usual.Setup != nil {
			usual.Geometry.Wavelength = cmp.Or(usual.Setup.Beam.Nominal, usual.Geometry.Wavelength)
		}
		frames.Meta = &frame.Meta{Series: &usual}
		table, err := p.maskOf(frames)
		if err != nil {
			return nil, err
		}
		if table != nil {
			series.Mask, series.Uncovered = frame.MaskOfBits(frames.Width, frames.Height, table.Bytes()), nil
		}
	}
	if overrides == (Geometry{}) {
		return &series, nil
	}
	return &series, overrides.applyTo(&series, frames.Width, frames.Height)
}

// applyTo gives a series what is known of its geometry, even if that is incomplete.
func (g Geometry) applyTo(series *frame.Series, width, height int) error {
	setup, err := g.place(series, width, height)
	if err == nil {
		series.Place(&setup)
		series.Unplaced = ""
		return nil
	}
	if !errors.Is(err, ErrNoGeometry) {
		return err
	}
	own := series.Geometry
	series.Setup = &geometry.Setup{Sensor: setup.Sensor, Beam: setup.Beam, Goniometer: setup.Goniometer}
	series.Geometry = frame.Geometry{
		Wavelength: setup.Beam.Wavelength, Distance: cmp.Or(g.Distance, own.Distance), PixelX: cmp.Or(g.PixelX, own.PixelX), PixelY: cmp.Or(g.PixelY, own.PixelY),
		BeamX: cmp.Or(g.BeamX, own.BeamX), BeamY: cmp.Or(g.BeamY, own.BeamY),
	}
	return nil
}
