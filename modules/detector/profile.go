package detector

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/kernels/radial"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/rebin"
)

// The units of a profile's axis.
const (
	UnitQ        = "q"      // 4π sin θ / λ, per ångström
	UnitQNm      = "q_nm"   // the same, per nanometre
	UnitTwoTheta = "2theta" // degrees
	UnitD        = "d"      // the spacing, in ångström
	UnitR        = "r"      // the distance from the beam, in millimetres
)

// The ways to share a pixel between bins, which are pyFAI's.
const (
	SplitNone = "none" // all goes to the bin of its centre
	SplitBBox = "bbox" // evenly over its centre ± the greatest distance to a corner
	SplitFull = "full" // by its area in each
)

// Where a profile's errors come from.
const (
	ErrorsNone      = "none"
	ErrorsPoisson   = "poisson"   // a pixel's variance is its counts, and at least 1
	ErrorsAzimuthal = "azimuthal" // the scatter of a bin's pixels
	ErrorsHybrid    = "hybrid"    // as ErrorsPoisson, after clipping by the scatter
)

var splits = map[string]rebin.Split{"": rebin.Whole, SplitNone: rebin.Whole, SplitBBox: rebin.ByBox, SplitFull: rebin.ByArea}

// The most that a cake has.
const (
	maxSectors = 3600
	maxCells   = 1 << 22
)

// Profile sums preprocessed frames in rings round the beam, and gives each frame a [RadialProfile].
// Bad and saturated pixels count nowhere.
type Profile struct {
	Bins int    `toml:"bins" help:"Number of bins." min:"1" max:"65535" default:"1000"`
	Unit string `toml:"unit" help:"The axis: q per ångström, q per nanometre, 2θ in degrees, d in ångström, or r in millimetres." enum:"q,q_nm,2theta,d,r" default:"q"`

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

	// If both are 0, the whole circle counts. A sector that ends below its start goes on through a full turn.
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
	_, splitKnown := splits[p.Split]
	_, unitKnown := axes[p.unit()]
	switch {
	case p.Bins < 0 || p.Bins > radial.MaxBins:
		return fmt.Errorf("a profile of %d bins: want 1 to %d", p.Bins, radial.MaxBins)
	case !unitKnown:
		return fmt.Errorf("the profile's unit is %q: want %s, %s, %s, %s or %s", p.Unit, UnitQ, UnitQNm, UnitTwoTheta, UnitD, UnitR)
	case !finite(p.Min, p.Max) || p.Min < 0 || p.Max != 0 && p.Max <= p.Min:
		return fmt.Errorf("the profile's range is %g to %g: want 0 ≤ min < max", p.Min, p.Max)
	case !(math.Abs(p.PolarisationFactor) <= 1):
		return fmt.Errorf("the polarisation factor is %g: want -1 to 1", p.PolarisationFactor)
	case !splitKnown:
		return fmt.Errorf("the profile's split is %q: want %s, %s or %s", p.Split, SplitNone, SplitBBox, SplitFull)
	case p.hasErrors() && p.Errors != ErrorsPoisson && p.Errors != ErrorsAzimuthal && p.Errors != ErrorsHybrid:
		return fmt.Errorf("the profile's errors are %q: want %s, %s, %s or %s", p.Errors, ErrorsNone, ErrorsPoisson, ErrorsAzimuthal, ErrorsHybrid)
	case !finite(p.Clip, p.Transmission, p.Scale) || min(p.Clip, p.Transmission, p.Scale) < 0:
		return fmt.Errorf("the profile's clip, transmission and scale are %g, %g and %g: want finite numbers, and none below 0", p.Clip, p.Transmission, p.Scale)
	case !(max(math.Abs(p.AzimuthMin), math.Abs(p.AzimuthMax), math.Abs(p.AzimuthMax-p.AzimuthMin)) <= 360) || p.azimuth()[0] == p.azimuth()[1] && p.AzimuthMin != 0:
		return fmt.Errorf("the azimuth is %g to %g: want a sector of up to a full turn, in degrees from -360 to 360", p.AzimuthMin, p.AzimuthMax)
	case p.Cake < 0 || p.Cake > maxSectors || p.Cake*p.bins() > maxCells:
		return fmt.Errorf("a cake of %d sectors and %d bins: want up to %d sectors, and %d cells in all", p.Cake, p.bins(), maxSectors, maxCells)
	}
	return cmp.Or(p.Corrections.validate(), p.validateBackground())
}

func (p Profile) unit() string    { return cmp.Or(p.Unit, UnitQ) }
func (p Profile) bins() int       { return cmp.Or(p.Bins, 1000) }
func (p Profile) polarises() bool { return p.Polarisation || p.PolarisationFactor != 0 }
func (p Profile) hasErrors() bool { return p.Errors != "" && p.Errors != ErrorsNone }

// azimuth returns a range that rises, or zeros.
func (p Profile) azimuth() [2]float64 {
	if p.AzimuthMax < p.AzimuthMin {
		return [2]float64{p.AzimuthMin, p.AzimuthMax + 360}
	}
	return [2]float64{p.AzimuthMin, p.AzimuthMax}
}

// Traits implements a module's optional method.
func (p Profile) Traits() modules.Traits { return modules.Traits{Reusable: p.Corrections.reusable()} }

// Output checks the settings against the frames. Profile makes no picture.
func (p Profile) Output(inputs []modules.Image) (modules.Image, error) {
	frames, err := analysed(inputs)
	if err == nil {
		_, _, err = p.suit(frames)
	}
	return modules.Image{}, err
}

// suit returns the bins on frames, and a profile of them that has no figures yet.
func (p Profile) suit(frames modules.Image) (grid *rebin.Grid, blank RadialProfile, err error) {
	if err := cmp.Or(p.Validate(), p.Corrections.suit(frames)); err != nil {
		return nil, blank, err
	}
	if grid, err = p.grid(frames); err != nil {
		return nil, blank, err
	}
	blank = RadialProfile{Unit: p.unit(), Min: grid.Min, Max: grid.Max, Log: p.Log, HasErrors: p.hasErrors(), Azimuth: p.azimuth()}
	blank.Background, err = p.backgroundOf(blank)
	return grid, blank, err
}
