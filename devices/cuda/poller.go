package cuda

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	cu "github.com/pixelbaton/baton/internal/sys/cuda"
)

const (
	// linger is how long the poller spins on after the last work. Waking it costs as much as
	// issuing a frame, and in a stream the next one is never far.
	linger = 200 * time.Microsecond

	// yieldEvery keeps the spinning from starving other goroutines where cores are few.
	yieldEvery = 100 * time.Microsecond

	// maxPollers, with coresPerPoller, bounds the cores that a device can take.
	maxPollers, coresPerPoller = 4, 4

	// behind is how many unissued jobs a poller has when the next one is brought in.
	behind = 2
)

// pollers share the work of one device. CUDA's calls, not the card, limit small jobs, and go twice
// as fast on four threads. While the first poller keeps up, the others sleep.
type pollers []*poller

func startPollers(context cu.Context) pollers {
	ps := make(pollers, min(max(runtime.GOMAXPROCS(0)/coresPerPoller, 1), maxPollers))
	for i := range ps {
		ps[i] = startPoller(context)
	}
	return ps
}

// hand gives a queue to the first poller that is not behind, or else to the last.
func (ps pollers) hand(q *queue) {
	p := ps[0]
	for _, next := range ps[1:] {
		if p.unissued.Load() < behind {
			break
		}
		p = next
	}
	p.unissued.Add(1)
	p.arrivals <- q
}

// stop ends pollers that have no work.
func (ps pollers) stop() {
	for _, p := range ps {
		close(p.arrivals)
		<-p.ended
	}
}

// A poller is a goroutine that issues work and watches for its end. It polls,
// since a callback from CUDA takes longer than most frames do, and makes no call that can wait.
type poller struct {
	arrivals chan *queue // has room for every queue
	unissued atomic.Int32
	ended    chan struct{}
	thread   *cu.Thread

	running  []*queue // oldest first
	reported bool     // since the last yield
}

func startPoller(context cu.Context) *poller {
	p := &poller{arrivals: make(chan *queue, queueCount), ended: make(chan struct{}), thread: context.NewThread()}
	go func() {
		defer close(p.ended)
		for q := range p.arrivals {
			p.serve(q)
		}
	}()
	return p
}

// serve runs from one arrival until the device has been idle for a while. It is locked to a thread
// only between yields: a locked goroutine that yields costs two switches of thread.
func (p *poller) serve(first *queue) {
	for busy := time.Now(); first != nil || len(p.running) > 0 || time.Since(busy) < linger; runtime.Gosched() {
		if err := p.thread.Enter(); err != nil {
			p.abandon(first, lost(err))
			return
		}
		if p.spin(first) {
			busy = time.Now()
		}
		p.thread.Leave()
		first = nil
	}
}

// spin works until it is time to yield, and reports whether it had any work.
func (p *poller) spin(q *queue) (busy bool) {
	busy, p.reported = len(p.running) > 0, false
	for began := time.Now(); ; q = nil {
		if q == nil {
			q = p.next()
		}
		if q != nil {
			busy = true
			if q.begin(p.thread) {
				p.running = append(p.running, q)
			}
			p.unissued.Add(-1)
			p.pollOldest()
			continue
		}
		p.pollAll()
		// A goroutine that a report has woken waits for this thread's processor. Yielding runs it at
		// once, where another thread would take tens of microseconds to steal it.
		if len(p.arrivals) == 0 && (p.reported || time.Since(began) > yieldEvery) {
			return busy
		}
	}
}

func (p *poller) next() *queue {
	select {
	case q := <-p.arrivals:
		return q
	default:
		return nil
	}
}

// pollOldest spends few calls while more work may be waiting, since work mostly ends in order.
func (p *poller) pollOldest() {
	for len(p.running) > 0 && p.poll(p.running[0]) {
		p.running = slices.Delete(p.running, 0, 1)
	}
}

func (p *poller) pollAll() {
	p.running = slices.DeleteFunc(p.running, p.poll)
}

func (p *poller) poll(q *queue) bool {
	ended := q.poll(p.thread)
	p.reported = p.reported || ended
	return ended
}

// abandon fails all work when the context is gone.
func (p *poller) abandon(arrived *queue, err error) {
	if arrived != nil {
		p.unissued.Add(-1)
		p.running = append(p.running, arrived)
	}
	for _, q := range p.running {
		q.fail(err)
	}
	p.running = nil
}
