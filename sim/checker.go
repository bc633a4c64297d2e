package sim

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A checker watches messages and drivers for breaches of the protocol. It shares no state and no
// code with the ledger.
type checker struct {
	*trial
	leases []*holding
	runs   map[messages.RunID]*activity
	works  map[*messages.Work]*messages.Submit

	// budgets are as the cache manager last heard them, and committed is what it has asked for.
	budgets, committed []int64
	sizes              map[messages.BufferID]allocation

	largestState int64

	seed maphash.Seed
}

type allocation struct {
	device int
	bytes  int64
}

// A holding is a lease, or the ledger's own loan of the source of an upload.
type holding struct {
	id     messages.LeaseID
	run    messages.RunID
	block  *block
	writes bool
	owned  bool
	kept   bool
}

type activity struct {
	inFlight        int // pieces of work at a driver
	submitted       int // Submits with no answer
	calls           int // the same, of Calls
	failed          bool
	aborted, ending bool
	keeps           []messages.LeaseID
	step            *actors.Process // in hand
	looking         bool            // its last request was a Lookup

	// admission is its first request, which was answered if admitted is set. A finished run has only loans.
	admission          *messages.Acquire
	admitted, finished bool
}

func (c *checker) run(id messages.RunID) *activity {
	if c.runs[id] == nil {
		c.runs[id] = &activity{}
	}
	return c.runs[id]
}

func (c *checker) deviceOf(name string) int {
	return slices.IndexFunc(c.drivers, func(d *driver) bool { return d.info.Name == name })
}

func (c *checker) received(message any) {
	switch m := message.(type) {
	case *messages.SetBudget:
		c.budgets[m.Device] = m.Bytes
	case *messages.Abort:
		c.run(m.Run).aborted = true
	}
}

func (c *checker) sent(to string, message any) {
	switch m := message.(type) {
	case *messages.Alloc:
		device := c.deviceOf(to)
		c.sizes[m.Buffer] = allocation{device, m.Bytes}
		if c.committed[device] += m.Bytes; c.committed[device] > c.budgets[device] {
			c.failf("%s holds %d bytes, and its budget is %d", to, c.committed[device], c.budgets[device])
		}
	case *messages.Allocated:
		if m.Err != nil && to == "cache" {
			c.uncommit(m.Buffer)
		}
	case *messages.Free:
		c.uncommit(m.Buffer)
	case *messages.Acquire:
		c.acquiring(m)
	case *messages.Lookup:
		c.run(m.Run).looking = true
	case *messages.Denied:
		// A recovery would hide this from every other checker.
		struck := func(d *driver) bool { return c.struck[d.info.Name] }
		if m.Cause.Reason == messages.InputLost && !c.run(m.Run).looking && !slices.ContainsFunc(c.drivers[1:], struck) {
			c.failf("run %v lost an input, and no GPU has failed", m.Run)
		}
	case *messages.Cached:
		c.run(m.Run).admitted = true
	case *messages.Granted:
		c.granted(m)
	case *messages.Release:
		c.run(m.Run).finished = m.Final
	case *protocol.Call:
		c.run(m.Run).calls++
		c.checkHeld(m.Leases)
	case *protocol.Called:
		c.run(m.Run).calls--
	case *messages.Submit:
		c.submitted(m)
	case *messages.Completed:
		c.run(m.Run).submitted--
	case *messages.Failed:
		c.run(m.Run).submitted--
		c.run(m.Run).failed = true
	case *messages.Settle:
		c.settled(m)
	case *messages.Return:
		c.giveUp(m.Lease)
	case *messages.EndRun:
		r := c.run(m.Run)
		if r.ending, r.keeps = true, append([]messages.LeaseID{m.Keep}, m.KeepMore...); r.inFlight+r.calls > 0 {
			c.failf("run %v ends while a device or the planner still works for it", m.Run)
		}
	case *messages.RunEnded:
		c.leases = slices.DeleteFunc(c.leases, func(h *holding) bool {
			h.kept = h.kept || slices.Contains(c.run(m.Run).keeps, h.id)
			return h.run == m.Run && !h.kept
		})
	case *messages.Processed:
		c.largestState = max(c.largestState, messages.Footprint(m.State))
		c.run(m.Run).step = nil
	case *actors.Process:
		r := c.run(m.Run)
		if r.step = m; r.aborted || r.ending {
			c.failf("run %v starts a step after it was stopped", m.Run)
		}
	}
}

func (c *checker) acquiring(m *messages.Acquire) {
	r := c.run(m.Run)
	elsewhere := func(need messages.Need) bool {
		return need.Device != messages.Host && need.Device != r.step.Device && !slices.Contains(r.step.Helpers, need.Device)
	}
	switch r.looking = false; {
	case r.finished:
		c.failf("run %v asks for leases after it gave up its reservation", m.Run)
	case r.step != nil && slices.ContainsFunc(m.Needs, elsewhere):
		c.failf("run %v uses a GPU that it was not given", m.Run)
	case r.admission == nil:
		r.admission = m
	}
}

func (c *checker) uncommit(id messages.BufferID) {
	c.committed[c.sizes[id].device] -= c.sizes[id].bytes
	delete(c.sizes, id)
}

func (c *checker) granted(m *messages.Granted) {
	c.run(m.Run).failed, c.run(m.Run).admitted = false, true
	if slices.ContainsFunc(c.leases, func(h *holding) bool { return h.run == m.Run }) {
		c.failf("run %v waited for leases while it held one", m.Run)
	}
	for _, lease := range m.Leases {
		h := &holding{id: lease.ID, run: m.Run, block: c.heap.find(lease.Memory), writes: lease.Owned, owned: lease.Owned}
		for _, upload := range m.Uploads {
			if c.heap.find(upload.To) == h.block {
				h.writes = true
				c.hold(&holding{id: lease.ID, run: m.Run, block: c.heap.find(upload.From)})
			}
		}
		if c.hold(h); h.writes && h.block != nil {
			h.block.poison()
		}
	}
}

// hold checks that a buffer has one writer, or only readers.
func (c *checker) hold(h *holding) {
	if b := h.block; b != nil {
		switch {
		case b.freed:
			c.failf("lease %d is of %v, which was freed", h.id, b)
		case b.writers > 0 || h.writes && b.readers > 0:
			c.failf("lease %d is of %v, which a device is still using", h.id, b)
		case slices.ContainsFunc(c.leases, func(other *holding) bool { return other.block == b && (other.writes || h.writes) }):
			c.failf("lease %d shares %v with a writer", h.id, b)
		}
	}
	c.leases = append(c.leases, h)
}

func (c *checker) holds(id messages.LeaseID) bool {
	return slices.ContainsFunc(c.leases, func(h *holding) bool { return h.id == id })
}

func (c *checker) giveUp(id messages.LeaseID) {
	if !c.holds(id) {
		c.failf("lease %d is returned twice", id)
	}
	c.leases = slices.DeleteFunc(c.leases, func(h *holding) bool { return h.id == id })
}

func (c *checker) submitted(m *messages.Submit) {
	r := c.run(m.Run)
	if r.submitted++; r.aborted || r.ending {
		c.failf("run %v submits work after it was stopped", m.Run)
	}
	c.checkHeld(m.Leases)
	c.works[&m.Work] = m
}

func (c *checker) checkHeld(leases []messages.LeaseID) {
	for _, id := range leases {
		if !c.holds(id) {
			c.failf("lease %d is used after it was returned", id)
		}
	}
}

func (c *checker) settled(m *messages.Settle) {
	switch r := c.run(m.Run); {
	case r.submitted+r.calls > 0:
		c.failf("run %v returns leases before its work has drained", m.Run)
	case m.Publish && r.aborted:
		c.failf("run %v publishes after its abort", m.Run)
	case m.Publish && r.failed:
		c.failf("run %v publishes the output of work that failed", m.Run)
	}
	for _, id := range m.Leases {
		// What was not published is of no use, and must not pass for pixels.
		for _, h := range c.leases {
			if h.id == id && h.writes && !m.Publish && h.block != nil {
				h.block.poison()
			}
		}
		c.giveUp(id)
	}
}

func (c *checker) freeing(b *block, device messages.DeviceID) {
	switch {
	case b.freed || b.device != device:
		c.failf("%v is freed twice, or on another device", b)
	case b.readers+b.writers > 0:
		c.failf("%v is freed under running work", b)
	case b.pins > 0:
		c.failf("%v is freed while it is pinned", b)
	case slices.ContainsFunc(c.leases, func(h *holding) bool { return h.block == b }):
		c.failf("%v is freed while it is leased", b)
	}
}

// An access is one buffer's part in some work.
type access struct {
	block  *block
	writes bool
	sum    uint64 // of a buffer that must not change
}

// working checks the buffers of work that a driver begins, and returns the check for its end.
func (c *checker) working(work *messages.Work, device messages.DeviceID) (finish func(error)) {
	submit := c.works[work]
	delete(c.works, work)
	accesses := c.accesses(work, submit, device)
	r := &activity{}
	if submit != nil {
		if r = c.run(submit.Run); r.ending {
			c.failf("work begins for run %v, which has ended", submit.Run)
		}
	}
	count := func(change int) {
		r.inFlight += change
		for _, a := range accesses {
			if a.writes {
				a.block.writers += change
			} else {
				a.block.readers += change
			}
		}
	}
	count(1)
	return func(err error) {
		count(-1)
		for _, a := range accesses {
			if !a.writes && !c.drivers[a.block.device].lost && maphash.Bytes(c.seed, a.block.data) != a.sum {
				c.failf("%v changed while it was borrowed", a.block)
			}
			// Tiles share their output, so only a private buffer is spoilt by a failure.
			if a.writes && err != nil && a.block.writers == 0 {
				a.block.poison()
			}
		}
	}
}

func (c *checker) accesses(work *messages.Work, submit *messages.Submit, device messages.DeviceID) (accesses []access) {
	touch := func(memory messages.Memory, mustWrite, copied bool) {
		b := c.heap.find(memory)
		if b == nil || slices.ContainsFunc(accesses, func(a access) bool { return a.block == b }) {
			return
		}
		peers := c.drivers[device].info.Peers
		reachable := b.device == messages.Host || !mustWrite && peers != "" && peers == c.drivers[b.device].info.Peers
		if b.freed || b.device != device && (!copied || !reachable) {
			c.failf("work on device %d touches %v, which is freed or elsewhere", device, b)
		}
		a := access{block: b, writes: c.mayWrite(b, submit, mustWrite)}
		// Only the tiles of one output may work side by side on a buffer that is written.
		shared := submit != nil && slices.ContainsFunc(c.leases, func(h *holding) bool { return h.block == b && h.owned && b.device == messages.Host })
		if !shared && (b.writers > 0 || a.writes && b.readers > 0) {
			c.failf("%v is used by two queues at once, and one writes it", b)
		}
		if !a.writes {
			a.sum = maphash.Bytes(c.seed, b.data)
		}
		accesses = append(accesses, a)
	}
	for _, memory := range work.Clears {
		touch(memory, true, false)
	}
	for _, t := range slices.Concat(work.Uploads, work.Readbacks) {
		touch(t.To, true, true)
		touch(t.From, false, true)
	}
	for _, launch := range work.Launches {
		for _, memory := range launch.Buffers {
			touch(memory, false, false)
		}
	}
	return accesses
}

// mayWrite checks that work has a right to a buffer, and reports whether it is one to write.
func (c *checker) mayWrite(b *block, submit *messages.Submit, mustWrite bool) bool {
	at := slices.IndexFunc(c.leases, func(h *holding) bool {
		return h.block == b && (submit == nil && (mustWrite || h.writes) || submit != nil && h.run == submit.Run)
	})
	switch {
	case submit == nil && at >= 0:
		c.failf("the cache manager copies %v, which lease %d holds", b, c.leases[at].id)
	case submit == nil:
		return mustWrite
	case at < 0:
		c.failf("run %v touches %v with no lease", submit.Run, b)
	case mustWrite && !c.leases[at].writes:
		c.failf("run %v writes %v, which it only borrows", submit.Run, b)
	default:
		return c.leases[at].owned || mustWrite
	}
	return false
}

// stalled checks that the engine is right to wait, while consumers wait for other jobs: no job's next run
// fits beside what is lent and the states, and no job that has several results lent takes over its share.
func (c *checker) stalled() {
	var held int64
	lent, runs := map[uint64]int64{}, map[uint64]map[messages.RunID]bool{}
	for _, h := range c.leases {
		if h.block == nil || h.block.device != messages.Host {
			continue
		}
		if held += int64(len(h.block.data)); !h.kept {
			job := c.run(h.run).admission.Job
			if lent[job] += int64(len(h.block.data)); runs[job] == nil {
				runs[job] = map[messages.RunID]bool{}
			}
			runs[job][h.run] = true
		}
	}
	next := map[uint64]*messages.Acquire{}
	for id, r := range c.runs {
		if first := r.admission; first != nil && !r.admitted && !r.ending && (next[first.Job] == nil || id < next[first.Job].Run) {
			next[first.Job] = first
		}
	}
	for _, client := range c.clients {
		for _, module := range client.workload.graph {
			if modules.TraitsOf(modules.AsNode(module).Module).Ordered {
				held += 2 * c.largestState
			}
		}
	}
	if len(next) == 0 {
		c.failf("no progress: a consumer waits for a job that waits for no room on the host")
	}
	for _, job := range slices.Sorted(maps.Keys(next)) {
		if first := next[job]; held+first.Reserve <= c.budgets[0] {
			c.failf("no progress: run %v needs %d bytes, and consumers and states hold at most %d of %d", first.Run, first.Reserve, held, c.budgets[0])
		}
	}
	for _, job := range slices.Sorted(maps.Keys(lent)) {
		if len(runs[job]) > 1 && lent[job] > c.budgets[0]/4 {
			c.failf("no progress: the results of one job take %d bytes of %d", lent[job], c.budgets[0])
		}
	}
}

// atEnd checks that nothing is left.
func (c *checker) atEnd() {
	for _, h := range c.leases {
		c.failf("lease %d was never returned", h.id)
	}
	for _, d := range c.drivers {
		if d.used != 0 || d.pinned != 0 {
			c.failf("%s is left with %d bytes and %d pinned buffers", d.info.Name, d.used, d.pinned)
		}
	}
}
