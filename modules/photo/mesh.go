package photo

import (
	"image"
	"sync"

	"github.com/pixelbaton/baton/kernels/warp"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A mapping is a comparable value, without pointers, that determines a mesh.
type mapping interface{ mesh() *warp.Mesh }

// A warping is a mesh and its table.
type warping struct {
	*warp.Mesh
	table *messages.Table
}

// warpings spares each band and tile the milliseconds that a mesh takes.
var warpings = struct {
	sync.Mutex
	known map[mapping]warping
}{known: map[mapping]warping{}}

func warpingOf(m mapping) warping {
	const mostKnown = 32 // of up to a megabyte each
	warpings.Lock()
	defer warpings.Unlock()
	w, ok := warpings.known[m]
	if !ok {
		if len(warpings.known) == mostKnown {
			clear(warpings.known)
		}
		w.Mesh = m.mesh()
		w.table = lazyTable(m, int64(len(w.Bytes())), w.Bytes)
		warpings.known[m] = w
	}
	return w
}

func (w warping) needs(region image.Rectangle) []image.Rectangle {
	return []image.Rectangle{w.Source(region)}
}

func (w warping) plan(step *modules.Step) {
	step.Launch(warp.Kernel, w.Params(stepGeometry(step)), step.Inputs[0], step.Output, step.Table(w.table))
}
