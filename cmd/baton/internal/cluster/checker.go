package cluster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/actors/cluster"
)

func (t *trial) failf(format string, args ...any) {
	if t.outcome.Err == nil {
		t.outcome.Err = fmt.Errorf("at %v: %s", t.now, fmt.Sprintf(format, args...))
	}
}

// checkResults demands each item's result once, in order.
func (t *trial) checkResults(results [][]byte) {
	for _, result := range results {
		if item := int(binary.LittleEndian.Uint64(result)) - 1; item != t.outcome.Delivered {
			t.failf("the result of item %d came where that of %d was due", item, t.outcome.Delivered)
		}
		t.outcome.Delivered++
	}
}

// checkAssignment bounds the results that could pile up. Until one has shown its size, each worker
// may hold its depth.
func (t *trial) checkAssignment(n *node, task *task, span cluster.Span) {
	limit := t.Memory / max(t.ResultBytes, 8)
	for _, node := range t.Nodes {
		limit += node.Depth
	}
	switch {
	case n.Stale:
		t.failf("%s was given work, though it sees another data set", n.name)
	case task == nil || task.closing:
		t.failf("%s was given work in a session that is over", n.name)
	case span.End > t.consumed+limit:
		t.failf("item %d was assigned with only %d consumed, and memory for %d", span.End-1, t.consumed, limit)
	}
}

func (t *trial) checkEnding() {
	switch err := t.outcome.JobErr; {
	case err == nil && t.outcome.Delivered != t.Items:
		t.failf("the job succeeded with %d of %d delivered", t.outcome.Delivered, t.Items)
	case err == nil, errors.Is(err, errKilled) && t.killedAt <= t.now:
	case !errors.Is(err, cluster.ErrNoWorkers) || t.reliable() != nil:
		t.failf("the job failed, though it could have been done: %v", err)
	}
	for i, n := range t.nodes {
		if t.spared(i) && t.spared(-1) && len(n.tasks) > 0 {
			t.failf("the job finished before %s had freed it", n.name)
		}
	}
}

// checkFreed demands that every node that can run holds nothing, well after the job.
func (t *trial) checkFreed() {
	for _, n := range t.nodes {
		if len(n.tasks) > 0 && max(n.frozen, n.hung) < Forever {
			t.failf("%s still holds %d sessions", n.name, len(n.tasks))
		}
	}
}

func (t *trial) spared(node int) bool {
	return !slices.ContainsFunc(t.Faults, func(f Fault) bool { return f.Node == node && f.Kind != Killswitch })
}

// reliable returns the fastest node that has the right data and whose faults are too short, in all,
// for the coordinator to give up.
func (t *trial) reliable() (best *node) {
	for i, n := range t.nodes {
		var away time.Duration
		for _, fault := range t.Faults {
			if fault.Node == i {
				away += fault.For + 2*cluster.TickInterval + 2*t.Delay
			}
		}
		if !n.Stale && away < t.Patience-4*cluster.TickInterval && (best == nil || n.Rate > best.Rate) {
			best = n
		}
	}
	return best
}

// calm returns when the last fault that ends has ended.
func (t *trial) calm() (at time.Duration) {
	for _, fault := range t.Faults {
		if at = max(at, fault.At); fault.For < Forever {
			at = max(at, fault.At+fault.For)
		}
	}
	return at
}

// deadline returns when the job must be over. However slow or stuck the other nodes are, a reliable
// one does it in about the time that it would need alone. With none, the slowest may, or the job fails.
func (t *trial) deadline() time.Duration {
	rate, slack := t.Nodes[0].Rate, 40*t.Patience
	for _, node := range t.Nodes {
		rate = min(rate, node.Rate)
	}
	if best := t.reliable(); best != nil {
		rate, slack = best.Rate, t.Patience+8*time.Second
	}
	// Each turn of the window may wait for a round trip, and for a straggler to be noticed.
	turns := t.Items / max(t.Memory/(2*t.ResultBytes+128), 1)
	return t.calm() + slack + time.Duration(3*float64(t.Items)/rate*float64(time.Second)) +
		time.Duration(t.Items)*t.Consume + time.Duration(turns)*(4*t.Delay+2*cluster.TickInterval)
}
