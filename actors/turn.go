package actors

import (
	"bytes"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A turn is a run's at an ordered stage, which a job's runs pass one at a time. A run that waits for
// its turn holds no lease and waits only for older runs, so nothing deadlocks.
type turn struct {
	position int
	passed   bool

	// module has the state that the older runs left. The run keeps both, should its output have to be computed again.
	module modules.Module
	from   *state
}

// A stateName is that of an ordered stage's state. A module that concludes series has one for each channel.
type stateName struct {
	position int
	channel  string
}

// A state is what an ordered step left for the next.
type state struct {
	// module takes the next batch. It stems from configured, which a graph of that version holds.
	module, configured modules.Module
	version            int

	// key names a lasting entry of so many bytes, if there are any.
	key   messages.Key
	bytes int64

	users int
}

func (p *pipeline) leaveState(s *state) {
	if s == nil {
		return
	}
	if s.users--; s.users == 0 && s.bytes > 0 {
		p.out.Send(p.engine.Cache, &messages.Forget{Keys: []messages.Key{s.key}})
	}
}

// forgetStates follows a job's last run.
func (p *pipeline) forgetStates(j *job) {
	var keys []messages.Key
	for _, s := range j.states {
		if s.bytes > 0 {
			keys = append(keys, s.key)
		}
	}
	if slices.SortFunc(keys, func(a, b messages.Key) int { return bytes.Compare(a[:], b[:]) }); keys != nil {
		p.out.Send(p.engine.Cache, &messages.Forget{Keys: keys})
	}
}

func (r *run) turnAt(position int) *turn {
	for _, t := range r.turns {
		if t.position == position {
			return t
		}
	}
	return nil
}

func (r *run) stateName(position int, module modules.Module) stateName {
	if _, ok := module.(modules.Concluder); ok {
		return stateName{position, r.channel}
	}
	return stateName{position: position}
}

// isNext reports whether all older runs have passed a stage.
func (r *run) isNext(position int) bool {
	for _, older := range r.job.live {
		if older == r {
			break
		}
		if t := older.turnAt(position); !older.over && (t == nil || !t.passed) {
			return false
		}
	}
	return true
}

// takeTurn gives the run the state of a stage, of which its graph has the given module.
func (r *run) takeTurn(position int, configured modules.Module) *turn {
	t := &turn{position: position, module: configured, from: r.job.states[r.stateName(position, configured)]}
	if s := t.from; s != nil {
		s.users++
		if t.module = s.module; s.version != r.setup.version {
			t.module = withSettings(s.module, s.configured, configured)
		}
	}
	r.turns = append(r.turns, t)
	return t
}

// failedBefore returns the positions among a stage's frames of those that have an error by then.
func (r *run) failedBefore(position int) (failed []int) {
	frames, selected := max(r.stages[0].Output.Frames, 1), r.stages[position].Frames
	for frame := range frames {
		switch {
		case !r.hasFailed(frame, position):
		case r.isReduced(position):
			return []int{0}
		case selected == nil:
			failed = append(failed, frame)
		case slices.Contains(selected, frame):
			failed = append(failed, slices.Index(selected, frame))
		}
	}
	return failed
}

func (r *run) hasFailed(frame, before int) bool {
	isError := func(m messages.Measure) bool {
		value, _ := m.Of(frame)
		_, ok := value.(error)
		return ok
	}
	return r.result.Faults != nil && r.result.Faults[frame] != nil ||
		slices.ContainsFunc(r.nodes[:before], func(n node) bool { return slices.ContainsFunc(n.measures, isError) })
}

// passTurn leaves the state of a step that succeeded to the next run.
func (r *run) passTurn(m *messages.Processed) {
	t, configured := r.turnAt(r.position), r.stages[r.position].Module
	if t.passed {
		return
	}
	left := &state{module: t.module, configured: configured, version: r.setup.version, key: r.stateKey(r.position), bytes: m.State, users: 1}
	if successor, ok := m.Next.(modules.Module); ok {
		left.module = successor
	}
	t.passed, r.job.states[r.stateName(r.position, configured)] = true, left
	r.leaveState(t.from) // for the job
	r.job.wake()
}

// passLeftOut lets younger runs by at the ordered stages that this one has no frame for.
func (r *run) passLeftOut() {
	for i := range r.stages {
		if stage := &r.stages[i]; stage.Traits.Ordered && stage.LeftOut() && r.turnAt(i) == nil {
			r.turns = append(r.turns, &turn{position: i, passed: true})
			r.job.wake()
		}
	}
}

// leaveTurns follows a run's last step.
func (r *run) leaveTurns() {
	if r.over {
		return
	}
	for _, t := range r.turns {
		if r.leaveState(t.from); !t.passed {
			// The step may have published its state just as it was aborted.
			r.out.Send(r.engine.Cache, &messages.Forget{Keys: []messages.Key{r.stateKey(t.position)}})
		}
	}
	r.over = true
	r.job.wake()
}

func (r *run) queue() {
	r.phase = queued
	r.job.queued++
}

// wake has the runs that wait for a turn try again.
func (j *job) wake() {
	if j.queued == 0 || j.killed != nil {
		return
	}
	for _, r := range j.live {
		if r.phase == queued {
			j.queued--
			r.phase = announced
			r.advance()
		}
	}
}
