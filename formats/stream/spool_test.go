package stream

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/messages"
)

func TestSpooledFramesOfTwoChannelsComeInOrderWithTheirPixels(t *testing.T) {
	for seed := range uint64(10) {
		random, folder := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		f := newFeeder(Options{Forward: "0", Spool: folder, Backlog: 4 * messageOverhead})
		const frames = 60
		numbers := upTo(frames)
		for group := range slices.Chunk(numbers, 6) {
			random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
		}
		var got, want []string
		var held []*messages.Batch
		f.send(startOf(1, frames, fields{"channels": []string{"a", "b"}}))
		for i, number := range numbers {
			want = append(want, fmt.Sprintf("1/a/%d uint16 %d", i, i), fmt.Sprintf("1/b/%d uint16 %d", i, i+1))
			f.send(imageWith(1, number, fields{"a": shuffled(number, 2), "b": grid(69, ramp(number+1, 2))}))
			if held = append(held, f.batches(random.IntN(4))...); random.IntN(8) == 0 {
				f.spool.close() // as if its segment were full
			}
			for len(held) > 0 && random.IntN(3) > 0 {
				got, held = append(got, keep(held[0])...), held[1:]
			}
		}
		f.finish(io.EOF)
		for _, batch := range append(held, f.batches(2*frames)...) {
			got = append(got, keep(batch)...)
		}
		skipped := strings.Count(fmt.Sprint(got), "skipped")
		for i := range got {
			got[i] = strings.TrimSuffix(got[i], " skipped")
		}
		if !slices.Equal(got, want) || skipped == 0 || skipped == len(got) {
			t.Errorf("seed %d: with %d skipped, got %q", seed, skipped, got)
		}
		if f.unfreed != 0 || f.budget.held.Load() != 0 || segments(t, folder) != 0 {
			t.Errorf("seed %d: %d messages, %d bytes and %d segments are left", seed, f.unfreed, f.budget.held.Load(), segments(t, folder))
		}
	}
}

func TestASegmentGoesWithItsLastFrame(t *testing.T) {
	folder := t.TempDir()
	s := newSpool(folder)
	pixels := make([]byte, segmentBytes+1)
	var arrivals []arrival
	for i, size := range []int{10, segmentBytes - 10, segmentBytes + 1, 1} {
		pixels[size-1] = byte(i + 1)
		a := arrival{pictures: map[string]picture{"a": {array: array{data: pixels[:size]}}}}
		if err := s.take(&a); err != nil {
			t.Fatal(err)
		}
		arrivals = append(arrivals, a)
	}
	s.close()
	for i, want := range []int{3, 2, 1, 0} {
		data := arrivals[i].pictures["a"].data
		last := data[len(data)-1]
		if arrivals[i].parcel.release(); last != byte(i+1) || segments(t, folder) != want {
			t.Errorf("frame %d ends with %d, and leaves %d segments", i, last, segments(t, folder))
		}
	}
}

func TestASpooledBatchOutlivesItsSource(t *testing.T) {
	folder := t.TempDir()
	b := forwarding(t, Options{Spool: folder, Backlog: 1})
	b.send(startOf(1, 9), frameOf(1, 0), frameOf(1, 1), frameOf(1, 3), frameOf(1, 5))
	b.settle()
	b.read(1)
	batch, err := b.source.Next(t.Context(), 1)
	if err := errors.Join(err, b.source.Close()); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(folder)
	if got := keep(batch); !slices.Equal(got, []string{"1/a/1 uint16 1 skipped"}) || len(files) != 0 || segments(t, folder) != 0 {
		t.Errorf("got %q, and %v and %d segments are left", got, files, segments(t, folder))
	}
}

func TestASpoolThatFailsEndsTheStreamAndLosesNoFrame(t *testing.T) {
	folder := filepath.Join(os.DevNull, "spool")
	b := forwarding(t, Options{Spool: folder, Backlog: 1})
	b.send(startOf(1, 9), frameOf(1, 2), frameOf(1, 0), frameOf(1, 3))
	b.await("the failure", b.ended)
	b.source.Stop()
	err := b.expectKept("1/a/0 uint16 0 stopped", "1/a/1 missing", "1/a/2 uint16 2 stopped", "1/a/3 uint16 3 stopped")
	filetest.Mentions(t, err, "cannot wait in "+folder, "not a directory")
}

func TestASpoolMakesItsFolder(t *testing.T) {
	for name, messages := range map[string][][][]byte{
		"for a frame": {startOf(1, 9), frameOf(1, 0), frameOf(1, 1)},
		"for a stray": {frameOf(1, 0)},
	} {
		folder := filepath.Join(t.TempDir(), "not", "yet")
		f := newFeeder(Options{Forward: "0", Spool: folder, Backlog: 1})
		f.send(messages...)
		if _, err := os.Stat(folder); err != nil || f.spoolErr != nil {
			t.Errorf("%s: %v, %v", name, err, f.spoolErr)
		}
		f.finish(nil)
		f.abandon()
	}
}

func TestAFrameThatHalfFitsTheDiskStaysInMemory(t *testing.T) {
	f := newFeeder(Options{Forward: "0", Spool: t.TempDir(), Backlog: 1})
	both := func(number int) [][]byte {
		return imageWith(1, number, fields{"a": grid(64, ramp(number, 1)), "b": grid(64, ramp(number+5, 1))})
	}
	f.send(startOf(1, 2), both(0))
	var usual unix.Rlimit
	if err := errors.Join(unix.Getrlimit(unix.RLIMIT_FSIZE, &usual), unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: width*height + 9, Max: usual.Max})); err != nil {
		t.Fatal(err)
	}
	f.send(both(1))
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	f.finish(f.spoolErr)
	var got []string
	for _, batch := range f.batches(9) {
		got = append(got, keep(batch)...)
	}
	if !slices.Equal(got, []string{"1/a/0 uint8 0", "1/b/0 uint8 5", "1/a/1 uint8 1", "1/b/1 uint8 6"}) || !errors.Is(f.spoolErr, unix.EFBIG) {
		t.Errorf("got %q, and then %v", got, f.spoolErr)
	}
}
