package actors

import (
	"image"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// work turns one piece's plan into work on the leased buffers of a lane.
func (r *route) work(position int, l *lane, leases []messages.Lease, uploads []messages.Transfer) messages.Work {
	p := &l.pieces[position]
	work := messages.Work{Uploads: uploads, Launches: make([]messages.Launch, len(p.plan.Launches))}
	memories := make([]messages.Memory, 0, 16)
	for i, slot := range p.plan.Slots {
		memory := l.memory(slot, l.slots[i], leases)
		memories = append(memories, memory)
		switch slot.Role {
		case modules.RoleZeroed, modules.RoleResult:
			work.Clears = append(work.Clears, memory)
			if slot.Role == modules.RoleResult && r.device != messages.Host {
				work.Readbacks = append(work.Readbacks, messages.TransferAll(memory, leases[r.hostResult].Memory))
			}
		case modules.RoleConstant:
			if r.device != messages.Host {
				work.Uploads = append(work.Uploads, messages.TransferAll(messages.HostMemory(slot.Data), memory))
			}
		case modules.RoleInput:
			if r.tiled {
				from, tile := leases[r.hostInputs[slot.Input]].Memory, p.inputs[slot.Input]
				work.Uploads = append(work.Uploads, transfer(from, r.Stage.Inputs[slot.Input], memory, tile, tile.Region))
			}
		case modules.RoleOutput:
			if r.tiled {
				to := leases[r.hostOutput].Memory
				work.Readbacks = append(work.Readbacks, transfer(memory, p.output, to, r.Stage.Output, p.output.Region))
			}
		}
	}
	for i, launch := range p.plan.Launches {
		buffers := make([]messages.Memory, len(launch.Slots))
		for j, slot := range launch.Slots {
			if slot >= 0 {
				buffers[j] = memories[slot]
			}
		}
		work.Launches[i] = messages.Launch{Kernel: launch.Kernel, Params: launch.Params, Buffers: buffers}
	}
	return work
}

func (l *lane) memory(slot modules.Slot, need int, leases []messages.Lease) messages.Memory {
	switch {
	case slot.Role == modules.RoleTable && l.device == messages.Host:
		return messages.Memory{Table: slot.Table, Size: slot.Bytes}
	case slot.Role == modules.RoleConstant && l.device == messages.Host:
		return messages.HostMemory(slot.Data)
	case slot.Role == modules.RoleTable:
		// Tiles may differ in their tables, so those are found by key.
		need = slices.IndexFunc(leases, func(held messages.Lease) bool { return held.Key == slot.Table.Key() && held.Device == l.device })
	}
	memory := leases[need].Memory
	memory.Size = min(memory.Size, slot.Bytes)
	return memory
}

// transfer copies an area that two images both hold.
func transfer(from messages.Memory, source modules.Image, to messages.Memory, target modules.Image, area image.Rectangle) messages.Transfer {
	offset := func(m modules.Image) int64 {
		at := area.Min.Sub(m.Region.Min)
		return int64(at.Y)*m.RowBytes() + int64(at.X*m.PixelBytes())
	}
	return messages.Transfer{
		From: from, FromOffset: offset(source), FromPitch: source.RowBytes(),
		To: to, ToOffset: offset(target), ToPitch: target.RowBytes(),
		RowBytes: int64(area.Dx() * source.PixelBytes()), Rows: int64(area.Dy()),
	}
}

// read has the module interpret its result buffer, if it has one.
func (r *route) read(leases []messages.Lease) modules.Reading {
	plan := r.pieces()[0].plan
	if plan.Read == nil {
		return modules.Reading{}
	}
	if !slices.ContainsFunc(plan.Slots, func(slot modules.Slot) bool { return slot.Role == modules.RoleResult }) {
		return plan.Read(nil)
	}
	return plan.Read(leases[r.hostResult].Memory.Bytes())
}
