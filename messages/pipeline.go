package messages

import (
	"image"
	"slices"
	"time"
)

// A Kind says how a pipeline treats what it computes.
type Kind uint8

// The kinds of pipeline. All but the first share one cache of results, and let a newer job abort
// an older one.
const (
	Streaming   Kind = iota // an output is recycled after its last consumer
	Interactive             // outputs stay cached, by key
	Preview                 // as Interactive, and a module may decline the GPU
	Realtime                // as Interactive, and new input reuses the old one's pinned and device buffers
)

func (k Kind) String() string {
	return [...]string{"streaming", "interactive", "preview", "realtime"}[k]
}

// A Delivery says where the caller wants to borrow a graph's last picture.
type Delivery uint8

// The deliveries.
const (
	NoOutput      Delivery = iota
	OutputOnHost           // read back if need be
	OutputInPlace          // on the device that made it
)

// Open starts a job: the batches of one client, through one graph. The client's address names the
// job. G is the type of graphs, which a lower package defines. The answer is Credit.
type Open[G any] struct {
	Client Address
	Graph  G
	Output Delivery

	// Lend names more outputs to borrow, as "node" or "node.output": where they lie if InPlace is set
	// or Output says so, and else on the host.
	Lend    []string
	InPlace bool

	// Settings comes back with each result that this graph makes.
	Settings any

	// Fixed keeps the job to its graph when the pipeline is given other settings.
	Fixed bool

	// Region is the part of the last picture to compute. Empty means all.
	Region image.Rectangle
}

// Credit lets a client announce so many batches, of about so many pixels. Each Finished allows one more.
type Credit struct {
	Batches, Pixels int

	// SeriesEnds says that the graph must be told where each series ends.
	SeriesEnds bool
}

// Announce starts a run.
type Announce struct {
	Client Address
	Batch  *Batch

	// Shape lets the pipeline reuse its plans, unless it is nil. So does that of Filled.
	Shape any

	// Channel tells apart the parts of a series that take turns.
	Channel string

	// Position counts the frames of that channel's series before these, if a module concludes series.
	Position int

	// EndsSeries says that the batch has no frames, and stands for the end of that channel's series.
	EndsSeries bool
}

// Fill lends a client the buffer for a batch. It always answers Filled, also after an abort.
type Fill struct {
	Run   RunID
	Batch *Batch
	Lease Lease

	// Region is what a batch that is a Tile must write.
	Region image.Rectangle
}

// Filled answers Fill. Faults is nil, or holds each frame's error. Err fails them all.
type Filled struct {
	Run    RunID
	Faults []error
	Err    error
	Took   time.Duration
	Shape  any
}

// Deliver carries the outcome of a run. Runs are delivered in the order of their announcement.
// The client answers Consumed, and gives any lease to the cache manager by Return.
type Deliver struct {
	Run   RunID
	Batch *Batch
	Input Image

	// Err fails all frames. Faults is nil, or holds each frame's error from the source.
	Err    error
	Faults []error

	// Measures holds every result of every step, in the order of the graph. Values holds, by position
	// in the graph, nil or the values of the step's first.
	Measures []Measure
	Values   [][]any
	Reports  []Report

	// Filling is the time that the source took, and Fetching that of reading the last picture back.
	Filling, Fetching time.Duration

	// Lease holds the last picture, which Output describes, if the job asked for it and Err is nil.
	Output Image
	Lease  Lease

	// Loans holds all that is lent, that picture too. Two may share a lease.
	Loans []Loan

	// Settings and Version are those of the graph that made it.
	Settings any
	Version  int

	EndsSeries bool
}

// A Loan is an output that the caller borrows.
type Loan struct {
	Name  string // empty for the last picture
	Image Image
	Lease Lease

	// Frames is nil, or the positions in the batch of the frames that it holds.
	Frames []int
}

// A Measure is one result of a step.
type Measure struct {
	// Node names the node, and Step is the position in the graph of that part of it.
	Node string
	Step int

	// Values has one for each frame that the step ran on. Frames holds their positions in the batch,
	// or is nil if that was all.
	Values []any
	Frames []int
}

// Of returns the value of the frame at a position in the batch, if the step ran on it.
func (m *Measure) Of(frame int) (value any, ok bool) {
	if m.Frames != nil {
		frame = slices.Index(m.Frames, frame)
	}
	if frame < 0 || frame >= len(m.Values) {
		return nil, false
	}
	return m.Values[frame], true
}

// Consumed answers Deliver.
type Consumed struct{ Run RunID }

// Finished says that the engine is done with a batch, delivered or not.
type Finished struct{ Batch *Batch }

// End says that a client will announce no more. The answer is Closed, after the last Finished.
type End struct{ Client Address }

// Kill is the killswitch. Nothing of the job starts or is delivered after it.
// The client still sends End.
type Kill struct {
	Client Address
	Cause  error
}

// Killed tells a client that its job was killed, so that it stops announcing and sends End.
type Killed struct{ Cause error }

// Closed is a job's last message. Err is the cause of its killing, if any.
type Closed struct{ Err error }

// Shutdown kills a pipeline's jobs and refuses new ones. The answer is Idle.
type Shutdown struct {
	ReplyTo Address
	Cause   error
}

// Idle says that a pipeline has no job left, and may be stopped.
type Idle struct{}

// Process asks a module actor for one step. S is the type of a graph's stages.
// The answer is Processed, unless the actor panics or is sent Abort.
type Process[S any] struct {
	Run    RunID
	Stage  S
	Inputs []Key
	Output Key
	Device DeviceID
	Kind   Kind

	// Helpers are the other GPUs in use, which take a share of any tiles.
	Helpers []DeviceID

	// Cache keeps the output after its last consumer.
	Cache bool

	// Room is the host memory that the run reserved for this step's scratch.
	Room int64

	// Route is the way to try first, as the pipeline's planner made it. It may take in later steps.
	Route any
}

// Processed ends a step. It holds no lease any more.
type Processed struct {
	Run    RunID
	Report Report
	Err    error

	// Measures holds the step's results, and Values the values of the first.
	Measures []Measure
	Values   []any

	// Chained tells of the later steps that ran together with this one. Unchained says that they were
	// meant to, and that their work failed or did not fit.
	Chained   []Processed
	Unchained bool

	// State is the size of the state that the step left, if it did.
	State int64

	// Next is the module that takes the job's next batch in this one's place, or nil.
	Next any

	// Lost names an input to compute again before the step is retried.
	Lost Key
}

// Abort has a module actor forget a run. The answer is Aborted, after which it sends nothing for it.
type Abort struct{ Run RunID }

// Aborted answers Abort.
type Aborted struct{ Run RunID }

// A Report says how one step went.
type Report struct {
	Node   string
	Step   int // its position in the graph
	Inputs []Image
	Output Image

	// Device is where the step ran, with any conversion and blend. It is empty if it did not succeed.
	Device string

	// Tiles is 0 if the step ran whole. Cached says that it did not have to run.
	Tiles  int
	Cached bool

	// Helpers names the other GPUs that computed tiles.
	Helpers []string

	// Fallback is the notice of why the step ran on the CPU and not on the GPU that it was given.
	// It is nil where the module has no kernel for that GPU, or declined it.
	Fallback *Shortfall

	// Waiting is the time spent in line for leases and queues. Readback includes the inputs that
	// had to come to the host for this step. Of steps that a GPU ran together, each has its own
	// Kernels, and the first has all the other times.
	Waiting, Allocating time.Duration
	Timings

	// Busy is the device time that the step had to itself.
	Busy time.Duration
}
