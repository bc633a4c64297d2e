package nexus

// A wholeSet is the data set of a [Value] that is Whole. It holds int64 until it is given floats.
type wholeSet struct {
	integers typedSet[int64]
	floats   typedSet[float64]
}

func (s *wholeSet) setOf(value Value) dataSet {
	if _, float := value.Data.([]float64); float {
		return &s.floats
	}
	return &s.integers
}

func (s *wholeSet) check(value Value, rows int) error { return s.setOf(value).check(value, rows) }
func (s *wholeSet) take(row int, value Value) int     { return s.setOf(value).take(row, value) }
func (s *wholeSet) rowBytes() int                     { return s.integers.rowBytes() }

func (s *wholeSet) detach() dataSet {
	own := *s
	s.integers.pending, s.floats.pending = nil, nil
	return &own
}

func (s *wholeSet) write(c *contents, group, name string, before, rows int) {
	given := section[piece[float64]]{contents: c, group: group, items: s.floats.pending}
	if !given.needsFloats(func(piece[float64]) bool { return true }, name) {
		s.integers.write(c, group, name, before, rows)
		return
	}
	for _, p := range s.integers.pending {
		floats := make([]float64, len(p.data))
		for i, integer := range p.data {
			if floats[i] = float64(integer); integer == Blank[int64]() {
				floats[i] = nan
			}
		}
		s.floats.pending = append(s.floats.pending, piece[float64]{p.row, floats})
	}
	s.floats.write(c, group, name, before, rows)
}
