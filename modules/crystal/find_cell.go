package crystal

import (
	"errors"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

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
