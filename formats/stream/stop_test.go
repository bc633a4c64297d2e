package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

func TestStopBeforeAnyMessage(t *testing.T) {
	b := newBench(t, Options{})
	b.source.Stop()
	b.source.Stop()
	b.expectKeptToEOF()
}

func TestStopGivesFramesThatWaitForOthersAndMissesNoLaterOnes(t *testing.T) {
	b := forwarding(t, Options{Spool: t.TempDir(), Backlog: 1})
	b.send(startOf(1, 9), frameOf(1, 2), frameOf(1, 0), frameOf(1, 3))
	b.settle()
	b.source.Stop()
	b.expectKeptToEOF("1/a/0 uint16 0 stopped", "1/a/1 missing", "1/a/2 uint16 2 stopped", "1/a/3 uint16 3 skipped")
}

func TestStopGivesWhatOvertookAndWhatThatOvertook(t *testing.T) {
	detector, err := zmq.Listen(zmq.Push, "0", zmq.Options{Queue: 100, Wait: 20 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = detector.Close(0) }()
	r, err := newReceiver(detector.Address(), Options{Connections: 3, Backlog: 1, MaxMessage: DefaultMaxMessage, Timeout: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{T: t, detector: detector, source: &Source{receiver: r}}
	b.send(startOf(1, 9), frameOf(1, 1), frameOf(1, 3))
	b.await("the messages", func() bool {
		return r.listen(heartbeat) == nil && len(slices.Concat(r.merge.lanes[0].held, r.merge.lanes[1].held, r.merge.lanes[2].held)) == 3
	})
	ctx, stop := context.WithCancelCause(t.Context())
	stop(ErrStopped)
	b.send(frameOf(1, 0))
	if err := r.run(ctx); err != nil {
		t.Error(err)
	}
	b.expect("1/a/0 uint16 0", "1/a/1 uint16 1", "1/a/2 missing", "1/a/3 uint16 3")
	b.expectSkipped(Skipped{})
}

func TestStopAfterTheEndSparesTheBacklogAnalysis(t *testing.T) {
	b := newBench(t, Options{Series: 1})
	b.send(startOf(1, 2), frameOf(1, 0), frameOf(1, 1), endOf(1))
	b.await("the end", b.ended)
	b.source.Stop()
	b.expectKeptToEOF("1/a/0 uint16 0 stopped", "1/a/1 uint16 1 stopped")
}

func TestStopWhileTheBacklogIsFull(t *testing.T) {
	b := newBench(t, Options{Backlog: 2 * messageOverhead})
	all, lines := longSeries(9)
	b.send(all...)
	b.await("a full backlog", func() bool { return b.source.receiver.budget.full(0) })
	b.source.Stop()
	b.await("the end", b.ended)
	b.expectKeptToEOF(lines[0]+" stopped", lines[1]+" stopped")
}

func TestStopKeepsTheFrameThatWaitsForAWriter(t *testing.T) {
	b := newBench(t, Options{Forward: "0", Backlog: 1})
	b.closesWith = ErrNotForwarded
	writer, take := b.writer()
	b.send(startOf(1, 9), frameOf(1, 0))
	take(2)
	_ = writer.Close(0)
	b.await("the writer's leaving", func() bool { return b.noticed("went away") })
	b.send(frameOf(1, 1))
	b.await("the wait", func() bool { return b.noticed("nothing is reading") })
	b.source.Stop()
	b.await("the end", b.ended)
	b.expectKeptToEOF("1/a/0 uint16 0 stopped", "1/a/1 uint16 1 stopped")
}

func TestCloseAfterStopFreesWhatNobodyTook(t *testing.T) {
	folder := t.TempDir()
	b := forwarding(t, Options{Spool: folder, Backlog: 1})
	b.send(startOf(1, 9), frameOf(1, 0), frameOf(1, 1), imageWith(1, 2, fields{"a": "no array"}), frameOf(1, 4))
	b.settle()
	b.source.Stop()
	if err := b.source.Close(); err != nil || segments(t, folder) != 0 {
		t.Errorf("closing gave %v, and left %d segments", err, segments(t, folder))
	}
}

func TestStopInMidStreamKeepsWhatTheWriterGot(t *testing.T) {
	overOneAndSeveral(t, func(t *testing.T, connections int) {
		for _, stopAt := range []int{0, 7, 40} {
			b := newBench(t, Options{Connections: connections, Forward: "0", Spool: t.TempDir(), Backlog: 3 * messageOverhead})
			writer, err := zmq.Open(zmq.Pull, zmq.Options{Wait: 20 * time.Second})
			if err := errors.Join(err, writer.Connect(b.source.ForwardAddress())); err != nil {
				t.Fatal(err)
			}
			all, lines := longSeries(150)
			b.send(all[:len(all)-1]...)
			var got []string
			for {
				batch, err := b.source.Next(t.Context(), 1)
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				if len(got) == stopAt {
					go b.source.Stop()
				}
				got = append(got, strings.TrimSuffix(strings.TrimSuffix(keep(batch)[0], " skipped"), " stopped"))
			}
			err = errors.Join(b.source.Close(), writer.Close(0))
			if forwarded := len(b.source.receiver.out.recent) - 1; err != nil || len(got) < forwarded || fmt.Sprint(got) != fmt.Sprint(lines[:len(got)]) {
				t.Errorf("after %d frames were forwarded, got %q and %v", forwarded, got, err)
			}
		}
	})
}
