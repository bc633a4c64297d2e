package baton

import (
	"context"
	"errors"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/formats"
)

// A Delivery is the message that brings a result to the caller's actor.
type Delivery struct {
	*Result

	// Done asks for the next result, and ends the loan of this one's output unless it was kept.
	// Until then the stream holds back, so a slow actor's mailbox never grows.
	Done func()
}

// StreamEnded is the last message of a stream. Err says why it ended before its source did.
type StreamEnded struct{ Err error }

// StreamTo is [Pipeline.Stream] for an actor of the system given to [WithActorSystem]. It returns at
// once, and sends the actor a *[Delivery] for each frame and then *[StreamEnded]. Ending the
// context aborts the stream, and so does stopping the actor.
func (p *Pipeline) StreamTo(ctx context.Context, to *actor.PID, source formats.Source, options ...StreamOption) error {
	s := p.handle.system
	process, found := s.actors.ProcessRegistry.Get(to)
	if !found || to.Address != s.actors.Address() {
		return errors.New("the actor is not running in the actor system given to WithActorSystem")
	}
	return s.whileOpen(func() {
		s.forwarding.Go(func() {
			alive, terminate := context.WithCancel(context.Background())
			defer terminate()
			watcher, hangUp := s.listen(func(any) { terminate() })
			defer hangUp()
			process.SendSystemMessage(to, &actor.Watch{Watcher: watcher})
			defer process.SendSystemMessage(to, &actor.Unwatch{Watcher: watcher})
			ctx, abort := context.WithCancel(ctx)
			defer abort()
			defer context.AfterFunc(alive, abort)()

			err := p.run(ctx, source, options, func(ctx context.Context, result *Result) bool {
				s.forward(ctx, alive, to, result)
				return true
			})
			s.actors.Root.Send(to, &StreamEnded{Err: err})
		})
	})
}

// forward sends a result, and waits until the actor is done with it or the job is killed. The
// message has its own hold on the output, which outlasts the job but not the actor.
func (s *System) forward(job, alive context.Context, to *actor.PID, result *Result) {
	taken := make(chan struct{})
	result.loan.hold()
	done := sync.OnceFunc(func() {
		result.loan.drop()
		close(taken)
	})
	s.actors.Root.Send(to, &Delivery{Result: result, Done: done})
	select {
	case <-taken:
	case <-job.Done():
		if alive.Err() != nil {
			done()
		}
	}
}
