package base

import "sync"

// A Worker runs functions one at a time, in order, on a goroutine of its own.
type Worker struct {
	mutex   sync.Mutex
	waiting []func()
	wake    chan struct{}
	ended   chan struct{}
}

// NewWorker starts a worker.
func NewWorker() *Worker {
	w := &Worker{wake: make(chan struct{}, 1), ended: make(chan struct{})}
	go w.run()
	return w
}

// Do adds a function. It never blocks.
func (w *Worker) Do(task func()) {
	w.mutex.Lock()
	w.waiting = append(w.waiting, task)
	w.mutex.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Close returns once all functions have run. No call of Do may follow.
func (w *Worker) Close() {
	close(w.wake)
	<-w.ended
}

func (w *Worker) run() {
	defer close(w.ended)
	var tasks []func()
	for range w.wake {
		w.mutex.Lock()
		tasks, w.waiting = w.waiting, tasks[:0]
		w.mutex.Unlock()
		for _, task := range tasks {
			task()
		}
		clear(tasks)
	}
}
