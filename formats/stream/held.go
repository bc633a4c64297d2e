package stream

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/messages"
)

// headRoom is left before a batch, for the rest of its frame's message.
const headRoom = 4096

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A Held batch is read once, and then gives messages any number of times, through [Outgoing.Images].
type Held struct {
	batch *messages.Batch
	once  sync.Once // gives the batch back, read or not

	image messages.Image
	errs  []error
	room  *[]byte // nil until it is read

	// users are its holder and, while it is lent, the one message that lies in its room.
	users atomic.Int32
	lent  atomic.Bool
}

// Hold takes over a source's batch. It reads it when its first messages are wanted, and calls its Done then or at Release.
func Hold(batch *messages.Batch) *Held {
	h := &Held{batch: batch, image: batch.Image, errs: make([]error, max(batch.Image.Frames, 1))}
	h.users.Store(1)
	return h
}

func (h *Held) read() {
	defer h.giveBack()
	fill, err := h.batch.Filler(), h.batch.Err
	if err == nil && fill == nil && h.batch.Data == nil {
		err = errors.New("the batch has no pixels on the host")
	}
	if err != nil {
		h.errs = slices.Repeat([]error{err}, len(h.errs))
		return
	}
	size := headRoom + max(int(h.image.Bytes()), len(h.batch.Data))
	if h.room = buffers.Get().(*[]byte); cap(*h.room) < size {
		*h.room = make([]byte, size+size/16) // the next frames are of about that size
	}
	*h.room = (*h.room)[:size]
	buffer := (*h.room)[headRoom:]
	if copy(buffer, h.batch.Data); fill != nil {
		copy(h.errs, fill(context.Background(), buffer))
	}
}

func (h *Held) giveBack() {
	if h.batch.Done != nil {
		h.batch.Done()
	}
	h.batch = nil // with what its source holds for it
}

// Release frees its memory for other batches, once its messages have left. No more may be made of it.
func (h *Held) Release() {
	if h.once.Do(h.giveBack); h.users.Add(-1) == 0 && h.room != nil {
		buffers.Put(h.room)
	}
}

// Images gives for each of the first count frames of a batch, numbered from first, a message or why it has none.
// Unlike [Outgoing.Image] it does not copy a lone frame, unless its last message is still on its way.
func (o Outgoing) Images(first, count int, h *Held) ([]Message, []error) {
	h.once.Do(h.read)
	all, errs := make([]Message, count), slices.Clone(h.errs[:count])
	for i := range all {
		var head, data []byte
		if errs[i] == nil {
			head, data, errs[i] = o.image(first+i, h.image, (*h.room)[headRoom:], i)
		}
		if errs[i] == nil {
			all[i], errs[i] = h.message(head, data)
		}
	}
	return all, errs
}

// message puts the head before the data, if that lies in the room with nothing of use before it.
func (h *Held) message(head, data []byte) (Message, error) {
	room := *h.room
	at := cap(room) - cap(data)
	if len(h.errs) > 1 || at < len(head) || at >= len(room) || &room[at] != &data[0] || h.lent.Swap(true) {
		return join(head, data)
	}
	h.users.Add(1)
	whole := room[at-len(head) : at+len(data)]
	copy(whole, head)
	part, err := zmq.Borrow(whole, func() {
		h.lent.Store(false)
		h.Release()
	})
	return Message{part: part}, err
}
