package merge

import (
	"errors"
	"io"
	"strings"

	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

type streamInput struct {
	*crystfel.StreamReader
	polarisation float64
}

func openStream(path string, polarisation float64) (input, error) {
	reader, err := crystfel.OpenStream(path)
	if err != nil {
		return nil, err
	}
	return streamInput{reader, polarisation}, nil
}

func (streamInput) summed() bool { return false }

func (s streamInput) indexed() crystal.Index {
	cell, _ := s.Cell()
	return crystal.Index{Cell: cell}
}

func (s streamInput) next() (frame int, crystals []crystal.Crystal, err error) {
	for crystals == nil {
		chunk, err := s.Next()
		if cuts := s.Warnings(); errors.Is(err, io.EOF) && cuts != nil {
			return 0, nil, errors.New(strings.Join(cuts, "; "))
		} else if err != nil {
			return 0, nil, err
		}
		frame = int(chunk.Serial - 1)
		for _, c := range chunk.Crystals {
			crystals = append(crystals, s.crystalOf(c, chunk.Wavelength))
		}
	}
	return frame, crystals, nil
}

func (s streamInput) crystalOf(c crystfel.Crystal, wavelength float64) crystal.Crystal {
	reflections, reciprocal := make([]crystal.Reflection, len(c.Reflections)), c.Basis.Reciprocal()
	for i, r := range c.Reflections {
		q := symmetry.Basis{{float64(r.HKL[0]), float64(r.HKL[1]), float64(r.HKL[2])}}.Times(reciprocal)[0]
		ray := geometry.Vector{X: q[0], Y: q[1], Z: q[2] + 1/wavelength}
		reflections[i] = crystal.Reflection{HKL: r.HKL, Intensity: r.Intensity, Sigma: r.Sigma, Polarisation: float32(ray.Polarisation(s.polarisation))}
	}
	return crystal.Crystal{Basis: c.Basis, Wavelength: wavelength, Reflections: reflections}
}
