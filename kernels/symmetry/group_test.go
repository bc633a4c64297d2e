package symmetry_test

import (
	"encoding/json"
	"hash/crc32"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// recorded reads what scripts/record-symmetry wrote.
func recorded[T any](t *testing.T, name string) (records []T) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err == nil {
		err = json.Unmarshal(text, &records)
	}
	if err != nil || len(records) == 0 {
		t.Fatalf("%s has %d records: %v", name, len(records), err)
	}
	return records
}

func cellOf(n [6]float64) symmetry.Cell {
	return symmetry.Cell{A: n[0], B: n[1], C: n[2], Alpha: n[3], Beta: n[4], Gamma: n[5]}
}

func groupOf(t testing.TB, name string, cell [6]float64) *symmetry.Group {
	t.Helper()
	g, err := symmetry.GroupOf(name, cellOf(cell))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestGroupsAgreeWithGemmi(t *testing.T) {
	type facts struct {
		Name, System                                     string
		Number, CCP4                                     int
		Triplets, Unique, Plus, Absent, Centric, Epsilon uint32
	}
	bit, numbers := map[bool]byte{true: 1}, map[int]bool{}
	families := map[string]byte{"triclinic": 'a', "monoclinic": 'm', "orthorhombic": 'o', "tetragonal": 't', "trigonal": 'h', "hexagonal": 'h', "cubic": 'c'}
	for _, want := range recorded[facts](t, "groups.json") {
		g := groupOf(t, want.Name, [6]float64{})
		var unique, plus, absent, centric, epsilon []byte
		for i := range int32(13 * 13 * 13) {
			m := symmetry.Miller{i/169 - 6, i/13%13 - 6, i%13 - 6}
			asu, isPlus := g.Unique(m)
			unique, plus = append(unique, byte(asu[0]), byte(asu[1]), byte(asu[2])), append(plus, bit[isPlus])
			absent, centric, epsilon = append(absent, bit[g.Absent(m)]), append(centric, bit[g.Centric(m)]), append(epsilon, byte(g.Epsilon(m)))
		}
		sum, triplets := crc32.ChecksumIEEE, strings.Join(slices.Sorted(slices.Values(g.Triplets())), " ")
		got := facts{want.Name, want.System, g.Number, g.CCP4Number(), sum([]byte(triplets)), sum(unique), sum(plus), sum(absent), sum(centric), sum(epsilon)}
		if got != want || g.Bravais[0] != families[want.System] || g.Triplets()[0] != "X,Y,Z" {
			t.Errorf("%s is\n%+v, want\n%+v", g.Bravais, got, want)
		}
		names := []string{g.Symbol, strings.ToLower(strings.ReplaceAll(want.Name, " ", ""))}
		if want.CCP4 != 0 {
			names = append(names, strconv.Itoa(want.CCP4))
		}
		for _, name := range names {
			if other := groupOf(t, name, [6]float64{}); other.Symbol != g.Symbol {
				t.Errorf("%s is %s, want %s", name, other.Symbol, g.Symbol)
			}
		}
		numbers[g.Number] = true
	}
	if len(numbers) != 65 {
		t.Errorf("checked %d groups", len(numbers))
	}
}

var (
	tetragonal   = [6]float64{79.1, 79.1, 38.1, 90, 90, 90}
	hexagonal    = [6]float64{80, 80, 120, 90, 90, 120}
	rhombohedral = [6]float64{60, 60, 60, 80, 80, 80}
	orthorhombic = [6]float64{40, 50, 60, 90, 90, 90}
)

func TestSpellingsAndSettings(t *testing.T) {
	for _, c := range []struct {
		names string
		cell  [6]float64
		want  string
	}{
		{"P43212|P 43 21 2|p4_32_12|P4(3)2(1)2|P4₃2₁2|P4_{3}2_{1}2| 96 |'P 43 21 2'", tetragonal, "P 43 21 2,tP,P,c,422"},
		{"P422", [6]float64{79.1, 79.8, 38.1, 90.4, 89.6, 90}, "P 4 2 2,tP,P,c,422"},
		{"|1|P1", rhombohedral, "P 1,aP,P,,1"},
		{"P21|P 1 21 1|4", [6]float64{40, 50, 60, 90.1, 100, 90}, "P 1 21 1,mP,P,b,2"},
		{"P21", orthorhombic, "P 1 21 1,mP,P,b,2"},
		{"P21|P1121|4", [6]float64{40, 50, 60, 90, 90, 90.3}, "P 1 1 21,mP,P,c,2"},
		{"C2|5", [6]float64{40, 50, 60, 100, 90.1, 90}, "C 2 1 1,mC,C,a,2"},
		{"A2", orthorhombic, "A 1 2 1,mC,A,b,2"},
		{"I2", orthorhombic, "I 1 2 1,mI,I,b,2"},
		{"P22121", orthorhombic, "P 2 21 21,oP,P,,222"},
		{"B2212", orthorhombic, "B 2 21 2,oC,B,,222"},
		{"R3|H3|R 3 :H|146", hexagonal, "H 3,hR,R,c,3"},
		{"R32|H32|R 3 2 :R|155", rhombohedral, "R 3 2:R,hR,P,,32"},
		{"P321", hexagonal, "P 3 2 1,hP,P,c,321"},
		{"P312", hexagonal, "P 3 1 2,hP,P,c,312"},
		{"P32", hexagonal, "P 32,hP,P,c,3"},
		{"F4132", [6]float64{}, "F 41 3 2,cF,F,,432"},
	} {
		for name := range strings.SplitSeq(c.names, "|") {
			g := groupOf(t, name, c.cell)
			got := strings.Join([]string{g.Symbol, g.Bravais, string(rune(g.Centring)), strings.Trim(string(rune(g.UniqueAxis)), "\x00"), g.PointGroup()}, ",")
			if got != c.want {
				t.Errorf("%q is %s, want %s", name, got, c.want)
			}
		}
	}
}

func TestGroupsAreRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		names string
		cell  [6]float64
		want  string
	}{
		{"P-1|P21/c|Pnma|Fm-3m|R-3|Cc|2|230|231|0|-4|H|R|lysozyme", [6]float64{}, "only the 65"},
		{"P43212", [6]float64{79, 80, 38, 90, 90, 90}, "needs a = b and"},
		{"P212121", [6]float64{40, 50, 60, 90, 90.6, 90}, "needs α = β = γ = 90°"},
		{"P1211", [6]float64{40, 50, 60, 90, 90, 100}, "P1211 does not fit the cell 40, 50, 60, 90, 90, 100: it needs α = γ = 90°"},
		{"P6", tetragonal, "γ = 120°"},
		{"R3", tetragonal, "γ = 120°, or a = b = c"},
		{"P1", [6]float64{40, 50, 60, 120, 120, 120}, "close no cell"},
	} {
		for name := range strings.SplitSeq(c.names, "|") {
			if _, err := symmetry.GroupOf(name, cellOf(c.cell)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s", name, err, c.want)
			}
		}
	}
}

func TestConstrain(t *testing.T) {
	measured := cellOf([6]float64{59, 60, 64, 88, 89, 93})
	for name, want := range map[string][6]float64{
		"P1": measured.Numbers(), "C2": {59, 60, 64, 90, 89, 90}, "P112": {59, 60, 64, 90, 90, 93}, "I222": {59, 60, 64, 90, 90, 90},
		"P41": {59.5, 59.5, 64, 90, 90, 90}, "H3": {59.5, 59.5, 64, 90, 90, 120}, "R3:R": {61, 61, 61, 90, 90, 90}, "F23": {61, 61, 61, 90, 90, 90},
	} {
		if got := groupOf(t, name, [6]float64{}).Constrain(measured); !near(got.Numbers(), want, 1e-12) {
			t.Errorf("%s gives %v, want %v", name, got, want)
		}
	}
}

func FuzzGroupOf(f *testing.F) {
	f.Add("R 3 :H", 80.0, 120.0)
	f.Add("p2₁", 50.0, 101.0)
	f.Fuzz(func(t *testing.T, name string, b, gamma float64) {
		cell := [6]float64{80, b, 70, 90, 90, gamma}
		if g, err := symmetry.GroupOf(name, cellOf(cell)); err == nil && groupOf(t, g.Symbol, cell).Symbol != g.Symbol {
			t.Errorf("%s does not name itself", g.Symbol)
		}
	})
}

func BenchmarkUnique(b *testing.B) {
	for _, name := range []string{"P1", "P21", "P212121", "P43212", "P6122", "P432"} {
		g := groupOf(b, name, [6]float64{})
		b.Run(name, func(b *testing.B) {
			for i := uint32(1); b.Loop(); i = i*1664525 + 1013904223 {
				g.Unique(symmetry.Miller{int32(i>>26) - 32, int32(i>>20&63) - 32, int32(i>>14&63) - 32})
			}
		})
	}
}
