package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"

	"github.com/klauspost/compress/gzip"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/formats/pdb"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// A cellFlag is six numbers, or a CrystFEL, PDB or MTZ file.
type cellFlag struct {
	Cell symmetry.Cell
	file string

	// A PDB or MTZ file has a space group. CrystFEL's has only a lattice, for which the symbol of a group stands.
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
	switch start := startOfCellFile(c.file); {
	case bytes.HasPrefix(start, []byte("MTZ ")):
		return c.readMTZ()
	case bytes.HasPrefix(start, []byte("CrystFEL stream")):
		return c.readStream()
	case crystFELCell.Match(start):
		c.Cell, c.lattice, err = crystfel.ReadCell(c.file)
	default:
		c.Cell, c.spaceGroup, err = pdb.ReadCell(c.file)
	}
	return err
}

func (c *cellFlag) readMTZ() error {
	file, err := mtz.ReadFile(c.file)
	if err == nil {
		c.Cell, c.spaceGroup = file.Cell, file.Group.Symbol
	}
	return err
}

func (c *cellFlag) readStream() error {
	stream, err := crystfel.OpenStream(c.file)
	if err != nil {
		return err
	}
	if c.Cell, c.lattice = stream.Cell(); c.lattice == "" {
		err = fmt.Errorf("%s: its header has no cell", c.file)
	}
	return errors.Join(err, stream.Close())
}

// checkCentring refuses a group of another lattice than the file's. Its other faults are for the module to tell.
func (c *cellFlag) checkCentring(spaceGroup string) error {
	own := cmp.Or(c.spaceGroup, c.lattice)
	if own == "" || spaceGroup == "" {
		return nil
	}
	filed, _ := symmetry.GroupOf(own, c.Cell)
	given, _ := symmetry.GroupOf(spaceGroup, c.Cell)
	if filed == nil || given == nil || filed.Centring == given.Centring {
		return nil
	}
	return usagef("space group %s does not fit the cell of %s, whose centring is %c: to mean that, give --cell as six numbers", spaceGroup, c.file, filed.Centring)
}

var crystFELCell = regexp.MustCompile(`(?m)^\s*(CrystFEL unit cell|lattice_type\s*=|a\s*=)`)

// startOfCellFile returns nothing for a file that cannot be read, which its reader reports.
func startOfCellFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	var content io.Reader = io.NewSectionReader(file, 0, math.MaxInt64)
	if unzipped, err := gzip.NewReader(file); err == nil {
		content = unzipped
	}
	start := make([]byte, 4<<10)
	size, _ := io.ReadFull(content, start)
	return start[:size]
}
