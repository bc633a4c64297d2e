package centring

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxMatched is how many of each grid's greatest crystals are matched.
	maxMatched = 100

	// alike is the ratio above which two totals, or two ways to match, cannot be told apart.
	alike = 0.8
)

// A span is a stretch of the shared axis, in the first grid's cells.
type span struct{ low, high float64 }

func (v *view) span(from, to int) span {
	p, q := v.place(float64(from)), v.place(float64(to))
	return span{min(p, q), max(p, q)}
}

func (s span) within(other span) span { return span{max(s.low, other.low), min(s.high, other.high)} }
func (s span) length() float64        { return s.high - s.low }

// agreement is 1 for crystals with the same span and centre on the shared axis, and 0 for those
// that cannot be one. Only the stretch that both grids cover counts.
func agreement(a, b *view, p, q Crystal) float64 {
	covered := a.span(0, a.size[a.axis]).within(b.span(0, b.size[b.axis]))
	s := a.span(p.BoundingBox[0][a.axis], p.BoundingBox[1][a.axis]).within(covered)
	t := b.span(q.BoundingBox[0][b.axis], q.BoundingBox[1][b.axis]).within(covered)
	cell := max(1, math.Abs(b.scale))
	both := s.within(t).length()
	either := s.length() + t.length() - both
	if both < 1e-6 || 3*both < either-cell {
		return 0
	}
	apart := (a.centre(p) - b.centre(q)) / max(cell, either/4)
	return both / either / (1 + apart*apart)
}

// match pairs crystals one to one: those that agree along the shared axis, and among them the strong
// with the strong. Where two pairs might as well be crossed, either could be a ghost, and neither is given.
func match(a, b *view) (pairs [][2]int) {
	first, second := a.crystals[:min(len(a.crystals), maxMatched)], b.crystals[:min(len(b.crystals), maxMatched)]
	agreements := make([][maxMatched]float64, len(first))
	var candidates [][2]int
	for i, p := range first {
		for j, q := range second {
			if agreements[i][j] = agreement(a, b, p, q); agreements[i][j] > 0 {
				candidates = append(candidates, [2]int{i, j})
			}
		}
	}
	strength := func(c Crystal) float64 { return float64(c.Total) + 1 }
	merit := func(pair [2]int) float64 {
		agree := agreements[pair[0]][pair[1]]
		return agree * agree * math.Sqrt(strength(first[pair[0]])*strength(second[pair[1]]))
	}
	slices.SortStableFunc(candidates, func(p, q [2]int) int { return cmp.Compare(merit(q), merit(p)) })
	var taken [2][maxMatched]bool
	var matched [][2]int
	for _, pair := range candidates {
		if !taken[0][pair[0]] && !taken[1][pair[1]] {
			taken[0][pair[0]], taken[1][pair[1]] = true, true
			matched = append(matched, pair)
		}
	}
	near := func(p, q Crystal) bool { return min(strength(p), strength(q)) > alike*max(strength(p), strength(q)) }
	for _, p := range matched {
		crossable := func(q [2]int) bool {
			straight, crossed := agreements[p[0]][p[1]]*agreements[q[0]][q[1]], agreements[p[0]][q[1]]*agreements[q[0]][p[1]]
			return p != q && crossed > alike*straight && (near(first[p[0]], first[q[0]]) || near(second[p[1]], second[q[1]]))
		}
		if !slices.ContainsFunc(matched, crossable) {
			pairs = append(pairs, p)
		}
	}
	return pairs
}
