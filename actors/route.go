package actors

import (
	"cmp"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A task is what one stage has to compute for a run.
type task struct {
	position int
	stage    *modules.Stage
	inputs   []messages.Key
	output   messages.Key
	capacity int // to plan with

	// oldState may be nil. newState is zero unless the step's state is to be kept.
	oldState *state
	newState messages.Key
}

// A route is one way to carry out a step, or a chain of them: the leases that it needs and the work to
// do with them. Planning one is a pure function of the steps and the device.
type route struct {
	*task    // the first
	device   messages.DeviceID
	needs    []messages.Need
	tracks   []track
	tiled    bool
	tileable bool

	// hostInputs and hostOutput are the positions among needs of the pictures that tiles are cut from
	// and pasted into.
	hostInputs []int
	hostOutput int

	oneTrack [1]track
}

// A track has one piece of work in flight at a time. Without tiles that is all its pieces. With tiles it
// has buffers of its own and takes whichever tile is next, so a faster device takes more.
type track struct {
	device messages.DeviceID
	pieces []piece // all of the route's, as planned for that device
	slots  []int   // for tiles, as in a piece
}

// A piece is the whole of a step, or one tile.
type piece struct {
	*task
	plan *modules.Plan

	// tile describes the areas of a tile, and is nil for a whole step.
	tile *tile

	// slots holds the position among the route's needs of each slot of a whole step's plan, and onHost
	// that of its copy on the host, if it is read back.
	slots, onHost []int

	// inside says that its outputs are scratch, as only the other steps of a chain read them.
	inside bool
}

type tile struct {
	inputs []modules.Image
	output modules.Image
}

// inPlace marks a slot that the CPU reads where it lies, with no lease, or that is not read back.
const inPlace = -1

// planWhole plans a step for a device, or for the CPU if the module declines that.
func (e *Engine) planWhole(t *task, device messages.DeviceID) (plan *modules.Plan, on messages.DeviceID, err error) {
	plan, err = t.stage.Plan(e.devices[device].Target, t.capacity)
	if err == nil && plan.Declined && device != messages.Host {
		return e.planWhole(t, messages.Host)
	}
	return plan, device, err
}

// newRoute makes the route of whole steps, of which only the task and the plan are set.
func newRoute(device messages.DeviceID, steps ...piece) *route {
	var slots, results int
	for _, p := range steps {
		slots, results = slots+len(p.plan.Slots), results+len(p.plan.Results)
	}
	r := &route{task: steps[0].task, device: device, tileable: canTile(steps[0].stage, steps[0].plan), needs: make([]messages.Need, 0, slots+results)}
	r.oneTrack[0] = track{device: device, pieces: steps}
	r.tracks = r.oneTrack[:]
	positions := make([]int, 2*slots)
	for i := range steps {
		p, n := &steps[i], len(steps[i].plan.Slots)
		p.slots, p.onHost, positions = positions[:n], positions[n:2*n], positions[2*n:]
		r.addNeeds(p)
	}
	return r
}

func (r *route) addNeeds(p *piece) {
	t, plan := p.task, p.plan
	for i := range plan.Slots {
		slot := &plan.Slots[i]
		p.slots[i], p.onHost[i] = r.needFor(t, slot), inPlace
		// A result is read on the host, and a state survives there.
		if slot.Role == modules.RoleResult || slot.Role == modules.RoleNewState && t.keepsState() {
			if p.onHost[i] = p.slots[i]; r.device != messages.Host {
				onHost := r.needs[p.slots[i]]
				onHost.Device, onHost.Pin = messages.Host, true
				p.onHost[i] = r.add(onHost)
			}
			r.needs[p.onHost[i]].Lasting = slot.Role == modules.RoleNewState
		}
	}
}

func (r *route) needFor(t *task, slot *modules.Slot) int {
	switch {
	case r.device == messages.Host && slot.Role == modules.RoleConstant:
		return inPlace
	case slot.Role == modules.RoleInput:
		return r.share(messages.Need{Kind: messages.NeedInput, Device: r.device, Key: t.inputs[slot.Input]})
	case slot.Role == modules.RoleTable:
		return r.table(r.device, slot.Table)
	case slot.Role == modules.RoleOutput:
		return r.add(messages.Need{Kind: messages.NeedOutput, Device: r.device, Key: portKey(t.output, slot.Port), Bytes: slot.Bytes})
	case slot.Role == modules.RoleOldState && t.continues(slot):
		return r.add(messages.Need{Kind: messages.NeedInput, Device: r.device, Key: t.oldState.key})
	case slot.Role == modules.RoleNewState && t.keepsState():
		return r.add(messages.Need{Kind: messages.NeedOutput, Device: r.device, Key: t.newState, Bytes: slot.Bytes})
	}
	return r.scratch(r.device, slot.Bytes)
}

func (t *task) keepsState() bool { return t.newState != messages.Key{} }

// continues reports whether the old state is of the size that a slot wants.
func (t *task) continues(slot *modules.Slot) bool {
	return t.oldState != nil && t.oldState.bytes == slot.Bytes
}

func (r *route) dropOutputs(p *piece) {
	p.inside = true
	for i := range p.plan.Slots {
		if p.plan.Slots[i].Role == modules.RoleOutput {
			need := &r.needs[p.slots[i]]
			need.Kind, need.Key = messages.NeedScratch, messages.Key{}
		}
	}
}

func (r *route) chained() bool {
	return !r.tiled && len(r.pieces()) > 1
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
	return r.tracks[0].pieces
}

// helpers returns the other devices that have a track.
func (r *route) helpers() (ids []messages.DeviceID) {
	for _, l := range r.tracks {
		if l.device != r.device && !slices.Contains(ids, l.device) {
			ids = append(ids, l.device)
		}
	}
	return ids
}

// misfit is the part of the fit check that needs no ledger: the sides of the pictures, and the
// scratch on the host, which must stay within what the run reserved.
func (r *route) misfit(info *messages.DeviceInfo, host string, room int64) *messages.Shortfall {
	for i := range r.pieces() {
		if cause := r.pieces()[i].tooLarge(info); cause != nil {
			return cause
		}
	}
	if need := r.bytesOn(messages.Host); need > room {
		return &messages.Shortfall{Reason: messages.OverBudget, Device: host, Need: need, Limit: room}
	}
	return nil
}

func (p *piece) tooLarge(info *messages.DeviceInfo) *messages.Shortfall {
	areas := cmp.Or(p.tile, &tile{p.stage.Inputs, p.stage.Output})
	for i := -1; i < len(areas.inputs); i++ {
		size := areas.output.Region.Size()
		if i >= 0 {
			size = areas.inputs[i].Region.Size()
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
	for i := range r.needs {
		switch need := &r.needs[i]; {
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
