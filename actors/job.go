package actors

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A job's results may take one part in so many of the host's budget while they wait for its consumer,
// who may in turn be waiting for another job.
const lendingShare = 4

// A job is one client's batches, through one graph.
type job struct {
	*Open
	number uint64
	setup  *setup

	undelivered []*run // oldest first
	live        []*run
	ended       bool
	killed      error

	// unadmitted runs wait, in order, to be prepared, and until what the others lend leaves them room.
	unadmitted []*run
	lending    int64

	// states holds what the ordered steps left, and queued counts the runs that wait for their turn.
	states map[stateName]*state
	queued int

	// latest describes the last sources that were filled, if any was since the run that was refused last.
	// Frames that the settings refuse are unlike the earlier ones, by which those that suit them must not be judged.
	latest    messages.Batch
	hasLatest bool
	refused   messages.RunID
}

// A setup is a job's graph with one version of its settings.
type setup struct {
	configuration
	lent []modules.Outlet

	// binder is the planner's.
	binder  *modules.Binder
	recipes recipes

	// id names the entries of constant stages, which stay cached while the setup has users.
	id        messages.RunID
	constants []messages.Key
	users     int
}

func (j *job) newSetup(c configuration) (*setup, error) {
	s := &setup{configuration: c, users: 1}
	for _, name := range j.Lend {
		outlet, err := c.graph.Find(name)
		if err != nil {
			return nil, fmt.Errorf("cannot lend an output: %w", err)
		}
		s.lent = append(s.lent, outlet)
	}
	s.binder = c.graph.Binder(j.Region, s.lent)
	return s, nil
}

func (p *pipeline) leaveSetup(s *setup) {
	if s.users--; s.users == 0 && len(s.constants) > 0 {
		p.out.Send(p.engine.Cache, &messages.Forget{Keys: s.constants})
	}
}

func (p *pipeline) job(client messages.Address) *job {
	for _, j := range p.jobs {
		if j.Client == client || j.Client.Equal(client) {
			return j
		}
	}
	return nil
}

func (p *pipeline) open(m *Open) {
	if p.kind != messages.Streaming {
		p.killAll(ErrSuperseded)
	}
	p.opened++
	j := &job{Open: m, number: uint64(messages.NewRunID(p.number, p.opened)), states: map[stateName]*state{}}
	p.jobs = append(p.jobs, j)
	c := p.reconfigured
	if c.graph == nil || m.Fixed {
		c = configuration{graph: m.Graph, settings: m.Settings}
	}
	var err error
	switch j.setup, err = j.newSetup(c); {
	case p.shutdown != nil:
		p.kill(j, p.shutdown.Cause)
	case err != nil:
		p.kill(j, err)
	default:
		config := &p.engine.config
		p.out.Send(m.Client, &messages.Credit{Batches: config.Window, Pixels: config.BatchPixels, SeriesEnds: len(concluders(c.graph)) > 0})
	}
}

func (p *pipeline) announce(j *job, m *messages.Announce) {
	if j.killed != nil {
		p.out.Send(j.Client, &messages.Finished{Batch: m.Batch})
		return
	}
	p.started++
	id, s := messages.NewRunID(p.number, p.started), j.setup
	if s.users++; s.id == 0 {
		s.id = id
	}
	p.overflows.age()
	r := p.spares.run()
	r.pipeline, r.job, r.setup, r.id, r.channel, r.before = p, j, s, id, m.Channel, m.Position
	r.shape, _ = m.Shape.(*shape.Shape)
	r.result = &messages.Deliver{Run: id, Batch: m.Batch, Input: m.Batch.Image, Settings: s.settings, Version: s.version, EndsSeries: m.EndsSeries}
	p.runs[id] = r
	j.unadmitted, j.undelivered, j.live = append(j.unadmitted, r), append(j.undelivered, r), append(j.live, r)
	r.begin()
}

// admit has the ledger admit the job's next runs, as far as its share of the budget goes.
func (p *pipeline) admit(j *job) {
	share := p.engine.config.Devices[messages.Host].Budget / lendingShare
	for len(j.unadmitted) > 0 && j.killed == nil {
		r := j.unadmitted[0]
		if r.phase == preparing || j.lending > 0 && j.lending+r.lends > share {
			return
		}
		j.unadmitted = remove(j.unadmitted, r)
		j.lending, r.admitted = j.lending+r.lends, true
		r.acquireSource()
	}
}

// deliver sends the results that are next in order.
func (p *pipeline) deliver(j *job) {
	for len(j.undelivered) > 0 {
		r := j.undelivered[0]
		if r.phase == computed {
			r.borrowOutputs()
		}
		if r.phase != ready {
			return
		}
		j.undelivered = remove(j.undelivered, r)
		r.phase, r.sent = delivered, true
		p.out.Send(j.Client, r.result)
	}
}

func (p *pipeline) killAll(cause error) {
	for _, j := range p.jobs {
		p.kill(j, cause)
	}
}

func (p *pipeline) kill(j *job, cause error) {
	if j.killed != nil {
		return
	}
	j.killed, j.undelivered, j.unadmitted = cause, nil, nil
	p.out.Send(j.Client, &messages.Killed{Cause: cause})
	for _, r := range j.live {
		r.stop()
	}
}

// finish forgets a run that the ledger has ended.
func (p *pipeline) finish(r *run) {
	delete(p.runs, r.id)
	j := r.job
	j.live = remove(j.live, r)
	p.leaveSetup(r.setup)
	p.out.Send(j.Client, &messages.Finished{Batch: r.result.Batch})
	p.spares.keep(r)
	p.closeIfDone(j)
}

func (p *pipeline) closeIfDone(j *job) {
	if !j.ended || len(j.live) > 0 {
		return
	}
	p.jobs = slices.DeleteFunc(p.jobs, func(other *job) bool { return other == j })
	if j.setup != nil {
		p.leaveSetup(j.setup)
	}
	p.forgetStates(j)
	p.spares = spares{} // they refer to the job's batches
	p.out.Send(j.Client, &messages.Closed{Err: j.killed})
	p.reportIfIdle()
}

// remove takes a run out of a list, in which it is nearly always the first.
func remove(runs []*run, r *run) []*run {
	if at := slices.Index(runs, r); at > 0 {
		return slices.Delete(runs, at, at+1)
	}
	runs[0] = nil
	return runs[1:]
}
