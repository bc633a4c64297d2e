package actors

import (
	"image"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// submissions returns how many pieces of work a route has.
func (r *route) submissions() int {
	if r.tiled {
		return len(r.pieces())
	}
	return 1
}

// A workMaker turns the plans of the next tile, or else of all steps, into work on the leased buffers of a track.
type workMaker struct {
	*step
	*messages.Work
	track *track
}

func (w *workMaker) make() {
	pieces := w.track.pieces
	if w.route.tiled {
		pieces = pieces[w.nextPiece : w.nextPiece+1]
	}
	w.buffers = w.buffers[:0]
	*w.Work = messages.Work{Clears: w.Clears[:0], Uploads: w.Uploads[:0], Launches: w.Launches[:0], Readbacks: w.Readbacks[:0], Parts: w.Parts[:0]}
	for i := range w.uploads {
		if w.uploads[i].Device == w.track.device {
			w.Uploads = append(w.Uploads, w.uploads[i].Transfer)
		}
	}
	for i := range pieces {
		w.addTransfers(&pieces[i])
		if w.addLaunches(&pieces[i]); w.route.chained() {
			w.Parts = append(w.Parts, messages.Part{Launches: len(pieces[i].plan.Launches)})
		}
	}
}

func (w *workMaker) addTransfers(p *piece) {
	r := w.route
	for i := range p.plan.Slots {
		slot := &p.plan.Slots[i]
		switch role := slot.Role; {
		case role == modules.RoleZeroed, role == modules.RoleResult, role == modules.RoleOldState && !p.continues(slot):
			w.Clears = append(w.Clears, w.memory(p, i))
		case role == modules.RoleConstant && r.device != messages.Host:
			w.Uploads = append(w.Uploads, messages.TransferAll(w.constant(p, slot), w.memory(p, i)))
		case role == modules.RoleInput && r.tiled:
			from, tile := w.leases[r.hostInputs[slot.Input]].Memory, p.tile.inputs[slot.Input]
			w.Uploads = append(w.Uploads, transfer(from, r.stage.Inputs[slot.Input], w.memory(p, i), tile, tile.Region))
		case role == modules.RoleOutput && r.tiled:
			w.Readbacks = append(w.Readbacks, transfer(w.memory(p, i), p.tile.output, w.leases[r.hostOutput].Memory, r.stage.Output, p.tile.output.Region))
		}
		if !r.tiled && p.onHost[i] != inPlace && r.device != messages.Host {
			w.Readbacks = append(w.Readbacks, messages.TransferAll(w.memory(p, i), w.leases[p.onHost[i]].Memory))
		}
	}
}

func (w *workMaker) addLaunches(p *piece) {
	for _, launch := range p.plan.Launches {
		first := len(w.buffers)
		for _, slot := range launch.Slots {
			if w.buffers = append(w.buffers, messages.Memory{}); slot >= 0 {
				w.buffers[len(w.buffers)-1] = w.memory(p, slot)
			}
		}
		w.Launches = append(w.Launches, messages.Launch{Kernel: launch.Kernel, Params: launch.Params, Buffers: slices.Clip(w.buffers[first:])})
	}
}

// memory returns that of a piece's slot.
func (w *workMaker) memory(p *piece, position int) messages.Memory {
	slot, device := &p.plan.Slots[position], w.track.device
	var need int
	switch {
	case slot.Role == modules.RoleConstant && device == messages.Host:
		return w.constant(p, slot)
	case !w.route.tiled:
		need = p.slots[position]
	case slot.Role == modules.RoleTable:
		// Tiles may differ in their tables, so those are found by key.
		need = slices.IndexFunc(w.leases, func(held messages.Lease) bool { return held.Key == slot.Table.Key() && held.Device == device })
	default:
		need = w.track.slots[position]
	}
	memory := w.leases[need].Memory
	if stage := &w.stages[p.position]; slot.Role == modules.RoleInput && stage.Traits.Indexed {
		memory.Size = min(memory.Size, stage.Inputs[slot.Input].Bytes())
	} else {
		memory.Size = min(memory.Size, slot.Bytes)
	}
	return memory
}

func (w *workMaker) constant(p *piece, slot *modules.Slot) messages.Memory {
	if slot.Index {
		return messages.HostMemory(w.stages[p.position].Index)
	}
	return messages.HostMemory(slot.Data)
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
