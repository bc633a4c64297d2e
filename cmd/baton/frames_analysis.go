package main

import (
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/modules/detector"
)

// Modules take 0 for their default, so these flags refuse a 0 that would not be honoured.
type spotFlags struct {
	Spots           bool      `help:"Find Bragg spots, as dials.find_spots does. Any flag of this group implies it."`
	SpotAlgorithm   string    `placeholder:"NAME" help:"dispersion_extended (the default) or dispersion."`
	KernelSize      aboveZero `placeholder:"N" help:"Half-width of the box round each pixel (3)."`
	SigmaBackground positive  `placeholder:"X" help:"Standard deviations by which a box's dispersion must exceed that of noise (6)."`
	SigmaStrong     positive  `placeholder:"X" help:"Standard deviations by which a pixel must exceed the local mean (3)."`
	MinLocal        aboveZero `placeholder:"N" help:"Fewest usable pixels in a box (2)."`
	GlobalThreshold float64   `placeholder:"COUNTS" help:"Counts that a strong pixel must exceed (0)."`
	Gain            positive  `placeholder:"X" help:"Counts for one photon (1)."`
	MinSpotSize     aboveZero `placeholder:"N" help:"Fewest pixels in a spot (3)."`
	MaxSpotSize     aboveZero `placeholder:"N" help:"Most pixels in a spot (1000)."`
	MaxSeparation   positive  `placeholder:"PIXELS" help:"Greatest distance from a spot's brightest pixel to its centroid (2)."`
	DMin            float64   `name:"d-min" placeholder:"Å" help:"Mask the pixels of finer resolution."`
	DMax            float64   `name:"d-max" placeholder:"Å" help:"Mask the pixels of coarser resolution."`
	IceRings        bool      `help:"Mask the rings of hexagonal ice."`
	IceWidth        positive  `placeholder:"X" help:"Full width of an ice ring in 1/d² (0.002)."`
	Spots3D         bool      `name:"spots-3d" help:"Join the spots of a rotation across its frames, for --out. With --index, index the sweep."`
	HitSpots        aboveZero `placeholder:"N" help:"Fewest spots that make a frame a hit (16)."`
}

func (f spotFlags) module() *detector.Spots {
	if f == (spotFlags{}) {
		return nil
	}
	return &detector.Spots{
		Algorithm: f.SpotAlgorithm, KernelSize: int(f.KernelSize), MinLocal: int(f.MinLocal),
		SigmaBackground: float64(f.SigmaBackground), SigmaStrong: float64(f.SigmaStrong),
		GlobalThreshold: f.GlobalThreshold, Gain: float64(f.Gain),
		MinSize: int(f.MinSpotSize), MaxSize: int(f.MaxSpotSize), MaxSeparation: float64(f.MaxSeparation),
		DMin: f.DMin, DMax: f.DMax, IceRings: f.IceRings || f.IceWidth != 0, IceWidth: float64(f.IceWidth), HitSpots: int(f.HitSpots),
	}
}

type analysisFlags struct {
	maskFlags
	Saturation aboveZero         `group:"Pixels" placeholder:"COUNTS" help:"The least saturated value, in place of the input's."`
	Sum        aboveZero         `group:"Pixels" placeholder:"N" help:"Add up each N frames to one, before any analysis."`
	Checksum   bool              `group:"Pixels" help:"Add the CRC-32 of each preprocessed frame, and of its strong pixels."`
	Region     []detector.Region `group:"Pixels" sep:"none" placeholder:"[NAME=]SHAPE" help:"Measure box:X0,Y0,X1,Y1 or circle:X,Y,RADIUS in pixels, or ring:D1,D2 in ångström. May be repeated."`

	SpotFlags      spotFlags       `embed:"" group:"Spots"`
	IndexFlags     indexFlags      `embed:"" group:"Indexing"`
	IntegrateFlags integrateFlags  `embed:"" group:"Integration"`
	ProfileFlags   profileFlags    `embed:"" group:"Radial profile"`
	Corrections    correctionFlags `embed:"" group:"Corrections"`
	GeometryFlags  geometryFlags   `embed:"" group:"Geometry"`
}

func (f *analysisFlags) analysis(env *environment, inputs []string) (a frames.Analysis, err error) {
	a = frames.Analysis{
		Preprocess: detector.Preprocess{Saturation: int64(f.Saturation), Sum: int(f.Sum)}, Checksum: f.Checksum,
		Spots: f.SpotFlags.module(), Regions: f.Region, Sweep: f.SpotFlags.Spots3D,
	}
	if a.Profile, err = f.ProfileFlags.module(); err != nil {
		return a, err
	}
	if a.Corrections, err = f.Corrections.corrections(); err != nil {
		return a, err
	}
	if a.Geometry, err = f.GeometryFlags.geometry(env, inputs); err == nil {
		a.Preprocess.Mask, a.Preprocess.AddMask, err = f.masks()
	}
	return a, err
}
