// Package cachemgr is the cache manager: the only authority on who holds which buffer. It is the
// engine's own, and programs do not need it.
//
// Its Ledger is a pure state machine. Requests wait in the order in which their runs were admitted,
// holding nothing, and after every message the ledger serves those that can now be answered.
// Three rules keep it free of deadlock: leases are granted all at once; a run is admitted only with
// a reservation for all the host memory that it may need; and on a GPU an older run goes first and
// may spill what younger ones retain.
package cachemgr

import (
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A Device is what the ledger must know of one device. The first is the host.
type Device struct {
	Name      string
	Address   messages.Address
	Budget    int64
	MaxBuffer int64
	Peers     string
}

// A Ledger records every buffer, entry, lease and run. It panics, naming the lease or run, when a
// message breaks the protocol.
type Ledger struct {
	out    messages.Outbox
	places []*place

	entries map[messages.Key]*entry
	loans   map[messages.LeaseID]*lease // those that are for the caller
	runs    map[messages.RunID]*run

	admitting []*request
	waiting   []*request // oldest run first
	reserved  int64
	working   int // admitted runs that may still ask for more

	// streams retains the lasting entries, which take so many bytes of the host's.
	streams *run
	lasting int64

	tables []*entry

	// inFlight holds the buffers for which a device owes an answer.
	inFlight   map[messages.BufferID]*buffer
	fetches    map[messages.BufferID]*fetch
	registered []*buffer
	inquiries  []*inquiry
	abandoned  int // kept results that a final flush took back

	// spare holds leases that have ended, and wanted what the request in hand lacks. Their memory serves again.
	spare  []*lease
	wanted wants

	serial     uint64 // numbers buffers and leases
	ages, uses int
	grants     int
	closed     bool // by a final flush
}

// A run is the ledger's record of what one run holds.
type run struct {
	id       messages.RunID
	job      uint64
	age      int // 0 until it is admitted
	working  bool
	reserved int64
	retained []*entry
	leases   []*lease
	request  *request
	fetches  int // under way on its behalf

	// ending is an EndRun that waits for the drivers to finish what the run's requests began.
	ending *messages.EndRun

	// The usual run needs no more memory than this.
	fewRetained [4]*entry
	fewLeases   [16]*lease
}

// New makes the ledger of a system's devices.
func New(devices []Device) *Ledger {
	l := &Ledger{
		entries:  map[messages.Key]*entry{},
		loans:    map[messages.LeaseID]*lease{},
		runs:     map[messages.RunID]*run{},
		inFlight: map[messages.BufferID]*buffer{},
		fetches:  map[messages.BufferID]*fetch{},
		streams:  &run{age: math.MaxInt},
	}
	for id, device := range devices {
		l.places = append(l.places, &place{Device: device, id: messages.DeviceID(id)})
	}
	return l
}

// Handle takes one message.
func (l *Ledger) Handle(message any, out messages.Outbox) {
	l.out = out
	switch m := message.(type) {
	case *messages.Acquire:
		l.enqueue(m)
	case *messages.Lookup:
		l.lookup(m)
	case *messages.Settle:
		l.settle(m)
	case *messages.Release:
		l.release(l.run(m.Run), m)
	case *messages.Forget:
		l.uncache(m.Keys)
	case *messages.EndRun:
		l.endRun(m)
	case *messages.Return:
		l.takeBack(m.Lease)
	case *messages.Allocated:
		l.allocated(m)
	case *messages.Pinned:
		l.pinned(m)
	case *messages.Unpinned:
		l.unpinned(m)
	case *messages.Freed:
		l.freed(m)
	case *messages.Copied:
		l.copied(m)
	case *messages.DeviceOut:
		l.takeOutOfUse(l.places[m.Device], m.Cause)
	case *messages.SetBudget:
		l.setBudget(l.places[m.Device], m.Bytes)
	case *messages.Register:
		l.register(m)
	case *messages.Flush:
		l.flushAll(m)
	case *messages.Inspect:
		out.Send(m.ReplyTo, l.usage())
	}
	l.admit()
	l.serve()
	l.answerInquiries()
}

func (l *Ledger) host() *place {
	return l.places[messages.Host]
}

func (l *Ledger) run(id messages.RunID) *run {
	r := l.runs[id]
	if r == nil {
		panic(fmt.Errorf("run %v is unknown, or has ended", id))
	}
	return r
}

func (l *Ledger) enqueue(m *messages.Acquire) {
	r := l.runs[m.Run]
	if r == nil {
		r = &run{id: m.Run, job: m.Job}
		r.retained = r.fewRetained[:0]
		l.runs[m.Run] = r
	}
	if r.request != nil || len(r.leases) > 0 {
		panic(fmt.Errorf("run %v asks for leases while it holds or awaits others", m.Run))
	}
	r.request = l.newRequest(m, r)
	if r.age == 0 {
		l.admitting = append(l.admitting, r.request)
	} else {
		l.wait(r.request)
	}
}

// wait puts a request in line, behind those of older runs.
func (l *Ledger) wait(q *request) {
	at, _ := slices.BinarySearchFunc(l.waiting, q.run.age, func(other *request, age int) int { return other.run.age - age })
	l.waiting = slices.Insert(l.waiting, at, q)
}

func (l *Ledger) endRun(m *messages.EndRun) {
	if r := l.runs[m.Run]; r != nil {
		ofRun := func(q *request) bool { return q.run == r }
		l.admitting = slices.DeleteFunc(l.admitting, ofRun)
		l.waiting = slices.DeleteFunc(l.waiting, ofRun)
		if q := r.request; q != nil && q.grant != nil || r.fetches > 0 {
			r.ending = m
			return
		}
		l.forget(r, m)
	}
	l.out.Send(m.ReplyTo, &messages.RunEnded{Run: m.Run})
}

// forget takes back all that a run holds, but for the leases that its caller keeps.
func (l *Ledger) forget(r *run, m *messages.EndRun) {
	for _, held := range slices.Clone(r.leases) {
		if held.id == m.Keep || slices.Contains(m.KeepMore, held.id) {
			held.run = nil
			l.handTo(held, kept)
		} else {
			l.giveBack(held, false)
		}
	}
	l.stopWork(r, 0)
	delete(l.runs, r.id)
}

// takeOutOfUse stops granting a device's memory. A retired device's copies can still be fetched.
func (l *Ledger) takeOutOfUse(p *place, cause *messages.Shortfall) {
	p.out = cause
	if cause.Reason == messages.DeviceLost {
		for _, e := range l.byRecency() {
			l.invalidate(e.copies[p.id])
		}
	}
	l.flush(p)
}

func (l *Ledger) setBudget(p *place, bytes int64) {
	p.Budget = bytes
	l.evict(p, p.used-p.freeing-bytes, nil)
}
