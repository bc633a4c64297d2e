package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sim/internal/toy"
)

// A stateName is that of an ordered stage's state. Only a module that concludes series has one for each.
type stateName struct {
	stage, channel string
	series         int
}

// A versioned state is as a graph of that version left it.
type versioned struct {
	carried
	version int
}

func (o *order) stateName(stage *modules.Stage) stateName {
	if _, ok := stage.Module.(modules.Concluder); ok {
		return stateName{stage.Name, o.channel, o.series}
	}
	return stateName{stage: stage.Name}
}

func (c *caller) resume(o *order, stage *modules.Stage, version int) carried {
	left, ok := c.states[o.stateName(stage)]
	switch {
	case !ok:
		return carried{module: stage.Module}
	case left.version != version:
		left.module = toy.Resume(left.module, stage.Module)
	}
	return left.carried
}

// graphOf returns the graph that a result says it was made with, which must be no older than the last that
// the pipeline had confirmed when the batch was announced.
func (c *caller) graphOf(o *order, m *messages.Deliver) *modules.Graph {
	graph := m.Settings.(*modules.Graph)
	if known := c.versions[c.job.Pipeline]; m.Version < max(o.version, c.version) || m.Version > 0 && m.Version <= len(known) && known[m.Version-1] != graph || m.Version == 0 && graph != c.graph {
		c.failf("run %v is made with settings %d, which are stale or not those that it names", m.Run, m.Version)
	}
	c.version = m.Version
	return graph
}

// solve works out an order's answer, and keeps the state of the ordered steps that did succeed.
func (c *caller) solve(o *order, m *messages.Deliver) {
	graph := c.graphOf(o, m)
	for _, name := range c.job.Lend {
		outlet, _ := graph.Find(name) // the pipeline has refused a job that names none
		o.lent = append(o.lent, outlet)
	}
	// The answer has a batch of its own, since filling completes a batch's Meta.
	o.answer = solveBatch(graph, o.lent, c.workload.batch(int(o.batch.Sequence), o.flaw), func(stage *modules.Stage) carried {
		return c.resume(o, stage, m.Version)
	})
	for _, report := range m.Reports {
		if o.answer.stages != nil && report.Device != "" && o.answer.steps[report.Step].done && o.answer.stages[report.Step].Traits.Ordered {
			c.states[o.stateName(&o.answer.stages[report.Step])] = versioned{o.answer.steps[report.Step].left, m.Version}
		}
	}
}

// judgeEnd says what is wrong with the end of the series that an order was the last of.
func (c *caller) judgeEnd(last *order, m *messages.Deliver) error {
	var want []messages.Measure
	for i, stage := range c.graphOf(last, m).Steps() {
		if _, ok := stage.Module.(modules.Concluder); ok {
			left := c.resume(last, &stage, m.Version)
			if value := left.module.(modules.Concluder).Conclude(left.state); value != nil {
				want = append(want, messages.Measure{Node: stage.Node, Step: i, Values: []any{value}})
			}
		}
	}
	switch shortfall, short := errors.AsType[*messages.Shortfall](m.Err); {
	case m.Err == nil:
		return checkMeasures(m.Measures, want)
	case short && c.explains(shortfall):
		return nil
	}
	return fmt.Errorf("fails to end a series: %w", m.Err)
}

// judge says what is wrong with an outcome: a wrong value, or an error or notice with no true cause.
func (c *caller) judge(o *order, m *messages.Deliver) error {
	for _, report := range m.Reports {
		if report.Fallback != nil && !c.explains(report.Fallback) {
			return fmt.Errorf("falls back for a cause that is not true: %w", report.Fallback)
		}
	}
	shortfall, short := errors.AsType[*messages.Shortfall](m.Err)
	_, panicked := errors.AsType[*messages.PanicError](m.Err)
	switch {
	case o.flaw == flawMissing || o.flaw == flawPanic:
		if m.Err == nil {
			return errors.New("succeeds with no input")
		}
	case short && shortfall.Device == "cpu" && c.explains(shortfall):
	case m.Err != nil && o.answer.err != nil, m.Err != nil && c.struck["cpu"]:
	case panicked && slices.ContainsFunc(c.job.Nodes, func(n node) bool { return n.Panic == "plan" }):
	case m.Err != nil && c.job.Output != "" && o.answer.last == 0:
	case m.Err != nil && !c.region.Empty() && !c.region.Overlaps(o.answer.stages[o.answer.last].Output.Bounds()):
	case m.Err != nil:
		return fmt.Errorf("fails for no reason: %w", m.Err)
	case o.flaw == flawUnreadable && (m.Faults == nil || m.Faults[0] == nil):
		return errors.New("hides that a frame could not be read")
	case o.flaw == flawUnreadable && len(m.Faults) == 1:
	case o.answer.err != nil && !c.mayPassOver(o):
		return fmt.Errorf("succeeds, and a run without faults fails: %w", o.answer.err)
	case o.answer.err != nil:
	case !slices.EqualFunc(m.Loans, c.loansOf(o), func(loan messages.Loan, name string) bool { return loan.Name == name }):
		return errors.New("lends an output that was not asked for, or none that was")
	default:
		return checkMeasures(m.Measures, o.answer.measures)
	}
	return nil
}

// mayPassOver reports whether a stage that fails might not be needed, as its consumers have no frames.
func (*caller) mayPassOver(o *order) bool {
	return slices.ContainsFunc(o.answer.stages, func(stage modules.Stage) bool { return stage.LeftOut() })
}

func (c *caller) loansOf(o *order) (names []string) {
	if names = slices.Clone(c.job.Lend); c.job.Output != "" {
		names = slices.Insert(names, 0, "")
	}
	return slices.DeleteFunc(names, func(name string) bool { return o.answer.stages[c.outletOf(o, name).Step].LeftOut() })
}

func (c *caller) outletOf(o *order, name string) modules.Outlet {
	if name == "" {
		return modules.Outlet{Step: o.answer.last}
	}
	return o.lent[slices.Index(c.job.Lend, name)]
}

// explains reports whether something happened that could give a shortfall, and its numbers add up.
func (c *caller) explains(cause *messages.Shortfall) bool {
	device := c.checker.deviceOf(cause.Device)
	if device < 0 {
		return false
	}
	d, exceeded, unquoted := c.drivers[device], cause.Need > cause.Limit, cause.Need == 0 && cause.Limit == 0
	switch cause.Reason {
	case messages.TooLarge:
		return exceeded && cause.Limit == int64(d.info.MaxWidth)
	case messages.BufferTooBig:
		return exceeded && cause.Limit == d.info.MaxBuffer
	case messages.OverBudget:
		return exceeded && slices.Contains(c.budgetsOf(device), cause.Limit) && (device > 0 || c.script.Host > 0)
	case messages.HeldByCaller:
		return exceeded && slices.ContainsFunc(c.script.Jobs, func(j job) bool { return j.Output != "" || j.Lend != nil })
	case messages.InputRejected:
		return unquoted && slices.ContainsFunc(c.orders, func(o *order) bool { return o.flaw == flawRejected || o.flaw == flawDamaged })
	case messages.DeviceLost:
		return unquoted && d.lost
	default:
		return unquoted && c.struck[cause.Device]
	}
}
