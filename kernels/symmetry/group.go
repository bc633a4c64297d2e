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
	class      class
	operations []operation // in the order of Rotations
	standard   Operator    // gives the indices in the standard setting
}

// A class is a point group, and holds the space groups up to its last.
type class struct {
	last   int
	name   string
	family byte
	unit   func(h, k, l int32) bool // CCP4's asymmetric unit
}

var classes = []class{
	{1, "1", 'a', func(h, k, l int32) bool { return l > 0 || l == 0 && (h > 0 || h == 0 && k >= 0) }},
	{5, "2", 'm', func(h, k, l int32) bool { return k >= 0 && (l > 0 || l == 0 && h >= 0) }},
	{24, "222", 'o', func(h, k, l int32) bool { return h|k|l >= 0 }},
	{80, "4", 't', inSector},
	{98, "422", 't', inHalfSector},
	{146, "3", 'h', func(h, k, l int32) bool { return h >= 0 && k > 0 || h|k == 0 && l >= 0 }},
	{149, "312", 'h', in312},
	{150, "321", 'h', in321},
	{151, "312", 'h', in312},
	{152, "321", 'h', in321},
	{153, "312", 'h', in312},
	{155, "321", 'h', in321},
	{173, "6", 'h', inSector},
	{182, "622", 'h', inHalfSector},
	{199, "23", 'c', func(h, k, l int32) bool { return h >= 0 && (l >= h && k > h || l == h && k == h) }},
	{214, "432", 'c', func(h, k, l int32) bool { return k >= l && l >= h && h >= 0 }},
}

func inSector(h, k, l int32) bool     { return l >= 0 && (h >= 0 && k > 0 || h|k == 0) }
func inHalfSector(h, k, l int32) bool { return (h-k)|k|l >= 0 }
func in312(h, k, l int32) bool        { return h >= k && k >= 0 && (k > 0 || l >= 0) }
func in321(h, k, l int32) bool        { return h >= k && k >= 0 && (h > k || l >= 0) }

func (e entry) group() *Group {
	g := &Group{Symbol: e.symbol, Number: e.number, Centring: Centring(e.symbol[0]), ccp4: e.ccp4, standard: identity}
	g.class = classes[slices.IndexFunc(classes, func(c class) bool { return e.number <= c.last })]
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

// Unique returns a reflection's equivalent in CCP4's asymmetric unit. Plus is false if it takes
// Friedel's law to get there, which it never does for a centric reflection.
func (g *Group) Unique(m Miller) (asu Miller, plus bool) {
	for _, rotation := range g.Rotations {
		turned := rotation.Apply(m)
		s := g.standard.Apply(turned)
		if g.class.unit(s[0], s[1], s[2]) {
			return turned, true
		}
		if g.class.unit(-s[0], -s[1], -s[2]) {
			asu = negated(turned)
		}
	}
	return asu, false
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
