package crystfel

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// Limits on what a reader takes.
const (
	maxCrystals = 1 << 10 // in one chunk
	maxRows     = 1 << 22 // peaks or reflections in one chunk
	maxIndex    = 1 << 15
)

func (r *StreamReader) readChunk() (*Chunk, error) {
	chunk, room := &Chunk{}, maxRows
	err := r.lines.until(chunkEnd, func(line []byte) error {
		switch string(line) {
		case peaksStart:
			return r.readPeaks(chunk)
		case crystalStart:
			if len(chunk.Crystals) == maxCrystals {
				return fmt.Errorf("the chunk has more than the limit of %d crystals", maxCrystals)
			}
			crystal, err := r.readCrystal(room)
			chunk.Crystals, room = append(chunk.Crystals, crystal), room-len(crystal.Reflections)
			return err
		case crystalEnd, listStart:
			return fmt.Errorf("%q stands outside any crystal", line)
		}
		return chunk.readKey(string(line))
	})
	if err == nil && chunk.Crystals != nil && chunk.Wavelength == 0 {
		err = errors.New("the chunk has a crystal, and no photon_energy_eV")
	}
	return chunk, err
}

// readKey passes over what it does not know, since each version of CrystFEL has notes of its own.
func (c *Chunk) readKey(line string) (err error) {
	if name, ok := strings.CutPrefix(line, fileKey); ok {
		c.File = name
	} else if event, ok := strings.CutPrefix(line, "Event: "); ok {
		c.Event = event
	} else if serial, ok := strings.CutPrefix(line, "Image serial number: "); ok {
		if c.Serial, err = strconv.ParseInt(serial, 10, 64); err != nil {
			return fmt.Errorf("the serial number is %.40q", serial)
		}
	} else if hit, ok := strings.CutPrefix(line, "hit = "); ok {
		c.Hit = hit != "0"
	} else if text, ok := strings.CutPrefix(line, "photon_energy_eV = "); ok {
		// A frame that could not be read has a chunk too, with nan or the like.
		if energy, err := parseNumber(text); err == nil && energy > 1 {
			c.Wavelength = geometry.WavelengthOf(energy)
		}
	}
	return nil
}

// readTable visits the first numbers of each row below a heading.
func (r *StreamReader) readTable(end string, columns, room int, visit func(numbers *[9]float64) error) error {
	var numbers [9]float64
	rows := 0
	return r.lines.until(end, func(line []byte) error {
		switch rows++; {
		case rows == 1 && bytes.Contains(line, []byte("fs/px")):
			return nil
		case rows > room+1:
			return fmt.Errorf("the chunk has more than the limit of %d peaks or reflections", maxRows)
		case !parseNumbers(line, numbers[:columns]):
			return fmt.Errorf("want %d numbers or %q, and found %.80q", columns, end, line)
		}
		return visit(&numbers)
	})
}

func (r *StreamReader) readPeaks(chunk *Chunk) error {
	r.peaks = r.peaks[:0]
	err := r.readTable(peaksEnd, 4, maxRows, func(n *[9]float64) error {
		r.peaks = append(r.peaks, Peak{X: n[0], Y: n[1], Resolution: reciprocal(n[2]), Intensity: n[3]})
		return nil
	})
	chunk.Peaks = append([]Peak(nil), r.peaks...)
	return err
}

// reciprocal leads from ångström to inverse nanometres, and back. 0 stands for what is unknown.
func reciprocal(value float64) float64 {
	if !(value > 0) {
		return 0
	}
	return angstromsPerNM / value
}

func (r *StreamReader) readCrystal(room int) (Crystal, error) {
	crystal, stars := Crystal{Centring: 'P'}, symmetry.Basis{}
	err := r.lines.until(crystalEnd, func(line []byte) (err error) {
		switch string(line) {
		case listStart:
			crystal.Reflections, err = r.readReflections(room)
			return err
		case crystalStart:
			return errors.New("a crystal begins within another")
		}
		return crystal.readKey(string(line), &stars)
	})
	if err != nil {
		return crystal, err
	}
	crystal.Basis = stars.Reciprocal()
	if volume := math.Abs(crystal.Basis.Volume()); !(volume > 1 && volume < 1e15) {
		return crystal, errors.New("the crystal has no astar, bstar and cstar that make a cell")
	}
	return crystal, nil
}

var starKeys = []string{"astar", "bstar", "cstar"}

func (c *Crystal) readKey(line string, stars *symmetry.Basis) error {
	const millimetre = 1e-3
	key, value, _ := strings.Cut(line, " = ")
	var n [3]float64
	valid := true
	switch key {
	case "astar", "bstar", "cstar":
		valid = parseNumbers([]byte(value), n[:])
		star := turned(geometry.Vector{X: n[0], Y: n[1], Z: n[2]}).Scaled(1.0 / angstromsPerNM)
		stars[slices.Index(starKeys, key)] = [3]float64{star.X, star.Y, star.Z}
	case "centering":
		if valid = len(value) == 1; valid {
			c.Centring = centringOfLetter(value[0])
		}
	case "profile_radius":
		valid = parseNumbers([]byte(value), n[:1])
		c.ProfileRadius = n[0] / angstromsPerNM
	case "diffraction_resolution_limit":
		valid = parseNumbers([]byte(value), n[:1])
		c.Resolution = reciprocal(n[0])
	case "predict_refine/det_shift x":
		valid = parseNumbers([]byte(strings.Replace(value, "y =", "", 1)), n[:2])
		c.Shift = turned(geometry.Vector{X: n[0] * millimetre, Y: n[1] * millimetre, Z: c.Shift.Z})
	case "predict_refine/clen_shift":
		valid = parseNumbers([]byte(value), n[:1])
		c.Shift.Z = n[0] * millimetre
	}
	if !valid {
		return fmt.Errorf("%s is %.80q", key, value)
	}
	return nil
}

// centringOfLetter reads CrystFEL's, in which H is R on hexagonal axes, and R the primitive rhombohedron.
func centringOfLetter(letter byte) symmetry.Centring {
	switch letter {
	case 'H':
		return 'R'
	case 'A', 'B', 'C', 'I', 'F':
		return symmetry.Centring(letter)
	}
	return 'P'
}

// readReflections leaves out those that have no intensity or sigma, of which CrystFEL writes a few.
func (r *StreamReader) readReflections(room int) ([]Reflection, error) {
	r.reflections = r.reflections[:0]
	err := r.readTable(listEnd, 9, room, func(n *[9]float64) error {
		var hkl symmetry.Miller
		for i, index := range n[:3] {
			if hkl[i] = int32(index); !(math.Abs(index) < maxIndex) || float64(hkl[i]) != index {
				return fmt.Errorf("a reflection has the index %g: want a whole number within ±%d", index, maxIndex-1)
			}
		}
		if math.Abs(n[3]) < math.MaxFloat32 && math.Abs(n[4]) < math.MaxFloat32 {
			r.reflections = append(r.reflections, Reflection{hkl, float32(n[3]), float32(n[4]), float32(n[5]), float32(n[6]), float32(n[7]), float32(n[8])})
		}
		return nil
	})
	return append([]Reflection(nil), r.reflections...), err
}
