package merging

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// So many crystals, and so many observations, may wait in an intake before its caller must.
const backlog, backlogObservations = 64, 1 << 17

// An arrival is a crystal on its way through an intake.
type arrival struct {
	crystal
	observations []Observation
	splitter     splitter
	split        sync.WaitGroup

	room    int64 // its share of the backlog
	taken   bool  // by the spool
	through chan struct{}

	// table is a copy from when the crystal was spooled. A table only appends, so it may grow while this is read.
	table table
}

// An intake does the work of adding crystals while its caller goes on. Any number are split at once. Then one
// goroutine spools them and another merges them roughly, both in their order, so timing changes nothing.
type intake struct {
	centring symmetry.Centring
	queue    chan *arrival
	room     *semaphore.Weighted
	spare    sync.Pool
	closed   bool

	// latest is closed once the latest crystal is through.
	latest atomic.Pointer[chan struct{}]

	// failure is the spool's first. No later crystal is taken.
	failure atomic.Pointer[error]

	// These are by group, and may be read after wait.
	spooled, empty []int
}

func newIntake(groups int, t *table, s *spool, r *running) *intake {
	in := &intake{
		centring: t.group.Centring, queue: make(chan *arrival, backlog), room: semaphore.NewWeighted(backlogObservations),
		spooled: make([]int, groups), empty: make([]int, groups),
	}
	in.spare.New = func() any { return new(arrival) }
	spooled := make(chan *arrival, backlog)
	go func() {
		defer close(spooled)
		for a := range in.queue {
			a.split.Wait()
			a.taken = in.spool(a, t, s)
			spooled <- a
		}
	}()
	go func() {
		for a := range spooled {
			if a.taken {
				r.add(&a.table, &a.crystal, a.splitter.points)
			}
			in.room.Release(a.room)
			close(a.through)
			in.spare.Put(a)
		}
	}()
	return in
}

func (in *intake) spool(a *arrival, t *table, s *spool) (taken bool) {
	if in.err() != nil {
		return false
	}
	if len(a.observations) == 0 {
		in.empty[a.group]++
		return false
	}
	for i := range a.observations {
		a.splitter.points[i].slot = t.slot(a.observations[i].HKL)
	}
	a.half, a.table = uint8(in.spooled[a.group]%2), *t
	if err := s.add(a.crystal, a.splitter.points); err != nil {
		in.failure.Store(&err)
		return false
	}
	in.spooled[a.group]++
	return true
}

// add returns any failure with an earlier crystal.
func (in *intake) add(c crystal, observations []Observation) error {
	if in.closed {
		return os.ErrClosed
	}
	// Four of even the largest fit, so that the stages overlap.
	room := int64(min(max(len(observations), backlogObservations/backlog), backlogObservations/4))
	_ = in.room.Acquire(context.Background(), room) // only a context could make it fail
	a := in.spare.Get().(*arrival)
	a.crystal, a.observations, a.room = c, append(a.observations[:0], observations...), room
	a.split.Go(func() {
		if a.observations = a.usable(a.observations, in.centring); len(a.observations) > 0 {
			a.splitter.split(&a.crystal, a.observations)
		}
	})
	through := make(chan struct{})
	a.through = through
	in.latest.Store(&through)
	in.queue <- a
	return in.err()
}

// wait returns once the crystals that were added before it are through. Any goroutine may call it.
func (in *intake) wait() {
	if latest := in.latest.Load(); latest != nil {
		<-*latest
	}
}

// close ends the goroutines.
func (in *intake) close() {
	if !in.closed {
		in.closed = true
		close(in.queue)
		in.wait()
	}
}

func (in *intake) err() error {
	if err := in.failure.Load(); err != nil {
		return *err
	}
	return nil
}
