package input

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/messages"
)

var errGivenBack = fmt.Errorf("%w: the batch was announced again after its Done, which freed its data", messages.ErrMissing)

// Lend sets the Fill and Done of a batch whose data must be released. If the batch is in several runs,
// the first Done releases it as soon as no fill is reading, and later fills fail.
func Lend(batch *messages.Batch, fill func(buffer []byte) []error, release func()) {
	l := &loan{fill: fill, release: release, frames: max(batch.Image.Frames, 1)}
	batch.Fill, batch.Done = l.read, l.end
}

type loan struct {
	fill    func([]byte) []error
	release func()
	frames  int

	mutex   sync.Mutex
	readers int
	ended   bool
}

func (l *loan) read(buffer []byte) []error {
	l.mutex.Lock()
	if l.ended {
		l.mutex.Unlock()
		return slices.Repeat([]error{errGivenBack}, l.frames)
	}
	l.readers++
	l.mutex.Unlock()
	defer l.leave()
	return l.fill(buffer)
}

func (l *loan) leave() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.readers--; l.readers == 0 && l.ended {
		l.release()
	}
}

func (l *loan) end() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.ended && l.readers == 0 {
		l.release()
	}
	l.ended = true
}
