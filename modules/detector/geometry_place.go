package detector

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
)

// Place returns the setup in which frames of a series and a size were taken, with the overrides applied.
// The error wraps [ErrNoGeometry] if a part other than the wavelength is unknown.
func (g Geometry) Place(series *frame.Series, width, height int) (*geometry.Setup, error) {
	setup, err := g.place(series, width, height)
	if err != nil {
		return nil, err
	}
	return &setup, nil
}

// SetupOf is [Geometry.Place] for the frames of a module's input, and needs the wavelength too.
func (g Geometry) SetupOf(frames modules.Image) (*geometry.Setup, error) {
	return g.setupOf(frames, true)
}

// setupOf places the frames of an image.
func (g Geometry) setupOf(frames modules.Image, needsWavelength bool) (*geometry.Setup, error) {
	var series *frame.Series
	if meta, ok := frames.Meta.(*frame.Meta); ok && meta != nil {
		series = meta.Series
	}
	setup, err := g.place(series, frames.Width, frames.Height)
	switch lacking := needsWavelength && setup.Beam.Wavelength == 0; {
	case lacking && errors.Is(err, ErrNoGeometry):
		return nil, fmt.Errorf("%w, no wavelength", err)
	case err != nil:
		return nil, err
	case lacking && series != nil && series.Unplaced != "":
		return nil, fmt.Errorf("%w: no wavelength (%s)", ErrNoGeometry, series.Unplaced)
	case lacking:
		return nil, fmt.Errorf("%w: no wavelength", ErrNoGeometry)
	}
	return &setup, nil
}

// place gives the beam even with an error.
func (g Geometry) place(series *frame.Series, width, height int) (setup geometry.Setup, err error) {
	series = cmp.Or(series, &frame.Series{})
	stored, given := cmp.Or(series.Setup, &geometry.Setup{}), cmp.Or(g.Setup, &geometry.Setup{})
	calibrated, tilted := g.Poni.Distance != 0, g.Rot1 != 0 || g.Rot2 != 0 || g.Rot3 != 0

	setup = geometry.Setup{Sensor: cmp.Or(g.Poni.Sensor, given.Sensor, stored.Sensor), Goniometer: given.Goniometer}
	if setup.Goniometer == nil {
		setup.Goniometer = stored.Goniometer
	}
	if setup.Beam.Wavelength = cmp.Or(g.Wavelength, g.Poni.Wavelength/angstrom, given.Beam.Wavelength); setup.Beam.Wavelength == 0 {
		setup.Beam = geometry.Beam{Wavelength: cmp.Or(usable(series.Geometry.Wavelength), usable(stored.Beam.Wavelength)), Nominal: stored.Beam.Nominal}
	}

	switch {
	case len(given.Panels) > 0 && (calibrated || tilted):
		return setup, errors.New("geometry: a setup's panels exclude a calibration and tilts")
	case len(given.Panels) > 0:
		setup.Panels, setup.Rows = inRectanglesOf(stored.Panels, given.Panels), given.Rows
		if err := setup.Check(width, height); err != nil {
			return setup, fmt.Errorf("the geometry does not fit: %w", err)
		}
	case len(stored.Panels) > 0 && !calibrated && !tilted:
		setup.Panels = slices.Clone(stored.Panels)
		if err := setup.Check(width, height); err != nil {
			return setup, fmt.Errorf("%w: %w", ErrNoGeometry, err)
		}
	default:
		panel, err := g.Panel(series.Geometry, width, height)
		if errors.Is(err, ErrNoGeometry) && series.Unplaced != "" {
			err = fmt.Errorf("%w: %s", ErrNoGeometry, series.Unplaced)
		}
		setup.Panels = panel.Setup(width, height).Panels
		return setup, err
	}
	return setup, cmp.Or(g.checkNumbers(), g.move(&setup))
}

// inRectanglesOf returns a copy of the given panels. DIALS does not record where the modules of an NXmx
// file lie in its frames, and starts them all at the first pixel: those take the stored ones' places.
func inRectanglesOf(stored, given []geometry.FlatPanel) []geometry.FlatPanel {
	panels := slices.Clone(given)
	unplaced := func(a, b geometry.FlatPanel) bool { return a.Bounds() == image.Rect(0, 0, b.Width, b.Height) }
	if slices.EqualFunc(given, stored, unplaced) {
		for i := range panels {
			panels[i].Column, panels[i].Row = stored[i].Column, stored[i].Row
		}
	}
	return panels
}

// move applies the pixel size, distance and beam centre to the detector as a whole, by its central panel.
func (g Geometry) move(setup *geometry.Setup) error {
	if g.PixelX == 0 && g.PixelY == 0 && g.Distance == 0 && g.BeamX == 0 && g.BeamY == 0 {
		return nil
	}
	central := setup.Central()
	shift := func(by geometry.Vector) {
		for i := range setup.Panels {
			setup.Panels[i].Origin = setup.Panels[i].Origin.Plus(1, by)
		}
	}
	g.resize(setup, *central)
	shift(central.Normal().Scaled(cmp.Or(g.Distance, central.Distance()) - central.Distance()))
	if g.BeamX == 0 && g.BeamY == 0 {
		return nil
	}
	for i, panel := range setup.Panels {
		if image.Pt(int(g.BeamX), int(g.BeamY)).In(panel.Bounds()) {
			central = &setup.Panels[i]
		}
	}
	x, y, ok := central.Meets(geometry.Vector{Z: 1})
	if !ok {
		return errors.New("geometry: the beam never meets the detector's plane, so it has no beam centre")
	}
	shift(central.At(x, y).Plus(-1, central.At(cmp.Or(g.BeamX, x), cmp.Or(g.BeamY, y))))
	return nil
}

// resize stretches the detector along a panel's axes, about the beam or else the panel's first corner.
func (g Geometry) resize(setup *geometry.Setup, panel geometry.FlatPanel) {
	fixed := panel.Origin
	if x, y, ok := panel.Meets(geometry.Vector{Z: 1}); ok {
		fixed = panel.At(x, y)
	}
	stretch := func(v geometry.Vector) geometry.Vector {
		along := func(step geometry.Vector, size float64) geometry.Vector {
			return step.Unit().Scaled((cmp.Or(size, step.Length())/step.Length() - 1) * v.Dot(step.Unit()))
		}
		return along(panel.Fast, g.PixelX).Plus(1, along(panel.Slow, g.PixelY))
	}
	for i := range setup.Panels {
		p := &setup.Panels[i]
		p.Origin, p.Fast, p.Slow = p.Origin.Plus(1, stretch(p.Origin.Plus(-1, fixed))), p.Fast.Plus(1, stretch(p.Fast)), p.Slow.Plus(1, stretch(p.Slow))
	}
}
