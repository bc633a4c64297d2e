package symmetry

import (
	"slices"
	"strings"
)

// A Group is a space group in one setting. GroupOf makes it, and it may then be shared.
type Group struct {
	// Symbol is full and spaced, such as "P 1 21 1". R3 is "H 3" on hexagonal axes, and "R 3:R" on rhombohedral ones.
	Symbol string
	// Number is that of the International Tables.
	Number   int
	Centring Centring
	// Bravais names the lattice: aP, mP, mC, mI, oP, oC, oI, oF, tP, tI, hP, hR, cP, cI or cF. C stands for A and B too.
	Bravais string
	// UniqueAxis is 'a', 'b' or 'c', or 0 if no axis of the cell is unique.
	UniqueAxis byte
	// Rotations are the point group, with the identity first.
	Rotations []Operator

	ccp4       int
	class      *class
	operations []operation // in the order of Rotations
	standard   Operator    // gives the indices in the standard setting
	walls      []Miller    // in this setting
	ways       []uint8     // for each sector, twice the rotation's place, and 1 more for the Friedel mate
}

// group lacks what tabulate adds.
func (e entry) group() *Group {
	g := &Group{Symbol: e.symbol, Number: e.number, Centring: Centring(e.symbol[0]), ccp4: e.ccp4, standard: identity}
	g.class = &classes[slices.IndexFunc(classes, func(c class) bool { return e.number <= c.last })]
	g.Bravais = string(g.class.family) + strings.NewReplacer("A", "C", "B", "C", "H", "R").Replace(e.symbol[:1])
	switch {
	case g.Centring == 'R':
		g.Centring = 'P'
	case g.Centring == 'H':
		g.Centring, g.UniqueAxis = 'R', 'c'
	case g.class.family == 't' || g.class.family == 'h':
		g.UniqueAxis = 'c'
	case g.class.family == 'm':
		g.UniqueAxis = "abc"[strings.Count(e.symbol[:strings.Index(e.symbol, " 2")], " ")]
	}
	var generators []operation
	for triplet := range strings.FieldsSeq(e.generators) {
		generators = append(generators, parseOperation(triplet))
	}
	g.operations = generate(generators)
	for _, o := range g.operations {
		g.Rotations = append(g.Rotations, o.rotation.transposed())
	}
	if e.standard != "" {
		g.standard = parseOperation(e.standard).rotation
	}
	return g
}

// Absent reports whether the centring or a screw axis forbids a reflection.
func (g *Group) Absent(m Miller) bool {
	for i := 1; i < len(g.operations); i++ {
		if dot(m, g.operations[i].shift)%twelfths != 0 && g.Rotations[i].Apply(m) == m {
			return true
		}
	}
	return !g.Centring.Allows(m)
}

// Centric reports whether a rotation takes a reflection to its Friedel mate.
func (g *Group) Centric(m Miller) bool {
	mate := Miller(negated(m))
	return slices.ContainsFunc(g.Rotations, func(o Operator) bool { return o.Apply(m) == mate })
}

// Epsilon counts the rotations that leave a reflection alone, and so multiply its expected intensity.
// Centring does not count.
func (g *Group) Epsilon(m Miller) (count int) {
	for _, rotation := range g.Rotations {
		if rotation.Apply(m) == m {
			count++
		}
	}
	return count
}

// PointGroup returns a symbol such as 2, 422 or 321. That of R32 is 32.
func (g *Group) PointGroup() string {
	if g.Number == 155 {
		return "32"
	}
	return g.class.name
}

// CCP4Number tells settings apart, as 2018 does P 21 2 21. It is 0 if CCP4 has none for this one.
func (g *Group) CCP4Number() int { return g.ccp4 }

// Triplets returns every operation, such as -Y,X-Y,Z+1/3: one for each rotation, and then those that centring adds.
func (g *Group) Triplets() (triplets []string) {
	for _, shift := range g.Centring.shifts() {
		for _, o := range g.operations {
			triplets = append(triplets, operation{o.rotation, plus(o.shift, 1, shift)}.triplet())
		}
	}
	return triplets
}
