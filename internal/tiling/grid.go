package tiling

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Limits are on the bytes that one run works in: its pictures, and its largest scratch.
type Limits struct {
	// A picture that needs no more than Whole is not cut. A tile should need Usual, and must not exceed Most.
	Whole, Usual, Most int64

	CPU kernels.Target
}

const (
	maxTiles = 1 << 18

	// Files are read and written fastest in whole rows, so columns are cut only if they need so much less,
	// or if a tile would be mostly its top and bottom sides.
	rowPreference       = 1.1
	flatRows, flatShape = 32, 512 // a height, and a width for each row

	// Smaller tiles are taken as long as their overlap multiplies the work by no more than this.
	tolerableOverlap = 2
)

// A grid is a way to cut a pass, with the bytes of its largest tile.
type grid struct {
	columns, rows int
	bytes         int64
}

func (g grid) work() int64 { return g.bytes * int64(g.columns*g.rows) }

// cut chooses the grid of a pass that makes or measures the pictures of some nodes. If none fits, the
// engine says by how much.
func (l Limits) cut(graph *modules.Graph, source messages.Image, goals []string) (chosen grid, _ error) {
	grids, err := l.halve(graph, source, goals)
	if err != nil {
		return chosen, err
	}
	// Where each tile needs much the same, as of a picture beside its mirror image, finer ones only repeat the work.
	least := slices.MinFunc(grids, func(a, b grid) int { return cmp.Compare(a.bytes, b.bytes) }).bytes
	grids = grids[slices.IndexFunc(grids, func(g grid) bool { return g.bytes <= max(l.Most, least+least/8) }):]
	for _, g := range grids {
		if g.work() <= tolerableOverlap*grids[0].work() {
			chosen = g
		}
	}
	return chosen, nil
}

// halve returns ever finer grids, up to one whose tiles are small enough.
func (l Limits) halve(graph *modules.Graph, source messages.Image, goals []string) ([]grid, error) {
	stages, _, err := graph.Bind(source, image.Rectangle{})
	if err != nil {
		return nil, err
	}
	// Each tile needs a share of every goal.
	var lent []modules.Outlet
	least := image.Pt(math.MaxInt, math.MaxInt)
	for i, stage := range stages {
		if picture := stage.Output; slices.Contains(goals, stage.Node) {
			if picture.Bytes() > 0 {
				lent = append(lent, modules.Outlet{Step: i})
			} else {
				picture = stage.Inputs[0]
			}
			least = image.Pt(min(least.X, picture.Width), min(least.Y, picture.Height))
		}
	}
	binder := graph.Binder(image.Rectangle{}, lent)
	try := func(columns, rows int) (g grid) {
		g = grid{columns, rows, math.MaxInt64}
		if err == nil && columns <= least.X && rows <= least.Y && columns*rows <= maxTiles {
			g.bytes, err = l.largestTile(binder, source, columns, rows)
		}
		return g
	}
	grids := []grid{try(1, 1)}
	for g := grids[0]; g.bytes > l.Usual && err == nil; grids = append(grids, g) {
		lower, narrower := try(g.columns, 2*g.rows), try(2*g.columns, g.rows)
		width, height := source.Width/g.columns, source.Height/g.rows
		flat := height < flatRows && width > flatShape*height && narrower.bytes < math.MaxInt64
		if g = lower; flat || float64(lower.bytes) > rowPreference*float64(narrower.bytes) {
			g = narrower
		}
		if g.bytes == math.MaxInt64 {
			break
		}
	}
	return grids, err
}

// largestTile tries those at the corners and in the middle.
func (l Limits) largestTile(binder *modules.Binder, source messages.Image, columns, rows int) (largest int64, _ error) {
	for _, at := range []image.Point{{0, 0}, {columns - 1, 0}, {columns / 2, rows / 2}, {0, rows - 1}, {columns - 1, rows - 1}} {
		stages, _, err := binder.Bind(&messages.Batch{Image: source, Tile: messages.Tile{Column: at.X, Row: at.Y, Columns: columns, Rows: rows}}, nil)
		if err != nil {
			return 0, err
		}
		bytes, err := l.workingBytes(stages)
		if err != nil {
			return 0, err
		}
		largest = max(largest, bytes)
	}
	return largest, nil
}

func (l Limits) workingBytes(stages []modules.Stage) (int64, error) {
	var pictures, mostScratch int64
	for i := range stages {
		stage := &stages[i]
		taken := slices.ContainsFunc(stages[i:], func(later modules.Stage) bool { return slices.Contains(later.From, i) && !later.Fused })
		if stage.Fused && !taken {
			continue
		}
		if pictures += stage.Output.Bytes(); stage.Source {
			continue
		}
		plan, err := stage.Plan(l.CPU, 0)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", stage.Name, err)
		}
		var scratch int64
		for _, slot := range plan.Slots {
			if slot.Role == modules.RoleScratch {
				scratch += slot.Bytes
			}
		}
		mostScratch = max(mostScratch, scratch)
	}
	return pictures + mostScratch, nil
}
