package stream

import (
	"sync"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

// A link is the state of the connection to the detector. Whoever asks reads the socket's events,
// since the receiver may be busy or waiting for long.
type link struct {
	mutex  sync.Mutex
	socket *zmq.Socket // nil once that is to be closed
	event  zmq.Event
	since  time.Time
}

// latest returns the last event, and how long ago it was first seen.
func (l *link) latest(now time.Time) (zmq.Event, time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.socket == nil {
		return zmq.Disconnected, 0
	}
	for _, change := range l.socket.Changes() {
		if change.Event != l.event {
			l.event, l.since = change.Event, now
		}
	}
	return l.event, now.Sub(l.since)
}

// retry notes that the receiver connects again, for which libzmq has no event.
func (l *link) retry(now time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.event, l.since = zmq.Retrying, now
}

func (l *link) close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.socket = nil
}
