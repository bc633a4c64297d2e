package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// Cell and SpaceGroup are those of lysozyme.
var Cell = symmetry.Cell{A: 79.1, B: 79.1, C: 37.9, Alpha: 90, Beta: 90, Gamma: 90}

const SpaceGroup = "P43212"

// trueIntensities follow Wilson's law, with a B factor of 24 Å².
func trueIntensities() func(symmetry.Miller) float64 {
	group, _ := symmetry.GroupOf(SpaceGroup, Cell) // which fit each other
	wilson := stills.Wilson(Cell, func(m symmetry.Miller) symmetry.Miller {
		unique, _ := group.Unique(m)
		return unique
	}, 6000, 24, 1)
	return func(m symmetry.Miller) float64 {
		if group.Absent(m) {
			return 0
		}
		return wilson(m)
	}
}

func (e *experiment) newCrystals() *stills.Experiment {
	return &stills.Experiment{
		Cell: Cell, Intensity: trueIntensities(), Mosaic: 0.05, DomainSize: 2500, Polarisation: 1, SpotWidth: 0.9,
		Setup: &geometry.Setup{Beam: geometry.Beam{Wavelength: wavelength}, Panels: []geometry.FlatPanel{{
			Width: e.width, Height: e.height,
			Origin: geometry.Vector{X: e.beamX, Y: e.beamY, Z: e.distance}.Scaled(pixelSize),
			Fast:   geometry.Vector{X: -pixelSize}, Slow: geometry.Vector{Y: -pixelSize},
		}}},
	}
}

// diffract adds the spots of a crystal that is turned at random.
func (e *experiment) diffract(pixels []uint16, random *rand.Rand, scale float64) {
	e.crystals.AddSpots(random, pixels, e.crystals.Diffract(e.crystals.Crystal(random).Basis, scale))
	for i, count := range pixels {
		switch {
		case e.mask[i] == userBit:
			pixels[i] = 0
		case e.mask[i] != 0:
			pixels[i] = errorMarker
		case count > saturation:
			pixels[i] = saturation
		}
	}
}

// Correlation compares the intensities of a merged file with those that the crystals were given.
func Correlation(path string) (correlation float64, reflections int, err error) {
	file, err := mtz.ReadFile(path)
	if err != nil {
		return 0, 0, err
	}
	column := slices.IndexFunc(file.Columns, func(c mtz.Column) bool { return c.Label == "IMEAN" })
	if column < 0 {
		return 0, 0, fmt.Errorf("%s has no column IMEAN", path)
	}
	var merged, given []float64
	intensity := trueIntensities()
	for i, value := range file.Columns[column].Values {
		if !math.IsNaN(float64(value)) {
			merged, given = append(merged, float64(value)), append(given, intensity(file.HKL[i]))
		}
	}
	return stat.Correlation(merged, given, nil), len(merged), nil
}
