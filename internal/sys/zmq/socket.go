package zmq

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
	"unsafe"
)

// A Kind is a socket's role.
type Kind uintptr

// The kinds, with libzmq's numbers.
const (
	pair      Kind = 0
	Pull      Kind = 7
	Push      Kind = 8
	Publisher Kind = 9 // XPUB, which receives a message for each subscription
)

// The numbers of socket options and flags.
const (
	optionSendBuffer   = 11
	optionLinger       = 17
	optionMaxPartBytes = 22
	optionSendQueue    = 23
	optionReceiveQueue = 24
	optionReceiveWait  = 27
	optionSendWait     = 28
	optionLastEndpoint = 32
	optionKeepAlive    = 34
	optionKeepIdle     = 36
	optionIPv6         = 42

	contextThreads = 1

	flagMore = 2
)

// keepAliveSeconds is the silence after which TCP asks whether the peer is still there. Without
// it, a socket that only receives never learns that its detector was switched off and on.
const keepAliveSeconds = 10

// Options are a socket's limits.
type Options struct {
	// Queue is how many messages libzmq holds in each direction.
	Queue int

	// Wait is how long Send and Receive wait before they return ErrAgain.
	Wait time.Duration

	// MaxPartBytes, if set, makes libzmq hang up on a peer that announces a larger part.
	MaxPartBytes int64

	// Threads is how many threads share the socket's connections, and copy their bytes. 0 stands for 1.
	Threads int

	// LoopbackBuffer, if set, is the bytes that TCP holds for each reader of a socket that listens on 127.0.0.1.
	LoopbackBuffer int32

	// Watch is the set of events to record. With any, the caller must call Changes regularly.
	Watch Event
}

// A Socket is used by one goroutine at a time. It has a context, and so I/O threads, of its own.
type Socket struct {
	context, handle uintptr
	events          *Socket
}

// Open makes a socket.
func Open(kind Kind, options Options) (*Socket, error) {
	if err := load(); err != nil {
		return nil, err
	}
	context, err := create(lib.ctxNew)
	if err != nil {
		return nil, err
	}
	var handle uintptr
	if err = call(lib.ctxSet, context, contextThreads, uintptr(max(options.Threads, 1))); err == nil {
		handle, err = create(lib.socket, context, uintptr(kind))
	}
	if err != nil {
		return nil, errors.Join(err, call(lib.ctxTerm, context))
	}
	s := &Socket{context: context, handle: handle}
	queue, wait := int32(options.Queue), int32(options.Wait.Milliseconds())
	err = errors.Join(
		set(s, optionSendQueue, queue), set(s, optionReceiveQueue, queue),
		set(s, optionSendWait, wait), set(s, optionReceiveWait, wait),
		set(s, optionKeepAlive, int32(1)), set(s, optionKeepIdle, int32(keepAliveSeconds)))
	if err == nil && options.MaxPartBytes > 0 {
		err = set(s, optionMaxPartBytes, options.MaxPartBytes)
	}
	if err == nil && options.Watch != 0 {
		err = s.watch(options.Watch)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close(0))
	}
	return s, nil
}

func set[T int32 | int64](s *Socket, option uintptr, value T) error {
	return call(lib.setOption, s.handle, option, uintptr(unsafe.Pointer(&value)), unsafe.Sizeof(value))
}

// Listen opens a socket and binds it. The address is one of libzmq's, or HOST:PORT, or a port of
// the loopback interface.
func Listen(kind Kind, address string, options Options) (*Socket, error) {
	s, err := Open(kind, options)
	if err != nil {
		return nil, err
	}
	endpoint := bindEndpoint(address)
	if options.LoopbackBuffer > 0 && strings.HasPrefix(endpoint, "tcp://127.0.0.1:") {
		err = set(s, optionSendBuffer, options.LoopbackBuffer)
	}
	if err == nil {
		err = s.attach(lib.bind, endpoint)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot listen on %s: %w", endpoint, err), s.Close(0))
	}
	return s, nil
}

func bindEndpoint(address string) string {
	place := strings.TrimPrefix(address, "tcp://")
	if strings.Contains(place, "://") {
		return address
	}
	host, port, err := net.SplitHostPort(place)
	if err != nil {
		host, port = "", place
	}
	if host == "" || host == "localhost" { // libzmq binds to interfaces, not to names
		host = "127.0.0.1"
	}
	return "tcp://" + net.JoinHostPort(host, port)
}

// Connect starts to connect, and goes on trying for as long as nothing listens at the endpoint.
func (s *Socket) Connect(endpoint string) error {
	if err := s.attach(lib.connect, endpoint); err != nil {
		return fmt.Errorf("cannot connect to %s: %w", endpoint, err)
	}
	return nil
}

// Reconnect replaces a connection that libzmq has given up.
func (s *Socket) Reconnect(endpoint string) error {
	_ = callWithText(lib.disconnect, s.handle, endpoint, 0) // it may have forgotten the endpoint already
	return s.Connect(endpoint)
}

func (s *Socket) attach(function uintptr, endpoint string) error {
	if strings.HasPrefix(endpoint, "tcp://[") {
		if err := set(s, optionIPv6, int32(1)); err != nil {
			return err
		}
	}
	return callWithText(function, s.handle, endpoint, 0)
}

// Address returns where the socket listens, with the port that the system chose for port 0.
func (s *Socket) Address() string {
	var text [512]byte
	size := uintptr(len(text))
	if call(lib.getOption, s.handle, optionLastEndpoint, uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(&size))) != nil {
		return ""
	}
	return string(text[:size-1])
}

// Receive returns the next message, which the caller closes.
func (s *Socket) Receive() (Message, error) {
	var message Message
	for {
		part, err := NewPart(0)
		if err == nil {
			message = append(message, part)
			err = call(lib.msgRecv, uintptr(unsafe.Pointer(part)), s.handle, 0)
		}
		if err != nil {
			message.Close()
			return nil, err
		}
		if !part.more() {
			return message, nil
		}
	}
}

// Poll waits until some of the sockets have a message, and returns their positions. It passes over those that are nil.
func Poll(sockets []*Socket, wait time.Duration) (ready []int, err error) {
	const pollIn = 1
	type item struct { // a zmq_pollitem_t
		socket       uintptr
		descriptor   int32
		wanted, came int16
	}
	items := make([]item, len(sockets))
	for i, s := range sockets {
		if items[i].descriptor = -1; s != nil {
			items[i].socket, items[i].wanted = s.handle, pollIn
		}
	}
	err = call(lib.poll, uintptr(unsafe.Pointer(unsafe.SliceData(items))), uintptr(len(items)), uintptr(wait.Milliseconds()))
	for i := range items {
		if items[i].came&pollIn != 0 {
			ready = append(ready, i)
		}
	}
	return ready, err
}

// Send queues a message, whole or not at all, without copying it. The caller still closes it.
func (s *Socket) Send(message Message) error {
	for i, part := range message {
		var flags uintptr
		if i < len(message)-1 {
			flags = flagMore
		}
		twin, err := part.share()
		if err != nil {
			return err
		}
		err = call(lib.msgSend, uintptr(unsafe.Pointer(twin)), s.handle, flags)
		twin.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// SendBytes queues a copy of the parts as one message.
func (s *Socket) SendBytes(parts ...[]byte) error {
	var message Message
	defer func() { message.Close() }()
	for _, data := range parts {
		part, err := NewPart(len(data))
		if err != nil {
			return err
		}
		copy(part.Bytes(), data)
		message = append(message, part)
	}
	return s.Send(message)
}

// Close waits at most linger for queued messages to leave, and frees the socket.
func (s *Socket) Close(linger time.Duration) error {
	var err error
	if s.events != nil {
		err = errors.Join(call(lib.monitor, s.handle, 0, 0), call(lib.close, s.events.handle))
	}
	return errors.Join(err, set(s, optionLinger, int32(linger.Milliseconds())),
		call(lib.close, s.handle), call(lib.ctxTerm, s.context))
}
