package preprocess

import "github.com/pixelbaton/baton/kernels"

// Kernel preprocesses a batch of frames. A launch carries a *[Params] and the buffers from
// [BufferData] to [BufferScratch].
var Kernel = &kernels.Kernel{Name: "preprocess", Go: runOnHost, Program: program, Passes: passes}

// ScratchBytes returns the size of [BufferScratch]. It is 0 unless the index holds a chunk whose
// blocks are too large for the target's shared memory.
func ScratchBytes(params *Params, target kernels.Target) int64 {
	if target.Backend == kernels.CPU || params.Index == nil || chooseRoutes(params.Index, target).decodeGroups == 0 {
		return 0
	}
	return int64(params.Index.Count) * scratchStride(params.Index)
}
