package detector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

const angstrom = 1e-10

// ErrNoGeometry means that a setting needs a part of the geometry that nothing gives.
var ErrNoGeometry = errors.New("the geometry is incomplete")

// Geometry overrides what a file or stream says of the detector's place. A field that is zero
// comes from Poni, else from Setup, and failing those from the frames' series.
type Geometry struct {
	Wavelength float64 `toml:"wavelength" help:"Wavelength, in ångström." min:"0"`
	Distance   float64 `toml:"distance" help:"From the sample to the detector's plane, in metres." min:"0"`
	PixelX     float64 `toml:"pixel_x" help:"Width of a pixel, in metres." min:"0"`
	PixelY     float64 `toml:"pixel_y" help:"Height of a pixel, in metres." min:"0"`
	BeamX      float64 `toml:"beam_x" help:"Column of the direct beam, from the outer corner of the first pixel."`
	BeamY      float64 `toml:"beam_y" help:"Row of the direct beam, from the outer corner of the first pixel."`
	Rot1       float64 `toml:"rot1" help:"Tilt about the vertical, as pyFAI's Rot1, in radians."`
	Rot2       float64 `toml:"rot2" help:"Tilt about the horizontal, as pyFAI's Rot2, in radians."`
	Rot3       float64 `toml:"rot3" help:"Turn about the beam, as pyFAI's Rot3, in radians."`

	// Poni is what [poni.ReadFile] returns. It counts if its distance is set.
	Poni poni.Calibration `toml:"poni" help:"A pyFAI calibration."`

	// Setup is what crystfel.ReadGeometry or dials.ReadExperiment returns.
	Setup *geometry.Setup `toml:"setup" help:"A detector of any number of panels, in NeXus's frame."`
}

// Panel places frames of the given size as one panel, of which their series says stored. It takes
// no account of a Setup, as [Geometry.Place] does. The error wraps [ErrNoGeometry] if a part other
// than the wavelength is unknown.
func (g Geometry) Panel(stored frame.Geometry, width, height int) (geometry.Panel, error) {
	calibrated := g.Poni.Distance != 0
	if calibrated {
		stored.BeamX, stored.BeamY = 0, 0
	} else {
		g.Poni = poni.Calibration{}
	}
	g.Wavelength = cmp.Or(g.Wavelength, g.Poni.Wavelength/angstrom, usable(stored.Wavelength))
	g.Distance = cmp.Or(g.Distance, g.Poni.Distance, usable(stored.Distance))
	pixel1, pixel2 := g.Poni.PixelSize(height)
	g.PixelX = cmp.Or(g.PixelX, pixel2, usable(stored.PixelX))
	g.PixelY = cmp.Or(g.PixelY, pixel1, usable(stored.PixelY))
	if finite(stored.BeamX, stored.BeamY) {
		g.BeamX, g.BeamY = cmp.Or(g.BeamX, stored.BeamX), cmp.Or(g.BeamY, stored.BeamY)
	}
	g.Rot1, g.Rot2, g.Rot3 = cmp.Or(g.Rot1, g.Poni.Rot1), cmp.Or(g.Rot2, g.Poni.Rot2), cmp.Or(g.Rot3, g.Poni.Rot3)
	if err := g.check(calibrated); err != nil {
		return geometry.Panel{}, err
	}
	return g.panel(float64(width), float64(height))
}

func (g Geometry) checkNumbers() error {
	if !finite(g.Wavelength, g.Distance, g.PixelX, g.PixelY, g.BeamX, g.BeamY, g.Rot1, g.Rot2, g.Rot3, g.Poni.Poni1, g.Poni.Poni2) ||
		min(g.Wavelength, g.Distance, g.PixelX, g.PixelY) < 0 {
		return errors.New("geometry: every value must be finite, and the wavelength, distance and pixel size positive")
	}
	return nil
}

func (g Geometry) check(calibrated bool) error {
	if err := g.checkNumbers(); err != nil {
		return err
	}
	var unknown []string
	if g.Distance == 0 {
		unknown = append(unknown, "distance")
	}
	if g.PixelX == 0 || g.PixelY == 0 {
		unknown = append(unknown, "pixel size")
	}
	if !calibrated && (g.BeamX == 0 || g.BeamY == 0) {
		unknown = append(unknown, "beam centre")
	}
	if unknown != nil {
		return fmt.Errorf("%w: no %s", ErrNoGeometry, strings.Join(unknown, ", no "))
	}
	return nil
}

// panel builds the panel of a complete geometry.
func (g Geometry) panel(width, height float64) (geometry.Panel, error) {
	x, y, normal := geometry.Axes(g.Rot1, g.Rot2, g.Rot3)
	panel := geometry.Panel{
		Foot: normal.Scaled(g.Distance), StepX: x.Scaled(g.PixelX), StepY: y.Scaled(g.PixelY),
		FootX: g.Poni.Poni2 / g.PixelX, FootY: g.Poni.Poni1 / g.PixelY,
		Wavelength: g.Wavelength,
	}
	if g.Poni.Flip2 {
		panel.StepX, panel.FootX = panel.StepX.Scaled(-1), width-panel.FootX
	}
	if g.Poni.Flip1 {
		panel.StepY, panel.FootY = panel.StepY.Scaled(-1), height-panel.FootY
	}
	beamX, beamY, ok := panel.Meets(geometry.Vector{Z: 1})
	if !ok && (g.BeamX != 0 || g.BeamY != 0) {
		return geometry.Panel{}, errors.New("geometry: with these tilts, which are in radians, the beam never meets the detector")
	}
	if g.BeamX != 0 {
		panel.FootX += g.BeamX - beamX
	}
	if g.BeamY != 0 {
		panel.FootY += g.BeamY - beamY
	}
	return panel, nil
}

// usable returns a stored length, or 0 if it makes no sense.
func usable(length float64) float64 {
	if finite(length) && length > 0 {
		return length
	}
	return 0
}

func finite(values ...float64) bool {
	for _, value := range values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return false
		}
	}
	return true
}

// analysed returns the one input of a module that measures preprocessed frames.
func analysed(inputs []modules.Image) (modules.Image, error) {
	if len(inputs) != 1 {
		return modules.Image{}, fmt.Errorf("takes one input, not %d", len(inputs))
	}
	if in := inputs[0]; in.Sample != messages.Int32 && in.Sample != messages.Float32 || in.Channels != 1 || in.Packed != 0 {
		return modules.Image{}, fmt.Errorf("takes the int32 or float32 frames that preprocess makes, not %v", in)
	}
	return inputs[0], nil
}

// ErrFloats is the cause of a module's refusal of frames that hold floats.
var ErrFloats = errors.New("the frames hold floats")

// counted is analysed for a module that needs whole counts.
func counted(inputs []modules.Image) (modules.Image, error) {
	frames, err := analysed(inputs)
	if frames.Sample == messages.Float32 {
		return modules.Image{}, fmt.Errorf("needs whole counts, and %w", ErrFloats)
	}
	return frames, err
}
