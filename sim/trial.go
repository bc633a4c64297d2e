package sim

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/internal/trace"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// maxSteps is where a run that keeps sending messages counts as making no progress.
const maxSteps = 5_000_000

// A trial is one run of a scenario: the production engine, with simulated drivers and clients.
type trial struct {
	*Scenario
	world
	verdict
	root   *actor.RootContext
	engine *actors.Engine

	heap    heap
	drivers []*driver
	checker *checker
	clients []*caller
	outcome *Outcome

	// nesting holds the consumers that wait for another job, innermost last.
	nesting []*caller

	// versions holds by pipeline the graphs that it has confirmed, and proposed those that it has yet to answer for.
	versions      [][]*modules.Graph
	proposed      [][]*modules.Graph
	reconfigurers map[int]messages.Address

	// struck names the devices and clients that met a fault.
	struck map[string]bool

	// The operator plays the program: it causes the events, and closes everything at the end.
	operator   messages.Address
	pipelines  []messages.Address
	shutDown   []bool
	spawned    []messages.Address
	open       int // jobs
	unanswered int
	closing    bool
	done       bool
}

func (t *trial) send(to messages.Address, message any) {
	t.root.Send(to, message)
}

// ask sends the cache manager a message that it answers to the operator.
func (t *trial) ask(message any) {
	t.unanswered++
	t.send(t.engine.Cache, message)
}

func (t *trial) spawn(name string, receive actor.ReceiveFunc) messages.Address {
	address := t.root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		defer func() {
			if reason := recover(); reason != nil {
				t.failf("%s: %v", name, reason)
			}
		}()
		receive(ctx)
	}, t.props(name)...))
	t.spawned = append(t.spawned, address)
	return address
}

func (t *trial) injected(victim, kind string) {
	t.struck[victim] = true
	t.outcome.Faults[kind]++
	t.outcome.note(victim, "fault: "+kind)
}

// budgetsOf returns every budget that a device has in the scenario.
func (t *trial) budgetsOf(device int) []int64 {
	if device == 0 {
		return []int64{cmp.Or(t.script.Host, ample)}
	}
	budgets := []int64{cmp.Or(t.script.GPUs[device-1].Budget, ample)}
	for _, e := range t.script.Events {
		if e.Kind == eventBudget && e.Target == device {
			budgets = append(budgets, e.Bytes)
		}
	}
	return budgets
}

func (t *trial) run(system *actor.ActorSystem) {
	t.root, t.struck, t.heap.onHost, t.current = system.Root, map[string]bool{}, map[*byte]*block{}, "program"
	if t.script.Order != 0 {
		t.random = rand.New(rand.NewPCG(uint64(t.script.Order), 1))
	}
	t.checker = &checker{
		trial: t, seed: maphash.MakeSeed(), runs: map[messages.RunID]*activity{},
		works: map[*messages.Work]*messages.Submit{}, sizes: map[messages.BufferID]allocation{},
	}
	t.sent, t.received = t.onSent, t.onReceived
	t.startEngine(system)
	t.startClients()

	if err := t.play(); err != nil {
		t.failf("%s: %w", t.current, err)
	}
	if !t.done {
		t.failf("no progress: every actor waits, with %d jobs open", t.open)
	}
	t.checker.atEnd()
	t.outcome.Err = t.err
	t.stopActors()
}

// play steps until nothing is left to do or a checker objects. A breach may well make a client or driver panic.
func (t *trial) play() (err error) {
	defer messages.CatchPanic(&err)
	for steps := 0; t.err == nil && (t.step() || t.giveUpNesting()); steps++ {
		if steps > maxSteps {
			t.failf("no end after %d steps", maxSteps)
		}
	}
	return nil
}

// giveUpNesting lets a consumer go on that waits for a job for which it leaves no room. It reports false if none waits.
func (t *trial) giveUpNesting() bool {
	if len(t.nesting) == 0 {
		return false
	}
	t.checker.stalled()
	t.nesting[len(t.nesting)-1].stopWaiting()
	return true
}

func (t *trial) startEngine(system *actor.ActorSystem) {
	config := actors.Config{
		Window: cmp.Or(t.script.Window, 4), BatchPixels: 1, Generations: 2, Props: t.props,
		Clock:  func() time.Duration { return t.now },
		Broken: func(err error) { t.failf("the engine broke %w", err) },
	}
	for id, g := range append([]gpu{{}}, t.script.GPUs...) {
		d := newDriver(t, messages.DeviceID(id), g)
		budget := t.budgetsOf(id)[0]
		t.drivers = append(t.drivers, d)
		t.checker.budgets, t.checker.committed = append(t.checker.budgets, budget), append(t.checker.committed, 0)
		config.Devices = append(config.Devices,
			actors.Device{Name: d.info.Name, Driver: d, Budget: budget, Standby: id == 0 && len(t.script.GPUs) > 0 && !t.script.UseCPU})
	}
	t.engine = actors.Spawn(system, config)
	for i, kind := range t.script.Pipelines {
		t.pipelines = append(t.pipelines, t.engine.SpawnPipeline(i+1, kindOf(kind)))
	}
	t.shutDown = make([]bool, len(t.pipelines))
	t.versions, t.proposed = make([][]*modules.Graph, len(t.pipelines)), make([][]*modules.Graph, len(t.pipelines))
	t.reconfigurers = map[int]messages.Address{}
	t.operator = t.spawn("program", t.operate)
}

func (t *trial) startClients() {
	t.open = len(t.script.Jobs)
	for i := range t.script.Jobs {
		j := &t.script.Jobs[i]
		c := &caller{trial: t, job: j, name: fmt.Sprint("client", i+1), pipeline: t.pipelines[j.Pipeline]}
		t.clients = append(t.clients, c)
		c.onClosed = func() {
			t.open--
			if i+1 < len(t.script.Jobs) && t.script.Jobs[i+1].Follows && !t.script.Jobs[i+1].Nested {
				t.clients[i+1].start()
			}
			t.proceed()
		}
		if j.Nested && i > 0 {
			t.clients[i-1].inner = c
		} else if !j.Follows || i == 0 {
			c.start()
		}
	}
}

func (c *caller) start() {
	c.at(c.now+time.Duration(c.job.Delay)*time.Microsecond, c.name, c.open)
}

func (t *trial) onSent(from, to string, message any) {
	if _, own := message.(readSource); own {
		return
	}
	t.checker.sent(to, message)
	t.outcome.record(t, from, to, message)
}

func (t *trial) onReceived(_ string, message any) {
	t.checker.received(message)
	for _, c := range t.clients {
		if c.killIn > 0 {
			c.tick(trace.MessageName(message))
		}
	}
	for _, e := range t.script.Events {
		if e.After == t.handled && !t.closing {
			t.at(t.now, "program", func() { t.cause(e) })
		}
	}
}

func (t *trial) cause(e event) {
	if t.closing {
		return
	}
	t.injected("program", e.Kind)
	switch e.Kind {
	case eventBudget:
		t.send(t.engine.Cache, &messages.SetBudget{Device: messages.DeviceID(e.Target), Bytes: e.Bytes})
	case eventFlush:
		t.ask(&messages.Flush{ReplyTo: t.operator})
	case eventInspect:
		t.ask(&messages.Inspect{ReplyTo: t.operator})
	case eventClose:
		t.shutDownPipeline(e.Target)
	case eventReconfigure:
		t.reconfigure(e.Target, e.N)
	}
}

// reconfigure changes the settings of a streaming pipeline whose jobs all have the same nodes.
func (t *trial) reconfigure(pipeline, change int) {
	jobs := slices.DeleteFunc(slices.Clone(t.script.Jobs), func(j job) bool { return j.Pipeline != pipeline })
	if len(jobs) == 0 || kindOf(t.script.Pipelines[pipeline]) != messages.Streaming || t.shutDown[pipeline] {
		return
	}
	changed := jobs[0]
	changed.Nodes, changed.Variant = slices.Clone(changed.Nodes), changed.Variant+int64(change)
	for i := 0; i < len(changed.Nodes); i += 2 {
		changed.Nodes[i].N += change
	}
	graph, err := modules.NewGraph(1, t.workloadOf(&changed).graph...)
	for _, j := range jobs {
		if old, refusal := modules.NewGraph(1, t.workloadOf(&j).graph...); err != nil || refusal != nil || graph.Replaces(old) != nil {
			return
		}
	}
	t.unanswered++
	t.proposed[pipeline] = append(t.proposed[pipeline], graph)
	if t.reconfigurers[pipeline] == nil {
		t.reconfigurers[pipeline] = t.spawn("program", func(ctx actor.Context) {
			if m, ok := ctx.Message().(*protocol.Reconfigured); ok {
				t.reconfigured(pipeline, m)
			}
		})
	}
	t.send(t.pipelines[pipeline], &protocol.Reconfigure{ReplyTo: t.reconfigurers[pipeline], Graph: graph, Settings: graph})
}

func (t *trial) reconfigured(pipeline int, m *protocol.Reconfigured) {
	if m.Err == nil {
		if t.versions[pipeline] = append(t.versions[pipeline], t.proposed[pipeline][0]); m.Version != len(t.versions[pipeline]) {
			t.failf("change %d of the settings is called %d", len(t.versions[pipeline]), m.Version)
		}
	}
	t.proposed[pipeline] = t.proposed[pipeline][1:]
	t.unanswered--
	t.proceed()
}

func (t *trial) shutDownPipeline(i int) {
	if !t.shutDown[i] {
		t.shutDown[i] = true
		t.unanswered++
		t.send(t.pipelines[i], &messages.Shutdown{ReplyTo: t.operator, Cause: errors.New("closed")})
	}
}

func (t *trial) operate(ctx actor.Context) {
	switch ctx.Message().(type) {
	case *messages.Usage, *messages.Idle:
		t.unanswered--
		t.proceed()
	}
}

// proceed closes the system in the order in which a program does, once all jobs are over.
func (t *trial) proceed() {
	switch {
	case t.open > 0 || t.unanswered > 0:
	case !t.closing:
		t.closing, t.current, t.outcome.closing = true, "program", true
		for _, c := range t.clients {
			for _, giveBack := range c.kept {
				giveBack()
			}
		}
		for i := range t.pipelines {
			t.shutDownPipeline(i)
		}
		t.proceed()
	case t.shutDown != nil:
		t.shutDown = nil
		t.ask(&messages.Flush{ReplyTo: t.operator, Final: true})
	default:
		t.done = true
		t.checker.atEnd()
	}
}

// stopActors leaves the actor system as it was found.
func (t *trial) stopActors() {
	t.timers, t.random = nil, nil
	t.sent, t.received = func(string, string, any) {}, func(string, any) {}
	for _, m := range t.mailboxes {
		m.user = nil
	}
	for _, group := range [][]messages.Address{t.spawned, t.pipelines, t.engine.Addresses()} {
		for _, address := range group {
			t.root.Stop(address)
		}
	}
	for t.step() {
	}
}
