package messages

import "time"

// Acquire asks the cache manager for leases: all of them, or none. The answer is Granted, Cached
// or Denied, once the request's turn has come. A run has one request at a time.
type Acquire struct {
	Run     RunID
	ReplyTo Address

	// Needs names no copy of an entry twice. The outputs among them are made together, or not at all.
	Needs []Need

	// Job is the same for the runs whose results one consumer takes in order.
	Job uint64

	// Reserve, in a run's first request, is the most host memory that the run will ever hold.
	Reserve int64

	// Cache keeps the output after its last consumer, until its memory is needed.
	Cache bool

	// Realtime keeps the device buffers and the pinning of an entry that the output replaces.
	Realtime bool

	// Answer, if set, is memory that the cache manager may use for Granted.
	Answer *Granted
}

// Granted carries a lease for each need, in order.
type Granted struct {
	Run    RunID
	Leases []Lease

	// Uploads fill the borrowed copies that were not on the device. They precede any use of them.
	Uploads []Upload

	// Allocating and Fetching are the driver time spent on buffers, and on bringing inputs to the host.
	Allocating, Fetching time.Duration
}

// An Upload is a transfer from the host or a peer, which the device that it goes to must carry out.
type Upload struct {
	Device DeviceID
	Transfer
}

// Cached says that the output exists already. The run now retains it, and holds no lease.
type Cached struct {
	Run   RunID
	Value any // what its maker gave to Settle
}

// Denied says that waiting would not help.
type Denied struct {
	Run   RunID
	Cause *Shortfall
	Key   Key // the input that is lost
}

// Lookup asks whether an entry exists, before its inputs are computed. The answer is Cached, or
// Denied for InputLost.
type Lookup struct {
	Run     RunID
	ReplyTo Address
	Key     Key

	// More names the other outputs of the same step, which must exist too.
	More []Key
}

// Settle returns leases, after all work on them has drained.
type Settle struct {
	Run    RunID
	Leases []LeaseID

	// Publish makes the output and the uploaded copies valid, and has the run retain the output.
	// Otherwise they are discarded.
	Publish bool

	// Value is kept with the output. Used, if set, is how much of the output copies must move.
	Value any
	Used  int64

	// UsedOf is nil, or holds for each lease 0, or what stands for Used in its entry.
	UsedOf []int64
}

// Release says that a run has no more use for entries that it retains.
type Release struct {
	Run  RunID
	Keys []Key

	// Final says that it will ask for nothing more, and that its leases are for its consumer. It gives
	// up all that it retains, and all of its reservation that those leases do not take.
	Final bool
}

// Forget says that cached or lasting entries are no longer worth keeping. They go once no run needs them.
type Forget struct{ Keys []Key }

// EndRun takes back all that a run holds, after its queues have drained. The answer is RunEnded.
type EndRun struct {
	Run     RunID
	ReplyTo Address

	// Keep is a lease that went to the caller with the result. It outlives the run, until Return.
	// So do those of KeepMore.
	Keep     LeaseID
	KeepMore []LeaseID
}

// RunEnded says that nothing refers to the run or its input any more.
type RunEnded struct{ Run RunID }

// Return gives back the lease that came with a result.
type Return struct{ Lease LeaseID }

// SetBudget changes a GPU's budget. Buffers in use go when they are returned.
type SetBudget struct {
	Device DeviceID
	Bytes  int64
}

// Register page-locks the caller's memory for every GPU, or with Undo unlocks it.
// The answer is Usage.
type Register struct {
	ReplyTo Address
	Data    []byte
	Undo    bool
}

// Flush frees every buffer that no run needs. The answer is Usage, once the drivers have done so.
type Flush struct {
	ReplyTo Address

	// Final, sent when no run is left, also unlocks all registered memory and frees the device
	// buffers that the caller keeps. Host buffers that it keeps stay readable.
	Final bool
}

// Inspect asks for Usage.
type Inspect struct{ ReplyTo Address }

// Usage reports on the memory of each device, the host first.
type Usage struct {
	Devices []DeviceUsage

	// Kept counts the results that the caller has not given back.
	Kept int

	// Err, in the answer to a Register, says which GPUs could not page-lock the memory. None then has.
	Err error
}

// DeviceUsage reports on one device's memory.
type DeviceUsage struct {
	Name               string
	Budget, Used, Peak int64
	Allocations        int
	Uploads, Downloads int // of entries and tables
}

// DeviceOut tells the cache manager that a device is lost or retired.
type DeviceOut struct {
	Device DeviceID
	Cause  *Shortfall
}
