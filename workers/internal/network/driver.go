package network

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/messages"
)

// Results are sent when their assignment is done, or sooner once they are this large or this old.
const (
	reportBytes = 1 << 20
	reportAge   = 20 * time.Millisecond
)

// A driver runs each session's task on a goroutine. Only the worker's actor calls it.
type driver struct {
	server   *Server
	sessions map[cluster.Session]*session
}

type session struct {
	id     cluster.Session
	server *Server
	abort  context.CancelCauseFunc

	// Every assignment is in both: waiting until the task takes it, and owed until its first result.
	waiting, owed *queue[cluster.Span]

	// The rest belongs to the task: what is left of its assignment, and the results not yet sent.
	current        cluster.Span
	unsent         [][]byte
	bytes, emitted int
	reported       time.Time
}

func (d *driver) Open(id cluster.Session, description []byte) {
	ctx, abort := context.WithCancelCause(d.server.node.life)
	s := &session{id: id, server: d.server, abort: abort, waiting: newQueue[cluster.Span](), owed: newQueue[cluster.Span]()}
	d.sessions[id] = s
	d.server.start(func() { s.serve(ctx, description) })
}

func (d *driver) Assign(id cluster.Session, span cluster.Span) {
	d.sessions[id].owed.put(span)
	d.sessions[id].waiting.put(span)
}

func (d *driver) Close(id cluster.Session) { d.sessions[id].abort(nil) }

func (s *session) serve(ctx context.Context, description []byte) {
	logger := s.server.logger.With("coordinator", s.id.Coordinator)
	logger.Info("job started")
	s.abort(s.run(ctx, description))
	err := context.Cause(ctx) // whichever came first: the task's error, or an abort
	if errors.Is(err, context.Canceled) {
		err = nil
	} else {
		logger.Warn("job refused", "cause", err)
	}
	logger.Info("job freed", "results", s.emitted)
	s.server.node.post(cluster.Closed{Session: s.id, Err: err})
}

func (s *session) run(ctx context.Context, description []byte) (err error) {
	defer messages.CatchPanic(&err)
	task, err := s.server.service(ctx, description)
	if err != nil {
		return err
	}
	if task.Close != nil {
		defer task.Close()
	}
	s.server.node.post(cluster.Opened{Session: s.id, Items: task.Items, Depth: task.Depth, Fingerprint: task.Fingerprint})
	if err := task.Run(ctx, s.waiting.take, s.emit); err != nil {
		return err
	}
	return errors.New("its task ended before the job did")
}

func (s *session) emit(result []byte) {
	if s.current.Len() == 0 {
		s.current, _ = s.owed.poll()
	}
	switch {
	case s.current.Len() == 0:
		panic("a task gave more results than it had items")
	case len(result) > MaxBytes:
		panic(fmt.Sprintf("the result of item %d has %d bytes, and the limit is %d", s.current.First, len(result), MaxBytes))
	}
	s.unsent, s.bytes = append(s.unsent, result), s.bytes+len(result)
	s.current.First++
	s.emitted++
	if s.current.Len() == 0 || s.bytes >= reportBytes || time.Since(s.reported) >= reportAge {
		s.server.node.post(cluster.Produced{Session: s.id, First: s.current.First - len(s.unsent), Results: s.unsent})
		s.unsent, s.bytes, s.reported = nil, 0, time.Now()
	}
}
