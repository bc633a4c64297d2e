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

	// With three tracks, one tile uploads while one is computed and one is read back.
	gpuTracks = 3
)

// canTile reports whether a stage's pictures can be cut into rectangles.
func canTile(stage *modules.Stage, whole *modules.Plan) bool {
	uncut := func(m modules.Image) bool { return m.Frames > 1 || m.Packed > 0 }
	return stage.Traits.Tiles && whole.Read == nil && !whole.Has(modules.RoleNewState) && !uncut(stage.Output) && !slices.ContainsFunc(stage.Inputs, uncut)
}

// A tiler cuts a step into tiles whose buffers fit one device.
type tiler struct {
	*task
	device messages.DeviceID
	info   *messages.DeviceInfo
	limit  int64
}

// route finds the largest tiles that fit, and gives tracks to the helpers that can take such tiles
// too. It returns nil if none fit.
func (t *tiler) route(helpers []tiler) (r *route, err error) {
	if tracks := t.mostTracks(); tracks > 1 {
		r, err = t.search(tracks)
	}
	if r == nil && err == nil {
		r, err = t.search(1)
	}
	for i := 0; r != nil && err == nil && i < len(helpers); i++ {
		err = helpers[i].join(r)
	}
	return r, err
}

func (t *tiler) mostTracks() int {
	if t.device == messages.Host {
		return 1
	}
	return min(gpuTracks, t.info.Queues)
}

// search halves the tile until it fits. Tiles stay wide, since long rows copy faster.
func (t *tiler) search(tracks int) (*route, error) {
	region, step := t.stage.Output.Region, max(t.stage.Traits.Alignment, 1)
	halve := func(side int) int { return kernels.GroupsFor(kernels.GroupsFor(side, 2), step) * step }
	for size := region.Size(); kernels.GroupsFor(region.Dx(), size.X)*kernels.GroupsFor(region.Dy(), size.Y) <= maxTiles; {
		if r, err := t.cut(size, tracks); r != nil || err != nil {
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

// cut makes the route with tiles of one size, or returns nil if they do not fit.
func (t *tiler) cut(size image.Point, tracks int) (*route, error) {
	region := t.stage.Output.Region
	var areas []image.Rectangle
	for y := region.Min.Y; y < region.Max.Y; y += size.Y {
		for x := region.Min.X; x < region.Max.X; x += size.X {
			areas = append(areas, image.Rect(x, y, x+size.X, y+size.Y).Intersect(region))
		}
	}
	tiles, err := t.planAll(areas, tracks)
	if tiles == nil {
		return nil, err
	}
	r := &route{task: t.task, device: t.device, tiled: true, tileable: true}
	for _, key := range r.inputs {
		r.hostInputs = append(r.hostInputs, r.share(messages.Need{Kind: messages.NeedInput, Key: key}))
	}
	r.hostOutput = r.add(messages.Need{Kind: messages.NeedOutput, Key: r.output, Bytes: r.stage.Output.Bytes(), Pin: r.device != messages.Host})
	if r.addTracks(t.device, tiles, tracks); r.bytesOn(t.device) > t.limit {
		return nil, nil
	}
	return r, nil
}

// join adds as many of a helper's tracks as fit its limit.
func (t *tiler) join(r *route) error {
	var areas []image.Rectangle
	for _, p := range r.pieces() {
		areas = append(areas, p.tile.output.Region)
	}
	tiles, err := t.planAll(areas, 1)
	for tracks := t.mostTracks(); tiles != nil && tracks > 0; tracks-- {
		joined := *r
		if joined.addTracks(t.device, tiles, tracks); joined.bytesOn(t.device) <= t.limit {
			*r = joined
			break
		}
	}
	return err
}

// planAll returns nil as soon as one tile does not fit.
func (t *tiler) planAll(areas []image.Rectangle, tracks int) ([]piece, error) {
	var tiles []piece
	for _, area := range areas {
		tile, err := t.plan(area)
		if err != nil || !t.fits(&tile, min(tracks, len(areas))) {
			return nil, err
		}
		tiles = append(tiles, tile)
	}
	return tiles, nil
}

func (t *tiler) plan(area image.Rectangle) (p piece, err error) {
	stage := t.stage
	p = piece{task: t.task, tile: &tile{slices.Clone(stage.Inputs), stage.Output}}
	p.tile.output.Region = area
	for i, needed := range stage.Needs(area) {
		p.tile.inputs[i].Region = needed.Intersect(stage.Inputs[i].Region)
	}
	p.plan, err = modules.NewPlan(stage.Module, p.tile.inputs, p.tile.output, t.info.Target, 0)
	return p, err
}

func (t *tiler) fits(tile *piece, tracks int) bool {
	var bytes int64
	for _, slot := range tile.plan.Slots {
		switch size := messages.Footprint(slot.Bytes); {
		case t.device == messages.Host && slot.Role == modules.RoleConstant:
		case size > t.info.MaxBuffer:
			return false
		case slot.Role == modules.RoleTable:
			bytes += size
		default:
			bytes += size * int64(tracks)
		}
	}
	return bytes <= t.limit && tile.tooLarge(t.info) == nil && (t.device == messages.Host || !tile.plan.Declined)
}

// addTracks leases a device's tables, and for each track a set of buffers large enough for any tile.
// There are never more tracks than tiles, so every track gets one.
func (r *route) addTracks(device messages.DeviceID, tiles []piece, tracks int) {
	if tracks = min(tracks, len(tiles)-len(r.tracks)); tracks == 0 {
		return
	}
	var sizes []int64
	for _, tile := range tiles {
		for i, slot := range tile.plan.Slots {
			if i == len(sizes) {
				sizes = append(sizes, 0)
			}
			switch {
			case device == messages.Host && slot.Role == modules.RoleConstant:
			case slot.Role == modules.RoleTable:
				r.table(device, slot.Table)
			default:
				sizes[i] = max(sizes[i], slot.Bytes)
			}
		}
	}
	for range tracks {
		slots := make([]int, len(sizes))
		for i, size := range sizes {
			if slots[i] = inPlace; size > 0 {
				slots[i] = r.scratch(device, size)
			}
		}
		r.tracks = append(r.tracks, track{device, tiles, slots})
	}
}
