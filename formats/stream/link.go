package stream

import (
	"sync"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

// A link is a connection to the detector. Whoever asks reads the socket's events,
// since the receiver may be busy or waiting for long.
type link struct {
	mutex  sync.Mutex
	socket *zmq.Socket // nil once that is closed
	event  zmq.Event
	since  time.Time
}

func (l *link) open(address string, options zmq.Options) (err error) {
	options.Wait, options.Watch = heartbeat, zmq.Connected|zmq.Disconnected|zmq.Retrying
	if l.socket, err = zmq.Open(zmq.Pull, options); err != nil {
		return err
	}
	l.since = time.Now()
	return l.socket.Connect(address)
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

// retry connects again, for which libzmq has no event.
func (l *link) retry(address string, now time.Time) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.event, l.since = zmq.Retrying, now
	return l.socket.Reconnect(address)
}

func (l *link) close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	socket := l.socket
	if l.socket = nil; socket == nil {
		return nil
	}
	return socket.Close(0)
}
