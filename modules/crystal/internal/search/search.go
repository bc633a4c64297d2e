// Package search finds the orientations in which two edges of a cell make a frame's spots whole numbers.
//
// Directions of the first edge come in patches. The best of each patch is kept, and the second edge is
// turned about it. A spot's product with an edge is a phase of 16 bits that wraps round, so the
// arithmetic is exact, and the same on every device.
package search

import (
	_ "embed"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
)

// The limits of a query, as in search.cu.
const (
	MaxSpots   = 64
	MostTrials = 4 // of one pair of edges

	maxTrials    = MostTrials + 12
	trialPatches = 64
	maxPatches   = maxTrials * trialPatches
)

// Scales, as in search.cu.
const (
	qBits    = 20 // of an inverse ångström
	edgeBits = 6  // of an ångström
	fineBits = 4  // that axes have beyond the table's

	labelShift = 24

	// A spot scores by how far its phases, in sum, stay below a reach.
	firstReach, bothReach = turn * 3 / 10, turn * 7 / 20
)

// A Query is the search of one frame. The zero Query finds nothing.
type Query struct {
	spots int32

	// The first trials are of the cell as it is given. The others, up to all, are of cells near it, and
	// are left out if one of the first scores enough.
	first, all, enough int32

	turns  int32 // a multiple of lanes
	trials [maxTrials]trial
	q      [MaxSpots][3]int32

	_ [27]int32 // so that frames follow one another with no gap
}

// A trial is some patches that follow one another in the table, for edges of certain lengths.
type trial struct {
	start, directions   int32 // of a patch; both are multiples of lanes
	edge, along, across int32
	label               uint32 // which edges those are, above labelShift
}

// A Candidate is the best orientation of one patch.
type Candidate struct {
	direction   uint32 // below its trial's label
	turn, score uint16
}

// Candidates has those of a frame, and zeros beyond its patches.
type Candidates [maxPatches]Candidate

// The sizes of what a frame has in the kernel's buffers.
const (
	QueryBytes      = int(unsafe.Sizeof(Query{}))
	CandidatesBytes = int(unsafe.Sizeof(Candidates{}))
)

var (
	//go:embed search.cu
	source string
	//go:embed search.ptx
	ptx string
)

// Kernel takes the number of frames, and the buffers of their queries, the [Table] and their candidates.
var Kernel = &kernels.Kernel{
	Name:    "search",
	Program: &kernels.Program{Name: "search", Source: source, PTX: ptx},
	Go: func(call kernels.Call) error {
		queries, found := kernels.View[Query](call.Buffers[0]), kernels.View[Candidates](call.Buffers[2])
		call.Parallel(call.Params.(int), func(from, to int) {
			for frame := from; frame < to; frame++ {
				queries[frame].Run(&found[frame])
			}
		})
		return nil
	},
	Passes: func(frames any, _ kernels.Target) []kernels.Pass {
		pass := func(entry string, patches int) kernels.Pass {
			return kernels.Pass{Entry: entry, Groups: [3]int{patches, frames.(int)}, Threads: [3]int{MaxSpots}}
		}
		return []kernels.Pass{pass("search_first", MostTrials*trialPatches), pass("search_others", maxPatches)}
	},
}

// Run searches on the calling goroutine.
func (q *Query) Run(found *Candidates) {
	clear(found[:])
	for i := range q.all {
		if i == q.first && found.top() >= q.enough {
			return
		}
		q.try(&q.trials[i], found[i*trialPatches:][:trialPatches])
	}
}

func (c *Candidates) top() (score int32) {
	for i := range c {
		score = max(score, int32(c[i].score))
	}
	return score
}

func (q *Query) try(t *trial, found []Candidate) {
	const one = unit << fineBits
	var first, second [MaxSpots]term
	for i := range q.spots {
		v := &q.q[i]
		first[i] = termOf(project(v, &[3]int32{one, 0, 0}, t.edge), project(v, &[3]int32{0, one, 0}, t.edge), project(v, &[3]int32{0, 0, one}, t.edge), firstReach)
	}
	samples := table()
	for patch := range found {
		start := t.start + int32(patch)*t.directions
		_, position := best(samples.directions[start/lanes:][:t.directions/lanes], first[:q.spots])
		direction := uint32(start) + uint32(position)
		x, y, z := at(samples.directions[:], int(direction))
		axes, count := axesAbout(x, y, z), 0
		for i := range q.spots {
			if left := bothReach - first[i].miss(int16(x), int16(y), int16(z)); left > 0 {
				v := &q.q[i]
				second[count] = termOf(project(v, &axes[0], t.along), project(v, &axes[1], t.across), project(v, &axes[2], t.across), left)
				count++
			}
		}
		score, turn := best(samples.turns[:q.turns/lanes], second[:count])
		found[patch] = Candidate{direction: t.label | direction, turn: turn, score: score}
	}
}

// axesAbout returns a direction of the table and two at right angles to it, with fineBits more.
func axesAbout(x, y, z int32) [3][3]int32 {
	const fine = 1 << fineBits
	xx, xy, yy := fine*x*x/(unit+z), fine*x*y/(unit+z), fine*y*y/(unit+z)
	return [3][3]int32{{fine * x, fine * y, fine * z}, {fine*unit - xx, -xy, -fine * x}, {-xy, fine*unit - yy, -fine * y}}
}

// project returns a term's part that makes a phase of a vector of the table, for an edge of some length along an axis.
func project(v, axis *[3]int32, length int32) int16 {
	const bits = qBits + edgeBits + fineBits + 2*unitBits - turnBits
	dot := int64(v[0])*int64(axis[0]) + int64(v[1])*int64(axis[1]) + int64(v[2])*int64(axis[2])
	return int16((dot*int64(length) + 1<<(bits-1)) >> bits)
}
