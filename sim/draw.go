package sim

import (
	"image"
	"math/rand/v2"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sim/internal/toy"
)

// A drawing makes a scenario from a seed. The seed also draws how likely each kind of trouble is,
// so that some runs are calm and go deep, and others are full of faults.
type drawing struct {
	*rand.Rand
	trouble float64

	// picture is the size of a typical buffer, round which budgets are drawn.
	picture int64

	// measuresOnly says that the subject has no picture to deliver.
	measuresOnly bool
}

func (d *drawing) chance(p float64) bool   { return d.Float64() < p }
func (d *drawing) troubled(p float64) bool { return d.chance(p * d.trouble) }
func (d *drawing) between(least, most int) int {
	return least + d.IntN(most-least+1)
}

func oneOf[T any](d *drawing, items ...T) T {
	return items[d.IntN(len(items))]
}

// Draw makes the scenario of a seed: its graphs, devices, budgets and faults.
func Draw(seed uint64) *Scenario {
	return draw(seed, nil)
}

func draw(seed uint64, subject *Subject) *Scenario {
	d := &drawing{Rand: rand.New(rand.NewPCG(seed, 0))}
	d.trouble = oneOf(d, 0, 0.3, 1, 1, 2)
	s := &Scenario{subject: subject, script: script{
		Version: scenarioVersion, Order: 1 + d.Int64N(1<<31), UseCPU: d.chance(0.2), Window: d.between(1, 5),
	}}
	model := d.model(subject)
	for range d.between(1, 3) {
		s.script.Pipelines = append(s.script.Pipelines, oneOf(d, kinds[0], kinds[0], kinds[1], kinds[1], kinds[2], kinds[3]))
	}
	for range d.between(1, 4) {
		s.script.Jobs = append(s.script.Jobs, d.job(model, s.script.Pipelines))
	}
	for range oneOf(d, 0, 1, 1, 1, 1, 2, 2, 3) {
		s.script.GPUs = append(s.script.GPUs, d.gpu())
	}
	if d.chance(0.4) {
		s.script.Host = d.budget(3, 20)
	}
	for len(s.script.Faults) < 8 && d.troubled(0.42) {
		s.script.Faults = append(s.script.Faults, d.fault(len(s.script.GPUs)))
	}
	for len(s.script.Events) < 4 && d.troubled(0.25) {
		s.script.Events = append(s.script.Events, d.event(s))
	}
	return s
}

// model draws the job that the others are variations of, so that they share entries.
func (d *drawing) model(subject *Subject) job {
	j := job{Width: d.between(1, 32), Height: d.between(1, 24), Frames: oneOf(d, 0, 0, 0, 0, 2, 3)}
	d.picture = messages.Footprint(int64(4 * j.Width * j.Height * max(j.Frames, 1)))
	switch {
	case subject != nil:
		j, d.picture = job{Preset: presetSubject}, messages.Footprint(whole(subject.Input(0).Image).Bytes())
		d.measuresOnly = !subject.givesPicture()
	case d.chance(0.04):
		j.Preset, d.picture = presetDetector, 3*d.picture
	case d.chance(0.02):
		j.Preset, j.Width, j.Height, j.Frames = presetPhoto, j.Width+12, j.Height+12, 0
		d.picture = messages.Footprint(int64(12 * j.Width * j.Height))
	default:
		reuse, wide := oneOf(d, 0, 0.5, 1), oneOf(d, 0, 0.3, 0.6)
		for range d.between(1, 6) {
			n := d.node(j.Nodes, j.Frames, wide)
			n.Reusable = d.chance(reuse)
			j.Nodes = append(j.Nodes, n)
		}
	}
	return j
}

func (s *Subject) givesPicture() bool {
	graph, err := modules.NewGraph(1, s.Graph...)
	if err != nil {
		return false
	}
	_, last, _ := graph.Bind(s.Input(0).Image, image.Rectangle{}) // Test has reported any error
	return last > 0
}

// positionsOf returns those of the nodes that have one of some operations.
func positionsOf(nodes []node, operations ...string) (positions []int) {
	for i, n := range nodes {
		if slices.Contains(operations, n.Name) {
			positions = append(positions, i+1)
		}
	}
	return positions
}

func (n node) givesPicture() bool {
	return !slices.Contains([]string{toy.Sum, toy.List, toy.Gather, toy.Hash}, n.Name)
}

// node draws one that has more outputs, sources, conditions or state with the chance wide.
func (d *drawing) node(before []node, frames int, wide float64) node {
	pictures := []int{0}
	for i, n := range before {
		if n.givesPicture() {
			pictures = append(pictures, i+1)
		}
	}
	lists, splits, named := positionsOf(before, toy.Gather), positionsOf(before, toy.Split), positionsOf(before, toy.Split, toy.Gather)
	n := node{Op: toy.Op{
		Name: oneOf(d, toy.Add, toy.Add, toy.Blur, toy.Blur, toy.Mosaic, toy.Halve, toy.Turn, toy.Mix, toy.Mix, toy.Pattern, toy.Look, toy.Sum, toy.Carry, toy.List),
		N:    d.between(1, 3), Whole: d.chance(0.2), CPUOnly: d.chance(0.12), Declines: d.chance(0.04), CPUInPreview: d.chance(0.2),
	}}
	if d.chance(wide) {
		n.Name = oneOf(d, toy.Split, toy.Split, toy.Split, toy.Gather, toy.Gather, toy.Running, toy.Total, toy.Other, toy.Dark)
	}
	switch {
	case n.Name == toy.Other, n.Name == toy.Dark:
		return node{Op: toy.Op{Name: n.Name, N: n.N}}
	case lists != nil && d.chance(0.5):
		n.Name, n.Inputs, n.Takes = toy.Hash, []int{oneOf(d, lists...)}, toy.Items
	case len(before) == 0 && d.chance(0.3):
		n.Name = toy.Decode
	case n.Name == toy.Pattern && frames > 1:
		n.Name = toy.Add
	case n.Name == toy.Pattern:
	case n.Name == toy.Mix:
		n.Inputs = []int{oneOf(d, pictures...), oneOf(d, pictures...)}
	default:
		if named != nil && d.chance(0.4) {
			n.Inputs, n.Takes = []int{oneOf(d, named...)}, toy.Rest
		} else if d.chance(0.25) {
			n.Inputs = []int{oneOf(d, pictures...)}
		}
		n.Space = oneOf(d, "", "", "", "rgb", "lab")
		n.Blend = n.Traits().BlendSpace != messages.NoSpace && d.chance(0.25)
	}
	if splits != nil && d.chance(0.5) {
		n.When = oneOf(d, splits...)
	}
	if d.troubled(0.03) {
		n.Panic = oneOf(d, "output", "plan", "kernel", "read")
	}
	return n
}

func (d *drawing) job(model job, pipelines []string) job {
	j := model
	j.Pipeline, j.Follows, j.Delay = d.IntN(len(pipelines)), d.chance(0.4), oneOf(d, 0, 0, d.IntN(1000))
	j.Version, j.OwnData, j.Variant = oneOf(d, 0, 0, 0, 1, 2), d.chance(0.1), d.Int64N(3)
	if j.Preset == "" {
		j.Nodes, j.Variant = slices.Clone(j.Nodes), 0
		if d.chance(0.5) {
			j.Nodes[d.IntN(len(j.Nodes))].N = d.between(1, 3)
		}
	} else if j.Preset != presetSubject {
		j.Variant += 3 * int64(model.Width*100+model.Height)
	}
	if pipelines[j.Pipeline] == kinds[0] {
		j.Batches, j.Resident, j.Output = d.between(1, 6), d.chance(0.1), oneOf(d, deliveries...)
		if !slices.ContainsFunc(j.Nodes, func(n node) bool { return !n.Reusable }) && d.chance(0.5) {
			j.Batches += 8 // so that plans, and then the memory of runs, serve again
		}
		j.Series, j.Channels, j.SeriesEnds = oneOf(d, 0, 0, 1, 2, 3), j.Preset == "" && d.chance(0.2), d.chance(0.4)
		for i, n := range j.Nodes {
			if n.Name == toy.Gather && d.chance(0.5) {
				j.Lend = append(j.Lend, j.nameOf(i+1)+"."+oneOf(d, toy.Items, toy.Items, toy.Rest))
			} else if n.givesPicture() && d.chance(0.08) {
				j.Lend = append(j.Lend, j.nameOf(i+1))
			}
		}
	} else {
		j.Output = oneOf(d, deliveries[1:]...)
		if d.chance(0.3) {
			left, top := d.IntN(4), d.IntN(4)
			j.Region = []int{left, top, left + d.between(1, 12), top + d.between(1, 12)}
		}
	}
	if d.measuresOnly || !slices.ContainsFunc(j.Nodes, node.givesPicture) && j.Preset == "" {
		j.Output = ""
	}
	d.afflict(&j)
	return j
}

func (d *drawing) afflict(j *job) {
	if d.troubled(0.25) {
		for range max(j.Batches, 1) {
			j.Flaws = append(j.Flaws, oneOf(d, "", "", "", flawMissing, flawUnreadable, flawRejected, flawDamaged, flawPanic))
		}
	}
	if d.troubled(0.2) {
		j.Slow = oneOf(d, 50, 500, 5000)
	}
	j.Keep, j.Nested = j.Output != "" && d.troubled(0.1), d.chance(0.15)
	if d.troubled(0.25) {
		j.KillAfter = 1 + d.IntN(400)>>d.IntN(4)
	}
}

// budget draws the size of between so many pictures.
func (d *drawing) budget(least, most float64) int64 {
	u := d.Float64()
	return 1 + int64(float64(d.picture)*(least+(most-least)*u*u))
}

func (d *drawing) gpu() gpu {
	g := gpu{Queues: d.between(1, 4), Peers: oneOf(d, "", "a", "a")}
	if d.chance(0.7) {
		g.Budget = d.budget(0.5, 10)
	}
	if d.chance(0.08) {
		g.MaxBuffer = d.budget(0.2, 1.5)
	}
	if d.chance(0.08) {
		g.MaxSide = d.between(6, 24)
	}
	return g
}

func (d *drawing) fault(gpus int) fault {
	f := fault{Kind: oneOf(d, faultKinds...), At: 1 + d.IntN(24)>>d.IntN(3), Repeat: oneOf(d, 0, 0, 0, 1, 3, 1000)}
	if gpus == 0 || d.chance(0.05) {
		f.Kind, f.Repeat = oneOf(d, faultAlloc, faultAlloc, faultLaunch), min(f.Repeat, 3)
		return f
	}
	if f.Device = d.between(1, gpus); f.Kind == faultForeign {
		f.Bytes, f.Repeat = d.budget(0, 5), 0
	}
	return f
}

func (d *drawing) event(s *Scenario) event {
	e := event{After: 1 + d.IntN(600)>>d.IntN(3), Kind: oneOf(d, eventBudget, eventBudget, eventBudget, eventFlush, eventFlush, eventInspect, eventClose, eventReconfigure, eventReconfigure, eventReconfigure)}
	switch {
	case e.Kind == eventBudget && len(s.script.GPUs) == 0:
		e.Kind = eventFlush
	case e.Kind == eventBudget:
		e.Target, e.Bytes = d.between(1, len(s.script.GPUs)), d.budget(0, 6)
	case e.Kind == eventReconfigure:
		e.Target, e.N, e.After = oneOf(d, s.script.Jobs...).Pipeline, d.between(0, 2), 1+e.After/2
	case e.Kind == eventClose:
		e.Target = d.IntN(len(s.script.Pipelines))
	}
	return e
}
