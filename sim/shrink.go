package sim

import (
	"iter"
	"slices"
)

// A smaller scenario has another order of messages, so it gets so many tries to fail as well.
const shrinkOrders = 30

// shrink returns the simplest scenario that it finds to fail, starting from one that does.
func (s *Simulator) shrink(failing *Scenario) *Scenario {
	for shrunk := true; shrunk; {
		shrunk = false
		for candidate := range simpler(failing) {
			if shrunk = s.failsInSomeOrder(candidate); shrunk {
				failing = candidate
				break
			}
		}
	}
	return failing
}

func (s *Simulator) failsInSomeOrder(candidate *Scenario) bool {
	order := candidate.script.Order
	for try := range int64(shrinkOrders) {
		if candidate.script.Order = try; try == 1 {
			candidate.script.Order = order
		}
		if s.run(candidate, false).Err != nil {
			return true
		}
	}
	return false
}

// simpler yields copies of a scenario that each have one thing less.
func simpler(s *Scenario) iter.Seq[*Scenario] {
	return func(yield func(*Scenario) bool) {
		for _, change := range changes(s) {
			candidate := s.clone()
			if change(candidate); candidate.String() != s.String() && !yield(candidate) {
				return
			}
		}
	}
}

func (s *Scenario) clone() *Scenario {
	c := *s
	c.script.GPUs, c.script.Faults, c.script.Events, c.script.Jobs = slices.Clone(s.script.GPUs), slices.Clone(s.script.Faults), slices.Clone(s.script.Events), slices.Clone(s.script.Jobs)
	for i := range c.script.Jobs {
		c.script.Jobs[i].Nodes = slices.Clone(c.script.Jobs[i].Nodes)
	}
	return &c
}

func changes(s *Scenario) (all []func(*Scenario)) {
	add := func(more ...func(*Scenario)) { all = append(all, more...) }
	for i := range s.script.Jobs {
		if len(s.script.Jobs) > 1 {
			add(func(c *Scenario) { c.script.Jobs = slices.Delete(c.script.Jobs, i, i+1) })
		}
	}
	for i := range s.script.Faults {
		add(func(c *Scenario) { c.script.Faults = slices.Delete(c.script.Faults, i, i+1) })
	}
	for i := range s.script.Events {
		add(func(c *Scenario) { c.script.Events = slices.Delete(c.script.Events, i, i+1) })
	}
	add((*Scenario).dropLastGPU, (*Scenario).dropLastPipeline, func(c *Scenario) { c.script.Host = 0 }, func(c *Scenario) { c.script.UseCPU = false })
	for i := range s.script.GPUs {
		add(func(c *Scenario) { c.script.GPUs[i] = gpu{} }, func(c *Scenario) { c.script.GPUs[i] = gpu{Budget: c.script.GPUs[i].Budget} })
	}
	for i := range s.script.Jobs {
		for _, change := range jobChanges(&s.script.Jobs[i]) {
			add(func(c *Scenario) { change(&c.script.Jobs[i]) })
		}
	}
	return all
}

func (s *Scenario) dropLastGPU() {
	last := len(s.script.GPUs)
	if last > 0 {
		s.script.GPUs = s.script.GPUs[:last-1]
		s.script.Faults = slices.DeleteFunc(s.script.Faults, func(f fault) bool { return f.Device == last })
		s.script.Events = slices.DeleteFunc(s.script.Events, func(e event) bool { return e.Kind == eventBudget && e.Target == last })
	}
}

func (s *Scenario) dropLastPipeline() {
	if last := len(s.script.Pipelines) - 1; !slices.ContainsFunc(s.script.Jobs, func(j job) bool { return j.Pipeline == last }) {
		s.script.Pipelines = s.script.Pipelines[:last]
		s.script.Events = slices.DeleteFunc(s.script.Events, func(e event) bool { return (e.Kind == eventClose || e.Kind == eventReconfigure) && e.Target == last })
	}
}

func jobChanges(original *job) []func(*job) {
	all := []func(*job){
		func(j *job) { j.Batches /= 2 },
		func(j *job) { j.Flaws = nil },
		func(j *job) { j.KillAfter = 0 },
		func(j *job) { j.Slow, j.Delay = 0, 0 },
		func(j *job) { j.Keep, j.OwnData, j.Resident = false, false, false },
		func(j *job) { j.Output, j.Region = "", nil },
		func(j *job) { j.Lend = nil },
		func(j *job) { j.Nested = false },
		func(j *job) { j.Series, j.Channels, j.SeriesEnds = 0, false, false },
		func(j *job) { j.Frames, j.Version = 0, 0 },
		func(j *job) { j.Nodes, j.Lend = j.Nodes[:max(len(j.Nodes)-1, min(len(j.Nodes), 1))], nil },
	}
	for i := range original.Nodes {
		all = append(all, func(j *job) {
			n := &j.Nodes[i]
			n.Blend, n.Space, n.Panic, n.Declines, n.CPUInPreview = false, "", "", false, false
		}, func(j *job) { j.Nodes[i].Reusable = false }, func(j *job) { j.Nodes[i].When = 0 })
	}
	return all
}
