package shell

import "sync"

// A Lane runs functions one at a time, in order, on a goroutine of its own.
type Lane struct {
	mutex   sync.Mutex
	waiting []func()
	wake    chan struct{}
	ended   chan struct{}
}

// NewLane starts a lane.
func NewLane() *Lane {
	l := &Lane{wake: make(chan struct{}, 1), ended: make(chan struct{})}
	go l.run()
	return l
}

// Do adds a function. It never blocks.
func (l *Lane) Do(task func()) {
	l.mutex.Lock()
	l.waiting = append(l.waiting, task)
	l.mutex.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Close returns once all functions have run. No call of Do may follow.
func (l *Lane) Close() {
	close(l.wake)
	<-l.ended
}

func (l *Lane) run() {
	defer close(l.ended)
	var tasks []func()
	for range l.wake {
		l.mutex.Lock()
		tasks, l.waiting = l.waiting, tasks[:0]
		l.mutex.Unlock()
		for _, task := range tasks {
			task()
		}
		clear(tasks)
	}
}
