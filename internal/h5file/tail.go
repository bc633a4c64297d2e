package h5file

import (
	"cmp"
	"os"
	"slices"
)

// A tail of maxTail bytes is written in the background, where at most maxBehind of them wait.
const maxTail, maxBehind = 1 << 20, 8

// A write is a tail on its way to the file, then any lent bytes after it, and then the changes to earlier bytes.
type write struct {
	tail, lent patch
	changes    []patch

	// err is its own failure or an earlier write's. It is set once done is closed.
	done chan struct{}
	err  error
}

// put adds bytes at the end of the file, and returns their address.
func (w *Writer) put(bytes []byte) uint64 {
	at := w.end()
	w.tail = append(w.tail, bytes...)
	w.writeIfFull()
	return at
}

// rewrite changes bytes that one call of put has added.
func (w *Writer) rewrite(at uint64, bytes []byte) {
	if at >= w.written {
		copy(w.tail[at-w.written:], bytes)
		return
	}
	w.changes, w.changedBytes = append(w.changes, patch{at, slices.Clone(bytes)}), w.changedBytes+len(bytes)
	w.writeIfFull()
}

// writeIfFull lets the system copy one tail while the next is made, since each takes about as long.
func (w *Writer) writeIfFull() {
	if len(w.tail)+w.changedBytes >= maxTail {
		w.lend(nil)
	}
}

// lend is put for bytes that stay as they are until [Writer.Wait]. It starts to write the tail and them.
func (w *Writer) lend(bytes []byte) (at uint64) {
	if len(w.behind) == maxBehind {
		w.awaitOldest()
	}
	var before *write
	if len(w.behind) > 0 {
		before = w.behind[len(w.behind)-1]
	}
	at = w.end()
	next, file := w.takeTail(), w.file
	next.lent, w.written = patch{at, bytes}, at+uint64(len(bytes))
	w.behind, w.tail, next.done = append(w.behind, next), nil, make(chan struct{})
	if last := len(w.spareTails) - 1; last >= 0 {
		w.tail, w.spareTails = w.spareTails[last], w.spareTails[:last]
	}
	go func() {
		defer close(next.done)
		if before != nil {
			<-before.done
			next.err = cmp.Or(next.err, before.err)
		}
		next.to(file)
	}()
	return at
}

// writeTail returns once the file has all that was put.
func (w *Writer) writeTail() {
	w.Wait()
	last := w.takeTail()
	last.to(w.file)
	w.fail(last.err)
}

func (w *Writer) takeTail() *write {
	taken := &write{tail: patch{w.written, w.tail}, changes: w.changes, err: w.err}
	w.written, w.tail, w.changes, w.changedBytes = w.end(), w.tail[:0], nil, 0
	return taken
}

func (w *write) to(file *os.File) {
	for _, p := range append([]patch{w.tail, w.lent}, w.changes...) {
		if w.err == nil {
			w.err = writeAt(file, p.at, p.bytes)
		}
	}
}

// Wait returns once the writer has no more need of what was lent to it.
func (w *Writer) Wait() {
	for len(w.behind) > 0 {
		w.awaitOldest()
	}
}

func (w *Writer) awaitOldest() {
	oldest := w.behind[0]
	<-oldest.done
	w.fail(oldest.err)
	w.behind, w.spareTails = slices.Delete(w.behind, 0, 1), append(w.spareTails, oldest.tail.bytes[:0])
}
