package actors

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A route is one way to carry out a step: the leases that it needs and the work to do with them.
// Planning one is a pure function of the step and the device.
type route struct {
	*Process
	device   messages.DeviceID
	needs    []messages.Need
	lanes    []lane
	tiled    bool
	tileable bool

	// hostResult is the position among needs of where the result is read. hostInputs and
	// hostOutput are those of the pictures that tiles are cut from and pasted into.
	hostResult, hostOutput int
	hostInputs             []int
}

// A lane has one piece in flight at a time, in buffers of its own. It takes whichever piece is next,
// so a faster device takes more.
type lane struct {
	device messages.DeviceID
	pieces []piece // all of the step's, as planned for that device
	slots  []int   // the position among the route's needs of each slot of a plan
}

// A piece is the whole of a step, or one tile.
type piece struct {
	plan   *modules.Plan
	inputs []modules.Image
	output modules.Image
}

// inPlace marks a slot that the CPU reads where it lies, with no lease.
const inPlace = -1

// A whole is a route with one piece. It holds all that it points to, so that steps can reuse it.
type whole struct {
	route
	plan  modules.Plan
	lane  [1]lane
	piece [1]piece
}

func (w *whole) remake(p *Process, id messages.DeviceID, info *messages.DeviceInfo, capacity int) (*route, error) {
	stage, plan, r := p.Stage, &w.plan, &w.route
	if err := plan.Remake(stage.Module, stage.Inputs, stage.Output, info.Target, capacity); err != nil {
		return nil, err
	}
	*r = route{
		Process: p, device: id, lanes: w.lane[:], tileable: canTile(stage, plan),
		needs: make([]messages.Need, 0, len(plan.Slots)),
	}
	slots := slices.Grow(w.lane[0].slots[:0], len(plan.Slots))[:len(plan.Slots)]
	for i, slot := range plan.Slots {
		switch {
		case id == messages.Host && readOnly(slot):
			slots[i] = inPlace
		case slot.Role == modules.RoleInput:
			slots[i] = r.share(messages.Need{Kind: messages.NeedInput, Device: id, Key: p.Inputs[slot.Input]})
		case slot.Role == modules.RoleTable:
			slots[i] = r.table(id, slot.Table)
		case slot.Role == modules.RoleOutput:
			slots[i] = r.add(messages.Need{Kind: messages.NeedOutput, Device: id, Key: p.Output, Bytes: slot.Bytes})
		default:
			slots[i] = r.scratch(id, slot.Bytes)
		}
		if slot.Role == modules.RoleResult {
			if r.hostResult = slots[i]; id != messages.Host {
				r.hostResult = r.add(messages.Need{Kind: messages.NeedScratch, Bytes: slot.Bytes, Pin: true})
			}
		}
	}
	w.piece[0], w.lane[0] = piece{plan, stage.Inputs, stage.Output}, lane{id, w.piece[:], slots}
	return r, nil
}

func readOnly(slot modules.Slot) bool {
	return slot.Role == modules.RoleTable || slot.Role == modules.RoleConstant
}

func (r *route) add(need messages.Need) int {
	r.needs = append(r.needs, need)
	return len(r.needs) - 1
}

// share adds a borrow, unless the route has it already.
func (r *route) share(need messages.Need) int {
	if at := slices.IndexFunc(r.needs, func(n messages.Need) bool { return n.Key == need.Key && n.Device == need.Device }); at >= 0 {
		return at
	}
	return r.add(need)
}

func (r *route) table(device messages.DeviceID, table *messages.Table) int {
	return r.share(messages.Need{Kind: messages.NeedTable, Device: device, Key: table.Key(), Table: table})
}

func (r *route) scratch(device messages.DeviceID, bytes int64) int {
	return r.add(messages.Need{Kind: messages.NeedScratch, Device: device, Bytes: bytes})
}

// pieces returns the step's pieces as planned for its own device.
func (r *route) pieces() []piece {
	return r.lanes[0].pieces
}

// helpers returns the other devices that have a lane.
func (r *route) helpers() (ids []messages.DeviceID) {
	for _, l := range r.lanes {
		if l.device != r.device && !slices.Contains(ids, l.device) {
			ids = append(ids, l.device)
		}
	}
	return ids
}

// misfit is the part of the fit check that needs no ledger: the sides of the pictures, and the
// scratch on the host, which must stay within what the run reserved.
func (r *route) misfit(info *messages.DeviceInfo, host string, room int64) *messages.Shortfall {
	for _, p := range r.pieces() {
		if cause := p.tooLarge(info); cause != nil {
			return cause
		}
	}
	if need := r.bytesOn(messages.Host); need > room {
		return &messages.Shortfall{Reason: messages.OverBudget, Device: host, Need: need, Limit: room}
	}
	return nil
}

func (p *piece) tooLarge(info *messages.DeviceInfo) *messages.Shortfall {
	for i := -1; i < len(p.inputs); i++ {
		size := p.output.Region.Size()
		if i >= 0 {
			size = p.inputs[i].Region.Size()
		}
		for _, side := range [][2]int{{size.X, info.MaxWidth}, {size.Y, info.MaxHeight}} {
			if need, limit := side[0], side[1]; limit > 0 && need > limit {
				return &messages.Shortfall{Reason: messages.TooLarge, Device: info.Name, Need: int64(need), Limit: int64(limit)}
			}
		}
	}
	return nil
}

// bytesOn returns the memory of the scratch and tables on a device.
func (r *route) bytesOn(device messages.DeviceID) (bytes int64) {
	for _, need := range r.needs {
		switch {
		case need.Device != device:
		case need.Kind == messages.NeedScratch:
			bytes += messages.Footprint(need.Bytes)
		case need.Kind == messages.NeedTable:
			bytes += messages.Footprint(need.Table.Size())
		}
	}
	return bytes
}

// workingBytes returns the memory that tiling could reduce: on a GPU every buffer, on the host the scratch.
func (r *route) workingBytes() (bytes int64) {
	if r.tiled || r.device == messages.Host {
		return r.bytesOn(r.device)
	}
	for _, slot := range r.pieces()[0].plan.Slots {
		bytes += messages.Footprint(slot.Bytes)
	}
	return bytes
}
