package cluster

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/actors/cluster/internal/wire"
	"github.com/pixelbaton/baton/messages"
)

// The simulator, in internal/sim/cluster, tries all that correct peers and a failing network can do. These
// tests are of peers that it does not have.

type outbox []any

func (o *outbox) Send(_ messages.Address, message any) { *o = append(*o, message) }
func (*outbox) Watch(messages.Address)                 {}
func (*outbox) Unwatch(messages.Address)               {}

func endingAfter(replies ...any) (sent outbox, err error) {
	coordinator := NewCoordinator(Job{Items: 8}, Settings{ID: 5, Workers: []string{"worker:1"}})
	for _, message := range slices.Concat([]any{Tick{}}, replies) {
		coordinator.Handle(0, message, &sent)
	}
	finished, _ := sent[len(sent)-1].(Finished)
	return sent, finished.Err
}

func TestAnotherVersionIsNeverSentTheJob(t *testing.T) {
	sent, err := endingAfter(&wire.Welcome{Version: wire.Version + 1, Job: 5, Epoch: 1})
	if !errors.Is(err, ErrNoWorkers) || !strings.Contains(err.Error(), "worker:1: it speaks version") || len(sent) != 2 {
		t.Errorf("sent %v, and ended with %v", sent, err)
	}
}

func TestResultsThatWereNotAskedForAreNotDelivered(t *testing.T) {
	sent, err := endingAfter(
		&wire.Welcome{Version: wire.Version, Job: 5, Epoch: 1},
		&wire.Report{Job: 5, Epoch: 1, Body: &wire.Report_Ready{Ready: &wire.Ready{Depth: 1}}},
		&wire.Report{Job: 5, Epoch: 1, Sequence: 1, Body: &wire.Report_Results{Results: &wire.Results{Results: make([][]byte, 9)}}},
	)
	delivered := slices.ContainsFunc(sent, func(message any) bool { _, is := message.(Deliver); return is })
	if delivered || err == nil || !strings.Contains(err.Error(), "not asked for") {
		t.Errorf("sent %v, and ended with %v", sent, err)
	}
}
