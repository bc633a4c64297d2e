package nxmx

import (
	"context"
	"io"

	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// await locates the next frame, and waits for it if the data set is being followed.
func (d *Dataset) await(ctx context.Context) (next located, err error) {
	if err := ctx.Err(); err != nil {
		return next, err
	}
	ended := func() bool { return d.frame >= d.rangeEnd(d.stack) }
	ready := func() bool {
		if next.plan.Release(); ended() {
			return !d.mayGrow()
		}
		d.overwritten = d.checkMaster()
		next = d.locate(d.frame)
		if next.err == nil {
			return !d.awaitsMonitors()
		}
		return !mayMend(next.err)
	}
	d.reader.Patient = d.options.Follow > 0 && !d.gaveUp
	found := ready()
	if !found && d.reader.Patient {
		if found, err = input.Wait(ctx, d.options.Follow, func() bool { d.refresh(); return ready() }); err != nil {
			next.plan.Release()
			return next, err
		}
		if !found { // a writer's last frame has no later one to show that it is whole
			d.reader.Patient = false
			ready()
		}
	}
	if d.gaveUp = !found; ended() {
		return next, io.EOF
	}
	return next, nil
}

// mayGrow reports whether frames may yet come after the last one known. With no plan to go by, only
// a writer that leaves SWMR mode says that it has finished.
func (d *Dataset) mayGrow() bool {
	if d.options.Follow == 0 || d.end != 0 && d.frame >= d.end || d.stack.planned > 0 {
		return false
	}
	last := d.lastArray()
	return last == nil || last.MayGrow() && (last.SWMR || !d.sawSWMR)
}

// lastArray returns the data set that holds the last frames, or nil, and notes if it is in SWMR mode.
func (d *Dataset) lastArray() *h5data.Array {
	last := d.stack.parts[0].array
	if last == nil {
		last, _ = d.reader.Array(d.stack.links[len(d.stack.links)-1]) // its frames will say why
	}
	d.sawSWMR = d.sawSWMR || last != nil && last.SWMR
	return last
}

// refresh looks at the files again, from the one that gave the last frame on.
func (d *Dataset) refresh() {
	if d.stack.planned == 0 {
		d.lastArray()
	}
	d.reader.Close()
	keep := d.stack.find(d.frame - 1)
	fresh, err := d.stack.scan(keep, nil)
	if err != nil || fresh.parts[keep].err != nil && d.stack.parts[keep].err == nil {
		return
	}
	if !d.kept || fresh.frames() == d.stack.frames() || d.refreshKept() {
		d.stack = fresh
	}
}
