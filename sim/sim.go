// Package sim runs Baton's production actors one message at a time, in an order drawn from a seed,
// on a virtual clock, with simulated devices that fail in every way that real ones do.
//
// Checkers watch every step: a buffer has one writer, no lease is used after its return, nothing is
// freed under running work, budgets are kept, pixels equal those of a run without faults, every run
// has exactly one outcome, and nothing is left at the end. [Test] puts your own modules through it,
// and is all that most users need.
package sim

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Simulator runs scenarios, one at a time, on one actor system.
type Simulator struct {
	system *actor.ActorSystem
}

// New makes a simulator.
func New() *Simulator {
	return &Simulator{actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		actor.WithDeadLetterThrottleInterval(time.Microsecond),
	)}
}

// Run plays a scenario and records its trace. The same scenario always has the same outcome.
func (s *Simulator) Run(scenario *Scenario) *Outcome {
	return s.run(scenario, true)
}

func (s *Simulator) run(scenario *Scenario, recording bool) *Outcome {
	t := &trial{Scenario: scenario, outcome: &Outcome{Tally: newTally(), recording: recording}}
	t.run(s.system)
	return t.outcome
}

// A Failure is a seed whose run a checker refused.
type Failure struct {
	Seed uint64
	Err  error

	// Shrunk is the simplest failing scenario that was found from it, and ShrunkErr is how that fails.
	Shrunk    *Scenario
	ShrunkErr error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d: %v\n\nA shrunk scenario, in which %v:\n\n%v", f.Seed, f.Err, f.ShrunkErr, f.Shrunk)
}

func (f *Failure) Unwrap() error { return f.Err }

// Search runs the scenarios of so many seeds from the first on, on so many goroutines. Its error is
// the context's, or the *[Failure] of the lowest seed that fails.
func Search(ctx context.Context, first uint64, runs, workers int) (Tally, error) {
	return search(ctx, first, runs, workers, nil)
}

func search(ctx context.Context, first uint64, runs, workers int, subject *Subject) (Tally, error) {
	var (
		next    atomic.Int64
		mutex   sync.Mutex
		failure *Failure
		group   sync.WaitGroup
	)
	total := newTally()
	for range max(workers, 1) {
		group.Go(func() {
			s := New()
			for n := next.Add(1) - 1; n < int64(runs) && ctx.Err() == nil; n = next.Add(1) - 1 {
				seed := first + uint64(n)
				outcome := s.run(draw(seed, subject), false)
				mutex.Lock()
				total.add(outcome.Tally)
				if outcome.Err != nil && (failure == nil || seed < failure.Seed) {
					failure = &Failure{Seed: seed, Err: outcome.Err}
					next.Store(int64(runs))
				}
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	if failure == nil {
		return total, ctx.Err()
	}
	s := New()
	failure.Shrunk = s.shrink(draw(failure.Seed, subject))
	failure.ShrunkErr = s.run(failure.Shrunk, false).Err
	return total, failure
}

// A Subject is a graph of your own, with small input for it.
type Subject struct {
	Graph []modules.Module

	// Input makes a new batch with an Image and a Fill, and so are any Others. The same number gives the same content.
	Input func(number int) *messages.Batch

	// Runs defaults to 200.
	Runs int
}

func (s *Subject) workload() workload {
	return workload{graph: s.Graph, others: slices.Sorted(maps.Keys(s.Input(0).Others)), batch: func(sequence int, _ string) *messages.Batch { return s.Input(sequence) }}
}

// Test runs a graph under seeded budgets, faults, aborts and orders of messages. It fails the test,
// a *testing.T, if the graph cannot be computed, if any route gives other pixels or values than a
// plain run on the CPU, or if a kernel writes to an input or relies on what a buffer held before.
func Test(t interface {
	Helper()
	Fatal(args ...any)
}, subject Subject,
) {
	t.Helper()
	if subject.Runs == 0 {
		subject.Runs = 200
	}
	graph, err := modules.NewGraph(1, subject.Graph...)
	if err == nil {
		err = solveBatch(graph, nil, subject.Input(0), nil).err
	}
	if err == nil {
		_, err = search(context.Background(), 1, subject.Runs, 1, &subject)
	}
	if err != nil {
		t.Fatal(err)
	}
}
