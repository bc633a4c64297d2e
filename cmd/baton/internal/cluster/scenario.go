// Package cluster runs the production coordinator and workers on simulated nodes, on a virtual
// clock, over a network with delay, lost messages, partitions and crashes.
//
// Checkers watch every run: each item is delivered once and in order, assignments stay within the
// memory limit, a job finishes if it can and fails clearly if it cannot, a bad worker never holds
// back a good one, the killswitch reaches every worker, and nothing is left on any node.
package cluster

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A Scenario is a job, its nodes and what befalls them.
type Scenario struct {
	// Seed draws the jitter of delays and work.
	Seed uint64

	Items, ResultBytes int
	Nodes              []Node
	Faults             []Fault

	// Delay is the longest that a message takes. Consume is the client's time for one result.
	Delay, Consume time.Duration

	// Patience and Memory are the coordinator's settings.
	Patience time.Duration
	Memory   int
}

// A Node is a machine with one worker.
type Node struct {
	// Rate is in items a second, give or take the fraction Jitter.
	Rate, Jitter float64
	Depth        int

	// Stale makes it see another data set.
	Stale bool
}

// A Kind is a kind of fault.
type Kind string

// The faults of a node, and then those of the coordinator.
const (
	Crash     Kind = "crash"     // its connections close, and it restarts with no memory
	PowerCut  Kind = "power cut" // as Crash, but nobody is told
	Freeze    Kind = "freeze"    // as by SIGSTOP: its messages wait
	Hang      Kind = "hang"      // its work stops, but it answers heartbeats
	Partition Kind = "partition" // messages are lost both ways
	Deaf      Kind = "deaf"      // messages to it are lost
	Mute      Kind = "mute"      // messages from it are lost
	Reset     Kind = "reset"     // its connections break, and what was sent on them may still arrive

	Killswitch          Kind = "killswitch"
	CoordinatorFreeze   Kind = "coordinator freeze"
	CoordinatorCrash    Kind = "coordinator crash"
	CoordinatorPowerCut Kind = "coordinator power cut"
)

var (
	nodeKinds        = []Kind{Crash, PowerCut, Freeze, Hang, Partition, Deaf, Mute, Reset}
	coordinatorKinds = []Kind{Killswitch, CoordinatorFreeze, CoordinatorCrash, CoordinatorPowerCut}
)

// Forever is the length of a fault that never ends.
const Forever = 1000 * time.Hour

// A Fault strikes at a time and lasts for a while. Node is -1 for the coordinator.
type Fault struct {
	Kind    Kind
	Node    int
	At, For time.Duration
}

// Draw makes the scenario of a seed.
func Draw(seed uint64) Scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	s := Scenario{
		Seed: seed, ResultBytes: 8 << random.IntN(6), Memory: 1 << (11 + random.IntN(12)),
		Delay: upTo(40*time.Millisecond) >> random.IntN(8), Patience: time.Second + upTo(2*time.Second),
	}
	total := 0.0
	for range 1 + random.IntN(8) {
		node := Node{Rate: float64(int(1) << random.IntN(11)), Jitter: random.Float64() / 2, Depth: 1 + random.IntN(4), Stale: random.IntN(20) == 0}
		s.Nodes, total = append(s.Nodes, node), total+node.Rate
	}
	length := 100*time.Millisecond + upTo(5*time.Second)
	s.Items = int(total*length.Seconds()) >> (random.IntN(8) / 7 * 10)
	if random.IntN(4) == 0 {
		s.Consume = upTo(time.Duration(3 * float64(time.Second) / total))
	}
	for range random.IntN(3 * len(s.Nodes)) {
		fault := Fault{Kind: nodeKinds[random.IntN(len(nodeKinds))], Node: random.IntN(len(s.Nodes)), At: upTo(length), For: Forever}
		if random.IntN(4) > 0 {
			fault.For = upTo(3*s.Patience) >> random.IntN(6)
		}
		s.Faults = append(s.Faults, fault)
	}
	if random.IntN(4) == 0 {
		s.Faults = append(s.Faults, Fault{Kind: coordinatorKinds[random.IntN(len(coordinatorKinds))], Node: -1, At: upTo(length), For: upTo(2 * s.Patience)})
	}
	return s
}

func (s Scenario) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d items of %d bytes, memory %d, delay %v, patience %v, client %v an item\n",
		s.Items, s.ResultBytes, s.Memory, s.Delay, s.Patience, s.Consume)
	for i, node := range s.Nodes {
		fmt.Fprintf(&text, "%s: %g items/s, depth %d, stale data %t\n", nameOf(i), node.Rate, node.Depth, node.Stale)
	}
	for _, fault := range s.Faults {
		fmt.Fprintf(&text, "%s of %s at %v for %v\n", fault.Kind, nameOf(fault.Node), fault.At, fault.For)
	}
	return text.String()
}

func nameOf(node int) string {
	if node < 0 {
		return "coordinator"
	}
	return fmt.Sprintf("node%d", node)
}
