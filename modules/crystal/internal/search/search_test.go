package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
)

func anyVector(random *rand.Rand) geometry.Vector {
	return geometry.Vector{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}
}

// spotsOf returns vectors whose products with two edges are whole, and then some strays.
func spotsOf(a, b geometry.Vector, own, strays int, random *rand.Rand) (spots []geometry.Vector) {
	normal := a.Cross(b)
	aStar, bStar := b.Cross(normal).Scaled(1/normal.Dot(normal)), normal.Cross(a).Scaled(1/normal.Dot(normal))
	for i := range own + strays {
		q := anyVector(random).Scaled(0.1)
		if i < own {
			q = q.Plus(math.Round(q.Dot(a))-q.Dot(a), aStar).Plus(math.Round(q.Dot(b))-q.Dot(b), bStar)
		}
		spots = append(spots, q)
	}
	return spots
}

func edgesAt(e Edges, first, across geometry.Vector) (a, b geometry.Vector) {
	return first.Scaled(e.First), first.Scaled(e.Along).Plus(e.Across, across)
}

func TestTheLeaderHasThePlantedEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	given, longer := Edges{50, -20, 70}, Edges{52, -20.8, 72.8}
	for i := range 20 {
		planted, first := []Edges{given, longer}[i%2], anyVector(random).Unit()
		a, b := edgesAt(planted, first, first.Cross(anyVector(random)).Unit())
		var query Query
		var found Candidates
		query.Set(spotsOf(a, b, 30, 15, random), MostTrials, given, longer)
		query.Run(&found)
		leader := found.Leaders(1)[0]
		first, across := leader.Axes()
		gotA, gotB := edgesAt(planted, first, across)
		sign := math.Copysign(1, gotA.Dot(a))
		if leader.Edges() != i%2 || a.Plus(-sign, gotA).Length() > 1.5 || b.Plus(-sign, gotB).Length() > 1.5 {
			t.Errorf("%v and %v came out as %v and %v, of edges %d", a, b, gotA, gotB, leader.Edges())
		}
	}
}

func TestEveryFormGivesTheSameCandidates(t *testing.T) {
	if QueryBytes%messages.FrameAlignment != 0 || CandidatesBytes%messages.FrameAlignment != 0 {
		t.Fatalf("frames of %d and %d bytes would have gaps between them", QueryBytes, CandidatesBytes)
	}
	random := rand.New(rand.NewPCG(3, 4))
	queries := make([]Query, 6)
	for i, counts := range [][2]int{{0, 0}, {1, 0}, {20, 0}, {9, 14}, {40, 24}, {0, MaxSpots}} {
		edges := []Edges{{20 + 6*float64(i), 9 - 5*float64(i), 41}}
		for range 3 * (i % 5) {
			edges = append(edges, Edges{20 + 20*random.Float64(), 10 * random.NormFloat64(), 30 + 20*random.Float64()})
		}
		a, b := edgesAt(edges[0], geometry.Vector{X: 0.6, Z: -0.8}, geometry.Vector{Y: 1})
		queries[i].Set(spotsOf(a, b, counts[0], counts[1], random), 1+i%MostTrials, edges...)
	}
	want, usual := make([]Candidates, len(queries)), instructions
	instructions = isa.Portable
	for i := range queries {
		queries[i].Run(&want[i])
	}
	instructions = usual
	if convinced, doubtful := want[2][int(queries[2].first)*trialPatches], want[3][int(queries[3].first)*trialPatches]; convinced.score != 0 || doubtful.score == 0 {
		t.Fatalf("other edges should be tried only in doubt, and scored %d and %d", convinced.score, doubtful.score)
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		got := make([]Candidates, len(queries))
		for i := range kernels.AsBytes(got) {
			kernels.AsBytes(got)[i] = 0xee
		}
		if err := drivertest.Launch(driver, Kernel, len(queries), kernels.AsBytes(queries), Table.Bytes(), kernels.AsBytes(got)); err != nil {
			t.Fatal(err)
		}
		for frame := range want {
			for patch := range want[frame] {
				if got[frame][patch] != want[frame][patch] {
					t.Fatalf("frame %d, patch %d: %+v, want %+v", frame, patch, got[frame][patch], want[frame][patch])
				}
			}
		}
	})
}
