package actors

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A step is one module's work for one run. It tries routes in turn, each with its own leases: in a
// chain with later steps, whole on the GPU, tiled on the GPU, whole on the CPU, tiled on the CPU.
type step struct {
	*moduleActor
	*Process
	*assignment
	progress

	// Each of these has been dealt with by the time that it is needed again.
	request   messages.Acquire
	granted   messages.Granted
	submitted messages.Submit
	settle    messages.Settle
	called    protocol.Call
	buffers   []messages.Memory
	readings  []reading
	leaseIDs  []messages.LeaseID
	chained   []messages.Processed
}

// progress is how far a step has come.
type progress struct {
	started time.Duration
	outcome messages.Processed

	// route is the one in hand.
	route  *route
	leases []messages.Lease
	ids    []messages.LeaseID // nil unless it holds leases

	// uploads are those that the grant asked for, until they are done.
	uploads []messages.Upload

	// tileBytes is the limit that the tiles were cut for.
	tileBytes int64

	nextPiece, inFlight int
	lastRead            int
	failure             *messages.Shortfall

	// resume follows the call in hand.
	resume func()
}

// A product is what is kept with a module's outputs in the cache.
type product struct {
	device   string
	measures []messages.Measure
}

func (s *step) reportOn(position int) messages.Report {
	stage := &s.stages[position]
	return messages.Report{Node: stage.Name, Step: position, Inputs: stage.Inputs, Output: stage.Output}
}

func (s *step) begin(module *moduleActor, m *Process) {
	a := m.Route.(*assignment)
	s.moduleActor, s.Process, s.assignment, s.progress = module, m, a, progress{started: module.engine.config.Clock()}
	s.outcome.Report = s.reportOn(a.position)
	if a.planned != nil {
		s.acquire(a.planned, a.needs)
	} else {
		s.tryWhole(firstChoice(s.Stage, s.Device, s.Kind))
	}
}

func (s *step) handle(message any) {
	report := &s.outcome.Report
	switch m := message.(type) {
	case *protocol.Called:
		s.afterCall(m.Err)
	case *messages.Granted:
		s.start(m)
	case *messages.Cached:
		made := m.Value.(*product)
		report.Cached, report.Fallback, report.Device = true, nil, made.device
		s.outcome.Measures = slices.Clone(made.measures)
		s.end()
	case *messages.Denied:
		if m.Cause.Reason == messages.InputLost {
			s.outcome.Lost = m.Key
			s.end()
		} else {
			s.descend(s.route, m.Cause)
		}
	case *messages.Completed:
		report.Upload += m.Upload
		report.Kernels += m.Kernels
		report.Readback += m.Readback
		report.Busy += m.Busy
		s.pieceDone(m.Lane)
	case *messages.Failed:
		if s.failure == nil || m.Cause.Reason != messages.WorkFailed {
			s.failure = m.Cause
		}
		s.pieceDone(m.Lane)
	}
}

// call has the planner run a module's code, with the step's leases if it holds any.
func (s *step) call(do func() error, resume func()) {
	s.resume, s.called = resume, protocol.Call{Run: s.Run, ReplyTo: s.self, Leases: s.ids, Do: do}
	s.out.Send(s.planner, &s.called)
}

func (s *step) afterCall(err error) {
	panicked, _ := err.(*messages.PanicError) //nolint:errorlint // a module may return one that it wrapped
	switch {
	case err == nil:
		s.resume()
	case s.ids != nil && s.route.chained():
		// Which step is at fault shows when each runs alone.
		s.discard()
		s.unchain()
	case panicked != nil:
		s.crash(s.Run, panicked)
	default:
		s.discard()
		s.fail(err)
	}
}

func (s *step) tryWhole(device messages.DeviceID) {
	var r *route
	s.call(func() error {
		plan, on, err := s.engine.planWhole(&s.task, device)
		if err == nil {
			r = newRoute(on, piece{task: &s.task, plan: plan})
		}
		return err
	}, func() { s.acquire(r, r.needs) })
}

// tryTiles calls otherwise if no tiles fit in limit bytes.
func (s *step) tryTiles(device messages.DeviceID, limit int64, helpers []messages.DeviceID, otherwise func()) {
	var others []tiler
	for _, helper := range helpers {
		if device != messages.Host {
			others = append(others, tiler{&s.task, helper, &s.engine.devices[helper].DeviceInfo, s.engine.config.Devices[helper].Budget})
		}
	}
	s.tileBytes = limit
	var r *route
	s.call(func() (err error) {
		r, err = (&tiler{&s.task, device, &s.engine.devices[device].DeviceInfo, limit}).route(others)
		return err
	}, func() {
		if r == nil {
			otherwise()
		} else {
			s.acquire(r, r.needs)
		}
	})
}

func (s *step) acquire(r *route, needs []messages.Need) {
	if cause := r.misfit(&s.engine.devices[r.device].DeviceInfo, s.engine.devices[messages.Host].Name, s.Room); cause != nil {
		s.descend(r, cause)
		return
	}
	s.route, s.request = r, messages.Acquire{Run: s.Run, ReplyTo: s.self, Needs: needs, Cache: s.Cache, Answer: &s.granted}
	s.out.Send(s.engine.Cache, &s.request)
}

func (s *step) unchain() {
	s.outcome.Unchained = true
	s.tryWhole(s.Device)
}

// descend moves on from a route that was denied or failed, holding no lease.
func (s *step) descend(from *route, cause *messages.Shortfall) {
	leave := func() { s.leaveDevice(from.device, cause) }
	switch limit, ok := from.tileLimit(cause); {
	case from.chained():
		s.unchain()
	case len(from.helpers()) > 0 && cause.Device != s.engine.devices[from.device].Name:
		// A helper's trouble is no reason to leave the step's own device.
		s.tryTiles(from.device, s.tileBytes, nil, leave)
	case ok:
		s.tryTiles(from.device, limit, s.Helpers, leave)
	default:
		leave()
	}
}

func (s *step) leaveDevice(device messages.DeviceID, cause *messages.Shortfall) {
	_, panicked := errors.AsType[*messages.PanicError](cause)
	switch {
	case panicked, device == messages.Host && cause.Reason == messages.WorkFailed:
		s.fail(cause.Err)
	case cause.Reason == messages.OverBudget && cause.Device == s.engine.devices[messages.Host].Name:
		// Only the scratch was compared with its room. The user is told of the whole run.
		whole := *cause
		whole.Limit = s.engine.config.Devices[messages.Host].Budget
		whole.Need += whole.Limit - cause.Limit
		s.fail(&whole)
	case device != messages.Host:
		s.outcome.Report.Fallback = cause
		s.tryWhole(messages.Host)
	default:
		s.fail(cause)
	}
}

// tileLimit says whether smaller tiles could get round a cause, and how much memory they may take.
func (r *route) tileLimit(cause *messages.Shortfall) (limit int64, ok bool) {
	if !r.tileable {
		return 0, false
	}
	need := r.workingBytes()
	switch cause.Reason {
	case messages.OverBudget, messages.HeldByCaller:
		return min(cause.Limit, need-1), true
	case messages.TooLarge, messages.BufferTooBig:
		return need, !r.tiled
	case messages.AllocationFailed:
		return need / 4, !r.tiled
	default:
		return need / 4, !r.tiled && errors.Is(cause, devices.ErrOutOfMemory)
	}
}

func (s *step) start(m *messages.Granted) {
	s.leaseIDs = appendIDs(s.leaseIDs[:0], m.Leases)
	s.leases, s.ids, s.uploads = m.Leases, s.leaseIDs, m.Uploads
	s.outcome.Report.Allocating += m.Allocating
	s.outcome.Report.Readback += m.Fetching
	s.nextPiece, s.failure = 0, nil
	// A device's first track carries its uploads. The others wait, as they read what it uploads.
	for i, t := range s.route.tracks {
		if i == 0 || s.route.tracks[i-1].device != t.device || !slices.ContainsFunc(s.uploads, goesTo(t.device)) {
			s.submit(i)
		}
	}
}

func goesTo(device messages.DeviceID) func(messages.Upload) bool {
	return func(upload messages.Upload) bool { return upload.Device == device }
}

func (s *step) submit(track int) {
	if s.failure != nil || s.nextPiece == s.route.submissions() {
		return
	}
	t, m := &s.route.tracks[track], &s.submitted
	if s.route.tiled {
		m, s.buffers = &messages.Submit{}, nil // several are in flight
	}
	m.Run, m.ReplyTo, m.Lane, m.Leases = s.Run, s.self, track, s.ids
	(&workMaker{step: s, Work: &m.Work, track: t}).make()
	s.nextPiece++
	s.inFlight++
	s.out.Send(s.engine.devices[t.device].address, m)
}

func (s *step) pieceDone(track int) {
	s.inFlight--
	device := s.route.tracks[track].device
	left := slices.DeleteFunc(s.uploads, goesTo(device))
	uploaded := len(left) < len(s.uploads)
	s.uploads = left
	for i, t := range s.route.tracks {
		if i == track || uploaded && t.device == device {
			s.submit(i)
		}
	}
	switch {
	case s.inFlight > 0:
	case s.failure != nil:
		s.discard()
		s.descend(s.route, s.failure)
	case s.route.measures():
		s.read()
	default:
		s.publish(nil)
	}
}

func (s *step) discard() {
	if s.ids != nil {
		s.out.Send(s.engine.Cache, &messages.Settle{Run: s.Run, Leases: s.ids})
		s.ids = nil
	}
}

// publish ends a step whose work has drained. readings is nil, or has one for each step of the route.
func (s *step) publish(readings []reading) {
	r, m := s.route, &s.outcome
	m.Report.Device = s.engine.devices[r.device].Name
	if readings != nil {
		m.Measures, m.Next = readings[0].measures, readings[0].Next
	}
	s.settle = messages.Settle{Run: s.Run, Leases: s.ids, Publish: true, UsedOf: r.usedBytes(s.settle.UsedOf, readings)}
	// Also in a stream: a step that is run again after a loss may find that a copy has survived.
	s.settle.Value = &product{device: m.Report.Device, measures: slices.Clone(m.Measures)}
	s.out.Send(s.engine.Cache, &s.settle)
	if r.tiled {
		m.Report.Tiles = len(r.pieces())
	}
	for _, helper := range r.helpers() {
		m.Report.Helpers = append(m.Report.Helpers, s.engine.devices[helper].Name)
	}
	if s.keepsState() {
		slots := r.pieces()[0].plan.Slots
		if at := slices.IndexFunc(slots, func(slot modules.Slot) bool { return slot.Role == modules.RoleNewState }); at >= 0 {
			m.State = slots[at].Bytes
		}
	}
	if r.chained() {
		s.reportChain(readings)
	}
	s.end()
}

func (s *step) reportChain(readings []reading) {
	pieces, m := s.route.pieces(), &s.outcome
	s.chained = zeroed(s.chained, len(pieces)-1)
	m.Chained = s.chained
	for i := 1; i < len(pieces); i++ {
		later, took := &m.Chained[i-1], s.submitted.Work.Parts[i].Kernels
		later.Run, later.Report = s.Run, s.reportOn(pieces[i].position)
		later.Report.Device, later.Report.Kernels = m.Report.Device, took
		if m.Report.Kernels = max(m.Report.Kernels-took, 0); readings != nil {
			later.Measures = readings[i].measures
		}
	}
}

func (s *step) fail(err error) {
	s.outcome.Err = fmt.Errorf("%s: %w", s.Stage.Name, err)
	s.end()
}

func (s *step) end() {
	m, r := &s.outcome, &s.outcome.Report
	r.Waiting = s.engine.config.Clock() - s.started - r.Allocating - r.Upload - r.Kernels - r.Readback
	for i := range m.Chained {
		r.Waiting -= m.Chained[i].Report.Kernels
	}
	if m.Run, r.Waiting = s.Run, max(r.Waiting, 0); len(m.Measures) > 0 {
		m.Values = m.Measures[0].Values
	}
	delete(s.steps, s.Run)
	s.out.Send(s.pipeline, m)
}
