package symmetry

import (
	"cmp"
	"math"
	"slices"
)

// A Setting describes a lattice as one of Bravais's.
type Setting struct {
	// Bravais is as in a Group.
	Bravais string
	// SpaceGroup is the lattice's group with the most rotations and no screws, such as P422, C222 or H32.
	SpaceGroup string
	// Change times the primitive basis is the conventional one, which is right-handed. A monoclinic cell has b unique,
	// and is centred on C or I, whichever brings β ≥ 90° nearer to 90°. Lengths rise where their order is free.
	Change Basis
	// Cell is the conventional cell, made to obey the group.
	Cell Cell
	// Misfit is the largest angle, in degrees, between a two-fold axis and the normal of its lattice planes.
	Misfit float64
}

// holohedries gives, by the number of rotations, the centrings of conventional cells and the rest of their symbol.
// Six rotations on a lattice that is not rhombohedral are only a part of the hexagonal twelve.
var holohedries = map[int]struct{ centrings, axes string }{
	1: {"P", "1"}, 2: {"PCI", "2"}, 4: {"PCIF", "222"}, 6: {"R", "32"}, 8: {"PI", "422"}, 12: {"P", "622"}, 24: {"PIF", "432"},
}

// SettingsOf returns every Bravais lattice that fits a primitive basis within a tolerance: the highest symmetry first,
// and then the least misfit. The last is the reduced cell, as aP. A basis that is flat or not finite has none.
func SettingsOf(primitive Basis, degrees float64) (settings []Setting) {
	if primitive.flat() {
		return nil
	}
	reduce := reduction(primitive)
	reduced := reduce.Times(primitive)
	fits := fitsOf(reduced, degrees)
	slices.SortStableFunc(fits, func(x, y fit) int {
		return cmp.Or(len(y.rotations)-len(x.rotations), cmp.Compare(x.misfit, y.misfit))
	})
	for _, f := range fits {
		holohedry := holohedries[len(f.rotations)]
		for _, axes := range f.cells(reduced) {
			at := slices.IndexFunc([]Centring(holohedry.centrings), axes.centredAs)
			if at < 0 {
				continue
			}
			s := Setting{SpaceGroup: holohedry.centrings[at:at+1] + holohedry.axes, Misfit: f.misfit}
			if s.SpaceGroup == "R32" {
				s.SpaceGroup = "H32"
			}
			g := entriesNamed(s.SpaceGroup)[0].group()
			s.Bravais, s.Change = g.Bravais, rightHanded(axes.Matrix().Times(reduce), primitive)
			s.Cell = g.Constrain(g.meanCell(s.Change.Times(primitive)))
			settings = append(settings, s)
			break
		}
	}
	return settings
}

// meanCell averages over the equivalent choices of axes, such as the three in a hexagonal plane.
func (g *Group) meanCell(b Basis) Cell {
	var mean [6]float64
	for _, rotation := range g.Rotations {
		for i, number := range rotation.Matrix().Times(b).Cell().Numbers() {
			mean[i] += number / float64(len(g.Rotations))
		}
	}
	return cellOf(mean)
}

// centredAs reports whether the cell whose axes are these lattice vectors has a centring.
func (o Operator) centredAs(c Centring) bool {
	primitive, ok := whole(c.Primitive().Times(o.Matrix()))
	return ok && math.Abs(primitive.Matrix().Volume()) == 1
}

// cells returns the choices of axes along the rotations, the best first. The centring decides among them.
func (f fit) cells(reduced Basis) (cells []Operator) {
	switch len(f.rotations) {
	case 1:
		return []Operator{identity}
	case 2:
		b := f.rotations[1].axis()
		a, c := shortestIn(f.rotations[1].transposed().axis(), reduced)
		return []Operator{{a, b, c}, {c, b, a}}
	case 4, 24:
		order := 2
		if len(f.rotations) == 24 {
			order = 4
		}
		v := f.axes(order, reduced)
		return []Operator{{v[0], v[1], v[2]}, {v[0], v[2], v[1]}, {v[1], v[2], v[0]}}
	}
	turn := f.rotations[slices.IndexFunc(f.rotations, func(o Operator) bool { return o.order() == 3 || o.order() == 4 })]
	c := turn.axis()
	for _, a := range f.axes(2, reduced) {
		b := turn.transposed().Apply(a)
		cells = append(cells, Operator{a, b, c}, Operator{a, b, negated(c)}) // one is obverse, if the other is reverse
	}
	return cells
}

// axes returns those of the rotations of an order, each once and the shortest first.
func (f fit) axes(order int, reduced Basis) (axes []Miller) {
	for _, o := range f.rotations {
		if o.order() == order && !slices.Contains(axes, o.axis()) && !slices.Contains(axes, negated(o.axis())) {
			axes = append(axes, o.axis())
		}
	}
	slices.SortStableFunc(axes, reduced.compareLengths)
	return axes
}

func (b Basis) compareLengths(x, y Miller) int {
	u, v := b.vector(x), b.vector(y)
	return cmp.Compare(dot(u, u), dot(v, v))
}

// shortestIn returns the two shortest vectors that span a lattice plane, at 90° or more.
func shortestIn(plane Miller, reduced Basis) (a, c Miller) {
	// The cross products with the three axes span the plane, and Euclid's algorithm shortens them until one is zero.
	v := []Miller{cross(plane, identity[0]), cross(plane, identity[1]), cross(plane, identity[2])}
	for changed := true; changed; {
		v = slices.DeleteFunc(v, func(m Miller) bool { return m == Miller{} })
		slices.SortStableFunc(v, reduced.compareLengths)
		changed = false
		for i := 1; i < len(v) && !changed; i++ {
			for j := range i {
				by := reduced.vector(v[j])
				if times := dot(reduced.vector(v[i]), by) / dot(by, by); math.Abs(times) > 0.5+1e-9 {
					v[i], changed = plus(v[i], -int32(math.Round(times)), v[j]), true
				}
			}
		}
	}
	if dot(reduced.vector(v[0]), reduced.vector(v[1])) > 0 {
		return v[0], negated(v[1])
	}
	return v[0], v[1]
}
