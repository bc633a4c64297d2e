package base

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// CheckPass turns each dimension of 0 into 1, and refuses a shape that the target cannot run.
func CheckPass(pass *kernels.Pass, target kernels.Target) error {
	threads := 1
	for axis := range pass.Groups {
		groups, width := pass.Groups[axis], pass.Threads[axis]
		if groups < 0 || groups > math.MaxInt32 || width < 0 || width > target.MaxThreads {
			return fmt.Errorf("the device cannot run %v groups of %v threads", pass.Groups, pass.Threads)
		}
		pass.Groups[axis], pass.Threads[axis] = max(groups, 1), max(width, 1)
		threads *= pass.Threads[axis]
	}
	if threads > target.MaxThreads {
		return fmt.Errorf("a group of %d threads is over the limit of %d", threads, target.MaxThreads)
	}
	if pass.SharedBytes < 0 || pass.SharedBytes > target.MaxSharedBytes {
		return fmt.Errorf("%d bytes of shared memory are over the limit of %d", pass.SharedBytes, target.MaxSharedBytes)
	}
	return nil
}

// Buffers appends the handles that a pass takes to a slice: 0 for a buffer of size 0.
func Buffers(handles []uintptr, launch messages.Launch, pass kernels.Pass) []uintptr {
	handle := func(memory messages.Memory) uintptr {
		if memory.Size == 0 {
			return 0
		}
		return memory.Handle
	}
	if pass.Buffers == nil {
		for _, memory := range launch.Buffers {
			handles = append(handles, handle(memory))
		}
	}
	for _, position := range pass.Buffers {
		handles = append(handles, handle(launch.Buffers[position]))
	}
	return handles
}
