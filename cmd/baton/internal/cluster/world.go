package cluster

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/emirpasic/gods/queues/priorityqueue"

	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/messages"
)

// A world is a virtual clock and the processes that live by it.
type world struct {
	random    *rand.Rand
	now       time.Duration
	events    *priorityqueue.Queue
	scheduled int

	delay     time.Duration
	processes map[string]*process
	trace     *strings.Builder // nil unless recording
}

type event struct {
	due    time.Duration
	number int
	fire   func()
}

func newWorld(seed uint64, delay time.Duration) *world {
	return &world{
		random: rand.New(rand.NewPCG(seed, 1)), delay: delay, processes: map[string]*process{},
		events: priorityqueue.NewWith(func(a, b any) int {
			first, second := a.(*event), b.(*event)
			if first.due != second.due {
				return int(first.due - second.due)
			}
			return first.number - second.number
		}),
	}
}

// at calls fire at a time. Events of one time fire in the order set.
func (w *world) at(due time.Duration, fire func()) {
	w.scheduled++
	w.events.Enqueue(&event{max(due, w.now), w.scheduled, fire})
}

// step fires the next event. There always is one, since ticks never end.
func (w *world) step() {
	next, _ := w.events.Dequeue()
	w.now = next.(*event).due
	next.(*event).fire()
}

func (w *world) upTo(most time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(most) + 1))
}

func (w *world) logf(format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, "%9.4f  %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// A process is a machine's end of the network, and its outbox.
type process struct {
	*world
	name   string
	handle func(message any)

	// Each is when that fault ends.
	down, frozen, deaf, mute time.Duration

	// life counts its crashes. backlog is what has arrived while it was frozen.
	life    int
	backlog []func()

	// links has, for each peer, when the latest message to it arrives.
	links   map[string]time.Duration
	watched map[string]bool
}

func (w *world) spawn(name string, handle func(any)) *process {
	p := &process{world: w, name: name, handle: handle, links: map[string]time.Duration{}, watched: map[string]bool{}}
	w.processes[name] = p
	w.at(w.upTo(cluster.TickInterval), p.tick)
	return p
}

func (p *process) tick() {
	if p.now >= p.frozen {
		p.receive(cluster.Tick{})
	}
	p.at(p.now+cluster.TickInterval, p.tick)
}

func (p *process) receive(message any) { p.do(func() { p.handle(message) }) }

// do runs some of the process's code as soon as it can run.
func (p *process) do(action func()) {
	if p.now >= p.down {
		p.backlog = append(p.backlog, action)
		p.catchUp()
	}
}

func (p *process) catchUp() {
	for len(p.backlog) > 0 && p.now >= p.frozen {
		action := p.backlog[0]
		p.backlog = p.backlog[1:]
		action()
	}
}

// after is do at a later time, unless the process has crashed by then.
func (p *process) after(delay time.Duration, action func()) {
	life := p.life
	p.at(p.now+delay, func() {
		if p.life == life {
			p.do(action)
		}
	})
}

func (p *process) freeze(until time.Duration) {
	p.frozen = max(p.frozen, until)
	p.at(until, p.catchUp)
}

func (p *process) crash(until time.Duration) {
	p.life, p.down, p.backlog = p.life+1, max(p.down, until), nil
	clear(p.watched)
}

func (p *process) Send(to messages.Address, message any) {
	peer := p.processes[to.Address]
	if p.now < p.mute {
		return
	}
	p.links[peer.name] = max(p.links[peer.name], p.now+p.upTo(p.delay))
	p.at(p.links[peer.name], func() {
		if p.now >= peer.deaf {
			peer.receive(message)
		}
	})
}

func (p *process) Watch(address messages.Address)   { p.watched[address.Address] = true }
func (p *process) Unwatch(address messages.Address) { delete(p.watched, address.Address) }

// hangUp breaks the connection to a peer. What is sent next may overtake what is still under way.
func (p *process) hangUp(peer *process) {
	delete(p.links, peer.name)
	if peer.watched[p.name] && p.now >= p.mute && p.now >= peer.deaf {
		delete(peer.watched, p.name)
		peer.after(p.upTo(p.delay), func() { peer.handle(&actor.Terminated{Who: actor.NewPID(p.name, "")}) })
	}
}
