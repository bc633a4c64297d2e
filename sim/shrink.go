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
	order := candidate.Order
	for try := range int64(shrinkOrders) {
		if candidate.Order = try; try == 1 {
			candidate.Order = order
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
	c.GPUs, c.Faults, c.Events, c.Jobs = slices.Clone(s.GPUs), slices.Clone(s.Faults), slices.Clone(s.Events), slices.Clone(s.Jobs)
	for i := range c.Jobs {
		c.Jobs[i].Nodes = slices.Clone(c.Jobs[i].Nodes)
	}
	return &c
}

func changes(s *Scenario) (all []func(*Scenario)) {
	add := func(more ...func(*Scenario)) { all = append(all, more...) }
	for i := range s.Jobs {
		if len(s.Jobs) > 1 {
			add(func(c *Scenario) { c.Jobs = slices.Delete(c.Jobs, i, i+1) })
		}
	}
	for i := range s.Faults {
		add(func(c *Scenario) { c.Faults = slices.Delete(c.Faults, i, i+1) })
	}
	for i := range s.Events {
		add(func(c *Scenario) { c.Events = slices.Delete(c.Events, i, i+1) })
	}
	add((*Scenario).dropLastGPU, (*Scenario).dropLastPipeline, func(c *Scenario) { c.Host = 0 }, func(c *Scenario) { c.UseCPU = false })
	for i := range s.GPUs {
		add(func(c *Scenario) { c.GPUs[i] = gpu{} }, func(c *Scenario) { c.GPUs[i] = gpu{Budget: c.GPUs[i].Budget} })
	}
	for i := range s.Jobs {
		for _, change := range jobChanges(&s.Jobs[i]) {
			add(func(c *Scenario) { change(&c.Jobs[i]) })
		}
	}
	return all
}

func (s *Scenario) dropLastGPU() {
	last := len(s.GPUs)
	if last > 0 {
		s.GPUs = s.GPUs[:last-1]
		s.Faults = slices.DeleteFunc(s.Faults, func(f fault) bool { return f.Device == last })
		s.Events = slices.DeleteFunc(s.Events, func(e event) bool { return e.Kind == eventBudget && e.Target == last })
	}
}

func (s *Scenario) dropLastPipeline() {
	if last := len(s.Pipelines) - 1; !slices.ContainsFunc(s.Jobs, func(j job) bool { return j.Pipeline == last }) {
		s.Pipelines = s.Pipelines[:last]
		s.Events = slices.DeleteFunc(s.Events, func(e event) bool { return e.Kind == eventClose && e.Target == last })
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
		func(j *job) { j.Frames, j.Version = 0, 0 },
		func(j *job) { j.Nodes = j.Nodes[:max(len(j.Nodes)-1, min(len(j.Nodes), 1))] },
	}
	for i := range original.Nodes {
		all = append(all, func(j *job) {
			n := &j.Nodes[i]
			n.Blend, n.Space, n.Panic, n.Declines, n.CPUInPreview = false, "", "", false, false
		})
	}
	return all
}
