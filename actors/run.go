package actors

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// After so many of its entries were lost, a run goes on with the CPU, where nothing can be.
const maxLosses = 3

// After a chain has failed or not fitted, so many runs take their steps one by one.
const chainPatience = 64

// A phase says what a run waits for.
type phase uint8

const (
	announced       phase = iota // room in its job's share of the budget
	preparing                    // the planner, to bind the graph
	admitting                    // the ledger's answer for a source
	filling                      // the client
	planning                     // the planner, to assign its next steps
	looking                      // the ledger's answer to a Lookup
	queued                       // older runs to pass an ordered stage
	processing                   // a module actor
	borrowingStates              // the ledger's answer for the states of a series
	concluding                   // the planner, to make values of those
	computed                     // its turn to borrow the outputs where they lie
	borrowing                    // the ledger's answer for its outputs
	ready                        // older runs to be delivered
	delivered                    // the client's Consumed
	aborting                     // a module actor to forget it
	draining                     // the devices and the planner
	ending                       // the ledger's RunEnded
)

// A run is one batch on its way through a graph. While it waits for the planner, its schedule and
// sources are the planner's.
type run struct {
	*pipeline
	schedule
	job     *job
	setup   *setup
	id      messages.RunID
	channel string
	before  int // frames of its series
	phase   phase
	result  *messages.Deliver

	sources   []source
	oneSource [1]source
	source    *source        // in hand
	inputs    messages.Batch // describes them all, once they are filled
	stale     bool           // the graph must be bound again

	// shape is that of its first source, if known. recipe is nil until one is found or made for it.
	shape  *shape.Shape
	recipe *recipe

	// Its next step is planned with these capacities, and with chains may take in later ones.
	plannedWith *capacities
	chains      bool

	// These serve a later run, unless the planner was asked: a recipe may then refer to them.
	assigned     []*assignment
	ownStages    []modules.Stage
	askedPlanner bool

	// leases are those of the fill or call in hand. keeps go to the caller.
	leases, keeps []messages.LeaseID

	position int // of the stage in hand
	turns    []*turn

	origin *messages.DeviceID // the GPU on which the caller gave the input
	device messages.DeviceID
	placed bool
	pixels int
	busy   time.Duration
	losses int

	admitted bool // its job counts what it lends
	chained  bool // some of its steps ran together
	inPlace  bool // its outputs are borrowed where they were made
	over     bool // it will start no more steps
	sent     bool // to the client

	undrained int
}

func (r *run) handle(message any) {
	switch m := message.(type) {
	case *messages.Granted, *messages.Cached, *messages.Denied:
		switch r.phase {
		case admitting:
			r.acquiredSource(m)
		case looking:
			r.lookedUp(m)
		case borrowingStates:
			r.borrowedStates(m)
		case borrowing:
			r.borrowed(m)
		}
	case *messages.Filled:
		r.filled(m)
	case *protocol.Called:
		r.called(m.Err)
	case *messages.Processed:
		if r.phase == processing {
			r.processed(m)
		}
	case *Crashed:
		if r.phase == processing {
			r.result.Err = m.Err
			r.drain()
		}
	case *messages.Aborted:
		r.drain()
	case *messages.Drained:
		if r.undrained--; r.undrained == 0 {
			r.end()
		}
	case *messages.Consumed:
		if r.phase == delivered {
			r.end()
		}
	case *messages.RunEnded:
		r.ended()
	}
}

func (r *run) call(awaiting phase, do func() error) {
	m := &protocol.Call{Run: r.id, ReplyTo: r.self, Do: do}
	if r.phase, r.askedPlanner = awaiting, true; awaiting == concluding {
		m.Leases = r.leases
	}
	r.out.Send(r.planner, m)
}

func (r *run) called(err error) {
	switch {
	case r.job.killed != nil:
		r.end()
	case err != nil:
		if r.phase == preparing {
			r.job.hasLatest, r.job.refused = false, r.id
		}
		r.fail(err)
	case r.phase == preparing:
		r.rememberSchedule()
		r.prepared()
	case r.phase == concluding:
		r.concluded()
	default:
		r.rememberStep()
		r.passLeftOut()
		r.advance()
	}
}

// advance starts whatever the run needs next.
func (r *run) advance() {
	if r.result.EndsSeries {
		r.endSeries()
		return
	}
	if r.stale && !r.recallStages() {
		r.plan()
		return
	}
	var lookup bool
	switch r.position, lookup = r.next(); {
	case r.position == 0:
		r.conclude()
	case lookup:
		r.lookUp()
	default:
		r.process()
	}
}

func (r *run) plan() {
	r.place()
	r.plannedWith, r.chains = r.overflows.usual, r.mayChain() && r.losses == 0 && !r.id.Precedes(r.chainFrom)
	if r.recallStep() {
		r.process()
	} else {
		r.call(planning, r.planNext)
	}
}

func (r *run) lookUp() {
	keys := r.appendKeys(nil, r.position)
	if keys == nil {
		r.lookedUp(nil)
		return
	}
	r.phase = looking
	r.out.Send(r.engine.Cache, &messages.Lookup{Run: r.id, ReplyTo: r.self, Key: keys[0], More: keys[1:]})
}

func (r *run) lookedUp(answer any) {
	cached, ok := answer.(*messages.Cached)
	if !ok {
		r.nodes[r.position].looked = true
		r.advance()
		return
	}
	stage, made := &r.stages[r.position], cached.Value.(*product)
	report := messages.Report{Node: stage.Name, Step: r.position, Inputs: stage.Inputs, Output: stage.Output, Device: made.device, Cached: true}
	r.addReport(&report)
	r.made(&report, slices.Clone(made.measures), true)
	r.proceed()
}

func (r *run) process() {
	stage, n := &r.stages[r.position], &r.nodes[r.position]
	if stage.Traits.Ordered && r.turnAt(r.position) == nil {
		if !r.isNext(r.position) {
			r.queue()
			return
		}
		r.takeTurn(r.position, stage.Module)
	}
	a := n.assignment
	if a == nil || a.device != r.place() {
		r.plan()
		return
	}
	m := &a.process
	*m = Process{
		Run: r.id, Stage: a.stage, Inputs: a.inputs, Output: a.output, Route: a,
		Device: a.device, Kind: r.kind, Cache: r.caches || stage.Constant, Room: r.reservation - r.leased - n.fixed,
	}
	if stage.Traits.Tiles {
		m.Helpers = r.placer.helpers(m.Device)
	}
	if stage.Constant && !r.caches && !slices.Contains(r.setup.constants, n.key) {
		r.setup.constants = r.appendKeys(r.setup.constants, r.position)
	}
	r.phase = processing
	r.out.Send(r.module(r.position), m)
}

// place returns the run's device. A run stays where it is, with its entries, while that device is in use.
func (r *run) place() messages.DeviceID {
	if r.placer.retired(r.device) || r.losses >= maxLosses {
		r.busy = 0
		r.unplace()
	}
	if r.losses >= maxLosses {
		r.device = messages.Host
	} else if !r.placed {
		in := &r.stages[0].Output
		r.pixels = max(in.Width*in.Height*in.Frames, 1)
		r.device, r.placed = r.placer.place(r.pixels, cmp.Or(r.origin, r.home)), true
		if r.kind != messages.Streaming {
			r.home = new(r.device)
		}
	}
	return r.device
}

func (r *run) unplace() {
	if r.placed {
		r.placer.done(r.device, r.pixels, r.busy)
		r.placed, r.busy = false, 0
	}
}

func (r *run) processed(m *messages.Processed) {
	if cause := m.Report.Fallback; cause != nil && (cause.Reason == messages.DeviceLost || cause.Reason == messages.DeviceRetired) {
		r.placer.retire(r.device)
	}
	if m.Unchained {
		r.chainFrom = messages.NewRunID(r.number, r.started+chainPatience)
	}
	a := r.nodes[r.position].assignment
	r.nodes[r.position].assignment = nil
	for _, wish := range a.overflows {
		r.overflows.raise(wish)
	}
	lost := m.Lost != messages.Key{}
	if !lost || m.Report.Fallback != nil {
		r.addReport(&m.Report)
	}
	// Work that ends together with earlier work has no time to itself, and still counts as measured.
	r.busy += max(m.Report.Busy, 1)
	switch {
	case m.Err != nil:
		r.fail(m.Err)
		return
	case lost:
		r.recompute(m.Lost)
		return
	case r.stages[r.position].Traits.Ordered:
		r.passTurn(m)
	}
	r.made(&m.Report, m.Measures, m.Chained == nil || !a.planned.pieces()[0].inside)
	for i := range m.Chained {
		r.chained = true
		r.addReport(&m.Chained[i].Report)
		r.made(&m.Chained[i].Report, m.Chained[i].Measures, !a.planned.pieces()[i+1].inside)
	}
	r.proceed()
}

// addReport leaves out a stream's constants, which are no part of any batch's work.
func (r *run) addReport(report *messages.Report) {
	if r.result.Reports == nil {
		r.result.Reports = make([]messages.Report, 0, len(r.stages)-1)
	}
	if r.stages[report.Step].Constant && report.Fallback == nil {
		return
	}
	// A chain takes steps early, and their reports keep the order of the graph.
	at := len(r.result.Reports)
	for r.chained && r.losses == 0 && at > 0 && r.result.Reports[at-1].Step > report.Step {
		at--
	}
	r.result.Reports = slices.Insert(r.result.Reports, at, *report)
}

func (r *run) made(report *messages.Report, measures []messages.Measure, held bool) {
	position := report.Step
	n := &r.nodes[position]
	if r.isLent(position) {
		n.device = r.engine.deviceNamed(report.Device)
	}
	if r.caches {
		r.remember(position, r.appendKeys(nil, position))
	}
	if stage := &r.stages[position]; stage.OfConstants && !r.isReduced(position) {
		// What is measured of a constant holds for every frame.
		for i := range measures {
			measures[i].Values = slices.Repeat(measures[i].Values, cmp.Or(len(stage.Frames), r.stages[0].Output.Frames, 1))
		}
	}
	r.stale = r.stale || r.stages[position].Selects && !n.measured
	r.schedule.finish(position, measures, held)
}

// isReduced reports whether a stage follows the one that makes a single frame of the batch.
func (r *run) isReduced(position int) bool {
	reducer, _ := r.setup.graph.Reduction()
	return reducer > 0 && position > reducer
}

// proceed lets go of what is spent, unless the end of the run is about to, and goes on.
func (r *run) proceed() {
	if r.firstGoal() < len(r.nodes) {
		r.release(r.spent(false))
	}
	r.advance()
}

func (r *run) release(keys []messages.Key) {
	if len(keys) > 0 {
		r.out.Send(r.engine.Cache, &messages.Release{Run: r.id, Keys: keys})
	}
}

func (r *run) recompute(key messages.Key) {
	r.losses++
	r.release(r.lose(key))
	switch s := r.missingSource(); {
	case s == nil:
		r.advance()
	case s.batch.Filler() == nil:
		r.fail(errors.New("the input lay only on a GPU, and can no longer be read"))
	default:
		r.acquireSource() // it was found in the cache, with no copy on the host
	}
}

// fail ends a run that holds no lease. It gives up its memory at once, and its error waits its turn.
func (r *run) fail(err error) {
	r.result.Err, r.result.Values, r.result.Measures = err, nil, nil
	r.end()
}

// stop is the killswitch. It takes the shortest way to a state in which nothing touches the run's buffers.
func (r *run) stop() {
	switch r.phase {
	case processing:
		r.phase = aborting
		r.out.Send(r.module(r.position), &messages.Abort{Run: r.id})
	case preparing, filling, planning, concluding, draining, ending:
		// What it waits for ends it.
	case ready:
		r.keeps = nil
		r.end()
	default:
		r.end()
	}
}

func (r *run) drain() {
	r.phase, r.undrained = draining, len(r.engine.devices)+1
	for _, d := range r.engine.devices {
		r.out.Send(d.address, &messages.Drain{Run: r.id, ReplyTo: r.self})
	}
	r.out.Send(r.planner, &messages.Drain{Run: r.id, ReplyTo: r.self})
}

func (r *run) end() {
	r.busy = 0
	r.unplace()
	r.phase = ending
	r.leaveTurns()
	m := &messages.EndRun{Run: r.id, ReplyTo: r.self}
	if len(r.keeps) > 0 {
		m.Keep, m.KeepMore = r.keeps[0], r.keeps[1:]
	}
	r.out.Send(r.engine.Cache, m)
	if r.admitted {
		r.job.lending, r.admitted = r.job.lending-r.lends, false
	} else if slices.Contains(r.job.unadmitted, r) {
		r.job.unadmitted = remove(r.job.unadmitted, r)
	}
	r.admit(r.job)
}

// ended follows the ledger's last word on a run. One that failed has yet to deliver its error.
func (r *run) ended() {
	if !r.sent && r.job.killed == nil {
		r.phase = ready
		r.deliver(r.job)
		return
	}
	r.pipeline.finish(r)
}
