package baton

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// An Output is a borrowed picture or list of one frame.
type Output struct {
	Image messages.Image

	// Bytes holds a picture on the host, or there the frame's records of a list.
	Bytes []byte

	// Device is where the picture lies. On a GPU it starts Offset bytes into Handle, which is a
	// CUDA device address or an OpenCL memory object. A list there is that of the whole batch, in
	// which this frame is at Index.
	Device string
	Handle uintptr
	Offset int64
	Index  int
}

// Records returns those of a list on the host, without a copy. ok is false if it is no list of T.
func Records[T any](list Output) (records []T, ok bool) {
	if _, ok := list.Image.Record.(T); !ok || list.Handle != 0 {
		return nil, false
	}
	return kernels.View[T](list.Bytes), true
}

// Keep extends the loan of the outputs until Release. Call it before the next result.
// Kept outputs count against the memory budget, and a run that they leave no room for fails.
func (r *Result) Keep() {
	if r.loan != nil && !r.kept && r.loan.holders.Load() > 0 {
		r.kept = true
		r.loan.hold()
	}
}

// Detach returns a copy of the result that lasts, without its outputs and its batch.
func (r *Result) Detach() *Result {
	own := *r
	own.Output, own.Outputs, own.Batch, own.loan, own.kept = Output{}, nil, nil, nil, false
	return &own
}

// Share returns a copy of the result whose outputs last until its own Release, for another goroutine.
// If shared outputs would then take more of the host's budget than runs can surely spare, it returns nil.
func (r *Result) Share() *Result {
	if r.loan != nil && (r.loan.holders.Load() == 0 || !r.loan.share()) {
		return nil
	}
	own := *r
	own.kept = false
	own.Keep()
	return &own
}

// Release gives back kept outputs. It does nothing the second time.
func (r *Result) Release() {
	if r.kept {
		r.kept, r.Output, r.Outputs = false, Output{}, nil
		r.loan.drop()
	}
}

// A loan is the leases on a batch's outputs, which its frames share.
type loan struct {
	system  *System
	leases  []messages.LeaseID
	holders atomic.Int32

	// shared is set once its bytes count among the system's shared outputs.
	bytes  int64
	shared atomic.Bool
}

func (l *loan) share() bool {
	const budgetShare, mostBytes = 64, 128 << 20
	s := l.system
	if l.shared.Load() {
		return true
	}
	if s.sharedBytes.Load()+l.bytes > min(s.config.Devices[messages.Host].Budget/budgetShare, mostBytes) {
		return false
	}
	if !l.shared.Swap(true) {
		s.sharedBytes.Add(l.bytes)
	}
	return true
}

// loanOf returns nil if nothing is lent.
func (s *System) loanOf(m *messages.Deliver) *loan {
	if len(m.Loans) == 0 {
		return nil
	}
	l := &loan{system: s}
	for _, lent := range m.Loans {
		if !slices.Contains(l.leases, lent.Lease.ID) {
			l.leases, l.bytes = append(l.leases, lent.Lease.ID), l.bytes+lent.Lease.Memory.Size
		}
	}
	l.hold()
	return l
}

func (l *loan) hold() {
	if l != nil {
		l.holders.Add(1)
	}
}

func (l *loan) drop() {
	if l != nil && l.holders.Add(-1) == 0 {
		if l.shared.Load() {
			l.system.sharedBytes.Add(-l.bytes)
		}
		for _, lease := range l.leases {
			l.system.actors.Root.Send(l.system.engine.Cache, &messages.Return{Lease: lease})
		}
	}
}

// lend gives a result its part of each output that has its frame, of so many.
func (s *System) lend(r *Result, loans []messages.Loan, frames int) error {
	for i := range loans {
		lent, index, held := &loans[i], r.Index, frames
		if lent.Frames != nil {
			if index, held = slices.Index(lent.Frames, index), len(lent.Frames); index < 0 {
				continue
			}
		}
		output, err := s.outputOf(lent, index, held)
		switch {
		case err != nil:
			r.Output, r.Outputs = Output{}, nil
			return fmt.Errorf("%s: %w", lent.Name, err)
		case lent.Name == "":
			r.Output = output
		case r.Outputs == nil:
			r.Outputs = map[string]Output{lent.Name: output}
		default:
			r.Outputs[lent.Name] = output
		}
	}
	return nil
}

func (s *System) outputOf(lent *messages.Loan, frame, frames int) (Output, error) {
	memory, image := lent.Lease.Memory, lent.Image
	output := Output{Image: image, Device: s.config.Devices[lent.Lease.Device].Name, Handle: memory.Handle}
	if image.Frames == frames {
		if output.Index = frame; image.Packed == 0 {
			output.Image.Frames, output.Offset = 1, int64(frame)*image.FrameStride()
		}
	}
	if !memory.OnHost() {
		return output, nil
	}
	start, end := output.Offset, min(output.Offset+output.Image.Bytes(), memory.Size)
	if image.Record != nil {
		ends := kernels.View[uint32](memory.Host)[:image.Frames]
		at := func(records uint32) int64 { return image.ListHeader() + int64(records)*image.RecordBytes() }
		if start, end = at(0), at(ends[len(ends)-1]); image.Frames == frames {
			if end = at(ends[frame]); frame > 0 {
				start = at(ends[frame-1])
			}
		}
		if start > end || end > memory.Size {
			return Output{}, fmt.Errorf("its list says that the frame's records lie from byte %d to %d, of %d", start, end, memory.Size)
		}
	}
	output.Bytes, output.Offset = memory.Host[start:end:end], 0
	return output, nil
}
