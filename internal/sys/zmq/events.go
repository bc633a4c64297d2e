package zmq

import (
	"encoding/binary"
	"errors"
)

// An Event is a change in a socket's connection.
type Event uint16

// The events that Watch records, with libzmq's numbers. When a peer hangs up, Disconnected is
// followed by Retrying. When a peer breaks the protocol or the size limit it is not: libzmq gives
// that connection up for good.
const (
	Retrying     Event = 0x0004
	Disconnected Event = 0x0200
	Connected    Event = 0x1000 // the handshake has succeeded
)

const eventsEndpoint = "inproc://events"

// Watch starts to record events. The caller must then call Events regularly.
func (s *Socket) Watch() error {
	if err := callWithText(lib.monitor, s.handle, eventsEndpoint, uintptr(Retrying|Disconnected|Connected)); err != nil {
		return err
	}
	handle, err := create(lib.socket, s.context, uintptr(pair))
	if err != nil {
		return err
	}
	s.events = &Socket{handle: handle}
	return errors.Join(set(s.events, optionReceiveWait, int32(0)), set(s.events, optionLinger, int32(0)),
		set(s.events, optionReceiveQueue, int32(0)), s.events.Connect(eventsEndpoint))
}

// Events returns what has happened since the last call.
func (s *Socket) Events() []Event {
	var events []Event
	for {
		message, err := s.events.Receive()
		if err != nil {
			return events
		}
		events = append(events, Event(binary.NativeEndian.Uint16(message[0].Bytes())))
		message.Close()
	}
}
