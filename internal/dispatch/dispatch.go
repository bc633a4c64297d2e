// Package dispatch runs all the actors of an engine on one goroutine.
//
// Those actors never block, and a message takes them a fraction of a microsecond. Waking another
// thread for each would take twenty times as long.
package dispatch

import "sync"

// A Loop is an actor.Dispatcher.
type Loop struct {
	mutex   sync.Mutex
	ready   sync.Cond
	queue   []func()
	stopped bool
	done    chan struct{}
}

// Start makes a loop and its goroutine.
func Start() *Loop {
	l := &Loop{done: make(chan struct{})}
	l.ready.L = &l.mutex
	go l.run()
	return l
}

// Schedule queues a mailbox's turn.
func (l *Loop) Schedule(turn func()) {
	l.mutex.Lock()
	l.queue = append(l.queue, turn)
	l.mutex.Unlock()
	l.ready.Signal()
}

// Throughput is how many messages a mailbox handles before it yields to other goroutines.
func (l *Loop) Throughput() int {
	return 1000
}

// Stop waits for the queued turns and ends the goroutine.
func (l *Loop) Stop() {
	l.mutex.Lock()
	l.stopped = true
	l.mutex.Unlock()
	l.ready.Signal()
	<-l.done
}

func (l *Loop) run() {
	defer close(l.done)
	for turns := l.take(nil); len(turns) > 0; turns = l.take(turns) {
		for _, turn := range turns {
			turn()
		}
	}
}

// take swaps the queue for a spent one. It returns nothing only once the loop is stopped.
func (l *Loop) take(spent []func()) []func() {
	clear(spent)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for len(l.queue) == 0 && !l.stopped {
		l.ready.Wait()
	}
	turns := l.queue
	l.queue = spent[:0]
	return turns
}
