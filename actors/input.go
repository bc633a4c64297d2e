package actors

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// An input is what is kept with a source's entry in the cache.
type input struct {
	image  messages.Image
	faults []error
}

// begin has a run admitted and given its input buffer.
func (r *run) begin() {
	batch := r.result.Batch
	r.inputNeed = messages.Need{Kind: messages.NeedOutput}
	err := batch.Err
	if err == nil {
		err = r.prepare(&r.inputNeed)
	}
	if err != nil {
		r.fail(err)
		return
	}
	r.acquireInput()
}

func (r *run) acquireInput() {
	acquire := &messages.Acquire{
		Run: r.id, ReplyTo: r.self, Reserve: r.reservation,
		Cache: r.sharesInput(), Realtime: r.kind == messages.Realtime,
	}
	if r.inputNeed.Bytes > 0 {
		acquire.Needs = []messages.Need{r.inputNeed}
	}
	r.phase = admitting
	r.out.Send(r.engine.Cache, acquire)
}

// sharesInput reports whether other runs may use this run's input entry. The caller's own memory
// is never shared, as it is the caller's again when this run ends.
func (r *run) sharesInput() bool {
	batch := r.result.Batch
	return batch.Data == nil && batch.OnDevice == nil && (batch.Resident && batch.Name != "" || r.caches())
}

// caches reports whether outputs are known by their content. That of an unnamed batch is unknown.
func (r *run) caches() bool {
	return r.kind != messages.Streaming && (r.result.Batch.Name != "" || r.stages[0].Output.Bytes() == 0)
}

// prepare binds the graph, names the entries, and completes the need for the input buffer.
func (r *run) prepare(need *messages.Need) (err error) {
	defer messages.CatchPanic(&err)
	batch := r.result.Batch
	if err := r.bind(batch.Image); err != nil {
		return err
	}
	need.Bytes = r.stages[0].Output.Bytes()
	leased := r.bufferSize(need.Bytes)
	switch {
	case batch.OnDevice != nil:
		// The reservation still has room for it on the host, where a step may need it.
		if err := r.adopt(need); err != nil {
			return err
		}
	case batch.Data != nil && int64(len(batch.Data)) < need.Bytes:
		return fmt.Errorf("the batch has %d bytes of data, and its image needs %d", len(batch.Data), need.Bytes)
	case batch.Data != nil:
		need.External, leased = new(messages.HostMemory(batch.Data)), 0
	case batch.Fill == nil && need.Bytes > 0:
		return errors.New("the batch has neither Data nor Fill")
	default:
		need.Bytes = leased
	}
	if err := r.survey(&r.sketch, r.engine.devices[messages.Host].Target, leased, r.engine.config.Devices[messages.Host].Budget); err != nil {
		return err
	}
	r.name(need)
	// Pinning takes longer than one upload, so it pays only for buffers that are filled again.
	need.Pin = r.kind == messages.Streaming || r.kind == messages.Realtime
	return nil
}

// adopt has the caller's memory on a GPU stand as the input, and the run stay on that GPU.
func (r *run) adopt(need *messages.Need) error {
	batch := r.result.Batch
	switch need.Device = r.engine.deviceNamed(batch.OnDevice.Device); {
	case need.Device == messages.Host:
		return fmt.Errorf("the batch lies on %q, which is no GPU of this system", batch.OnDevice.Device)
	case batch.OnDevice.Handle == 0 || batch.Data != nil || batch.Fill != nil:
		return errors.New("a batch on a device has a Handle, and neither Data nor Fill")
	}
	need.External, r.origin = &messages.Memory{Handle: batch.OnDevice.Handle, Size: need.Bytes}, new(need.Device)
	return nil
}

func (r *run) bind(source messages.Image) (err error) {
	defer messages.CatchPanic(&err)
	var last int
	if r.stages, last, err = r.job.Graph.Bind(source, r.job.Region); err != nil || r.job.Output == messages.NoOutput {
		return err
	}
	if r.output = last; last == 0 {
		return errors.New("no module gives a picture to borrow")
	}
	return nil
}

// bufferSize returns how large a buffer to lease for an input. Compressed frames vary in size, so
// in a stream each gets room for the largest so far, unless that is out of all proportion.
func (r *run) bufferSize(bytes int64) int64 {
	if batch := r.result.Batch; batch.Image.Packed == 0 || r.sharesInput() {
		return bytes
	}
	if bytes > r.packed || bytes < r.packed/4 {
		r.packed = bytes
	}
	return r.packed
}

func (r *run) name(need *messages.Need) {
	batch := r.result.Batch
	r.nameByRun(r.id)
	if r.caches() {
		r.nameByContent(sourceKey(batch))
	}
	if r.sharesInput() {
		r.nodes[0].key = sourceKey(batch)
	}
	need.Key = r.nodes[0].key
	if last := &r.lastInput; r.caches() && r.sharesInput() {
		if last.name == batch.Name && last.key != need.Key {
			need.Replaces = last.key
		}
		last.name, last.key = batch.Name, need.Key
	}
}

func (r *run) admitted(message any) {
	switch m := message.(type) {
	case *messages.Denied:
		r.fail(m.Cause)
	case *messages.Cached:
		r.start(m.Value.(*input))
	case *messages.Granted:
		batch := r.result.Batch
		if len(m.Leases) > 0 {
			r.inputLease = m.Leases[0]
			r.inputLease.Memory.Size = r.stages[0].Output.Bytes()
		}
		if batch.Fill == nil {
			r.filled(&messages.Filled{})
			return
		}
		r.phase = filling
		r.out.Send(r.job.Client, &messages.Fill{Run: r.id, Batch: batch, Lease: r.inputLease})
	}
}

func (r *run) filled(m *messages.Filled) {
	if r.job.killed != nil {
		r.end()
		return
	}
	batch := r.result.Batch
	in := &input{image: batch.Image, faults: m.Faults}
	usable := m.Err == nil && (len(m.Faults) < max(batch.Image.Frames, 1) || slices.Contains(m.Faults, nil))
	if r.inputLease.ID != 0 {
		r.out.Send(r.engine.Cache, &messages.Settle{
			Run: r.id, Leases: []messages.LeaseID{r.inputLease.ID}, Publish: usable, Value: in, Used: r.inputLease.Memory.Size,
		})
	}
	r.result.Filling, r.result.Faults = m.Took, m.Faults
	if usable {
		r.start(in)
	} else {
		r.fail(m.Err)
	}
}

// start begins computing. The graph is bound anew, as filling may have completed the input's Meta.
func (r *run) start(in *input) {
	r.nodes[0].held = true
	if r.losses > 0 {
		r.advance() // with the same input as before its loss
		return
	}
	r.result.Input, r.result.Faults = in.image, in.faults
	if r.result.Batch.Fill != nil {
		if err := r.bind(in.image); err != nil {
			r.fail(err)
			return
		}
	}
	r.result.Reports = make([]messages.Report, 0, len(r.stages)-1)
	r.advance()
}
