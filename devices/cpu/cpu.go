// Package cpu is the driver of the host's processor. Its memory serves every other device too.
// Users do not need it: every system opens one.
package cpu

import (
	"fmt"
	"runtime"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/internal/base"
	"github.com/pixelbaton/baton/devices/internal/transfer"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// pieceBytes is the most that one thread clears or copies at a time.
const pieceBytes = 1 << 20

type processor struct {
	mappings
	pool *pool
}

// Open returns a driver that computes on at most the given number of threads, or with 0 on
// GOMAXPROCS of them. It has a queue for each thread.
func Open(threads int) devices.Driver {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	memory := availableMemory(rootFS())
	info := messages.DeviceInfo{
		Name: "cpu", Model: model(rootFS()),
		Target: kernels.Target{Backend: kernels.CPU, Units: threads},
		Memory: memory, MaxBuffer: memory, Queues: threads,
	}
	return base.New(info, &processor{mappings: mappings{}, pool: newPool(threads)})
}

func (*processor) Pin([]byte) error { return nil }

func (*processor) Unpin([]byte) {}

func (p *processor) Start(job *base.Job) {
	p.pool.start(func() {
		r := run{job: job, pool: p.pool}
		job.Finish(r.all())
	})
}

// Close leaves mapped what was never freed, as a program may still be reading a result there.
func (p *processor) Close() error {
	p.pool.close()
	return nil
}

// A run is a job on its way through the pool.
type run struct {
	job  *base.Job
	pool *pool
	stop firstError
}

func (r *run) all() (timings messages.Timings, err error) {
	work, last := r.job.Work, time.Now()
	lap := func() time.Duration {
		began := last
		last = time.Now()
		return last.Sub(began)
	}
	each(r, work.Clears, r.clear)
	each(r, work.Uploads, r.copy)
	timings.Upload = lap()
	for part, launches := range r.job.Parts() {
		var took time.Duration
		if len(launches) > 0 {
			each(r, launches, r.launch)
			took = lap()
		}
		if timings.Kernels += took; part != nil {
			part.Kernels = took
		}
	}
	each(r, work.Readbacks, r.copy)
	timings.Readback = lap()
	return timings, r.stop.get()
}

func each[T any](r *run, items []T, do func(T)) {
	for _, item := range items {
		r.attempt(func() { do(item) })
	}
}

// attempt calls a part of the job, unless the job has failed or been cancelled. The first error
// stands, since a kernel whose ranges were skipped may go on to fail in any way.
func (r *run) attempt(part func()) {
	if r.stop.get() != nil {
		return
	}
	err := r.job.Skip()
	defer func() { r.stop.set(err) }()
	defer messages.CatchPanic(&err)
	if err == nil {
		part()
	}
}

func (r *run) parallel(n int, work func(from, to int)) {
	r.pool.parallel(n, func(from, to int) {
		r.attempt(func() { work(from, to) })
	})
}

func (r *run) clear(memory messages.Memory) {
	data := memory.Bytes()
	r.parallel(kernels.GroupsFor(len(data), pieceBytes), func(from, to int) {
		clear(data[from*pieceBytes : min(to*pieceBytes, len(data))])
	})
}

func (r *run) copy(t messages.Transfer) {
	if transfer.Empty(t) {
		return
	}
	t = transfer.Flatten(t)
	t.From = messages.HostMemory(t.From.Bytes()) // so that one thread, not all, waits for a table
	r.parallel(transfer.Pieces(t, pieceBytes), func(from, to int) {
		for index := from; index < to; index++ {
			transfer.Copy(transfer.Piece(t, pieceBytes, index))
		}
	})
}

func (r *run) launch(launch messages.Launch) {
	buffers := make([][]byte, len(launch.Buffers))
	for i, memory := range launch.Buffers {
		if memory.Size > 0 {
			buffers[i] = memory.Bytes()[:memory.Size:memory.Size]
		}
	}
	if err := launch.Kernel.Go(kernels.Call{Params: launch.Params, Buffers: buffers, Parallel: r.parallel}); err != nil {
		r.stop.set(fmt.Errorf("kernel %s: %w", launch.Kernel.Name, err))
	}
}
