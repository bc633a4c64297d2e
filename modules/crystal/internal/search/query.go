package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// Edges are two of a cell's, in ångström. The second has a part along the first, and one across it.
type Edges struct{ First, Along, Across float64 }

// Set makes the query that of at most [MaxSpots] scattering vectors. The first edges get so many trials, up to
// [MostTrials], since more find fainter lattices. Each of up to twelve others gets one.
func (q *Query) Set(spots []geometry.Vector, trials int, edges ...Edges) {
	if *q = (Query{}); len(spots) == 0 {
		return
	}
	var squares float64
	for i, spot := range spots {
		squares += spot.Dot(spot)
		q.q[i] = [3]int32{fixed(spot.X, qBits), fixed(spot.Y, qBits), fixed(spot.Z, qBits)}
	}
	// From one sample to the next, a usual spot's phase moves by so much of a turn.
	const directionStep = 0.25
	turnStep := 0.2
	if math.Abs(edges[0].Along) < edges[0].Across/100 {
		turnStep = 0.35 // since half a turn gives the same edge again
	}
	usual := math.Sqrt(squares / float64(len(spots)))
	perRadian := math.Hypot(edges[0].Along, edges[0].Across) * usual / directionStep
	directions := 2 * math.Pi * perRadian * perRadian
	q.spots, q.turns = int32(len(spots)), inLanes(2*math.Pi*edges[0].Across*usual/turnStep, maxTurns)
	const convincing = 0.55 // of the highest score that there could be
	q.enough = int32(convincing * float64(len(spots)) * (bothReach >> scoreShift))
	for i, e := range edges {
		patches := int32(trials * trialPatches)
		each := inLanes(directions/float64(patches), maxDirections/patches)
		for part := range int32(trials) {
			q.trials[q.all] = trial{part * trialPatches * each, each, fixed(e.First, edgeBits), fixed(e.Along, edgeBits), fixed(e.Across, edgeBits), uint32(i) << labelShift}
			q.all++
		}
		if i == 0 {
			q.first, trials, directions = q.all, 1, directions/2
		}
	}
}

func fixed(value float64, bits int) int32 { return int32(math.Round(math.Ldexp(value, bits))) }

// Leaders returns at most so many of the candidates that come near the best, the best first.
func (c *Candidates) Leaders(most int) (leaders []Candidate) {
	least := uint16(c.top() * 7 / 10)
	for _, candidate := range c {
		if candidate.score > least {
			at, _ := slices.BinarySearchFunc(leaders, candidate.score-1, func(c Candidate, score uint16) int { return cmp.Compare(score, c.score) })
			if leaders = slices.Insert(leaders, at, candidate); len(leaders) > most {
				leaders, least = leaders[:most], leaders[most-1].score
			}
		}
	}
	return leaders
}

// Edges says which of the query's edges the candidate has.
func (c Candidate) Edges() int { return int(c.direction >> labelShift) }

func inLanes(count float64, most int32) int32 {
	return lanes * int32(min(count/lanes+1, float64(most/lanes)))
}

// Axes returns the direction of the first edge, and that in which the second lies across it.
func (c Candidate) Axes() (first, across geometry.Vector) {
	var axes [3]geometry.Vector
	for i, axis := range axesAbout(at(table().directions[:], int(c.direction%(1<<labelShift)))) {
		axes[i] = geometry.Vector{X: float64(axis[0]), Y: float64(axis[1]), Z: float64(axis[2])}
	}
	_, cos, sin := at(table().turns[:], int(c.turn))
	first, across = axes[0].Unit(), axes[1].Scaled(float64(cos)).Plus(float64(sin), axes[2])
	return first, across.Plus(-across.Dot(first), first).Unit()
}
