// Package mtz reads and writes merged reflections in CCP4's MTZ format.
// Users need it only to read or write such a file themselves.
package mtz

import "github.com/pixelbaton/baton/kernels/symmetry"

// A File holds merged reflections of one crystal form.
type File struct {
	// Title is cut to 70 bytes when written.
	Title string
	Cell  symmetry.Cell
	Group *symmetry.Group
	// Wavelength is in ångström, or 0 if unknown.
	Wavelength float64
	HKL        []symmetry.Miller
	// Columns are those other than H, K and L.
	Columns []Column
}

// A Column has a value for each of HKL, which is NaN if it is missing.
type Column struct {
	// Label has up to 30 ASCII characters and no space.
	Label string
	// Type is CCP4's letter, such as J for an intensity, F for an amplitude and Q for the sigma of either.
	// For one of an anomalous pair, K is an intensity and M its sigma, and G an amplitude and L its sigma.
	Type   byte
	Values []float32
}

// A file has a preamble, then rows of 32-bit floats, and last the header, in records of text.
const (
	magic        = "MTZ "
	preambleSize = 80
	recordSize   = 80
	wordSize     = 4

	// The high half of the preamble's ninth byte gives the format of floats.
	bigEndian, littleEndian = 1, 4

	// maxSize holds ten million reflections of 26 columns.
	maxSize = 1 << 30
	// maxIndex is the last integer up to which a float32 holds them all.
	maxIndex = 1 << 24
)
