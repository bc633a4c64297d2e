package crystal

import (
	"errors"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// Index finds the lattices of a known cell among the spots of stills, and gives each frame an [Indexing].
// [FindCell] finds a cell that is not known.
type Index struct {
	Cell       symmetry.Cell `toml:"cell" help:"a,b,c in ångström and α,β,γ in degrees. Without it, the baton command settles one from the first hits."`
	SpaceGroup string        `toml:"space_group" help:"By symbol or number. It gives the centring, and the symmetry that a refined cell keeps." default:"P1"`

	LengthTolerance float64 `toml:"length_tolerance" help:"By how many percent a crystal's lengths may differ from the cell's." min:"0" max:"20" default:"5"`
	AngleTolerance  float64 `toml:"angle_tolerance" help:"By how many degrees its angles may." min:"0" max:"10" default:"1.5"`
	MaxLattices     int     `toml:"max_lattices" help:"The most lattices in one frame." min:"1" max:"16" default:"4"`

	Geometry detector.Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`
}

// A Pattern is the spots of one still, or of a sweep.
type Pattern struct {
	// Q holds the scattering vectors, per ångström and with no 2π. Those of a sweep are turned back to one angle.
	Q []geometry.Vector

	// S0 is the incident wave vector of a still, in the same axes. It is zero for a sweep.
	S0 geometry.Vector
}

// PatternOf returns the pattern of a still's spots.
func PatternOf(spots []detector.Spot, setup *geometry.Setup) Pattern { return Pattern{} }

// Lattices indexes one pattern, on the calling goroutine.
func (x Index) Lattices(pattern Pattern) ([]Lattice, error) { return nil, errors.ErrUnsupported }

// CellHits is how many hits [FindCell] should be given.
const CellHits = 32

// FindCell returns the lattice that most of the patterns have. With a space group, it is in that one's setting.
func FindCell(patterns []Pattern, spaceGroup string) (FoundCell, error) {
	return FoundCell{}, errors.ErrUnsupported
}

// A FoundCell is what [FindCell] proposes.
type FoundCell struct {
	// Reduced is Niggli's cell, and Cell the conventional one of the Bravais lattice, such as tP.
	Reduced, Cell symmetry.Cell
	Bravais       string

	// SpaceGroup is the one that was given, or else the one of that lattice with the most rotations and no screws.
	SpaceGroup string

	// Patterns counts those that it indexes.
	Patterns int
}

// A GeometryFit finds the place of the detector that fits a run's lattices best. The zero value has none yet.
type GeometryFit struct{}

// Add takes the lattices of a frame.
func (f *GeometryFit) Add(lattices []Lattice) {}

// Refined returns a copy of a setup that is moved to that place, or nil if there has been no lattice.
func (f *GeometryFit) Refined(setup *geometry.Setup) *geometry.Setup { return nil }

// Validate reports settings that are wrong whatever the frames. It allows a cell that is still zero.
func (x Index) Validate() error { return nil }

// Results declares [Indexing].
func (Index) Results() []modules.Result { return []modules.Result{{Value: Indexing{}}} }

// Output checks the settings against the frames. Index makes no picture.
func (x Index) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

// Plan refuses, since only the steps of [Index.Expand] can run.
func (Index) Plan(*modules.Step) error {
	return errors.New("index runs as the steps that Expand returns")
}
