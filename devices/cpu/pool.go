package cpu

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton/kernels"
)

// minRanges is how finely a loop is cut. An abort waits for the ranges that have begun, so a
// kernel that takes a second stops in a few milliseconds.
const minRanges = 256

// A pool runs jobs and their loops on one fixed set of workers. A worker with no job helps with the
// oldest loop, so one job alone has every thread, and many jobs never have more between them.
type pool struct {
	threads int
	workers sync.WaitGroup
	waiting atomic.Int32 // len(jobs), for helpers to read between ranges

	mutex   sync.Mutex
	changed sync.Cond
	jobs    []func()
	loops   []*loop
	closed  bool
}

type loop struct {
	n, step int
	work    func(from, to int)
	next    atomic.Int64
	helpers sync.WaitGroup
}

func newPool(threads int) *pool {
	p := &pool{threads: threads}
	p.changed.L = &p.mutex
	for range threads {
		p.workers.Go(p.serve)
	}
	return p
}

func (p *pool) start(job func()) {
	p.mutex.Lock()
	p.jobs = append(p.jobs, job)
	p.waiting.Add(1)
	p.mutex.Unlock()
	p.changed.Signal()
}

func (p *pool) close() {
	p.mutex.Lock()
	p.closed = true
	p.mutex.Unlock()
	p.changed.Broadcast()
	p.workers.Wait()
}

func (p *pool) serve() {
	for {
		switch job, loop := p.take(); {
		case job != nil:
			job()
		case loop != nil:
			for p.waiting.Load() == 0 && loop.advance() {
			}
			loop.helpers.Done()
		default:
			return
		}
	}
}

// take waits for a job or else a loop. It returns neither once the pool is closed.
func (p *pool) take() (func(), *loop) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for !p.closed {
		if len(p.jobs) > 0 {
			job := p.jobs[0]
			p.jobs = slices.Delete(p.jobs, 0, 1)
			p.waiting.Add(-1)
			return job, nil
		}
		for _, l := range p.loops {
			if l.next.Load() < int64(l.n) {
				l.helpers.Add(1)
				return nil, l
			}
		}
		p.changed.Wait()
	}
	return nil, nil
}

// parallel is called by a worker, which takes part. work must not panic.
func (p *pool) parallel(n int, work func(from, to int)) {
	if n <= 1 {
		kernels.Serial(n, work)
		return
	}
	l := &loop{n: n, step: kernels.GroupsFor(n, max(minRanges, 8*p.threads)), work: work}
	p.mutex.Lock()
	p.loops = append(p.loops, l)
	p.mutex.Unlock()
	for range min(n, p.threads) - 1 {
		p.changed.Signal()
	}
	for l.advance() {
	}
	p.mutex.Lock()
	p.loops = slices.DeleteFunc(p.loops, func(other *loop) bool { return other == l })
	p.mutex.Unlock()
	l.helpers.Wait()
}

// advance works on the next range, and reports whether there was one.
func (l *loop) advance() bool {
	from := int(l.next.Add(int64(l.step))) - l.step
	if from >= l.n {
		return false
	}
	l.work(from, min(from+l.step, l.n))
	return true
}

// A firstError keeps the first error that any thread gives it.
type firstError struct {
	first atomic.Pointer[error]
}

func (e *firstError) set(err error) {
	if err != nil {
		kept := err
		e.first.CompareAndSwap(nil, &kept)
	}
}

func (e *firstError) get() error {
	if err := e.first.Load(); err != nil {
		return *err
	}
	return nil
}
