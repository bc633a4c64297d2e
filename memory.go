package baton

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/pixelbaton/baton/messages"
)

// Usage reports on the memory of each device, the CPU first.
func (s *System) Usage() ([]Usage, error) {
	return s.askCache(func(replyTo messages.Address) any { return &messages.Inspect{ReplyTo: replyTo} })
}

// Flush frees every pooled buffer and cached result that nothing uses, and reports what is left.
func (s *System) Flush() ([]Usage, error) {
	return s.askCache(func(replyTo messages.Address) any { return &messages.Flush{ReplyTo: replyTo} })
}

// SetDeviceMemory changes the budget of each GPU, also while pipelines run.
func (s *System) SetDeviceMemory(bytes int64) error {
	if bytes < 0 {
		return fmt.Errorf("a budget of %d bytes is negative", bytes)
	}
	return s.whileOpen(func() {
		for id := 1; id < len(s.config.Devices); id++ {
			s.actors.Root.Send(s.engine.Cache, &messages.SetBudget{Device: messages.DeviceID(id), Bytes: bytes})
		}
	})
}

// Pin page-locks the caller's memory for every GPU, so that batches whose Data lies in it upload at
// the speed of the bus. Call unpin once no batch uses it. If a GPU cannot lock it, the error is its
// driver's and nothing is locked: batches still work, more slowly.
func (s *System) Pin(data []byte) (unpin func(), err error) {
	if len(data) == 0 {
		return func() {}, nil
	}
	register := func(undo bool) error {
		_, err := s.askCache(func(replyTo messages.Address) any {
			return &messages.Register{ReplyTo: replyTo, Data: data, Undo: undo}
		})
		return err
	}
	var pinner runtime.Pinner
	pinner.Pin(&data[0])
	if err := register(false); err != nil {
		pinner.Unpin()
		return nil, err
	}
	return sync.OnceFunc(func() {
		_ = register(true) // a closed system has unpinned it already
		pinner.Unpin()
	}), nil
}

func (s *System) askCache(compose func(replyTo messages.Address) any) ([]Usage, error) {
	var answer any
	if err := s.whileOpen(func() { answer = s.request(s.engine.Cache, compose)() }); err != nil {
		return nil, err
	}
	if usage, ok := answer.(*messages.Usage); ok {
		return usage.Devices, usage.Err
	}
	return nil, context.Cause(s.health)
}
