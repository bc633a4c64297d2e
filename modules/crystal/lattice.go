package crystal

import "github.com/pixelbaton/baton/kernels/symmetry"

// Indexing is what [Index] finds in one frame.
type Indexing struct {
	Indexed  bool      `result:"indexed" width:"7" help:"Whether a lattice was found."`
	Lattices []Lattice `result:"lattices" width:"8" help:"The lattices, in the order in which they were found."`
}

// A Lattice is one crystal in a frame. It is also the record of the list that [Index] gives.
type Lattice struct {
	// Basis is right-handed, and in the setting of the cell that was given.
	Basis symmetry.Basis `result:"basis" unit:"angstrom" digits:"7" help:"The rows a, b and c, in NeXus's axes."`
	Cell  [6]float64     `result:"cell" digits:"6" help:"a, b and c in ångström, and α, β and γ in degrees."`
	Spots int64          `result:"spots" help:"The spots that it explains."`

	// Residual and the shifts are NaN where the spots came as a [Pattern].
	Residual float64 `result:"residual" unit:"pixel" digits:"3" help:"The root mean square distance of those spots from their predictions, across their rays."`

	Resolution float64 `result:"resolution" unit:"angstrom" digits:"4" help:"What the outermost twentieth of those spots reaches."`

	// Shift is to be added to the origin of each panel. ShiftError is its standard deviation.
	Shift      [3]float64 `result:"shift" unit:"m" digits:"4" hide:"csv" help:"The move of the detector that fits those spots best, in NeXus's axes."`
	ShiftError [3]float64 `result:"shift_error" unit:"m" digits:"3" hide:"json,csv" help:"Its standard deviations."`

	// Spread describes the points that gave spots. Weak ones lie farther out than their spots can be seen.
	Spread float64 `result:"spread" unit:"1/angstrom" digits:"3" hide:"csv" help:"The root mean square distance of those spots' lattice points from the Ewald sphere."`

	Wavelength float64 `result:"wavelength" unit:"angstrom" hide:"json,csv" help:"That of its frame."`

	// Centring is P, A, B, C, I or F, or R for the obverse setting on hexagonal axes.
	Centring symmetry.Centring
}
