package merging

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// Statistics describe merged reflections. Package crystal says what the fields mean.
type Statistics struct {
	Shells  []Shell
	Overall Shell
	Limit   float64
}

// A Shell is a range of resolution.
type Shell struct {
	Low, High                                          float64
	Observations, Unique                               int
	Completeness, Multiplicity, Signal, CCHalf, Rsplit float64
}

// A row is what statistics need of a reflection.
type row struct {
	s2, signal float64
	halves     [2]float64 // NaN if unknown
	count      int32
	absent     bool
}

// fewestPairs is the least number of reflections in both halves that gives CC½ and Rsplit.
const fewestPairs = 10

// statistics sorts the rows. Reflections that a screw axis forbids count for nothing.
func statistics(rows []row, possible *census) Statistics {
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.absent })
	nan := math.NaN()
	if len(rows) == 0 {
		return Statistics{Overall: Shell{nan, nan, 0, 0, nan, nan, nan, nan, nan}, Limit: nan}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.s2, b.s2) })
	first, last := rows[0].s2, rows[len(rows)-1].s2
	all := possible.upTo(last)
	s := Statistics{Overall: shellOf(rows, all, first*(1-tie), last*(1+tie)), Limit: limitOf(rows)}
	shells := min(max(len(rows)/100, 1), 12)
	for i, from := 1, first*(1-tie); i <= shells; i++ {
		share := float64(i) / float64(shells)
		to := math.Pow((1-share)*math.Pow(first, 1.5)+share*math.Pow(last, 1.5), 2.0/3) * (1 + tie)
		end, _ := slices.BinarySearchFunc(rows, to, func(r row, s2 float64) int { return cmp.Compare(r.s2, s2) })
		s.Shells = append(s.Shells, shellOf(rows[:end], all, from, to))
		rows, from = rows[end:], to
	}
	return s
}

// tie widens a range, so that rounding leaves no reflection on its edge outside.
const tie = 1e-9

func shellOf(rows []row, possible []float64, from, to float64) Shell {
	s := Shell{Low: 1 / math.Sqrt(from), High: 1 / math.Sqrt(to), Unique: len(rows), Completeness: math.NaN()}
	for _, r := range rows {
		s.Observations += int(r.count)
		s.Signal += r.signal
	}
	s.Multiplicity, s.Signal = float64(s.Observations)/float64(s.Unique), s.Signal/float64(s.Unique)
	first, _ := slices.BinarySearch(possible, from)
	if end, _ := slices.BinarySearch(possible, to); end > first {
		s.Completeness = float64(s.Unique) / float64(end-first)
	}
	s.CCHalf, s.Rsplit = agreement(rows)
	return s
}

func (r row) paired() bool { return !math.IsNaN(r.halves[0] + r.halves[1]) }

func agreement(rows []row) (ccHalf, rSplit float64) {
	var first, second []float64
	var apart, total, squares float64
	for _, r := range rows {
		if a, b := r.halves[0], r.halves[1]; r.paired() {
			first, second = append(first, a), append(second, b)
			apart, total, squares = apart+math.Abs(a-b), total+(a+b)/2, squares+(a-b)*(a-b)/4
		}
	}
	if len(first) < fewestPairs {
		return math.NaN(), math.NaN()
	}
	if total <= 3*math.Sqrt(squares) { // Rsplit would be a division by noise
		total = math.NaN()
	}
	return stat.Correlation(first, second, nil), apart / total / math.Sqrt2
}

// limitOf returns the resolution at which CC½ falls below 0.3 and stays there for a while, or else that of the last pair.
func limitOf(rows []row) float64 {
	const enough, fewest = 0.3, 50
	pairs := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.paired() })
	steps := min(len(pairs)/fewest, 100)
	good := func(from, to int) bool {
		cc, _ := agreement(pairs[from*len(pairs)/steps : min(to, steps)*len(pairs)/steps])
		return cc >= enough
	}
	step := 0
	for step < steps && (good(step, step+1) || good(step, step+3)) {
		step++
	}
	if step == 0 {
		return math.NaN()
	}
	return 1 / math.Sqrt(pairs[step*len(pairs)/steps-1].s2)
}

// A census lists the unique reflections that a cell allows. Any goroutine may use it.
type census struct {
	cell  symmetry.Cell
	group *symmetry.Group

	mutex sync.Mutex
	reach float64
	s2    []float64
}

// upTo returns each one's 1/d² in order, to some limit or beyond, or nil if they are too many to count.
func (c *census) upTo(s2 float64) []float64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s2*(1+2*tie) < c.reach {
		return c.s2
	}
	const spare, most = 1.03, 4e8
	c.reach, c.s2 = s2*spare, nil
	s := math.Sqrt(c.reach)
	if 8*c.cell.A*c.cell.B*c.cell.C*s*s*s > most {
		return nil
	}
	reciprocal, hs, ks, ls := c.cell.Basis().Reciprocal(), int32(c.cell.A*s), int32(c.cell.B*s), int32(c.cell.C*s)
	for h := -hs; h <= hs; h++ {
		for k := -ks; k <= ks; k++ {
			for l := -ls; l <= ls; l++ {
				hkl := symmetry.Miller{h, k, l}
				if s2 := squared(scattering(&reciprocal, hkl)); s2 > 0 && s2 <= c.reach {
					if asu, _ := c.group.Unique(hkl); asu == hkl && !c.group.Absent(hkl) {
						c.s2 = append(c.s2, s2)
					}
				}
			}
		}
	}
	slices.Sort(c.s2)
	return c.s2
}
