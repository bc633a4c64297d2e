package stream

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSwappedFramesSurviveAFullBacklog(t *testing.T) {
	for _, backlog := range []int64{1, 5 * messageOverhead} {
		b := newBench(t, Options{Series: 1, Backlog: backlog})
		all, lines := longSeries(40)
		for group := range slices.Chunk(all[1:41], 4) {
			slices.Reverse(group)
		}
		b.send(all...)
		if backlog > 1 {
			// Frames that wait for others while analysis stalls are not late.
			b.await("a full backlog", func() bool { return b.source.receiver.budget.full(0) })
			time.Sleep(reorderWait + 2*heartbeat)
		}
		b.expect(lines...)
		b.expectSkipped(Skipped{})
	}
}

// assemble plays frames, a pause apart, to analysis that keeps up. numbers are their image_ids, and each
// has the pixels of its place in truths. It returns the lines, and how many messages were stray.
func assemble(t *testing.T, options Options, announced int, pause time.Duration, numbers, truths []int) (lines []string, strays int64) {
	options.MaxMessage, options.Timeout = DefaultMaxMessage, time.Hour
	a := newAssembler(options)
	send := func(parts [][]byte) {
		a.accept(a.read(parts, func() {}, time.Time{}))
		a.listened += pause
		a.tick(pause)
		for {
			batch, _ := a.queue.take(1, false)
			if batch == nil {
				return
			}
			lines = append(lines, describe(batch)...)
		}
	}
	send(startOf(1, announced))
	for i, number := range numbers {
		send(imageWith(1, number, fields{"a": grid(69, ramp(truths[i], 2))}))
	}
	a.queue.finish(io.EOF)
	if send(endOf(1)); a.budget.held.Load() != 0 {
		t.Errorf("%d bytes were never freed", a.budget.held.Load())
	}
	return lines, a.strays.Load()
}

func upTo(count int) (numbers []int) {
	for number := range count {
		numbers = append(numbers, number)
	}
	return numbers
}

func TestOneWildNumberCostsOneFrame(t *testing.T) {
	const frames = 60
	for _, c := range []struct{ announced, at, wild int }{
		{frames, 5, 61}, {frames, 5, 70}, {frames, 5, 5000}, {frames, 5, 1 << 40}, {frames, 55, 65}, {frames, 59, 62}, {frames, 0, 60000},
		{frames, 5, 50}, {frames, 5, 59}, {frames, 30, 2}, {0, 5, 50}, {0, 5, 5000},
	} {
		for _, pause := range []time.Duration{0, 2 * reorderWait} {
			numbers := upTo(frames)
			numbers[c.at] = c.wild
			_, want := longSeries(frames)
			want[c.at] = fmt.Sprintf("1/a/%d missing", c.at)
			if got, strays := assemble(t, Options{Backlog: DefaultBacklog}, c.announced, pause, numbers, upTo(frames)); !slices.Equal(got, want) || strays != 1 {
				t.Errorf("%+v, %v apart: %d strays, and %q", c, pause, strays, got)
			}
		}
	}
}

func TestLongLossesAndOverrunsKeepTheFramesThatCame(t *testing.T) {
	for _, c := range []struct {
		announced int
		numbers   []int
	}{{200, []int{0, 1, 150, 151}}, {200, []int{0, 199}}, {0, []int{0, 100, 101}}, {200, []int{0, 40, 80, 120}}, {2, []int{0, 1, 2, 3, 50, 51}}} {
		lines, strays := assemble(t, Options{Backlog: DefaultBacklog}, c.announced, 2*reorderWait, c.numbers, c.numbers)
		for number := range max(c.announced, slices.Max(c.numbers)+1) {
			want := fmt.Sprintf("1/a/%d missing", number)
			if slices.Contains(c.numbers, number) {
				want = fmt.Sprintf("1/a/%d uint16 %[1]d", number)
			}
			if strays != 0 || number >= len(lines) || lines[number] != want {
				t.Fatalf("%+v: %d strays, and no %q in %q", c, strays, want, lines)
			}
		}
	}
}

func TestShuffledFramesAllComeOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for run := range 8 {
		numbers, options := upTo(200), Options{Backlog: 1, Forward: strings.Repeat("0", run%2)}
		for group := range slices.Chunk(numbers, 2+random.IntN(120)) {
			random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
		}
		_, want := longSeries(200)
		if got, _ := assemble(t, options, run/2%2*200, 0, numbers, numbers); !slices.Equal(got, want) {
			t.Fatalf("%v gave %q", numbers, got)
		}
	}
}

func TestFramesThatWaitForALostOneTakeBoundedRoom(t *testing.T) {
	a := newAssembler(Options{Backlog: 1, MaxMessage: DefaultMaxMessage})
	a.accept(a.read(startOf(1, 100), func() {}, time.Time{}))
	padding := fields{"user_data": make([]byte, leastReorderBytes/leastReorderFrames)}
	for number := 1; number <= leastReorderFrames+1; number++ {
		a.accept(a.read(v2("image", 1, padding, fields{"image_id": number}), func() {}, time.Time{}))
	}
	if a.open.next != leastReorderFrames+2 {
		t.Errorf("frame %d is still awaited", a.open.next)
	}
}
