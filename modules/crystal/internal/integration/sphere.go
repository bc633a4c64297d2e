package integration

import (
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// A shell is the part of reciprocal space that lies within reach of the origin and within a margin of
// the Ewald sphere. All three are per ångström.
type shell struct{ radius, margin, reach float64 }

// volume is that of the sphere's cap times the thickness.
func (s shell) volume() float64 { return math.Pi * s.reach * s.reach * 2 * s.margin }

func vectorOf(row [3]float64) geometry.Vector {
	return geometry.Vector{X: row[0], Y: row[1], Z: row[2]}
}

// walk visits the lattice points in the shell, and some beyond its reach, with their diffracted wave vectors.
// It follows the lattice's densest rows, and solves for where each crosses the shell.
func (s shell) walk(basis symmetry.Basis, visit func(hkl symmetry.Miller, wave geometry.Vector)) {
	var bounds [3]int32
	along := 0
	for i, row := range basis {
		if bounds[i] = int32(vectorOf(row).Length() * s.reach); bounds[i] > bounds[along] {
			along = i
		}
	}
	first, second, stars := (along+1)%3, (along+2)%3, basis.Reciprocal()
	across, step := vectorOf(stars[second]), vectorOf(stars[along])
	inverse, last := 1/step.Dot(step), float64(bounds[along])
	inside, outside := max(s.radius-s.margin, 0), s.radius+s.margin

	var hkl symmetry.Miller
	for hkl[first] = -bounds[first]; hkl[first] <= bounds[first]; hkl[first]++ {
		plane := geometry.Vector{Z: s.radius}.Plus(float64(hkl[first]), vectorOf(stars[first]))
		for hkl[second] = -bounds[second]; hkl[second] <= bounds[second]; hkl[second]++ {
			start := plane.Plus(float64(hkl[second]), across)
			// The row comes nearest to the sphere's centre after so many steps, and misses it by the root of miss.
			nearest := -start.Dot(step) * inverse
			miss := start.Dot(start) - nearest*nearest/inverse
			if miss >= outside*outside {
				continue
			}
			far, near := math.Sqrt((outside*outside-miss)*inverse), math.Sqrt(max(inside*inside-miss, 0)*inverse)
			for _, ends := range [2][2]float64{{nearest - far, nearest - near}, {nearest + near, nearest + far}} {
				for n := math.Ceil(max(ends[0], -last)); n < ends[1] && n <= last; n++ {
					hkl[along] = int32(n)
					visit(hkl, start.Plus(n, step))
				}
			}
		}
	}
}
