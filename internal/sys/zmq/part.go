package zmq

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// A Part is one part of a message. Its bytes belong to libzmq, and stay valid until Close, even
// after its socket has closed.
type Part struct {
	raw [8]uint64 // a zmq_msg_t, to which libzmq keeps no pointer
}

// NewPart makes a part of undefined content.
func NewPart(size int) (*Part, error) {
	if err := load(); err != nil {
		return nil, err
	}
	part := new(Part)
	if err := call(lib.msgInitSize, uintptr(unsafe.Pointer(part)), uintptr(size)); err != nil {
		return nil, err
	}
	return part, nil
}

// Bytes returns the content, without copying it.
func (p *Part) Bytes() []byte {
	data, _, _ := purego.SyscallN(lib.msgData, uintptr(unsafe.Pointer(p)))
	size, _, _ := purego.SyscallN(lib.msgSize, uintptr(unsafe.Pointer(p)))
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&data)), size)
}

// share returns another part with the same content, without copying it.
func (p *Part) share() (*Part, error) {
	twin, err := NewPart(0)
	if err != nil {
		return nil, err
	}
	return twin, call(lib.msgCopy, uintptr(unsafe.Pointer(twin)), uintptr(unsafe.Pointer(p)))
}

// Close frees the content.
func (p *Part) Close() {
	_, _, _ = purego.SyscallN(lib.msgClose, uintptr(unsafe.Pointer(p)))
}

func (p *Part) more() bool {
	more, _, _ := purego.SyscallN(lib.msgMore, uintptr(unsafe.Pointer(p)))
	return int32(more) != 0
}

// A Message is the parts that were sent together.
type Message []*Part

// Close frees every part.
func (m Message) Close() {
	for _, part := range m {
		part.Close()
	}
}
