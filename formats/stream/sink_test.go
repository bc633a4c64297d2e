package stream

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/messages"
)

// keep is describe for a sink that keeps frames: it fills a batch that has an error too, and adds the reason.
func keep(batch *messages.Batch) []string {
	reason := map[error]string{ErrNotAnalysed: " skipped", ErrStopped: " stopped"}[batch.Err]
	if batch.Fill == nil {
		return describe(batch)
	}
	batch.Err = nil
	lines := describe(batch)
	for i := range lines {
		lines[i] += reason
	}
	return lines
}

// expectKept reads to the end of the stream, and returns the error that it ends with.
func (b *bench) expectKept(want ...string) error {
	b.Helper()
	var got []string
	for {
		batch, err := b.source.Next(b.Context(), 3*width*height)
		if err == nil {
			got = append(got, keep(batch)...)
			continue
		}
		if !slices.Equal(got, want) {
			b.Errorf("got  %q\nwant %q", got, want)
		}
		return err
	}
}

func (b *bench) expectKeptToEOF(want ...string) {
	b.Helper()
	if err := b.expectKept(want...); !errors.Is(err, io.EOF) {
		b.Errorf("the stream ended with %v", err)
	}
}

// settle waits until the source has taken all that was sent.
func (b *bench) settle() {
	b.Helper()
	before := b.source.Skipped().Malformed
	b.send(texts(""))
	b.await("the last message", func() bool { return b.source.Skipped().Malformed > before })
}

// forwarding returns a bench whose writer has room for a few small messages.
func forwarding(t *testing.T, options Options) *bench {
	options.Forward = "0"
	b := newBench(t, options)
	socket, _ := b.writer()
	t.Cleanup(func() { _, _ = b.source.Close(), socket.Close(0) }) // the bench checks the source's error
	return b
}

// segments counts the files of a folder that the process has mapped or open.
func segments(t *testing.T, folder string) int {
	mapped, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip(err)
	}
	count := strings.Count(string(mapped), folder)
	open, _ := os.ReadDir("/proc/self/fd")
	for _, descriptor := range open {
		if name, _ := os.Readlink("/proc/self/fd/" + descriptor.Name()); strings.HasPrefix(name, folder) {
			count++
		}
	}
	return count
}

// A feeder gives messages to an assembler, and spoils each once it is freed.
type feeder struct {
	*assembler
	unfreed int
}

func newFeeder(options Options) *feeder {
	options.MaxMessage = DefaultMaxMessage
	return &feeder{assembler: newAssembler(options)}
}

func (f *feeder) send(all ...[][]byte) {
	for _, parts := range all {
		f.unfreed++
		f.accept(f.read(parts, func() {
			f.unfreed--
			for _, part := range parts {
				clear(part)
			}
		}, time.Time{}))
	}
}

// batches takes at most so many of those that are ready.
func (f *feeder) batches(most int) (batches []*messages.Batch) {
	for range most {
		batch, _ := f.queue.take(3*width*height, false)
		if batch == nil {
			break
		}
		batches = append(batches, batch)
	}
	return batches
}

func (b *bench) ended() bool {
	q := &b.source.receiver.queue
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.err != nil
}
