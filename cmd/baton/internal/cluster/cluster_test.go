package cluster

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/actors/cluster"
)

func TestSeedsPassAndReachEveryFaultAndPath(t *testing.T) {
	tally, err := Search(t.Context(), 1, 400)
	if err != nil {
		t.Fatal(err)
	}
	if len(tally.Faults) != len(nodeKinds)+len(coordinatorKinds) || len(tally.Paths) != 8 {
		t.Errorf("some were never reached: %v", tally)
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(20) {
		if first, second := Trace(Draw(seed)), Trace(Draw(seed)); first.Trace != second.Trace || first.Trace == "" {
			t.Fatalf("seed %d gave two traces, or none", seed)
		}
	}
}

// steady has ten seconds of work for nodes of these rates.
func steady(rates ...float64) Scenario {
	s := Scenario{Delay: time.Millisecond, ResultBytes: 200, Patience: 2 * time.Second}
	for _, rate := range rates {
		s.Nodes, s.Items = append(s.Nodes, Node{Rate: rate, Jitter: 0.2, Depth: 4}), s.Items+int(10*rate)
	}
	return s
}

func mustPass(t *testing.T, s Scenario) Outcome {
	t.Helper()
	outcome := Run(s)
	if outcome.Err != nil {
		t.Fatal(outcome.Err)
	}
	return outcome
}

func TestRatesAddUp(t *testing.T) {
	for _, rates := range [][]float64{{1000}, {1000, 1000}, {5000, 50}, {10000, 1000, 100, 10, 1}, {1000, 0.01}, slices.Repeat([]float64{500}, 64)} {
		if outcome := mustPass(t, steady(rates...)); outcome.Took > 10500*time.Millisecond {
			t.Errorf("%v: ten seconds of work took %v", rates, outcome.Took)
		}
	}
}

func TestASlowWorkerDoesNotBlockASmallWindow(t *testing.T) {
	s := steady(1000, 2)
	s.Memory = 100_000 // under half a second of results
	if outcome := mustPass(t, s); outcome.Took > 11500*time.Millisecond {
		t.Errorf("ten seconds of work took %v", outcome.Took)
	}
}

func TestALostWorkerIsReplacedAndUsedAgain(t *testing.T) {
	for _, kind := range nodeKinds {
		s := steady(1000, 1000)
		s.Faults = []Fault{{Kind: kind, Node: 1, At: time.Second, For: 4 * time.Second}}
		// Away for 4 s, it leaves 2 s more for each of the two.
		if outcome := mustPass(t, s); outcome.JobErr != nil || outcome.Took > 12800*time.Millisecond {
			t.Errorf("%s: took %v, with shares %v: %v", kind, outcome.Took, outcome.Made, outcome.JobErr)
		}
	}
}

func TestAJobWithNoWorkerLeftFailsAndSaysWhy(t *testing.T) {
	for kind, cause := range map[Kind]string{Crash: "connection was lost", Freeze: "silent for 2s", Hang: "gives no results"} {
		s := steady(1000)
		s.Faults = []Fault{{Kind: kind, At: time.Second, For: Forever}}
		if err := mustPass(t, s).JobErr; !errors.Is(err, cluster.ErrNoWorkers) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestAFrozenCoordinatorGoesOn(t *testing.T) {
	s := steady(1000, 1000)
	s.Faults = []Fault{{Kind: CoordinatorFreeze, Node: -1, At: time.Second, For: time.Minute}}
	if outcome := Trace(s); outcome.Err != nil || outcome.JobErr != nil || strings.Count(outcome.Trace, "has freed") != 4 {
		t.Errorf("each worker should free the job meanwhile, and again at its end: %v, %v", outcome.Err, outcome.JobErr)
	}
}

func TestTheCheckersNoticeTampering(t *testing.T) {
	change := func(edit func([][]byte) [][]byte) func(any) any {
		return func(message any) any {
			if m, ok := message.(cluster.Deliver); ok {
				return cluster.Deliver{Results: edit(m.Results)}
			}
			return message
		}
	}
	for want, tamper := range map[string]func(any) any{
		"item 0 came where": change(func(r [][]byte) [][]byte { return slices.Insert(r, 0, r[0]) }),
		"that of 0 was due": change(func(r [][]byte) [][]byte { return r[1:] }),
		"is not over": func(message any) any {
			if _, ok := message.(cluster.Finished); ok {
				return nil
			}
			return message
		},
		"could have been done": func(any) any { return cluster.Finished{Err: cluster.ErrNoWorkers} },
	} {
		trial := newTrial(steady(100))
		trial.tamper = tamper
		if err := trial.run().Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
