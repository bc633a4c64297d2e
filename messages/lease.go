package messages

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// An Address is where an actor receives messages.
type Address = *actor.PID

// An Outbox takes the messages that a state machine sends.
type Outbox interface {
	Send(to Address, message any)
}

// A Clock tells the time since its system started. It is read only to stamp reports.
type Clock func() time.Duration

// A DeviceID numbers the devices of a system.
type DeviceID int

// Host is the CPU, and the memory that all devices copy from and to.
const Host DeviceID = 0

// A RunID names one pass of a batch through a pipeline. It is unique in its system.
type RunID uint64

// Runs are numbered within their pipeline, which takes the upper bits.
const runBits = 40

// NewRunID returns the name of a pipeline's nth run.
func NewRunID(pipeline, n int) RunID {
	return RunID(pipeline)<<runBits | RunID(n)
}

// Precedes reports whether a run was started before another by the same pipeline.
func (r RunID) Precedes(other RunID) bool {
	return r>>runBits == other>>runBits && r < other
}

func (r RunID) String() string {
	return fmt.Sprintf("%d.%d", uint64(r>>runBits), uint64(r&(1<<runBits-1)))
}

// A LeaseID names a lease. It is never used twice, and never 0.
type LeaseID uint64

// A Lease is the right to use one buffer. Sending a lease gives it up.
type Lease struct {
	ID     LeaseID
	Device DeviceID
	Key    Key // zero for scratch
	Memory Memory

	// Owned says that the holder is the only one and may write. Otherwise it may only read.
	Owned bool
}

// A NeedKind says what a lease is wanted for.
type NeedKind uint8

// The kinds of need.
const (
	NeedInput   NeedKind = iota // borrow an entry's copy
	NeedTable                   // borrow a table's copy
	NeedOutput                  // own the first copy of a new entry
	NeedScratch                 // own a buffer that belongs to no entry
)

func (k NeedKind) String() string {
	return [...]string{"input", "table", "output", "scratch"}[k]
}

// A Need asks for one lease.
type Need struct {
	Kind   NeedKind
	Device DeviceID
	Key    Key
	Bytes  int64 // of an output or scratch
	Table  *Table

	// Pin asks for a host buffer that is page-locked for every GPU.
	Pin bool

	// Lasting keeps an output's copy on the host beyond its run, until Forget.
	Lasting bool

	// External is the caller's memory, to stand as the first copy of an output. No budget counts it.
	External *Memory

	// Replaces names an entry that this output on the host supersedes. If nobody uses that entry,
	// its host buffer is written again and its device copies become stale.
	Replaces Key
}

// Footprint returns what a buffer of the given size takes from a budget. Sizes are rounded up, by
// at most an eighth beyond the first 2 KiB, so that a pooled buffer serves similar needs.
func Footprint(bytes int64) int64 {
	step := max(int64(1)<<max(bits.Len64(uint64(bytes))-4, 0), 256)
	return (bytes + step - 1) / step * step
}
