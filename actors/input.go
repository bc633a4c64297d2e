package actors

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/messages"
)

// A source is one of a run's batches, on its way into a buffer.
type source struct {
	name     string
	position int
	batch    *messages.Batch
	bytes    int64
	need     messages.Need
	shared   bool // with other runs
	input
}

// An input is what is kept with a source's entry in the cache.
type input struct {
	image  messages.Image
	shape  *shape.Shape // nil if it is unknown
	faults []error
}

// begin binds the graph, which says how much the run must reserve.
func (r *run) begin() {
	switch err := errorOf(r.result.Batch); {
	case r.result.EndsSeries:
		r.admit(r.job)
	case err != nil:
		r.fail(err)
	case r.recallSchedule():
		r.prepared()
	default:
		r.call(preparing, r.prepare)
	}
}

// errorOf returns a batch's own error, or else the first of its further sources.
func errorOf(batch *messages.Batch) error {
	if batch.Err != nil || batch.Others == nil {
		return batch.Err
	}
	for _, name := range slices.Sorted(maps.Keys(batch.Others)) {
		if other := batch.Others[name]; other != nil && other.Err != nil {
			return fmt.Errorf("%s: %w", name, other.Err)
		}
	}
	return nil
}

// prepared names the entries and works out the needs for the input buffers. The run can then be admitted.
func (r *run) prepared() {
	r.phase, r.sources = announced, r.oneSource[:0]
	for i := range r.stages {
		if stage := &r.stages[i]; stage.Source {
			s := source{name: stage.Node, position: i, batch: r.result.Batch}
			if i > 0 {
				s.batch = s.batch.Others[s.name]
			}
			// The stages may be those of another batch, which was packed in other bytes.
			s.image, s.bytes = s.batch.Image, cmp.Or(s.batch.Image.Packed, stage.Output.Bytes())
			r.sources = append(r.sources, s)
		}
	}
	r.caches = r.kind != messages.Streaming && !slices.ContainsFunc(r.sources, func(s source) bool { return s.batch.Name == "" && s.bytes > 0 })
	var leased int64
	for i := range r.sources {
		bytes, err := r.prepareSource(&r.sources[i])
		if err != nil && i > 0 {
			err = fmt.Errorf("%s: %w", r.sources[i].name, err)
		}
		if err != nil {
			r.fail(err)
			return
		}
		leased += messages.Footprint(bytes)
	}
	r.reserve(leased, r.engine.config.Devices[messages.Host].Budget)
	r.name()
	r.admit(r.job)
}

// prepareSource completes a source's need, and returns how much of the host's budget that may take.
func (r *run) prepareSource(s *source) (leased int64, err error) {
	batch, need := s.batch, &s.need
	// The caller's own memory is never shared, as it is the caller's again when this run ends.
	s.shared = batch.Data == nil && batch.OnDevice == nil && (batch.Resident && batch.Name != "" || r.caches)
	// Pinning takes longer than one upload, so it pays only for buffers that are filled again.
	*need = messages.Need{Kind: messages.NeedOutput, Bytes: s.bytes, Pin: r.kind == messages.Streaming || r.kind == messages.Realtime}
	switch leased = r.bufferSize(s, need.Bytes); {
	case batch.OnDevice != nil:
		// The reservation still has room for it on the host, where a step may need it.
		return leased, r.adopt(batch, need)
	case batch.Data != nil && int64(len(batch.Data)) < need.Bytes:
		return 0, fmt.Errorf("the batch has %d bytes of data, and its image needs %d", len(batch.Data), need.Bytes)
	case batch.Data != nil:
		need.External = new(messages.HostMemory(batch.Data))
		return 0, nil
	case batch.Filler() == nil && need.Bytes > 0:
		return 0, errors.New("the batch has neither Data nor Fill")
	}
	need.Bytes = leased
	return leased, nil
}

// adopt has the caller's memory on a GPU stand as an input, and the run stay on that GPU.
func (r *run) adopt(batch *messages.Batch, need *messages.Need) error {
	switch need.Device = r.engine.deviceNamed(batch.OnDevice.Device); {
	case need.Device == messages.Host:
		return fmt.Errorf("the batch lies on %q, which is no GPU of this system", batch.OnDevice.Device)
	case batch.OnDevice.Handle == 0 || batch.Data != nil || batch.Filler() != nil:
		return errors.New("a batch on a device has a Handle, and neither Data nor Fill")
	}
	need.External, r.origin = &messages.Memory{Handle: batch.OnDevice.Handle, Size: need.Bytes}, cmp.Or(r.origin, new(need.Device))
	return nil
}

// bufferSize returns how large a buffer to lease for an input. Compressed frames vary in size, so
// in a stream each gets room for the largest so far, unless that is out of all proportion.
func (r *run) bufferSize(s *source, bytes int64) int64 {
	if s.batch.Image.Packed == 0 || s.shared {
		return bytes
	}
	largest := r.packed[s.position]
	if bytes > largest || bytes < largest/4 {
		largest, r.packed[s.position] = bytes, bytes
	}
	return largest
}

func (r *run) name() {
	r.nameByRun(r.id, r.setup.id)
	if r.caches {
		r.nameByContent(r.sources)
	}
	for i := range r.sources {
		s := &r.sources[i]
		if s.shared {
			r.nodes[s.position].key = sourceKey(s.batch)
		}
		s.need.Key = r.nodes[s.position].key
	}
	if first, last := &r.sources[0], &r.lastInput; r.caches && first.shared {
		if last.name == first.batch.Name && last.key != first.need.Key {
			first.need.Replaces = last.key
		}
		last.name, last.key = first.batch.Name, first.need.Key
	}
}

// acquireSource asks for the buffer of the first source that the run does not hold.
func (r *run) acquireSource() {
	acquire := &messages.Acquire{Run: r.id, ReplyTo: r.self, Job: r.job.number, Reserve: r.reservation, Realtime: r.kind == messages.Realtime}
	if r.source = r.missingSource(); r.source != nil {
		if acquire.Cache = r.source.shared; r.source.need.Bytes > 0 {
			acquire.Needs = []messages.Need{r.source.need}
		}
	}
	r.phase = admitting
	r.out.Send(r.engine.Cache, acquire)
}

func (r *run) missingSource() *source {
	for i := range r.sources {
		if !r.nodes[r.sources[i].position].held {
			return &r.sources[i]
		}
	}
	return nil
}

func (r *run) acquiredSource(message any) {
	switch m := message.(type) {
	case *messages.Denied:
		r.fail(m.Cause)
	case *messages.Cached:
		r.hold(m.Value.(*input))
	case *messages.Granted:
		s := r.source
		if s == nil {
			r.advance()
			return
		}
		var lease messages.Lease
		if r.leases = appendIDs(r.leases[:0], m.Leases); len(m.Leases) > 0 {
			lease = m.Leases[0]
			lease.Memory.Size = s.bytes
		}
		if s.batch.Filler() == nil {
			r.filled(&messages.Filled{Shape: r.shape})
			return
		}
		r.phase = filling
		r.out.Send(r.job.Client, &messages.Fill{Run: r.id, Batch: s.batch, Lease: lease, Region: r.stages[s.position].Output.Region})
	}
}

func (r *run) filled(m *messages.Filled) {
	if r.job.killed != nil {
		r.end()
		return
	}
	s := r.source
	in := &input{image: s.batch.Image, faults: m.Faults}
	in.shape, _ = m.Shape.(*shape.Shape)
	usable := m.Err == nil && (len(m.Faults) < max(in.image.Frames, 1) || slices.Contains(m.Faults, nil))
	if len(r.leases) > 0 {
		r.out.Send(r.engine.Cache, &messages.Settle{Run: r.id, Leases: r.leases, Publish: usable, Value: in, Used: s.bytes})
	}
	if r.result.Filling += m.Took; usable {
		r.hold(in)
		return
	}
	r.addFaults(m.Faults)
	r.fail(m.Err)
}

// hold notes that a source is there. After the last, the run begins computing.
func (r *run) hold(in *input) {
	s := r.source
	// After a loss it is the same input as before. Else filling may have completed its Meta.
	if r.nodes[s.position].held = true; r.losses == 0 {
		s.input, r.stale = *in, r.stale || s.batch.Filler() != nil
		r.addFaults(in.faults)
	}
	if r.missingSource() != nil {
		r.acquireSource()
		return
	}
	if r.losses == 0 {
		r.describeInputs()
	}
	r.advance()
}

func (r *run) describeInputs() {
	r.result.Input, r.inputs.Image, r.shape = r.sources[0].image, r.sources[0].image, r.sources[0].shape
	r.inputs.Tile = r.result.Batch.Tile
	for _, s := range r.sources[1:] {
		if r.inputs.Others == nil {
			r.inputs.Others = map[string]*messages.Batch{}
		}
		r.inputs.Others[s.name] = &messages.Batch{Image: s.image}
	}
	if r.id >= r.job.refused {
		r.job.latest, r.job.hasLatest = r.inputs, true
	}
}

// addFaults gives the frames that have no error yet those of the source in hand.
func (r *run) addFaults(faults []error) {
	if faults == nil {
		return
	}
	if r.source.position == 0 {
		r.result.Faults = faults
		return
	}
	all := make([]error, len(faults))
	copy(all, r.result.Faults)
	for i, fault := range faults {
		if fault != nil && all[i] == nil {
			all[i] = fmt.Errorf("%s: %w", r.source.name, fault)
		}
	}
	r.result.Faults = all
}
