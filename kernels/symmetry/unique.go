package symmetry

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

// walls has, for each family, the planes that bound the asymmetric unit and its images, besides h, k and l = 0.
var walls = map[byte][]Miller{
	't': {{1, 1, 0}, {1, -1, 0}},
	'h': {{1, 1, 0}, {1, -1, 0}, {2, 1, 0}, {1, 2, 0}},
	'c': {{1, 1, 0}, {1, -1, 0}, {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}},
}

// Unique returns a reflection's equivalent in CCP4's asymmetric unit. Plus is false if it takes
// Friedel's law to get there, which it never does for a centric reflection.
func (g *Group) Unique(m Miller) (asu Miller, plus bool) {
	h, k, l := m[0], m[1], m[2]
	way := g.ways[g.sector(h, k, l)]
	r, sign := &g.Rotations[way/2], 1-2*int32(way%2)
	return Miller{
		sign * (r[0][0]*h + r[0][1]*k + r[0][2]*l),
		sign * (r[1][0]*h + r[1][1]*k + r[1][2]*l),
		sign * (r[2][0]*h + r[2][1]*k + r[2][2]*l),
	}, sign > 0
}

// sector numbers the reflections that are on the same side of each wall, or in it. One way takes them all into the
// asymmetric unit, so a table spares Unique a search whose branches no processor can predict.
func (g *Group) sector(h, k, l int32) (sector int32) {
	for i := range g.walls {
		wall := &g.walls[i]
		side := wall[0]*h + wall[1]*k + wall[2]*l
		sector = 3*sector + 1 + side>>31 - (-side)>>31
	}
	return sector
}

// tabulate finds the way of each sector, all of which have a reflection with indices up to 3.
func (g *Group) tabulate() *Group {
	sectors := 1
	for _, wall := range append([]Miller{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, walls[g.class.family]...) {
		g.walls, sectors = append(g.walls, g.standard.transposed().Apply(wall)), 3*sectors
	}
	g.ways = make([]uint8, sectors)
	for i := range int32(7 * 7 * 7) {
		m := Miller{i/49 - 3, i/7%7 - 3, i%7 - 3}
		g.ways[g.sector(m[0], m[1], m[2])] = g.search(m)
	}
	return g
}

func (g *Group) search(m Miller) (way uint8) {
	for i, rotation := range g.Rotations {
		s := g.standard.Apply(rotation.Apply(m))
		if g.class.unit(s[0], s[1], s[2]) {
			return uint8(2 * i)
		}
		if g.class.unit(-s[0], -s[1], -s[2]) {
			way = uint8(2*i + 1)
		}
	}
	return way
}
