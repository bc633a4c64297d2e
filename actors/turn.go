package actors

import "github.com/pixelbaton/baton/modules"

// A turn says how far a run has come at an ordered stage, which a job's runs pass one at a time.
// A run that waits for its turn holds no lease and waits only for older runs, so nothing deadlocks.
type turn uint8

const (
	awaited turn = iota
	taken        // the stage has the module with the state that the older runs left
	passed       // and keeps it, should its output have to be computed again
)

// takeTurn reports whether the stage in hand may run.
func (r *run) takeTurn() bool {
	n := &r.nodes[r.position]
	if n.turn != awaited {
		return true
	}
	for _, older := range r.job.live {
		if older == r {
			break
		}
		if !older.over && older.nodes[r.position].turn != passed {
			return false
		}
	}
	if successor := r.job.successors[r.position]; successor != nil {
		r.stages[r.position].Module = successor
	}
	n.turn = taken
	return true
}

// passTurn leaves the state of a step that succeeded to the next run.
func (r *run) passTurn(next any) {
	if n := &r.nodes[r.position]; n.turn == taken {
		n.turn = passed
		if successor, ok := next.(modules.Module); ok {
			r.job.successors[r.position] = successor
		}
		r.job.wake()
	}
}

// wake has the runs that wait for a turn try again.
func (j *job) wake() {
	for _, r := range j.live {
		if r.phase == queued && j.killed == nil {
			r.process()
		}
	}
}
