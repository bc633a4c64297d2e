package actors

import (
	"image"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

const (
	// Beyond maxTiles, the margins and the messages cost more than the next route.
	maxTiles = 4096

	// With three lanes, one tile uploads while one is computed and one is read back.
	gpuLanes = 3
)

// canTile reports whether a stage's pictures can be cut into rectangles.
func canTile(stage *modules.Stage, whole *modules.Plan) bool {
	uncut := func(m modules.Image) bool { return m.Frames > 1 || m.Packed > 0 }
	return stage.Traits.Tiles && whole.Read == nil && !uncut(stage.Output) && !slices.ContainsFunc(stage.Inputs, uncut)
}

// tiledRoute finds the largest tiles whose buffers fit in limit bytes. It returns nil if none do.
func tiledRoute(p *Process, id messages.DeviceID, info *messages.DeviceInfo, limit int64) (*route, error) {
	t := tiler{Process: p, device: id, info: info, limit: limit}
	if lanes := min(gpuLanes, info.Queues); id != messages.Host && lanes > 1 {
		if r, err := t.search(lanes); r != nil || err != nil {
			return r, err
		}
	}
	return t.search(1)
}

type tiler struct {
	*Process
	device messages.DeviceID
	info   *messages.DeviceInfo
	limit  int64
}

// search halves the tile until it fits. Tiles stay wide, since long rows copy faster.
func (t *tiler) search(lanes int) (*route, error) {
	region, step := t.Stage.Output.Region, max(t.Stage.Traits.Alignment, 1)
	halve := func(side int) int { return kernels.GroupsFor(kernels.GroupsFor(side, 2), step) * step }
	for size := region.Size(); kernels.GroupsFor(region.Dx(), size.X)*kernels.GroupsFor(region.Dy(), size.Y) <= maxTiles; {
		if r, err := t.cut(size, lanes); r != nil || err != nil {
			return r, err
		}
		switch {
		case size.Y > step && (4*size.Y >= size.X || size.X <= step):
			size.Y = halve(size.Y)
		case size.X > step:
			size.X = halve(size.X)
		default:
			return nil, nil
		}
	}
	return nil, nil
}

// cut plans every tile of one size. It returns nil as soon as one does not fit.
func (t *tiler) cut(size image.Point, lanes int) (*route, error) {
	r := &route{Process: t.Process, device: t.device, tiled: true, tileable: true}
	region := t.Stage.Output.Region
	for y := region.Min.Y; y < region.Max.Y; y += size.Y {
		for x := region.Min.X; x < region.Max.X; x += size.X {
			tile, err := t.plan(image.Rect(x, y, x+size.X, y+size.Y).Intersect(region))
			if err != nil || !t.fits(&tile) {
				return nil, err
			}
			r.pieces = append(r.pieces, tile)
		}
	}
	r.lanes = min(lanes, len(r.pieces))
	if r.lease(); r.declined() || r.workingBytes() > t.limit {
		return nil, nil
	}
	return r, nil
}

func (t *tiler) plan(area image.Rectangle) (tile piece, err error) {
	stage := t.Stage
	tile.inputs, tile.output = slices.Clone(stage.Inputs), stage.Output
	tile.output.Region = area
	for i, needed := range stage.Needs(area) {
		tile.inputs[i].Region = needed.Intersect(stage.Inputs[i].Region)
	}
	tile.plan, err = modules.NewPlan(stage.Module, tile.inputs, tile.output, t.info.Target, 0)
	return tile, err
}

func (t *tiler) fits(tile *piece) bool {
	tooBig := func(slot modules.Slot) bool { return messages.Footprint(slot.Bytes) > t.info.MaxBuffer }
	return tile.tooLarge(t.info) == nil && planBytes(tile.plan, t.device) <= t.limit && !slices.ContainsFunc(tile.plan.Slots, tooBig)
}

// lease lists what a tiled route needs: the whole pictures on the host, the tables, and for each
// lane a set of buffers large enough for any tile.
func (r *route) lease() {
	for _, key := range r.Inputs {
		r.hostInputs = append(r.hostInputs, r.share(messages.Need{Kind: messages.NeedInput, Key: key}))
	}
	r.hostOutput = r.add(messages.Need{Kind: messages.NeedOutput, Key: r.Output, Bytes: r.Stage.Output.Bytes(), Pin: r.device != messages.Host})
	var sizes []int64
	for _, tile := range r.pieces {
		for i, slot := range tile.plan.Slots {
			if i == len(sizes) {
				sizes = append(sizes, 0)
			}
			switch {
			case r.device == messages.Host && readOnly(slot):
			case slot.Role == modules.RoleTable:
				r.table(slot.Table)
			default:
				sizes[i] = max(sizes[i], slot.Bytes)
			}
		}
	}
	for range r.lanes {
		slots := make([]int, len(sizes))
		for i, size := range sizes {
			if slots[i] = inPlace; size > 0 {
				slots[i] = r.scratch(size)
			}
		}
		r.slots = append(r.slots, slots)
	}
}
