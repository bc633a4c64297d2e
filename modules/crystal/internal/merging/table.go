package merging

import "github.com/pixelbaton/baton/kernels/symmetry"

// A unique reflection stands for all its symmetry mates and their Friedel mates.
type unique struct {
	hkl             symmetry.Miller
	epsilon         uint8
	centric, absent bool
	s2              float64 // 1/d², in the given cell
}

// A mate is the number of a unique reflection, with a lowest bit that is set for I(-).
type mate uint32

func (m mate) id() int   { return int(m >> 1) }
func (m mate) sign() int { return int(m & 1) }

// A table gives each triple of indices a slot, so that passes over the observations need no symmetry and no map.
type table struct {
	group      *symmetry.Group
	reciprocal symmetry.Basis

	// ways are those in which a crystal may have been indexed.
	ways []symmetry.Operator

	bricks  map[int64]*brick
	indices []symmetry.Miller // by slot
	mates   []mate            // by slot and way

	ids     map[symmetry.Miller]uint32
	uniques []unique
}

func newTable(cell symmetry.Cell, group *symmetry.Group) *table {
	return &table{
		group: group, reciprocal: cell.Basis().Reciprocal(), ways: group.Ambiguities(cell),
		bricks: map[int64]*brick{}, ids: map[symmetry.Miller]uint32{},
	}
}

// A brick has the slots, plus 1, of 4×4×4 neighbouring indices. A map of single ones would not stay in the cache.
type brick [64]uint32

func (t *table) slot(hkl symmetry.Miller) uint32 {
	key := int64(hkl[0]>>2)<<42 + int64(hkl[1]>>2)<<21 + int64(hkl[2]>>2) // which maps hash fastest
	b := t.bricks[key]
	if b == nil {
		b = new(brick)
		t.bricks[key] = b
	}
	slot := &b[hkl[0]&3<<4|hkl[1]&3<<2|hkl[2]&3]
	if *slot == 0 {
		t.indices = append(t.indices, hkl)
		*slot = uint32(len(t.indices))
		for _, way := range t.ways {
			t.mates = append(t.mates, t.enter(way.Apply(hkl)))
		}
	}
	return *slot - 1
}

func (t *table) enter(hkl symmetry.Miller) mate {
	asu, plus := t.group.Unique(hkl)
	id, known := t.ids[asu]
	if !known {
		id = uint32(len(t.uniques))
		t.ids[asu] = id
		t.uniques = append(t.uniques, unique{
			hkl: asu, epsilon: uint8(t.group.Epsilon(asu)), centric: t.group.Centric(asu), absent: t.group.Absent(asu),
			s2: squared(scattering(&t.reciprocal, asu)),
		})
	}
	if plus {
		return mate(id << 1)
	}
	return mate(id<<1 | 1)
}

func (t *table) mate(slot uint32, way int) mate { return t.mates[int(slot)*len(t.ways)+way] }

// scattering returns three numbers, since the compiler would keep an array out of registers.
func scattering(reciprocal *symmetry.Basis, hkl symmetry.Miller) (x, y, z float64) {
	h, k, l, a, b, c := float64(hkl[0]), float64(hkl[1]), float64(hkl[2]), &reciprocal[0], &reciprocal[1], &reciprocal[2]
	return h*a[0] + k*b[0] + l*c[0], h*a[1] + k*b[1] + l*c[1], h*a[2] + k*b[2] + l*c[2]
}

func squared(x, y, z float64) float64 { return x*x + y*y + z*z }
