package messages

import "time"

// A BufferID names a buffer between the cache manager and the devices.
type BufferID uint64

// Alloc asks a device for a buffer. The answer is Allocated.
type Alloc struct {
	Buffer BufferID
	Bytes  int64
}

// Allocated answers Alloc.
type Allocated struct {
	Buffer BufferID
	Memory Memory
	Err    error
	Took   time.Duration
}

// Free gives a buffer back to its device. The answer is Freed.
type Free struct {
	Buffer BufferID
	Memory Memory
}

// Freed answers Free.
type Freed struct{ Buffer BufferID }

// Pin asks a GPU to page-lock a host buffer. The answer is Pinned.
type Pin struct {
	Buffer BufferID
	Host   []byte
}

// Pinned answers Pin. A buffer that could not be pinned still works.
type Pinned struct {
	Buffer BufferID
	Device DeviceID
	Err    error
	Took   time.Duration
}

// Unpin undoes Pin. The answer is Unpinned.
type Unpin struct {
	Buffer BufferID
	Host   []byte
}

// Unpinned answers Unpin.
type Unpinned struct{ Buffer BufferID }

// Copy asks a GPU to bring an entry to the host buffer named. The answer is Copied.
type Copy struct {
	Buffer   BufferID
	Transfer Transfer
}

// Copied answers Copy.
type Copied struct {
	Buffer BufferID
	Err    error
	Took   time.Duration
}

// Submit lends a step's leases to a device for one piece of work.
// The one answer is Completed or Failed, and comes only once that work has drained.
type Submit struct {
	Run     RunID
	ReplyTo Address
	Lane    int // tells apart the tiles that a step has in flight
	Leases  []LeaseID
	Work    Work
}

// Completed answers Submit.
type Completed struct {
	Run  RunID
	Lane int
	Timings

	// Queue had the work from Start to End. Busy is the part of that for which the device was
	// not also busy with work that ended earlier.
	Queue            int
	Start, End, Busy time.Duration
}

// Failed answers Submit. The reason is DeviceLost or DeviceRetired if the device failed for good.
type Failed struct {
	Run   RunID
	Lane  int
	Cause *Shortfall
}

// Drain has a device drop a run's waiting work and cut short what has begun. The answer is Drained.
type Drain struct {
	Run     RunID
	ReplyTo Address
}

// Drained says that the device no longer touches any buffer for the run.
type Drained struct{ Run RunID }
