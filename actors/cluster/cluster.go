// Package cluster spreads a job over workers on many machines.
// Users do not need it: package workers is the way to many machines.
//
// A job is a range of items with a description, and a result is some bytes; this package reads
// neither. A [Coordinator] gives each [Worker] assignments that suit its measured speed, and
// delivers one result for each item, in order and in bounded memory, whatever becomes of the workers.
//
// Both are pure state machines, for which time passes as a [Tick]. Package network runs them on
// Proto.Actor's remote, and the simulator on a network that fails.
package cluster

import (
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/messages"
)

// The names of the two actors, each in an actor system of its own.
const (
	CoordinatorName = "coordinator"
	WorkerName      = "worker"
)

// TickInterval is the time between ticks, and so between heartbeats. Silence is counted in ticks, so
// a process that was itself frozen does not blame its peers when it wakes.
const TickInterval = 100 * time.Millisecond

// ErrNoWorkers ends a job that no worker is left to do.
var ErrNoWorkers = errors.New("no worker is left")

// A Job is the items from 0 up to Items.
type Job struct {
	// Description tells a worker what the items are and what to do with them.
	Description []byte
	Items       int

	// Fingerprint sums up the data set. A worker that finds another refuses the job.
	Fingerprint string
}

// A Span is the items from First up to but not including End.
type Span struct{ First, End int }

// Len returns the number of items.
func (s Span) Len() int { return s.End - s.First }

// A Tick tells a machine that [TickInterval] has passed.
type Tick struct{}

// An Outbox sends a machine's messages. Those to one address arrive in order, or not at all.
// The end of a watched address arrives as an *actor.Terminated, unless the network hides it.
type Outbox interface {
	messages.Outbox
	Watch(messages.Address)
	Unwatch(messages.Address)
}

func coordinatorAt(address string) messages.Address { return actor.NewPID(address, CoordinatorName) }

func ticksIn(duration time.Duration) int { return int((duration + TickInterval - 1) / TickInterval) }
