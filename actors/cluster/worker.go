package cluster

import (
	"fmt"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors/cluster/internal/wire"
	"github.com/pixelbaton/baton/messages"
)

// maxSessions is how many jobs a worker serves at once.
const maxSessions = 64

// A Session is one worker's part in one job, for as long as they stay in touch.
type Session struct {
	Coordinator string
	Job, Epoch  uint64
}

// A Driver does a worker's work. Its methods never block, and it reports by message: [Opened] unless
// that fails, [Produced] in the order of the assignments, and [Closed] once, last.
type Driver interface {
	Open(session Session, description []byte)
	Assign(session Session, span Span)

	// Close aborts the session's work and frees what it holds.
	Close(session Session)
}

// The messages from a driver.
type (
	// Opened says what the worker found, and how many items it works on at once.
	Opened struct {
		Session      Session
		Items, Depth int
		Fingerprint  string
	}

	// Produced carries the results of neighbouring items of one assignment.
	Produced struct {
		Session Session
		First   int
		Results [][]byte
	}

	// Closed has an error if the driver gave up by itself.
	Closed struct {
		Session Session
		Err     error
	}
)

// A Worker serves coordinators, and keeps nothing of one that has left or fallen silent.
type Worker struct {
	driver   Driver
	sessions []*session
	out      Outbox // for the message in hand
}

type session struct {
	Session
	coordinator messages.Address
	items       int64
	fingerprint string

	sent, heard       uint64
	silence, patience int64

	closing bool
	refusal string
}

// NewWorker makes a worker.
func NewWorker(driver Driver) *Worker { return &Worker{driver: driver} }

// Handle takes one message.
func (w *Worker) Handle(message any, out Outbox) {
	w.out = out
	switch m := message.(type) {
	case *wire.Hello:
		out.Send(coordinatorAt(m.Coordinator), &wire.Welcome{Version: wire.Version, Job: m.Job, Epoch: m.Epoch})
	case *wire.Order:
		w.obey(m)
	case Tick:
		for _, s := range w.sessions {
			if s.silence++; s.silence > s.patience {
				w.close(s, "")
			}
		}
	case *actor.Terminated:
		for _, s := range w.sessions {
			if s.Coordinator == m.Who.GetAddress() {
				w.close(s, "")
			}
		}
	case Opened:
		if s := w.find(m.Session); s != nil && !s.closing {
			w.check(s, m)
		}
	case Produced:
		if s := w.find(m.Session); s != nil && !s.closing {
			w.report(s, &wire.Report{Body: &wire.Report_Results{Results: &wire.Results{First: int64(m.First), Results: m.Results}}})
		}
	case Closed:
		if s := w.find(m.Session); s != nil {
			w.forget(s, m.Err)
		}
	}
}

func (w *Worker) find(id Session) *session {
	if i := slices.IndexFunc(w.sessions, func(s *session) bool { return s.Session == id }); i >= 0 {
		return w.sessions[i]
	}
	return nil
}

func (w *Worker) obey(order *wire.Order) {
	id := Session{order.Coordinator, order.Job, order.Epoch}
	s := w.find(id)
	if s == nil {
		w.join(&session{Session: id, coordinator: coordinatorAt(id.Coordinator)}, order.GetJoin())
		return
	}
	inOrder := order.Sequence == s.heard
	s.heard, s.silence = s.heard+1, 0
	switch assign := order.GetAssign(); {
	case s.closing:
	case !inOrder || order.GetLeave() != nil:
		w.close(s, "")
	case assign == nil:
		w.report(s, &wire.Report{})
	case assign.First < 0 || assign.First >= assign.End || assign.End > s.items:
		w.close(s, fmt.Sprintf("items %d to %d are not among the job's %d", assign.First, assign.End, s.items))
	default:
		w.driver.Assign(id, Span{int(assign.First), int(assign.End)})
	}
}

// join answers an order of a session that the worker does not have.
func (w *Worker) join(s *session, join *wire.Join) {
	switch {
	case join == nil:
		w.reportLeft(s)
	case len(w.sessions) >= maxSessions:
		s.refusal = fmt.Sprintf("it has %d jobs already", maxSessions)
		w.reportLeft(s)
	default:
		s.items, s.fingerprint, s.patience, s.heard = join.Items, join.Fingerprint, join.Patience, 1
		w.sessions = append(w.sessions, s)
		w.out.Watch(s.coordinator)
		w.driver.Open(s.Session, join.Description)
	}
}

func (w *Worker) check(s *session, found Opened) {
	if int64(found.Items) != s.items || found.Fingerprint != s.fingerprint {
		w.close(s, fmt.Sprintf("it sees another data set: %d items (%s), where the coordinator sees %d (%s)",
			found.Items, found.Fingerprint, s.items, s.fingerprint))
		return
	}
	w.report(s, &wire.Report{Body: &wire.Report_Ready{Ready: &wire.Ready{Depth: int64(found.Depth)}}})
}

func (w *Worker) close(s *session, refusal string) {
	if !s.closing {
		s.closing, s.refusal = true, refusal
		w.driver.Close(s.Session)
	}
}

func (w *Worker) forget(s *session, err error) {
	if err != nil && !s.closing {
		s.refusal = err.Error()
	}
	w.sessions = slices.DeleteFunc(w.sessions, func(other *session) bool { return other == s })
	w.reportLeft(s)
}

func (w *Worker) reportLeft(s *session) {
	w.report(s, &wire.Report{Body: &wire.Report_Left{Left: &wire.Left{Refusal: []byte(s.refusal)}}})
}

func (w *Worker) report(s *session, report *wire.Report) {
	report.Job, report.Epoch, report.Sequence = s.Job, s.Epoch, s.sent
	s.sent++
	w.out.Send(s.coordinator, report)
}
