package actors

// spares holds the memory of runs that took their recipe's way to the end. No message about those is
// still in flight, and no recipe refers to them. Allocating it anew would take a quarter of the actors' time.
type spares struct {
	runs        []*run
	assignments []*assignment
}

// takeLast returns a value that was used before, or else a new one.
func takeLast[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	taken := (*spare)[last]
	*spare = (*spare)[:last]
	return taken
}

func (s *spares) keep(r *run) {
	if !r.askedPlanner && r.recipe != nil && r.job.killed == nil && r.result.Err == nil {
		s.runs, s.assignments = append(s.runs, r), append(s.assignments, r.assigned...)
	}
}

func (s *spares) run() *run {
	r := takeLast(&s.runs)
	*r = run{assigned: r.assigned[:0], ownStages: r.ownStages, schedule: schedule{nodes: r.nodes[:0]}, leases: r.leases[:0]}
	return r
}

// zeroed returns so many zero values, in spare memory if there is enough.
func zeroed[T any](spare []T, count int) []T {
	return append(spare[:0], make([]T, count)...)
}
