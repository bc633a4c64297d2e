package spots

import (
	_ "embed"
	"math"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/strong"
)

// A group is strong pixels that share edges, in the coordinates of their list. It mirrors Group in groups.cu.
type group struct {
	// x and y are the sums of the pixels' centres, each times its value.
	x, y      float64
	intensity int64

	// peakAt is the index of the first pixel with the peak's value.
	pixels, peak  int32
	peakAt, first uint32
}

// Grouping describes a launch of [GroupKernel], which carries a *Grouping.
type Grouping struct {
	// These are of the list.
	Width, Height, Frames, Capacity int

	MinSize, MaxSize int
}

const (
	// A list of more pixels, or with more groups than one for so many of its capacity, is left to the CPU.
	mostGrouped, pixelsPerGroup = 1 << 20, 8

	// ungrouped then stands in the first of the groups' ends.
	ungrouped = math.MaxUint32

	groupThreads, mostParts, nodeBytes = 256, 64, 40
)

func (g *Grouping) most() int { return min(g.Capacity, mostGrouped) }

func (g *Grouping) room() int { return g.most() / pixelsPerGroup }

// parts returns how many groups of threads share a frame.
func (g *Grouping) parts() int { return min(max(g.most()/g.Frames/(2*groupThreads), 1), mostParts) }

func groupsBytes(frames, groups int) int64 {
	return strong.ListBytes(frames, 0) + int64(groups)*int64(unsafe.Sizeof(group{}))
}

// ListBytes returns the size of a list with room for its groups.
func (g *Grouping) ListBytes() int64 {
	return strong.ListBytes(g.Frames, g.Capacity) + groupsBytes(g.Frames, g.room())
}

// ScratchBytes returns the size of the scratch.
func (g *Grouping) ScratchBytes() int64 { return int64(nodeBytes*(g.most()+1) + 4*g.Frames*g.parts()) }

// TallyBytes is what a launch needs at the end of the counts of [strong.Kernel]: the groups, and whether any is too bright.
const TallyBytes = 8

// Used returns how much of the list matters, given its pixels and the tally.
func (g *Grouping) Used(pixels int, tally []byte) int64 {
	return strong.ListBytes(g.Frames, pixels) + groupsBytes(g.Frames, int(kernels.View[uint32](tally)[0]))
}

// viewGroups returns what follows the pixels of a list.
func viewGroups(buffer []byte, frames int) (ends []uint32, groups []group) {
	buffer = buffer[strong.ListBytes(frames, int(strong.ViewList(buffer, frames).Ends[frames-1])):]
	return kernels.View[uint32](buffer)[:frames], kernels.View[group](buffer[groupsBytes(frames, 0):])
}

var (
	//go:embed groups.cu
	groupsSource string
	//go:embed groups.ptx
	groupsPTX string
)

// GroupKernel appends to a list of strong pixels its groups of the sizes that spots may have, so that [Kernel] need
// not join them. It takes the list, the counts with the tally, and scratch. It does nothing to a list that has overflowed.
var GroupKernel = &kernels.Kernel{
	Name: "groups", Go: appendGroups, Passes: groupPasses,
	Program: &kernels.Program{Name: "groups", Source: groupsSource, PTX: groupsPTX},
}

func appendGroups(call kernels.Call) error {
	g, counts := call.Params.(*Grouping), call.Buffers[1]
	list := strong.ViewList(call.Buffers[0], g.Frames)
	if strong.Total(counts[:len(counts)-TallyBytes]) > g.Capacity {
		return nil
	}
	ends, groups := viewGroups(call.Buffers[0], g.Frames)
	found, start, columns := 0, uint32(0), make([]column, g.Width)
	if int(list.Ends[g.Frames-1]) > g.most() {
		ends[0] = ungrouped
		return nil
	}
	for frame, end := range list.Ends {
		for one := range groupsOf(list.Pixels[start:end], kernels.View[span](call.Buffers[2]), columns, g.MinSize, g.MaxSize) {
			if found == g.room() {
				ends[0] = ungrouped
				return nil
			}
			groups[found], found = one, found+1
		}
		start, ends[frame] = end, uint32(found)
	}
	kernels.View[uint32](counts[len(counts)-TallyBytes:])[0] = uint32(found)
	return nil
}

func groupPasses(params any, _ kernels.Target) (passes []kernels.Pass) {
	g := params.(*Grouping)
	arguments := kernels.BytesOf(&struct {
		brightest                                   uint64
		width, frames, capacity, most, room, counts uint32
		minSize, maxSize                            uint32
	}{
		// Below it, a float64 holds every sum on the way exactly, so their order cannot matter.
		1 << 52 / uint64(max(g.Width, g.Height)),
		uint32(g.Width), uint32(g.Frames), uint32(g.Capacity), uint32(g.most()), uint32(g.room()),
		uint32((&strong.Params{Height: g.Height, Frames: g.Frames}).CountsBytes() / 4),
		uint32(min(g.MinSize, math.MaxInt32)), uint32(min(g.MaxSize, math.MaxInt32)),
	})
	for _, entry := range []string{"groups_begin", "groups_link", "groups_add", "groups_count", "groups_list"} {
		passes = append(passes, kernels.Pass{Entry: entry, Params: arguments, Groups: [3]int{g.parts(), g.Frames}, Threads: [3]int{groupThreads}})
	}
	return passes
}
