package detector

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/radial"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The units of a profile's axis.
const (
	UnitQ        = "q"      // 4π sin θ / λ, per ångström
	UnitQNm      = "q_nm"   // the same, per nanometre
	UnitTwoTheta = "2theta" // degrees
	UnitD        = "d"      // the spacing, in ångström
	UnitR        = "r"      // the distance from the beam, in millimetres
)

// Profile sums preprocessed frames in rings round the beam, without splitting pixels, and gives
// each frame a [RadialProfile]. Bad and saturated pixels count nowhere.
type Profile struct {
	Bins int    `toml:"bins" help:"Number of bins." min:"1" max:"65535" default:"1000"`
	Unit string `toml:"unit" help:"The axis: q per ångström, q per nanometre, or 2θ in degrees." enum:"q,q_nm,2theta" default:"q"`

	// If Min and Max are both 0, the bins cover the whole detector.
	Min float64 `toml:"min" help:"Lower edge of the first bin." min:"0"`
	Max float64 `toml:"max" help:"Upper edge of the last bin. By default, the far corner of the detector." min:"0"`

	SolidAngle         bool    `toml:"solid_angle" help:"Correct the means for each pixel's solid angle."`
	Polarisation       bool    `toml:"polarisation" help:"Correct the means for the beam's polarisation."`
	PolarisationFactor float64 `toml:"polarisation_factor" help:"1 for a horizontally polarised beam, 0 for an unpolarised one, -1 for a vertical one." min:"-1" max:"1"`

	Split  string  `toml:"split" help:"How a pixel is shared between bins: not at all, evenly over its bounding box, or by its area in each." enum:"none,bbox,full" default:"none"`
	Errors string  `toml:"errors" help:"Where errors come from: the counts, or the scatter round each ring. hybrid clips by the scatter, and gives the counts' errors." enum:"none,poisson,azimuthal,hybrid" default:"none"`
	Clip   float64 `toml:"clip" help:"Leave out the pixels that lie over so many standard deviations from their bin's mean. 0 keeps all." min:"0"`
	Log    bool    `toml:"log" help:"Give the bins equal ratios, and not equal widths."`

	// If both are 0, the whole circle counts.
	AzimuthMin float64 `toml:"azimuth_min" help:"Where the sector that counts starts, in degrees, as pyFAI's χ." min:"-360" max:"360"`
	AzimuthMax float64 `toml:"azimuth_max" help:"Where it ends. By default, the whole circle counts." min:"-360" max:"360"`
	Cake       int     `toml:"cake" help:"Also make the profile of each of so many equal sectors." min:"0" max:"3600"`

	Corrections Corrections `toml:"corrections" help:"The dark, the flat and the monitor."`

	// The intensity is Scale × (mean / Transmission − Background).
	Background   *curve.Curve `toml:"background" type:"path" help:"A profile to subtract, in a text file."`
	Transmission float64      `toml:"transmission" help:"The share of the beam that passes the sample, to divide by before the background is subtracted." min:"0" default:"1"`
	Scale        float64      `toml:"scale" help:"The last factor, as to an absolute scale." min:"0" default:"1"`

	Geometry Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`
}

// Validate reports settings that are wrong whatever the frames.
func (p Profile) Validate() error {
	switch {
	case p.Bins < 0 || p.Bins > radial.MaxBins:
		return fmt.Errorf("a profile of %d bins: want 1 to %d", p.Bins, radial.MaxBins)
	case p.Unit != "" && p.Unit != UnitQ && p.Unit != UnitQNm && p.Unit != UnitTwoTheta:
		return fmt.Errorf("the profile's unit is %q: want %s, %s or %s", p.Unit, UnitQ, UnitQNm, UnitTwoTheta)
	case !finite(p.Min, p.Max) || p.Min < 0 || p.Max != 0 && p.Max <= p.Min:
		return fmt.Errorf("the profile's range is %g to %g: want 0 ≤ min < max", p.Min, p.Max)
	case !(math.Abs(p.PolarisationFactor) <= 1):
		return fmt.Errorf("the polarisation factor is %g: want -1 to 1", p.PolarisationFactor)
	}
	return nil
}

// Traits implements a module's optional method.
func (Profile) Traits() modules.Traits { return modules.Traits{Reusable: true} }

// Output checks the settings against the frames. Profile makes no picture.
func (p Profile) Output(inputs []modules.Image) (modules.Image, error) {
	frames, err := analysed(inputs)
	if err == nil {
		_, err = p.binning(frames)
	}
	return modules.Image{}, err
}

func (p Profile) binning(frames modules.Image) (*radial.Binning, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	parallax := geometry.NoParallax
	if p.Geometry.Poni.Parallax {
		parallax = geometry.ParallaxAsPyFAI
	}
	setup, err := p.Geometry.setupOf(frames, p.Unit != UnitTwoTheta || parallax != geometry.NoParallax)
	if err != nil {
		return nil, fmt.Errorf("cannot make a profile: %w", err)
	}
	binning := &radial.Binning{
		Setup: setup, Parallax: parallax, Width: frames.Width, Height: frames.Height, Bins: cmp.Or(p.Bins, 1000), Min: p.Min, Max: p.Max,
		SolidAngle: p.SolidAngle, Polarisation: p.Polarisation || p.PolarisationFactor != 0, Factor: p.PolarisationFactor,
	}
	if p.Max == 0 {
		// Shots that differ in wavelength still share their bins.
		binning.QScale = p.qScale(cmp.Or(setup.Beam.Nominal, setup.Beam.Wavelength))
		least, greatest := binning.Span()
		binning.Min, binning.Max = cmp.Or(p.Min, least), greatest
	}
	binning.QScale = p.qScale(setup.Beam.Wavelength)
	if !(binning.Min < binning.Max) {
		return nil, fmt.Errorf("the profile starts at %g, and the detector ends at %g", binning.Min, binning.Max)
	}
	return binning, nil
}

// qScale returns q over sin θ in the profile's unit, or 0 if that is an angle.
func (p Profile) qScale(wavelength float64) float64 {
	switch p.Unit {
	case UnitTwoTheta:
		return 0
	case UnitQNm:
		return 40 * math.Pi / wavelength
	}
	return 4 * math.Pi / wavelength
}

// Plan implements [modules.Module].
func (p Profile) Plan(step *modules.Step) error {
	frames := step.Inputs[0]
	binning, err := p.binning(frames.Image)
	if err != nil {
		return err
	}
	params := &radial.Params{Binning: binning, Frames: frames.Frames, Stride: int(frames.FrameStride() / 4)}
	table := messages.LazyTable(messages.KeyOf(binning.Identity()), binning.TableBytes(), binning.Table)
	result := step.Result(params.ResultBytes(), func(data []byte) modules.Reading {
		values := make([]any, 0, params.Frames)
		for bins := range slices.Chunk(slices.Clone(kernels.View[Bin](data)), binning.Bins) {
			values = append(values, RadialProfile{Unit: cmp.Or(p.Unit, UnitQ), Min: binning.Min, Max: binning.Max, Bins: bins})
		}
		return modules.Reading{Values: values}
	})
	step.Launch(radial.Kernel, params, frames, step.Table(table), result)
	return nil
}
