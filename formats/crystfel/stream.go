package crystfel

import (
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// The lines that divide a stream.
const (
	streamStart   = "CrystFEL stream format "
	geometryStart = "----- Begin geometry file -----"
	geometryEnd   = "----- End geometry file -----"
	cellStart     = "----- Begin unit cell -----"
	cellEnd       = "----- End unit cell -----"
	chunkStart    = "----- Begin chunk -----"
	chunkEnd      = "----- End chunk -----"
	peaksStart    = "Peaks from peak search"
	peaksEnd      = "End of peak list"
	crystalStart  = "--- Begin crystal"
	crystalEnd    = "--- End crystal"
	listStart     = "Reflections measured after indexing"
	listEnd       = "End of reflections"
)

const fileKey = "Image filename: "

const angstromsPerNM = 10

// A Chunk is what a stream holds of one frame. Its positions are columns and rows of the whole frame,
// in which the first pixel's centre is (0.5, 0.5). Its vectors are in NeXus's axes.
type Chunk struct {
	// Event places the frame in its File, as in //12. It is // in a file of one frame.
	File, Event string

	// Serial counts a run's frames from 1.
	Serial int64

	Hit bool

	// Wavelength is in ångström. It may be 0 in a chunk with no crystal.
	Wavelength float64

	Peaks    []Peak
	Crystals []Crystal
}

// A Peak is a spot that a search found. Its Resolution is in ångström, or 0 if it is unknown.
type Peak struct{ X, Y, Resolution, Intensity float64 }

// A Crystal is a lattice and what was measured of it.
type Crystal struct {
	Basis    symmetry.Basis
	Centring symmetry.Centring

	// ProfileRadius is that of a point of the reciprocal lattice, per ångström.
	ProfileRadius float64

	// Resolution is what its spots reach, in ångström, or 0 if it is unknown.
	Resolution float64

	// Shift is to be added to the origin of each panel. CrystFEL takes no account of its Z.
	Shift geometry.Vector

	Reflections []Reflection
}

// A Reflection has no correction, for polarisation or anything else.
type Reflection struct {
	HKL                                      symmetry.Miller
	Intensity, Sigma, Peak, Background, X, Y float32
}
