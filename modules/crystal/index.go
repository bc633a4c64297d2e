package crystal

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal/internal/indexing"
	"github.com/pixelbaton/baton/modules/detector"
)

// Index finds the lattices of a known cell among the spots of stills, and gives each frame an [Indexing].
// [FindCell] finds a cell that is not known.
type Index struct {
	Cell       symmetry.Cell `toml:"cell" help:"a,b,c in ångström and α,β,γ in degrees. Without it, the baton command settles one from the first hits."`
	SpaceGroup string        `toml:"space_group" help:"By symbol or number. It gives the centring, and the symmetry that a refined cell keeps." default:"P1"`

	// LatticeOnly changes nothing in indexing. It is recorded with the results, for whoever merges them.
	LatticeOnly bool `toml:"lattice_only" help:"The group stands only for its lattice, so merging must be told the true one."`

	LengthTolerance float64 `toml:"length_tolerance" help:"By how many percent a crystal's lengths may differ from the cell's." min:"0" max:"20" default:"5"`
	AngleTolerance  float64 `toml:"angle_tolerance" help:"By how many degrees its angles may." min:"0" max:"10" default:"1.5"`
	MaxLattices     int     `toml:"max_lattices" help:"The most lattices in one frame." min:"1" max:"16" default:"4"`

	Geometry detector.Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`
}

func (x Index) withDefaults() Index {
	x.LengthTolerance, x.AngleTolerance, x.MaxLattices = cmp.Or(x.LengthTolerance, 5), cmp.Or(x.AngleTolerance, 1.5), cmp.Or(x.MaxLattices, 4)
	return x
}

// Validate reports settings that are wrong whatever the frames. It allows a cell that is still zero.
func (x Index) Validate() error {
	_, err := x.checkedGroup()
	return err
}

func (x Index) checkedGroup() (*symmetry.Group, error) {
	switch x = x.withDefaults(); {
	case !(x.LengthTolerance > 0 && x.LengthTolerance <= 20 && x.AngleTolerance > 0 && x.AngleTolerance <= 10):
		return nil, fmt.Errorf("the cell's tolerance is %g%% and %g°: want above 0, and at most 20%% and 10°", x.LengthTolerance, x.AngleTolerance)
	case x.MaxLattices < 1 || x.MaxLattices > 16:
		return nil, fmt.Errorf("max_lattices is %d: want 1 to 16", x.MaxLattices)
	case x.Cell != symmetry.Cell{}:
		if err := x.Cell.Check(); err != nil {
			return nil, err
		}
	}
	return symmetry.GroupOf(x.SpaceGroup, x.Cell)
}

// An indexer is settings that have been checked.
type indexer struct {
	*indexing.Target
	Index
	group *symmetry.Group
}

func (x Index) indexer() (*indexer, error) {
	if x.Cell == (symmetry.Cell{}) {
		return nil, errors.New("there is no cell to index with: crystal.FindCell finds one")
	}
	group, err := x.checkedGroup()
	if err != nil {
		return nil, err
	}
	x = x.withDefaults()
	return &indexer{indexing.NewTarget(x.Cell, group, x.LengthTolerance/100, x.AngleTolerance), x, group}, nil
}

// Lattices indexes one pattern, on the calling goroutine. The bases are in the pattern's axes.
func (x Index) Lattices(pattern Pattern) ([]Lattice, error) {
	indexer, err := x.indexer()
	if err != nil {
		return nil, err
	}
	var lattices []Lattice
	for _, found := range indexer.Search(indexing.OfVectors(pattern.Q, pattern.S0), indexer.MaxLattices) {
		lattice := indexer.lattice(found, 1/pattern.S0.Length())
		// Vectors say nothing of a detector.
		nan := math.NaN()
		lattice.Residual, lattice.Shift, lattice.ShiftError = nan, [3]float64{nan, nan, nan}, [3]float64{nan, nan, nan}
		if pattern.S0.Length() == 0 {
			lattice.Spread, lattice.Wavelength = nan, nan
		}
		lattices = append(lattices, lattice)
	}
	return lattices, nil
}

func (x *indexer) lattice(found indexing.Lattice, wavelength float64) Lattice {
	return Lattice{
		Basis: found.Basis, Cell: found.Basis.Cell().Numbers(), Spots: int64(found.Spots), Residual: found.Pixels, Resolution: 1 / found.Reach,
		Shift: found.Shift, ShiftError: found.ShiftError, Spread: found.Spread, Wavelength: wavelength, Centring: x.group.Centring,
	}
}

// Results declares [Indexing].
func (Index) Results() []modules.Result { return []modules.Result{{Value: Indexing{}}} }
