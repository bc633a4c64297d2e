// Package trace writes a timeline of actors, queues and leases in the JSON format that Perfetto opens.
package trace

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/messages"
)

// The groups of tracks, which the format calls processes.
const (
	actorsGroup = iota + 1
	queuesGroup
	leasesGroup
)

// A Recorder watches the messages of actors.
type Recorder struct {
	mutex   sync.Mutex
	clock   messages.Clock
	devices []string
	out     *bufio.Writer

	tracks    map[string]int
	submitted map[piece]submission
	leases    map[messages.LeaseID]holding
}

type piece struct {
	run    messages.RunID
	number int
}

type submission struct{ device, kernels string }

type holding struct {
	name string
	run  messages.RunID
}

type event struct {
	Phase    string         `json:"ph"`
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Group    int            `json:"pid"`
	Track    int            `json:"tid"`
	ID       uint64         `json:"id,omitempty"`
	Start    float64        `json:"ts"`
	Length   float64        `json:"dur,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

// New starts a timeline of a system with the named devices.
func New(out io.Writer, clock messages.Clock, devices []string) *Recorder {
	r := &Recorder{
		clock: clock, devices: devices, out: bufio.NewWriterSize(out, 1<<20),
		tracks: map[string]int{}, submitted: map[piece]submission{}, leases: map[messages.LeaseID]holding{},
	}
	// A bufio.Writer keeps its first error, and Close reports it.
	_, _ = r.out.WriteString(`{"otherData":{"format":"baton-trace","version":1},"traceEvents":[` + "\n" +
		`{"ph":"M","name":"process_name","pid":1,"args":{"name":"actors"}}`)
	r.write(event{Phase: "M", Name: "process_name", Group: queuesGroup, Args: map[string]any{"name": "queues"}})
	r.write(event{Phase: "M", Name: "process_name", Group: leasesGroup, Args: map[string]any{"name": "leases"}})
	return r
}

// Close ends the timeline, once the actors have stopped.
func (r *Recorder) Close() error {
	_, _ = r.out.WriteString("\n]}\n")
	return r.out.Flush()
}

// Watch returns the middleware that records the actor of that name.
func (r *Recorder) Watch(name string) actor.ReceiverMiddleware {
	return func(next actor.ReceiverFunc) actor.ReceiverFunc {
		return func(ctx actor.ReceiverContext, envelope *actor.MessageEnvelope) {
			r.observe(name, envelope.Message)
			start := r.clock()
			next(ctx, envelope)
			end := r.clock()
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.span(actorsGroup, name, MessageName(envelope.Message), start, end, nil)
		}
	}
}

// MessageName returns the bare name of a message's type.
func MessageName(message any) string {
	kind := reflect.TypeOf(message)
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	name, _, _ := strings.Cut(kind.Name(), "[")
	return name
}

func (r *Recorder) observe(receiver string, message any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch m := message.(type) {
	case *messages.Submit:
		var kernels []string
		for _, launch := range m.Work.Launches {
			kernels = append(kernels, launch.Kernel.Name)
		}
		r.submitted[piece{m.Run, m.Lane}] = submission{receiver, strings.Join(kernels, ", ")}
	case *messages.Completed:
		work := r.submitted[piece{m.Run, m.Lane}]
		r.span(queuesGroup, fmt.Sprintf("%s queue %d", work.device, m.Queue), work.kernels, m.Start, m.End, map[string]any{
			"run": m.Run.String(), "upload_us": micros(m.Upload), "kernels_us": micros(m.Kernels), "readback_us": micros(m.Readback),
		})
	case *messages.Granted:
		for _, lease := range m.Leases {
			r.beginLease(m.Run, lease)
		}
	case *messages.Settle:
		for _, id := range m.Leases {
			r.endLease(id)
		}
	case *messages.Return:
		r.endLease(m.Lease)
	case *messages.EndRun:
		r.endRun(m)
	}
}

func (r *Recorder) beginLease(run messages.RunID, lease messages.Lease) {
	name := "borrow on " + r.devices[lease.Device]
	if lease.Owned {
		name = "own on " + r.devices[lease.Device]
	}
	r.leases[lease.ID] = holding{name, run}
	r.write(event{
		Phase: "b", Name: name, Category: "lease", Group: leasesGroup, ID: uint64(lease.ID), Start: micros(r.clock()),
		Args: map[string]any{"run": run.String(), "bytes": lease.Memory.Size},
	})
}

func (r *Recorder) endLease(id messages.LeaseID) {
	if held, ok := r.leases[id]; ok {
		delete(r.leases, id)
		r.write(event{Phase: "e", Name: held.name, Category: "lease", Group: leasesGroup, ID: uint64(id), Start: micros(r.clock())})
	}
}

func (r *Recorder) endRun(m *messages.EndRun) {
	for id, held := range r.leases {
		if held.run == m.Run && id != m.Keep && !slices.Contains(m.KeepMore, id) {
			r.endLease(id)
		}
	}
	for key := range r.submitted {
		if key.run == m.Run {
			delete(r.submitted, key)
		}
	}
}

func (r *Recorder) span(group int, track, name string, start, end time.Duration, args map[string]any) {
	id, known := r.tracks[track]
	if !known {
		id = len(r.tracks) + 1
		r.tracks[track] = id
		r.write(event{Phase: "M", Name: "thread_name", Group: group, Track: id, Args: map[string]any{"name": track}})
	}
	r.write(event{Phase: "X", Name: name, Group: group, Track: id, Start: micros(start), Length: micros(end - start), Args: args})
}

func (r *Recorder) write(e event) {
	line, _ := json.Marshal(e) // strings and finite numbers cannot fail
	_, _ = r.out.WriteString(",\n")
	_, _ = r.out.Write(line)
}

func micros(d time.Duration) float64 {
	return float64(d) / float64(time.Microsecond)
}
