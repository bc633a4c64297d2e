package stream

import (
	"testing"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

func TestConnectedFollowsTheDetectorWhileTheReceiverWaits(t *testing.T) {
	b := newBench(t, Options{Backlog: 1})
	b.send(startOf(1, 9), frameOf(1, 0))
	b.await("a full backlog", func() bool { return b.source.receiver.budget.full(0) })
	b.await("the connection", b.source.Connected)
	address := b.detector.Address()
	err := b.detector.Close(0)
	if err != nil {
		t.Fatal(err)
	}
	b.await("its loss", func() bool { return !b.source.Connected() })
	if b.detector, err = zmq.Listen(zmq.Push, address, zmq.Options{Wait: time.Second}); err != nil {
		t.Fatal(err)
	}
	b.await("the second connection", b.source.Connected)
	if err := b.source.Close(); err != nil || b.source.Connected() {
		t.Errorf("closing gave %v, or left it connected", err)
	}
}
