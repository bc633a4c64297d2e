package nxazint

import (
	"math"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/internal/h5file"
)

// A stack is an NXdata with a row for each profile. errors is nil if the first had none.
type stack[T float32 | float64] struct {
	intensity, errors *h5file.Table
	row               []T
}

func newStack[T float32 | float64](f *h5file.Writer, group string, first *curve.Curve, chunkRows int) *stack[T] {
	f.Group(group, "NXdata")
	f.Attribute(group, "signal", "I")
	f.Attribute(group, "axes", []string{".", "radial_axis"})
	f.Attribute(group, "interpretation", "spectrum")
	f.Quantity(group+"/radial_axis", first.X, axes[first.Unit].units)
	f.Attribute(group+"/radial_axis", "long_name", axes[first.Unit].name)
	table := func(name, longName string) *h5file.Table {
		t := f.Table(group+"/"+name, h5file.Shape{Element: T(math.NaN()), Row: []uint64{uint64(len(first.X))}, ChunkRows: uint64(chunkRows)})
		f.Attribute(group+"/"+name, "long_name", longName)
		f.Attribute(group+"/"+name, "units", "arbitrary units")
		return t
	}
	s := &stack[T]{intensity: table("I", "intensity")}
	if first.Error != nil {
		s.errors = table("I_errors", "estimated intensity error")
	}
	return s
}

func (s *stack[T]) add(profile *curve.Curve) {
	if s.append(s.intensity, profile.Y); s.errors != nil {
		s.append(s.errors, profile.Error)
	}
}

func (s *stack[T]) append(to *h5file.Table, values []float64) {
	s.row = s.row[:0]
	for _, value := range values {
		s.row = append(s.row, T(value))
	}
	to.Append(1, s.row)
}
