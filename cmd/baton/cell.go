package main

import (
	"fmt"
	"os"
	"regexp"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/pdb"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// A cellFlag is six numbers, or a CrystFEL or PDB file.
type cellFlag struct {
	Cell symmetry.Cell
	file string

	// A PDB file has a space group. CrystFEL's has only a lattice, for which the symbol of a group stands.
	spaceGroup, lattice string
}

// likeAFile takes in misspelt names, which should not get the error of a cell.
var likeAFile = regexp.MustCompile(`/|\.\pL{2,}\d*$|^[^\d]+$`)

func (c *cellFlag) UnmarshalText(text []byte) (err error) {
	*c = cellFlag{}
	if _, err := os.Stat(string(text)); err != nil && !likeAFile.Match(text) {
		if err := c.Cell.UnmarshalText(text); err != nil || c.Cell != (symmetry.Cell{}) {
			return err
		}
		return fmt.Errorf("%q is not a cell, such as 79.1,79.1,38.1,90,90,90", text)
	}
	c.file = string(text)
	if isCrystFELCell(c.file) {
		c.Cell, c.lattice, err = crystfel.ReadCell(c.file)
	} else {
		c.Cell, c.spaceGroup, err = pdb.ReadCell(c.file)
	}
	return err
}

var crystFELCell = regexp.MustCompile(`(?m)^\s*(CrystFEL unit cell|lattice_type\s*=|a\s*=)`)

// isCrystFELCell looks at a file's start. Its reader reports one that cannot be read.
func isCrystFELCell(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	start := make([]byte, 4<<10)
	size, _ := file.Read(start)
	return crystFELCell.Match(start[:size])
}
