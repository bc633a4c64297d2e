package base

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/devices/internal/transfer"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// check refuses work that would reach outside its buffers or hand memory to the wrong processor.
func check(work *messages.Work, backend kernels.Backend) error {
	for _, memory := range work.Clears {
		if memory.Table != nil {
			return errors.New("a table cannot be cleared")
		}
		if err := checkPlace(memory, backend); err != nil {
			return fmt.Errorf("clear: %w", err)
		}
	}
	for _, launch := range work.Launches {
		if err := checkLaunch(launch, backend); err != nil {
			return err
		}
	}
	return errors.Join(checkParts(work), checkTransfers(work.Uploads, backend), checkTransfers(work.Readbacks, backend))
}

func checkParts(work *messages.Work) error {
	left := len(work.Launches)
	for _, part := range work.Parts {
		if part.Launches < 0 || part.Launches > left {
			return fmt.Errorf("a part has %d launches, and %d are left", part.Launches, left)
		}
		left -= part.Launches
	}
	if len(work.Parts) > 0 && left > 0 {
		return fmt.Errorf("%d launches are in no part", left)
	}
	return nil
}

func checkPlace(memory messages.Memory, backend kernels.Backend) error {
	switch {
	case memory.Size < 0:
		return fmt.Errorf("a buffer cannot have %d bytes", memory.Size)
	case memory.Size > 0 && memory.OnHost() != (backend == kernels.CPU):
		return fmt.Errorf("a buffer is not in the memory of this %s device", backend)
	}
	return nil
}

func checkLaunch(launch messages.Launch, backend kernels.Backend) error {
	if launch.Kernel == nil {
		return errors.New("a launch has no kernel")
	}
	if !launch.Kernel.RunsOn(backend) {
		return fmt.Errorf("kernel %s has no form for %s", launch.Kernel.Name, backend)
	}
	for _, memory := range launch.Buffers {
		if err := checkPlace(memory, backend); err != nil {
			return fmt.Errorf("kernel %s: %w", launch.Kernel.Name, err)
		}
	}
	return nil
}

func checkTransfers(transfers []messages.Transfer, backend kernels.Backend) error {
	for _, t := range transfers {
		if err := transfer.Check(t); err != nil {
			return err
		}
		if !transfer.Empty(t) && (t.From.OnHost() && t.To.OnHost()) != (backend == kernels.CPU) {
			return fmt.Errorf("a transfer is not between buffers that this %s device can reach", backend)
		}
	}
	return nil
}
