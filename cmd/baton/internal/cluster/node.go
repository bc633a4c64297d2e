package cluster

import (
	"encoding/binary"
	"time"

	"github.com/pixelbaton/baton/actors/cluster"
)

const (
	fingerprint = "the data set"

	// The longest that a driver takes to open or to drain, and how often it reports.
	openTime   = 30 * time.Millisecond
	drainTime  = 30 * time.Millisecond
	reportTime = 20 * time.Millisecond
)

// A node is a production worker with a simulated driver.
type node struct {
	*process
	Node
	trial  *trial
	worker *cluster.Worker
	tasks  map[cluster.Session]*task

	hung time.Duration // until then
	made int
}

type task struct {
	session       cluster.Session
	queue         []cluster.Span
	busy, closing bool
}

func (t *trial) newNode(number int) *node {
	n := &node{Node: t.Nodes[number], trial: t}
	n.process = t.spawn(nameOf(number), func(message any) { n.worker.Handle(message, n.process) })
	n.boot()
	return n
}

func (n *node) boot() { n.worker, n.tasks = cluster.NewWorker(n), map[cluster.Session]*task{} }

// work is after, for what a hang holds up.
func (n *node) work(delay time.Duration, action func()) {
	n.after(delay, func() {
		if n.now < n.hung {
			n.work(n.hung-n.now, action)
			return
		}
		action()
	})
}

func (n *node) Open(session cluster.Session, _ []byte) {
	n.logf("%s opens epoch %d", n.name, session.Epoch)
	n.tasks[session] = &task{session: session}
	opened := cluster.Opened{Session: session, Items: n.trial.Items, Depth: n.Depth, Fingerprint: fingerprint}
	if n.Stale {
		opened.Fingerprint = "an old copy"
	}
	n.work(n.upTo(openTime), func() { n.handle(opened) })
}

func (n *node) Assign(session cluster.Session, span cluster.Span) {
	n.logf("%s is given %d to %d", n.name, span.First, span.End)
	t := n.tasks[session]
	n.trial.checkAssignment(n, t, span)
	if t != nil {
		t.queue = append(t.queue, span)
		n.proceed(t)
	}
}

func (n *node) proceed(t *task) {
	if t.busy || t.closing || len(t.queue) == 0 {
		return
	}
	first, count := t.queue[0].First, min(t.queue[0].Len(), max(int(n.Rate*reportTime.Seconds()), 1))
	if t.queue[0].First += count; t.queue[0].Len() == 0 {
		t.queue = t.queue[1:]
	}
	t.busy = true
	seconds := float64(count) / n.Rate * (1 + n.Jitter*(2*n.random.Float64()-1))
	n.work(time.Duration(seconds*float64(time.Second)), func() {
		if n.tasks[t.session] == t {
			t.busy, n.made = false, n.made+count
			n.handle(cluster.Produced{Session: t.session, First: first, Results: n.results(first, count, t.closing)})
			n.proceed(t)
		}
	})
}

// results hold the number of their item, or rubbish if the work was aborted.
func (n *node) results(first, count int, aborted bool) [][]byte {
	// They overlap, so that large results cost the simulation no memory.
	size := max(n.trial.ResultBytes, 8)
	results, store := make([][]byte, count), make([]byte, 8*count+size)
	for i := range results {
		if results[i] = store[8*i:][:size]; !aborted {
			binary.LittleEndian.PutUint64(results[i], uint64(first+i+1))
		}
	}
	return results
}

func (n *node) Close(session cluster.Session) {
	n.tasks[session].closing = true
	n.work(n.upTo(drainTime), func() {
		n.logf("%s has freed epoch %d", n.name, session.Epoch)
		delete(n.tasks, session)
		n.handle(cluster.Closed{Session: session})
	})
}
