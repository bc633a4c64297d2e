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
	pieces   []piece
	tiled    bool
	tileable bool

	// lanes is how many pieces may be in flight. Each lane has buffers of its own, and
	// slots[lane][i] is the position among needs of a plan's slot i.
	lanes int
	slots [][]int

	// hostResult is the position among needs of where the result is read. hostInputs and
	// hostOutput are those of the pictures that tiles are cut from and pasted into.
	hostResult, hostOutput int
	hostInputs             []int
}

// A piece is the whole of a step, or one tile.
type piece struct {
	plan   *modules.Plan
	inputs []modules.Image
	output modules.Image
}

// inPlace marks a slot that the CPU reads where it lies, with no lease.
const inPlace = -1

func wholeRoute(p *Process, id messages.DeviceID, info *messages.DeviceInfo, capacity int) (*route, error) {
	stage := p.Stage
	plan, err := modules.NewPlan(stage.Module, stage.Inputs, stage.Output, info.Target, capacity)
	if err != nil {
		return nil, err
	}
	r := &route{
		Process: p, device: id, lanes: 1, tileable: canTile(stage, plan),
		pieces: []piece{{plan, stage.Inputs, stage.Output}},
		needs:  make([]messages.Need, 0, len(plan.Slots)+1),
	}
	slots := make([]int, len(plan.Slots))
	for i, slot := range plan.Slots {
		switch {
		case id == messages.Host && readOnly(slot):
			slots[i] = inPlace
		case slot.Role == modules.RoleInput:
			slots[i] = r.share(messages.Need{Kind: messages.NeedInput, Device: id, Key: p.Inputs[slot.Input]})
		case slot.Role == modules.RoleTable:
			slots[i] = r.table(slot.Table)
		case slot.Role == modules.RoleOutput:
			slots[i] = r.add(messages.Need{Kind: messages.NeedOutput, Device: id, Key: p.Output, Bytes: slot.Bytes})
		default:
			slots[i] = r.scratch(slot.Bytes)
		}
		if slot.Role == modules.RoleResult {
			if r.hostResult = slots[i]; id != messages.Host {
				r.hostResult = r.add(messages.Need{Kind: messages.NeedScratch, Bytes: slot.Bytes, Pin: true})
			}
		}
	}
	r.slots = [][]int{slots}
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
	if at := slices.IndexFunc(r.needs, func(n messages.Need) bool { return n.Key == need.Key }); at >= 0 {
		return at
	}
	return r.add(need)
}

func (r *route) table(table *messages.Table) int {
	return r.share(messages.Need{Kind: messages.NeedTable, Device: r.device, Key: table.Key(), Table: table})
}

func (r *route) scratch(bytes int64) int {
	return r.add(messages.Need{Kind: messages.NeedScratch, Device: r.device, Bytes: bytes})
}

func (r *route) declined() bool {
	return r.device != messages.Host && slices.ContainsFunc(r.pieces, func(p piece) bool { return p.plan.Declined })
}

// misfit is the part of the fit check that needs no ledger: the sides of the pictures, and the
// scratch on the host, which must stay within what the run reserved.
func (r *route) misfit(info *messages.DeviceInfo, host string, room int64) *messages.Shortfall {
	for _, p := range r.pieces {
		if cause := p.tooLarge(info); cause != nil {
			return cause
		}
	}
	if need := r.scratchOn(messages.Host); need > room {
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

func (r *route) scratchOn(device messages.DeviceID) (bytes int64) {
	for _, need := range r.needs {
		if need.Kind == messages.NeedScratch && need.Device == device {
			bytes += messages.Footprint(need.Bytes)
		}
	}
	return bytes
}

// workingBytes returns the memory that tiling could reduce: on a GPU every buffer, on the host the scratch.
func (r *route) workingBytes() int64 {
	if r.tiled || r.device == messages.Host {
		return r.scratchOn(r.device) + r.tableBytes()
	}
	return planBytes(r.pieces[0].plan, r.device)
}

func (r *route) tableBytes() (bytes int64) {
	for _, need := range r.needs {
		if need.Kind == messages.NeedTable {
			bytes += messages.Footprint(need.Table.Size())
		}
	}
	return bytes
}

// planBytes returns the memory of all the buffers of a plan that take a lease.
func planBytes(plan *modules.Plan, device messages.DeviceID) (bytes int64) {
	for _, slot := range plan.Slots {
		if device != messages.Host || !readOnly(slot) {
			bytes += messages.Footprint(slot.Bytes)
		}
	}
	return bytes
}
