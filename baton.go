// Package baton runs image pipelines on GPUs and CPUs.
//
//	sys, err := baton.Start()
//	defer sys.Close()
//	pipe, err := sys.Pipeline(detector.Preprocess{}, detector.Spots{})
//	for result, err := range pipe.Stream(ctx, source) { … }
//
// Every module, device and cache manager is an actor, and a buffer changes hands only by message.
// This package and those of the modules and formats are all that most programs need.
// The package prints nothing and keeps no global state.
package baton

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/internal/tiling"
	"github.com/pixelbaton/baton/internal/trace"
	"github.com/pixelbaton/baton/messages"
)

// Errors to test for with errors.Is. A run that lacks memory fails with a *[Shortfall], and one whose
// module panics with a *[PanicError].
var (
	ErrMissing    = messages.ErrMissing  // a frame has no data
	ErrDamaged    = messages.ErrDamaged  // a frame's data does not decode
	ErrSuperseded = actors.ErrSuperseded // an editor was given a newer request
	ErrClosed     = errors.New("the pipeline or its system is closed")
	ErrDropped    = fmt.Errorf("%w: dropped, as the pipeline was full", ErrMissing)
	ErrDeviceName = errors.New("not a device name")
)

// Types of the protocol that programs meet.
type (
	Shortfall  = messages.Shortfall
	PanicError = messages.PanicError
	Report     = messages.Report
	Usage      = messages.DeviceUsage
)

// A System is a set of devices and their cache manager. It is safe for concurrent use.
type System struct {
	actors     *actor.ActorSystem
	engine     *actors.Engine
	config     actors.Config
	tileLimits tiling.Limits
	threads    threads
	recorder   *trace.Recorder
	logger     *slog.Logger
	warnings   []error
	warned     warnedSettings

	// sharedBytes counts the outputs that [Result.Share] holds.
	sharedBytes atomic.Int64

	// health ends, with the cause, if the engine itself fails.
	health context.Context

	// mutex is held for reading while a message that awaits an answer is sent, so that none is sent after Close.
	mutex     sync.RWMutex
	closed    bool
	spawned   int
	pipelines map[*handle]struct{}
	close     func() error

	// forwarding counts the goroutines of StreamTo.
	forwarding sync.WaitGroup
}

// Start opens the devices and starts their actors.
func Start(options ...Option) (*System, error) {
	settings := defaultSettings()
	for _, option := range options {
		option(&settings)
	}
	devices, err := settings.openDevices()
	if err != nil {
		return nil, err
	}
	s := &System{
		actors: settings.actors, logger: settings.logger, warnings: settings.warnings,
		pipelines: map[*handle]struct{}{},
	}
	s.close = sync.OnceValue(s.shutDown)
	if s.actors == nil {
		s.actors = actor.NewActorSystem(
			actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
			actor.WithDeadLetterThrottleInterval(time.Microsecond), // its timer is a goroutine that would outlive Close
		)
	}
	s.threads.start(s.actors.Root, spreads(len(devices)-1))
	health, fail := context.WithCancelCause(context.Background())
	started := time.Now()
	s.health = health
	s.config = actors.Config{
		Devices: devices, Props: s.props, Generations: generations, Outbox: s.threads.outbox,
		Clock:  func() time.Duration { return time.Since(started) },
		Broken: func(err error) { fail(fmt.Errorf("internal fault in Baton: %w", err)) },
	}
	s.config.Window, s.config.BatchPixels = windowFor(devices)
	s.tileLimits = tileLimitsFor(devices, s.config.Window)
	if settings.trace != nil {
		s.recorder = trace.New(settings.trace, s.config.Clock, namesOf(devices))
	}
	s.engine = actors.Spawn(s.actors, s.config)
	return s, nil
}

func (s *System) props(name string) []actor.PropsOption {
	options := []actor.PropsOption{actor.WithMailbox(s.threads.mailbox(name))}
	if s.recorder != nil {
		options = append(options, actor.WithReceiverMiddleware(s.recorder.Watch(name)))
	}
	return options
}

// Close aborts what is running, frees every buffer and ends every goroutine. Pixels on the host that
// the caller has not released stay readable, and are reported as an error.
func (s *System) Close() error {
	return s.close()
}

func (s *System) shutDown() error {
	s.mutex.Lock()
	s.closed = true
	pipelines := slices.Collect(maps.Keys(s.pipelines))
	s.mutex.Unlock()
	var closing sync.WaitGroup
	for _, p := range pipelines {
		closing.Go(p.close)
	}
	closing.Wait()
	s.forwarding.Wait()

	var errs []error
	flushed := s.request(s.engine.Cache, func(replyTo messages.Address) any { return &messages.Flush{ReplyTo: replyTo, Final: true} })
	if usage, ok := flushed().(*messages.Usage); ok && usage.Kept > 0 {
		errs = append(errs, fmt.Errorf("%d borrowed results were never released", usage.Kept))
	}
	for _, address := range s.engine.Addresses() {
		s.actors.Root.Stop(address)
	}
	s.threads.Stop()
	for _, device := range s.config.Devices {
		errs = append(errs, device.Driver.Close())
	}
	if s.recorder != nil {
		errs = append(errs, s.recorder.Close())
	}
	return errors.Join(append(errs, context.Cause(s.health))...)
}

// whileOpen calls send unless the system is closed, and keeps it from closing meanwhile.
func (s *System) whileOpen(send func()) error {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	if s.closed {
		return ErrClosed
	}
	send()
	return nil
}
