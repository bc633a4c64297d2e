package detector

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/kernels/spots"
	"github.com/pixelbaton/baton/kernels/strong"
)

// The algorithms that find strong pixels, as DIALS names them.
const (
	Dispersion         = "dispersion"
	DispersionExtended = "dispersion_extended"
)

// Spots finds Bragg spots in preprocessed frames as dials.find_spots does in stills, and gives each
// frame a [SpotList]. A field that is zero takes DIALS's default.
type Spots struct {
	Algorithm       string  `toml:"algorithm" help:"How strong pixels are found." enum:"dispersion_extended,dispersion" default:"dispersion_extended"`
	KernelSize      int     `toml:"kernel_size" help:"Half-width of the box round each pixel." min:"1" max:"7" default:"3"`
	SigmaBackground float64 `toml:"sigma_background" help:"Standard deviations by which a box's dispersion must exceed that of noise." min:"0" default:"6"`
	SigmaStrong     float64 `toml:"sigma_strong" help:"Standard deviations by which a pixel must exceed the local mean." min:"0" default:"3"`
	MinLocal        int     `toml:"min_local" help:"Fewest usable pixels in a box." min:"2" default:"2"`
	GlobalThreshold float64 `toml:"global_threshold" help:"Counts that a strong pixel must exceed." min:"0" default:"0"`
	Gain            float64 `toml:"gain" help:"Counts for one photon." min:"0" default:"1"`

	MaxStrongFraction float64 `toml:"max_strong_fraction" help:"A frame with a greater share of strong pixels gets no spots." min:"0" max:"1" default:"0.25"`

	MinSize       int     `toml:"min_size" help:"Fewest pixels in a spot." min:"1" default:"3"`
	MaxSize       int     `toml:"max_size" help:"Most pixels in a spot." min:"1" default:"1000"`
	MaxSeparation float64 `toml:"max_separation" help:"Greatest distance from a spot's brightest pixel to its centroid, in pixels." min:"0" default:"2"`
	DMin          float64 `toml:"d_min" help:"Mask the pixels of finer resolution than this, in ångström." min:"0"`
	DMax          float64 `toml:"d_max" help:"Mask the pixels of coarser resolution than this, in ångström." min:"0"`
	IceRings      bool    `toml:"ice_rings" help:"Mask the rings of hexagonal ice."`
	IceWidth      float64 `toml:"ice_width" help:"Full width of an ice ring in 1/d², per square ångström." min:"0" default:"0.002"`

	HitSpots int  `toml:"hit_spots" help:"Fewest spots that make a frame a hit." min:"1" default:"16"`
	Checksum bool `toml:"checksum" help:"Compute the CRC-32 of the strong pixels."`

	Geometry Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`

	// SkipFloats gives frames of floats no result, where they would fail with [ErrFloats]. No module can
	// then take its lists.
	SkipFloats bool `toml:"-"`
}

// A Spot is a group of strong pixels that share edges.
type Spot = spots.Spot

// A StrongPixel is a record of the output "pixels" of [Spots].
type StrongPixel = spots.Pixel

// A SpotList is what [Spots] finds in one frame.
type SpotList struct {
	// Strong counts the strong pixels, before any filter.
	Strong int

	// StrongCRC32 is the CRC-32 of one byte a pixel, 1 where strong. It is 0 without [Spots.Checksum].
	StrongCRC32 uint32

	// Spots passed the filters. They are in the order of their first pixels, row by row in each panel.
	Spots []Spot

	Hit bool

	// Flooded says that there are no spots because too many pixels are strong.
	Flooded bool

	// Resolution is the spacing, in ångström, that the outermost twentieth of the spots reaches.
	// It is 0 unless the frame is a hit and the geometry is known.
	Resolution float64
}

func (s Spots) withDefaults() Spots {
	s.Algorithm = cmp.Or(s.Algorithm, DispersionExtended)
	s.KernelSize, s.MinLocal = cmp.Or(s.KernelSize, 3), cmp.Or(s.MinLocal, 2)
	s.SigmaBackground, s.SigmaStrong = cmp.Or(s.SigmaBackground, 6), cmp.Or(s.SigmaStrong, 3)
	s.Gain, s.MaxStrongFraction = cmp.Or(s.Gain, 1), cmp.Or(s.MaxStrongFraction, 0.25)
	s.MinSize, s.MaxSize = cmp.Or(s.MinSize, 3), cmp.Or(s.MaxSize, 1000)
	s.MaxSeparation, s.IceWidth = cmp.Or(s.MaxSeparation, 2), cmp.Or(s.IceWidth, 0.002)
	s.HitSpots = cmp.Or(s.HitSpots, 16)
	return s
}

// Validate reports settings that are wrong whatever the frames.
func (s Spots) Validate() error {
	s = s.withDefaults()
	box := (2*s.KernelSize + 1) * (2*s.KernelSize + 1)
	switch {
	case s.Algorithm != Dispersion && s.Algorithm != DispersionExtended:
		return fmt.Errorf("the spot algorithm is %q: want %s or %s", s.Algorithm, DispersionExtended, Dispersion)
	case s.KernelSize < 1 || s.KernelSize > strong.MaxRadius:
		return fmt.Errorf("kernel_size is %d: want 1 to %d", s.KernelSize, strong.MaxRadius)
	case s.MinLocal < 2 || s.MinLocal > box:
		return fmt.Errorf("min_local is %d: want 2 to %d, the pixels of a box", s.MinLocal, box)
	case s.MinSize < 1 || s.MaxSize < s.MinSize:
		return fmt.Errorf("spots of %d to %d pixels: want 1 ≤ min_size ≤ max_size", s.MinSize, s.MaxSize)
	case s.DMax != 0 && s.DMax <= s.DMin:
		return fmt.Errorf("d_min is %g and d_max %g: d_min is the finer resolution, so the smaller number", s.DMin, s.DMax)
	case !(s.MaxStrongFraction > 0 && s.MaxStrongFraction <= 1):
		return fmt.Errorf("max_strong_fraction is %g: want above 0 and at most 1", s.MaxStrongFraction)
	case s.HitSpots < 1:
		return errors.New("hit_spots must be at least 1")
	}
	names := [...]string{"sigma_background", "sigma_strong", "global_threshold", "gain", "max_separation", "d_min", "d_max", "ice_width"}
	for i, value := range [...]float64{s.SigmaBackground, s.SigmaStrong, s.GlobalThreshold, s.Gain, s.MaxSeparation, s.DMin, s.DMax, s.IceWidth} {
		if !finite(value) || value < 0 {
			return fmt.Errorf("%s is %g: want a number that is not negative", names[i], value)
		}
	}
	return nil
}
