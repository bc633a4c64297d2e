// Package indexing finds lattices among spots: it refines what the search proposes, and accepts a lattice
// by how much likelier the spots are with it than at random.
package indexing

import (
	"cmp"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

type vector = geometry.Vector

// A Pattern is the spots of a still or a sweep, from the lowest resolution to the highest.
type Pattern struct {
	spots []spot

	// s0 is the incident wave vector, and waves its length. Both are zero for a sweep.
	s0    vector
	waves float64

	// pixel and distance, in metres, say how far the detector is likely to be from its place.
	pixel, distance float64
}

// A spot of a still has the place at which its ray meets the detector.
type spot struct {
	q, place vector
	size     float64 // of q
}

// OnDetector returns the pattern of the rays that end at some places.
func OnDetector(places []vector, s0 vector, pixel, distance float64) Pattern {
	p := Pattern{spots: make([]spot, 0, len(places)), s0: s0, waves: s0.Length(), pixel: pixel, distance: distance}
	for _, place := range places {
		p.add(place.Unit().Scaled(p.waves).Plus(-1, s0), place)
	}
	return p.sorted()
}

// OfVectors returns the pattern of scattering vectors. Those of a still get a flat detector that faces the beam.
func OfVectors(vectors []vector, s0 vector) Pattern {
	const distance, pixel, widestCosine = 1, 7e-4, 0.3
	p := Pattern{spots: make([]spot, 0, len(vectors)), s0: s0, waves: s0.Length(), pixel: pixel, distance: distance}
	for _, q := range vectors {
		ray := q.Plus(1, s0).Unit()
		p.add(q, ray.Scaled(distance/max(ray.Dot(s0.Unit()), widestCosine)))
	}
	return p.sorted()
}

// add leaves out what no X-ray gives: the direct beam, NaN, and spacings below a fifth of an ångström.
func (p *Pattern) add(q, place vector) {
	const largest = 5
	if size := q.Length(); size > 0 && size < largest {
		p.spots = append(p.spots, spot{q, place, size})
	}
}

func (p Pattern) sorted() Pattern {
	// Sorting numbers takes a fraction of the time that moving spots would.
	keys, spots := make([]uint64, len(p.spots)), make([]spot, len(p.spots))
	for i := range p.spots {
		keys[i] = uint64(math.Float32bits(float32(p.spots[i].size)))<<32 | uint64(i)
	}
	slices.Sort(keys)
	for i, key := range keys {
		spots[i] = p.spots[uint32(key)]
	}
	return p.with(spots)
}

func (p Pattern) still() bool { return p.waves > 0 }

// finest returns the greatest length of q.
func (p Pattern) finest() float64 { return p.spots[len(p.spots)-1].size }

// with returns the pattern of other spots.
func (p Pattern) with(spots []spot) Pattern {
	p.spots = spots
	return p
}

// thinned returns at most so many of the spots, evenly chosen.
func (p Pattern) thinned(most int) Pattern {
	if len(p.spots) <= most {
		return p
	}
	spots := make([]spot, most)
	for i := range spots {
		spots[i] = p.spots[i*len(p.spots)/most]
	}
	return p.with(spots)
}

// within returns the spots up to a length of q, and at least so many.
func (p Pattern) within(size float64, least int) Pattern {
	count, _ := slices.BinarySearchFunc(p.spots, size, func(s spot, size float64) int { return cmp.Compare(s.size, size) })
	return p.with(p.spots[:min(max(count, least), len(p.spots))])
}

// shifted returns the scattering vectors on a detector that is moved.
func (p Pattern) shifted(by vector) []vector {
	vectors := make([]vector, len(p.spots))
	for i, s := range p.spots {
		if vectors[i] = s.q; by != (vector{}) {
			vectors[i] = s.place.Plus(1, by).Unit().Scaled(p.waves).Plus(-1, p.s0)
		}
	}
	return vectors
}

func row(b *symmetry.Basis, i int) vector { return vector{X: b[i][0], Y: b[i][1], Z: b[i][2]} }

func rowsOf(a, b, c vector) symmetry.Basis {
	return symmetry.Basis{{a.X, a.Y, a.Z}, {b.X, b.Y, b.Z}, {c.X, c.Y, c.Z}}
}

// times returns the product of a matrix and a column.
func times(b *symmetry.Basis, v vector) vector {
	return vector{X: row(b, 0).Dot(v), Y: row(b, 1).Dot(v), Z: row(b, 2).Dot(v)}
}

func rounded(v vector) vector {
	return vector{X: math.RoundToEven(v.X), Y: math.RoundToEven(v.Y), Z: math.RoundToEven(v.Z)}
}

var identity = symmetry.Basis{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// plus returns a + factor × b.
func plus(a symmetry.Basis, factor float64, b symmetry.Basis) symmetry.Basis {
	for i := range 9 {
		a[i/3][i%3] += factor * b[i/3][i%3]
	}
	return a
}
