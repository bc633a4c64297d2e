package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/messages"
)

var errKilled = errors.New("killed")

// An Outcome is what became of a scenario.
type Outcome struct {
	// Err is what a checker found. JobErr is how the job itself ended.
	Err, JobErr error

	// Took is the time until the client had consumed its last result.
	Took time.Duration

	// Made counts the results of each node, of which Delivered in all reached the client.
	Made      []int
	Delivered int

	Notices []string
	Trace   string
}

// A trial is one run of a scenario. It is also the coordinator's outbox, and its client.
type trial struct {
	Scenario
	*world
	outcome Outcome

	coordinator *process
	nodes       []*node
	client      messages.Address

	consumed          int
	busyUntil         time.Duration
	finished, crashed bool
	killedAt          time.Duration
	endedAt           time.Duration

	// tamper lets a test corrupt what the client is sent, to show that the checkers notice.
	tamper func(message any) any
}

// Run plays a scenario. The same scenario always has the same outcome.
func Run(scenario Scenario) Outcome { return newTrial(scenario).run() }

// Trace is Run, with a trace in the outcome.
func Trace(scenario Scenario) Outcome {
	t := newTrial(scenario)
	t.trace = &strings.Builder{}
	outcome := t.run()
	outcome.Trace = t.trace.String()
	return outcome
}

func newTrial(s Scenario) *trial {
	s.Patience, s.Memory = cmp.Or(s.Patience, cluster.DefaultPatience), cmp.Or(s.Memory, cluster.DefaultMemory)
	t := &trial{Scenario: s, world: newWorld(s.Seed, s.Delay), client: actor.NewPID("", "client"), killedAt: Forever}
	settings := cluster.Settings{ID: s.Seed, Address: nameOf(-1), Client: t.client, Patience: s.Patience, Memory: s.Memory}
	for i := range s.Nodes {
		t.nodes, settings.Workers = append(t.nodes, t.newNode(i)), append(settings.Workers, nameOf(i))
	}
	machine := cluster.NewCoordinator(cluster.Job{Items: s.Items, Fingerprint: fingerprint}, settings)
	t.coordinator = t.spawn(nameOf(-1), func(message any) { machine.Handle(t.now, message, t) })
	t.at(0, func() { t.coordinator.receive(cluster.Tick{}) })
	for _, fault := range s.Faults {
		t.at(fault.At, func() { t.strike(fault) })
	}
	return t
}

func (t *trial) run() (outcome Outcome) {
	err := t.play()
	t.outcome.Err, t.outcome.Took = cmp.Or(t.outcome.Err, err), t.busyUntil
	for _, n := range t.nodes {
		t.outcome.Made = append(t.outcome.Made, n.made)
	}
	return t.outcome
}

func (t *trial) play() (panicked error) {
	defer messages.CatchPanic(&panicked)
	for deadline := t.deadline(); !t.finished && !t.crashed && t.outcome.Err == nil; t.step() {
		if t.now > deadline {
			t.failf("the job is not over after %v, with %d of %d delivered", deadline, t.outcome.Delivered, t.Items)
		}
	}
	for quiet := max(t.now, t.calm()) + t.Patience + time.Second; t.now < quiet && t.outcome.Err == nil; {
		t.step()
	}
	t.checkFreed()
	return nil
}

func (t *trial) strike(fault Fault) {
	t.logf("%s of %s for %v", fault.Kind, nameOf(fault.Node), fault.For)
	until := t.now + fault.For
	switch fault.Kind {
	case Killswitch:
		t.killedAt = t.now
		t.coordinator.receive(cluster.Kill{Cause: errKilled})
	case CoordinatorFreeze:
		t.coordinator.freeze(until)
	case CoordinatorCrash, CoordinatorPowerCut:
		t.crashed = true
		t.coordinator.crash(Forever)
		for _, n := range t.nodes {
			if fault.Kind == CoordinatorCrash {
				t.coordinator.hangUp(n.process)
			}
		}
	default:
		t.nodes[fault.Node].suffer(fault.Kind, until)
	}
}

func (n *node) suffer(kind Kind, until time.Duration) {
	if kind == Crash || kind == Reset {
		n.hangUp(n.trial.coordinator)
	}
	if kind == Deaf || kind == Partition {
		n.deaf = max(n.deaf, until)
	}
	if kind == Mute || kind == Partition {
		n.mute = max(n.mute, until)
	}
	switch kind {
	case Crash, PowerCut:
		n.crash(until)
		n.boot()
	case Freeze:
		n.freeze(until)
	case Hang:
		n.hung = max(n.hung, until)
	case Reset:
		n.trial.coordinator.hangUp(n.process)
	}
}

func (t *trial) Watch(address messages.Address)   { t.coordinator.Watch(address) }
func (t *trial) Unwatch(address messages.Address) { t.coordinator.Unwatch(address) }

func (t *trial) Send(to messages.Address, message any) {
	if to != t.client {
		t.coordinator.Send(to, message)
		return
	}
	if t.finished {
		t.failf("the client was sent %T after the job had finished", message)
	}
	if t.tamper != nil {
		message = t.tamper(message)
	}
	switch m := message.(type) {
	case cluster.Deliver:
		t.checkResults(m.Results)
		t.busyUntil = max(t.busyUntil, t.now) + time.Duration(len(m.Results))*t.Consume
		t.coordinator.after(t.busyUntil-t.now, func() {
			t.consumed += len(m.Results)
			t.coordinator.handle(cluster.Consumed{Items: len(m.Results)})
		})
	case cluster.Notice:
		t.logf("notice: %s", m.Text)
		t.outcome.Notices = append(t.outcome.Notices, m.Text)
	case cluster.Finished:
		t.logf("finished with %d delivered: %v", t.outcome.Delivered, m.Err)
		t.finished, t.endedAt, t.outcome.JobErr = true, t.now, m.Err
		t.checkEnding()
	}
}

// A Failure is a seed whose run a checker refused.
type Failure struct {
	Seed uint64
	Err  error
}

func (f *Failure) Error() string { return fmt.Sprintf("seed %d: %v", f.Seed, f.Err) }

func (f *Failure) Unwrap() error { return f.Err }

// A Tally counts, by name, the faults of many runs and how their jobs went.
type Tally struct{ Faults, Paths map[string]int }

// Search runs the scenarios of so many seeds from the first on. Its error is the context's, or a *[Failure].
func Search(ctx context.Context, first uint64, runs int) (Tally, error) {
	tally := Tally{map[string]int{}, map[string]int{}}
	for seed := first; seed-first < uint64(runs) && ctx.Err() == nil; seed++ {
		t := newTrial(Draw(seed))
		if outcome := t.run(); outcome.Err != nil {
			return tally, &Failure{seed, outcome.Err}
		}
		tally.add(t)
	}
	return tally, ctx.Err()
}

func (tally Tally) add(t *trial) {
	for _, fault := range t.Faults {
		if !t.finished || fault.At < t.endedAt {
			tally.Faults[string(fault.Kind)]++
		}
	}
	made := 0
	for _, n := range t.nodes {
		made += n.made
	}
	notices := strings.Join(t.outcome.Notices, "\n")
	for path, reached := range map[string]bool{
		"job done":              t.finished && t.outcome.JobErr == nil,
		"job killed":            errors.Is(t.outcome.JobErr, errKilled),
		"no worker left":        errors.Is(t.outcome.JobErr, cluster.ErrNoWorkers),
		"items done twice":      made > t.Items,
		"worker fell silent":    strings.Contains(notices, "silent"),
		"lost message noticed":  strings.Contains(notices, "message was lost"),
		"worker used again":     strings.Contains(notices, "has joined"),
		"other data set caught": strings.Contains(notices, "another data set"),
	} {
		if reached {
			tally.Paths[path]++
		}
	}
}
