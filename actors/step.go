package actors

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A step is one module's work for one run. It tries routes in turn, each with its own leases:
// whole on the GPU, tiled on the GPU, whole on the CPU, tiled on the CPU.
type step struct {
	*moduleActor
	*Process
	started time.Duration
	report  messages.Report
	items   int // the capacity to plan with

	route  *route
	whole  *whole
	leases []messages.Lease
	ids    []messages.LeaseID

	// uploads are those that the grant asked for, until they are done.
	uploads []messages.Upload

	// tileBytes is the limit that the tiles were cut for.
	tileBytes int64

	nextPiece, inFlight int
	failure             *messages.Shortfall
}

func (s *step) begin() {
	s.report = messages.Report{Node: s.Stage.Name, Inputs: s.Stage.Inputs, Output: s.Stage.Output}
	s.items = s.usualCapacity()
	if s.Kind == messages.Preview && s.Stage.Traits.CPUInPreview {
		s.tryWhole(messages.Host)
	} else {
		s.tryWhole(s.Device)
	}
}

func (s *step) handle(message any) {
	switch m := message.(type) {
	case *messages.Granted:
		s.granted(m)
	case *messages.Cached:
		s.report.Cached, s.report.Fallback = true, nil
		made := m.Value.(*product)
		s.report.Device = made.device
		s.end(&messages.Processed{Values: made.values})
	case *messages.Denied:
		if m.Cause.Reason == messages.InputLost {
			s.end(&messages.Processed{Lost: m.Key})
		} else {
			s.descend(s.route, m.Cause)
		}
	case *messages.Completed:
		s.report.Upload += m.Upload
		s.report.Kernels += m.Kernels
		s.report.Readback += m.Readback
		s.report.Busy += m.Busy
		s.pieceDone(m.Lane)
	case *messages.Failed:
		if s.failure == nil || m.Cause.Reason != messages.WorkFailed {
			s.failure = m.Cause
		}
		s.pieceDone(m.Lane)
	}
}

// A product is what is kept with a module's output in the cache.
type product struct {
	device string
	values []any
}

func (s *step) tryWhole(id messages.DeviceID) {
	r, err := s.whole.remake(s.Process, id, &s.engine.devices[id].DeviceInfo, s.items)
	switch {
	case err != nil:
		s.fail(err)
	case id != messages.Host && r.pieces()[0].plan.Declined:
		s.tryWhole(messages.Host)
	default:
		s.acquire(r)
	}
}

func (s *step) acquire(r *route) {
	if cause := r.misfit(&s.engine.devices[r.device].DeviceInfo, s.engine.devices[messages.Host].Name, s.Room); cause != nil {
		s.descend(r, cause)
		return
	}
	s.route = r
	s.out.Send(s.engine.Cache, &messages.Acquire{Run: s.Run, ReplyTo: s.self, Needs: r.needs, Cache: s.Cache})
}

// descend moves on from a route that was denied or failed, holding no lease.
func (s *step) descend(from *route, cause *messages.Shortfall) {
	if len(from.helpers()) > 0 && cause.Device != s.engine.devices[from.device].Name {
		// A helper's trouble is no reason to leave the step's own device.
		s.tryTiles(from.device, s.tileBytes, nil)
		return
	}
	if limit, ok := from.tileLimit(cause); ok && s.tryTiles(from.device, limit, s.Helpers) {
		return
	}
	_, panicked := errors.AsType[*messages.PanicError](cause)
	switch {
	case panicked, from.device == messages.Host && cause.Reason == messages.WorkFailed:
		s.fail(cause.Err)
	case cause.Reason == messages.OverBudget && cause.Device == s.engine.devices[messages.Host].Name:
		// Only the scratch was compared with its room. The user is told of the whole run.
		whole := *cause
		whole.Limit = s.engine.config.Devices[messages.Host].Budget
		whole.Need += whole.Limit - cause.Limit
		s.fail(&whole)
	case from.device != messages.Host:
		s.report.Fallback = cause
		s.tryWhole(messages.Host)
	default:
		s.fail(cause)
	}
}

// tryTiles reports false if no tiles fit in limit bytes.
func (s *step) tryTiles(id messages.DeviceID, limit int64, helpers []messages.DeviceID) bool {
	var crew []tiler
	for _, helper := range helpers {
		if id != messages.Host {
			crew = append(crew, tiler{s.Process, helper, &s.engine.devices[helper].DeviceInfo, s.engine.config.Devices[helper].Budget})
		}
	}
	s.tileBytes = limit
	r, err := (&tiler{s.Process, id, &s.engine.devices[id].DeviceInfo, limit}).route(crew)
	if err != nil {
		s.fail(err)
	} else if r != nil {
		s.acquire(r)
	}
	return err != nil || r != nil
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

func (s *step) granted(m *messages.Granted) {
	s.leases, s.uploads = m.Leases, m.Uploads
	s.ids = make([]messages.LeaseID, len(s.leases))
	for i, lease := range s.leases {
		s.ids[i] = lease.ID
	}
	s.report.Allocating += m.Allocating
	s.report.Readback += m.Fetching
	s.nextPiece, s.failure = 0, nil
	// A device's first lane carries its uploads. The others wait, as they read what it uploads.
	for i, l := range s.route.lanes {
		if i == 0 || s.route.lanes[i-1].device != l.device || len(s.uploadsTo(l.device)) == 0 {
			s.submit(i)
		}
	}
}

func (s *step) uploadsTo(device messages.DeviceID) (transfers []messages.Transfer) {
	for _, upload := range s.uploads {
		if upload.Device == device {
			transfers = append(transfers, upload.Transfer)
		}
	}
	return transfers
}

func (s *step) submit(lane int) {
	if s.failure != nil || s.nextPiece == len(s.route.pieces()) {
		return
	}
	l := &s.route.lanes[lane]
	work := s.route.work(s.nextPiece, l, s.leases, s.uploadsTo(l.device))
	s.nextPiece++
	s.inFlight++
	s.out.Send(s.engine.devices[l.device].address,
		&messages.Submit{Run: s.Run, ReplyTo: s.self, Lane: lane, Leases: s.ids, Work: work})
}

func (s *step) pieceDone(lane int) {
	s.inFlight--
	device := s.route.lanes[lane].device
	left := slices.DeleteFunc(s.uploads, func(upload messages.Upload) bool { return upload.Device == device })
	uploaded := len(left) < len(s.uploads)
	s.uploads = left
	for i, l := range s.route.lanes {
		if i == lane || uploaded && l.device == device {
			s.submit(i)
		}
	}
	switch {
	case s.inFlight > 0:
	case s.failure != nil:
		s.discard()
		s.descend(s.route, s.failure)
	default:
		s.conclude(s.route.read(s.leases))
	}
}

func (s *step) discard() {
	s.out.Send(s.engine.Cache, &messages.Settle{Run: s.Run, Leases: s.ids})
}

// conclude publishes the output of work that has drained, unless its result asks for another try.
func (s *step) conclude(reading modules.Reading) {
	r := s.route
	name := s.engine.devices[r.device].Name
	switch {
	case reading.Rejected:
		s.discard()
		s.descend(r, &messages.Shortfall{Reason: messages.InputRejected, Device: name})
	case reading.Capacity > r.pieces()[0].plan.Capacity:
		s.discard()
		s.grow(reading.Capacity)
	default:
		s.out.Send(s.engine.Cache, &messages.Settle{
			Run: s.Run, Leases: s.ids, Publish: true, Used: reading.Used,
			Value: &product{device: name, values: reading.Values},
		})
		s.report.Device = name
		if r.tiled {
			s.report.Tiles = len(r.pieces())
		}
		for _, helper := range r.helpers() {
			s.report.Helpers = append(s.report.Helpers, s.engine.devices[helper].Name)
		}
		s.end(&messages.Processed{Values: reading.Values, Next: reading.Next})
	}
}

// grow reruns a step whose list overflowed.
func (s *step) grow(items int) {
	if most := s.route.pieces()[0].plan.Capacity; most < s.items {
		s.fail(fmt.Errorf("has %d items, and room for at most %d", items, most))
		return
	}
	s.items = items + items/4
	s.capacity, s.capacityAge = s.items, 0
	s.tryWhole(s.route.device)
}

func (s *step) fail(err error) {
	s.end(&messages.Processed{Err: fmt.Errorf("%s: %w", s.Stage.Name, err)})
}

func (s *step) end(m *messages.Processed) {
	r := &s.report
	r.Waiting = max(s.now-s.started-r.Allocating-r.Upload-r.Kernels-r.Readback, 0)
	m.Run, m.Report = s.Run, *r
	delete(s.steps, s.Run)
	s.spare = append(s.spare, s)
	s.out.Send(s.pipeline, m)
}
