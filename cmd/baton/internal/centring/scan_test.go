package centring

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
)

// path lists a grid's cells in the order of their frames, by walking it.
func path(g Grid) (cells [][2]int) {
	outer, inner := g.Rows, g.Columns
	if g.Direction == "columns" {
		outer, inner = inner, outer
	}
	for i := range outer {
		var line [][2]int
		for j := range inner {
			if g.Direction == "columns" {
				line = append(line, [2]int{i, j})
			} else {
				line = append(line, [2]int{j, i})
			}
		}
		if g.Snake && i%2 == 1 {
			slices.Reverse(line)
		}
		cells = append(cells, line...)
	}
	return cells
}

// scanned takes rows of spots, where 0 is no hit and -1 a lost frame. Frames are numbered from 100.
func scanned(g Grid, spots [][]int64) *Scan {
	g.Columns, g.Rows = len(spots[0]), len(spots)
	s := NewScan(g)
	for i, cell := range path(g) {
		n := spots[cell[1]][cell[0]]
		s.Add(Sample{Frame: 100 + i, Index: i, Score: n, Hit: n > 0, Lost: n < 0})
	}
	return s
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func expectMotors(t *testing.T, got, want Motors, tolerance float64) {
	t.Helper()
	for name, position := range want {
		if at, known := got[name]; !known || !(math.Abs(at-position) <= tolerance) {
			t.Fatalf("the motors are at %v, not %v", got, want)
		}
	}
	expectEqual(t, "motors", len(got), len(want))
}

func expectCrystals(t *testing.T, got, want []Crystal) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d crystals, not %d", len(got), len(want))
	}
	for i, c := range got {
		if w := want[i].CentreOfMass; math.Hypot(c.CentreOfMass[0]-w[0], c.CentreOfMass[1]-w[1]) < 1e-9 {
			c.CentreOfMass = w
		}
		expectEqual(t, "crystal", c, want[i])
	}
}

// The figures are those of label, center_of_mass, find_objects, maximum_position and sum_labels in scipy 1.17.1.
func TestCrystalsAreThoseOfScipy(t *testing.T) {
	s := scanned(Grid{}, [][]int64{
		{0, 20, 35, 0, 0, 0, 17},
		{0, 41, 0, 0, 90, 0, 18},
		{0, 0, 25, 0, 60, 0, 0},
		{30, 0, 0, 55, 70, 22, 0},
		{16, 19, 0, 0, 0, 44, 0},
	})
	expectCrystals(t, s.Crystals(), []Crystal{
		{[2]float64{4.532258064516129, 2.9252199413489737}, [2][2]int{{3, 1}, {6, 5}}, [2]int{4, 1}, 111, 90, 341, 6, nil},
		{[2]float64{1.8645833333333333, 0.9270833333333333}, [2][2]int{{1, 0}, {3, 2}}, [2]int{1, 1}, 108, 41, 96, 3, nil},
		{[2]float64{0.7923076923076924, 4.038461538461538}, [2][2]int{{0, 3}, {2, 5}}, [2]int{0, 3}, 121, 30, 65, 3, nil},
		{[2]float64{6.5, 1.0142857142857142}, [2][2]int{{6, 0}, {7, 2}}, [2]int{6, 1}, 113, 18, 35, 2, nil},
		{[2]float64{2.5, 2.5}, [2][2]int{{2, 2}, {3, 3}}, [2]int{2, 2}, 116, 25, 25, 1, nil},
	})
	expectEqual(t, "warnings", s.Warnings(), nil)
}

// flooded finds crystals by the plainest recursion.
func flooded(order [][2]int, spots [][]int64) (crystals []Crystal) {
	left := map[[2]int]int{}
	for i, cell := range order {
		if spots[cell[1]][cell[0]] > 0 {
			left[cell] = 100 + i
		}
	}
	var visit func(c *Crystal, x, y int)
	visit = func(c *Crystal, x, y int) {
		number, found := left[[2]int{x, y}]
		if !found {
			return
		}
		delete(left, [2]int{x, y})
		n, box := spots[y][x], c.BoundingBox
		c.Cells, c.Total = c.Cells+1, c.Total+n
		c.CentreOfMass[0] += float64(n) * (float64(x) + 0.5)
		c.CentreOfMass[1] += float64(n) * (float64(y) + 0.5)
		c.BoundingBox = [2][2]int{{min(box[0][0], x), min(box[0][1], y)}, {max(box[1][0], x+1), max(box[1][1], y+1)}}
		if int(n) > c.BestSpots || int(n) == c.BestSpots && number < c.BestFrame {
			c.BestCell, c.BestFrame, c.BestSpots = [2]int{x, y}, number, int(n)
		}
		visit(c, x-1, y)
		visit(c, x+1, y)
		visit(c, x, y-1)
		visit(c, x, y+1)
	}
	for _, cell := range order {
		c := Crystal{BoundingBox: [2][2]int{cell, cell}}
		if visit(&c, cell[0], cell[1]); c.Cells > 0 {
			c.CentreOfMass = [2]float64{c.CentreOfMass[0] / float64(c.Total), c.CentreOfMass[1] / float64(c.Total)}
			crystals = append(crystals, c)
		}
	}
	slices.SortFunc(crystals, func(a, b Crystal) int { return cmp.Or(int(b.Total-a.Total), a.BestFrame-b.BestFrame) })
	return crystals
}

func randomSpots(random *rand.Rand, columns, rows int, density float64) [][]int64 {
	spots := make([][]int64, rows)
	for y := range spots {
		spots[y] = make([]int64, columns)
		for x := range columns {
			if random.Float64() < density {
				spots[y][x] = 1 + random.Int64N(9)
			}
		}
	}
	return spots
}

func TestCrystalsAreThoseOfAPlainFloodFill(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		spots := randomSpots(random, 1+random.IntN(50), 1+random.IntN(50), random.Float64())
		s := scanned(Grid{Snake: trial&1 == 1, Direction: []string{"rows", "columns"}[trial>>1&1]}, spots)
		expectCrystals(t, s.Crystals(), flooded(path(s.Grid()), spots))
	}
}

func TestOnlyTheGreatestCrystalsAreListed(t *testing.T) {
	spots := randomSpots(rand.New(rand.NewPCG(3, 4)), 200, 200, 0.3)
	s := scanned(Grid{Snake: true}, spots)
	expectCrystals(t, s.Crystals(), flooded(path(s.Grid()), spots)[:1000])
	expectWarning(t, s, "only the 1000 greatest")
}

func expectWarning(t *testing.T, s *Scan, part string) {
	t.Helper()
	if got := s.Warnings(); len(got) != 1 || !strings.Contains(got[0], part) {
		t.Errorf("the warnings are %q, not one with %q", got, part)
	}
}

func TestLostFramesBesideACrystalAreNamed(t *testing.T) {
	expectWarning(t, scanned(Grid{}, [][]int64{{5, -1, 6, 0, 9}}), "2 crystals, so a centre may be off or a crystal split; the greatest is at column 2, row 0")
	expectWarning(t, scanned(Grid{Snake: true}, [][]int64{{5, 0}, {-1, 0}}), "1 crystal,")
	expectEqual(t, "warnings", scanned(Grid{}, [][]int64{{0, 5}, {-1, 0}}).Warnings(), nil)
}

func TestAScanGrowsUntilItIsFull(t *testing.T) {
	open, closed := NewScan(Grid{Columns: 3, Snake: true}), NewScan(Grid{Columns: 3, Rows: 1})
	expectEqual(t, "no crystals", open.Crystals(), []Crystal{})
	for i := range 4 {
		expectEqual(t, "full", closed.Full(), i == 3)
		sample := Sample{Frame: i, Index: i, Hit: i == 3, Shot: frame.Shot{Angle: 90, HasAngle: true}}
		open.Add(sample)
		closed.Add(sample)
	}
	expectWarning(t, closed, "has 3 cells, and leaves out 1 frame ")
	expectEqual(t, "full without rows", open.Full(), false)
	expectEqual(t, "grid", open.Grid(), Grid{Columns: 3, Rows: 2, Snake: true, Angle: new(90.0)})
	expectEqual(t, "the centre of a hit with no spots", open.Crystals()[0].CentreOfMass, [2]float64{2.5, 1.5})
	open.Add(Sample{Index: 4, Shot: frame.Shot{Angle: 120, HasAngle: true}})
	expectEqual(t, "the angle of a rotation", open.Grid().Angle, nil)
	open.Add(Sample{Index: 1 << 24})
	expectWarning(t, open, "leaves out 1 frame")
}

func TestACloneKeepsWhatItHad(t *testing.T) {
	s := NewScan(Grid{Columns: 1000})
	var clones []*Scan
	for i := range 3000 {
		s.Add(Sample{Frame: 2 * i, Index: i, Score: int64(i), Hit: true})
		if i%1000 == 999 {
			clones = append(clones, s.Clone())
			s.Crystals()
		}
	}
	s.Add(Sample{Frame: 7, Index: 5, Score: 9999, Hit: true})
	for i, clone := range clones {
		c, cells := clone.Crystals()[0], 1000*(i+1)
		expectEqual(t, "cells, total and best frame", []int{c.Cells, int(c.Total), c.BestFrame}, []int{cells, cells * (cells - 1) / 2, 2 * (cells - 1)})
	}
	expectEqual(t, "the best frame", s.Crystals()[0].BestFrame, 7)
	if bytes := s.Bytes(); bytes < 16*3000 || bytes > 18*3000 {
		t.Errorf("3000 cells with listed frames take %d bytes", bytes)
	}
}

func TestMotorsComeFromTheGridOrElseTheFrames(t *testing.T) {
	placed := Grid{Columns: 3, Rows: 1, Origin: Motors{"x": 1, "z": 7}, ColumnStep: Motors{"x": -0.5}}
	given, recorded, patchy := NewScan(placed), NewScan(Grid{Columns: 3}), NewScan(Grid{Columns: 3})
	for i, x := range []float64{10, 20, 60} {
		sample := Sample{Index: i, Score: []int64{0, 30, 10}[i], Hit: i > 0}
		sample.Shot.Motors = []frame.Motor{{Name: "x", Position: x}, {Name: "z", Position: 0.1}}
		given.Add(sample)
		recorded.Add(sample)
		sample.Shot.Motors = sample.Shot.Motors[i/2:]
		patchy.Add(sample)
	}
	expectMotors(t, given.Crystals()[0].Motors, Motors{"x": 0.375, "z": 7}, 1e-12)
	expectMotors(t, recorded.Crystals()[0].Motors, Motors{"x": 30, "z": 0.1}, 1e-12)
	expectMotors(t, patchy.Crystals()[0].Motors, Motors{"z": 0.1}, 0)
	expectWarning(t, patchy, "lack a motor's position")
}

func TestAMapHasTheGreatestOfEachSquare(t *testing.T) {
	s := scanned(Grid{Snake: true}, [][]int64{{1, 2, -1, -1, -1}, {3, 3, -1, -1, 0}, {0, 0, 4, 5, 6}})
	expectEqual(t, "map", s.Map(3), Map{3, 2, 2, []int64{3, 0, 0, 0, 5, 6}, []int{108, 102, 105, 110, 113, 114}, []int{1}})
	s = NewScan(Grid{Columns: 2, Rows: 2, Direction: "columns"})
	s.Add(Sample{Frame: 8, Index: 1, Score: -4})
	expectEqual(t, "map", s.Map(256), Map{2, 2, 1, []int64{0, 0, -4, 0}, []int{-1, -1, 8, -1}, []int{}})
}

func TestAFaultyGridIsNamed(t *testing.T) {
	many := Motors{}
	for i := range 17 {
		many[string(rune('a'+i))] = 0
	}
	x := Motors{"x": 1}
	for fault, g := range map[string]Grid{
		"columns is 0":                 {},
		"rows is -1":                   {Columns: 1, Rows: -1},
		"more than 16777216 cells":     {Columns: 4097, Rows: 4096},
		`direction is "up"`:            {Columns: 1, Direction: "up"},
		"needs rows":                   {Columns: 1, Direction: "columns"},
		"angle is NaN":                 {Columns: 1, Angle: new(math.NaN())},
		"17 motors":                    {Columns: 1, Origin: many},
		`row_step moves "x", which`:    {Columns: 1, RowStep: x},
		`column_step of "x" is +Inf`:   {Columns: 1, Origin: x, ColumnStep: Motors{"x": math.Inf(1)}},
		"a motor's name in origin":     {Columns: 1, Origin: Motors{"": 1}},
		"origin needs a column_step":   {Columns: 2, Origin: x, RowStep: x},
		"origin needs a row_step":      {Columns: 2, Origin: x, ColumnStep: x},
		"sample has more than 200 cha": {Columns: 1, Sample: strings.Repeat("a", 201)},
	} {
		if err := g.Validate(); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %s", err, fault)
		}
	}
	expectEqual(t, "a good grid's error", Grid{Columns: 4096, Rows: 4096, Origin: x, ColumnStep: x, RowStep: x}.Validate(), nil)
}

func FuzzValidGridsGiveFiniteAnswers(f *testing.F) {
	f.Add(`{"columns":3,"angle":0,"origin":{"x":1,"y":2},"column_step":{"x":1},"row_step":{"y":1}}`,
		`{"columns":2,"rows":3,"direction":"columns","angle":90,"origin":{"x":1,"z":2},"column_step":{"x":1e-160},"row_step":{"z":1e15}}`, []byte{9, 0, 200, 7, 255})
	f.Fuzz(func(t *testing.T, first, second string, spots []byte) {
		var scans []*Scan
		for _, text := range []string{first, second} {
			var g Grid
			if json.Unmarshal([]byte(text), &g) != nil || g.Validate() != nil {
				return
			}
			s := NewScan(g)
			for i, n := range spots {
				s.Add(Sample{Index: i, Score: int64(n), Hit: n > 0, Lost: n == 255})
			}
			scans = append(scans, s)
		}
		for _, order := range [][2]int{{0, 1}, {1, 0}} {
			s := scans[order[0]]
			positions, _ := Pair(s, scans[order[1]])
			if _, err := json.Marshal([]any{s.Grid(), s.Crystals(), s.Map(8), positions}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkLabellingAMillionCells(b *testing.B) {
	for name, density := range map[string]float64{"few hits": 0.01, "half hits": 0.5, "all hits": 1} {
		s := scanned(Grid{Snake: true}, randomSpots(rand.New(rand.NewPCG(5, 6)), 1000, 1000, density))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Clone().Crystals()
			}
		})
	}
}

func BenchmarkAdd(b *testing.B) {
	s, shot := NewScan(Grid{Columns: 1000}), frame.Shot{HasAngle: true, Motors: []frame.Motor{{Name: "x"}, {Name: "y"}, {Name: "z"}}}
	for i := 0; b.Loop(); i = (i + 1) % 1e6 {
		s.Add(Sample{Frame: i, Index: i, Score: 20, Hit: true, Shot: shot})
	}
}
