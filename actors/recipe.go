package actors

import (
	"slices"

	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A live stream's batches have as many shapes as numbers of frames, and each shape a few routes a device.
const maxRemembered = 256

// Where each batch is a file of its own, no recipe is used twice. So many in a row are dropped together.
const maxUnused = 32

// recipes are what the planner answered for a setup whose modules are all reusable. Later runs of the
// same shape do not ask again. Nothing in them changes, and the Meta in their stages is of no use.
type recipes struct {
	// announced holds the schedules as they stand before a batch is filled, and filled what follows.
	announced map[shape.Key]*schedule
	filled    map[shape.Key]*recipe
	metas     shape.Metas

	// unused counts the recipes made since one was last recalled.
	unused int
}

func (s *recipes) makeRoomFor(key shape.Key) {
	if s.metas.Add(key) || s.unused == maxUnused {
		s.announced, s.filled, s.unused = nil, nil, 0
	}
}

// A recipe is a graph bound to filled batches of one shape.
type recipe struct {
	stages []modules.Stage
	lent   []loan
	steps  map[situation]*knownStep
}

// A knownStep is a route, with the output that each of its needs for an entry names, by position among those.
type knownStep struct {
	route   *route
	outlets []modules.Outlet
}

// A situation is all that an assignment depends on, besides the shape.
type situation struct {
	position   int
	device     messages.DeviceID
	chain      bool
	done, held uint64 // by position
	capacities *capacities
}

func remember[K comparable, V any](known *map[K]V, key K, value V) {
	if *known == nil || len(*known) == maxRemembered {
		*known = map[K]V{}
	}
	(*known)[key] = value
}

// recall returns what is known of a shape, which may be nil.
func recall[V any](known map[shape.Key]*V, s *shape.Shape) *V {
	if s == nil || known == nil {
		return nil
	}
	if found := known[s.OfAnySize()]; found != nil {
		return found
	}
	return known[s.Key]
}

// shapeKey leaves out how many bytes the frames are packed in, unless a module minds that.
func (r *run) shapeKey() shape.Key {
	if slices.ContainsFunc(r.stages, func(s modules.Stage) bool {
		return slices.Contains(s.From, 0) && (!s.Traits.Indexed || len(s.From) > 1)
	}) {
		return r.shape.Key
	}
	return r.shape.OfAnySize()
}

// isReusable reports whether all that was planned for the run holds for others of its shape.
func (r *run) isReusable() bool {
	const positions = 64 // in a situation
	return r.shape != nil && r.kind == messages.Streaming && len(r.stages) <= positions && modules.Reusable(r.stages)
}

func (r *run) rememberSchedule() {
	if r.isReusable() {
		kept := r.schedule
		kept.nodes = slices.Clone(kept.nodes)
		r.setup.recipes.makeRoomFor(r.shape.Key)
		remember(&r.setup.recipes.announced, r.shapeKey(), &kept)
	}
}

// recallSchedule reports whether the run needs no planner before it is filled.
func (r *run) recallSchedule() bool {
	kept := recall(r.setup.recipes.announced, r.shape)
	if kept != nil {
		nodes := append(r.nodes, kept.nodes...)
		r.schedule, r.stale = *kept, true
		r.nodes = nodes
	}
	return kept != nil
}

// recallStages reports whether the filled run could be bound with no planner.
func (r *run) recallStages() bool {
	if r.recipe = recall(r.setup.recipes.filled, r.shape); r.recipe != nil {
		r.ownStages = append(r.ownStages[:0], r.recipe.stages...)
		r.stages, r.lent, r.setup.recipes.unused = r.ownStages, r.recipe.lent, 0
		modules.Rebind(r.stages, r.inputs.Image, r.shape.Index)
		r.rebound()
	}
	return r.recipe != nil
}

func (r *run) situationNow() situation {
	s := situation{position: r.position, device: r.device, chain: r.chains, capacities: r.plannedWith}
	for i := range r.nodes {
		if r.nodes[i].done {
			s.done |= 1 << i
		}
		if r.nodes[i].held {
			s.held |= 1 << i
		}
	}
	return s
}

func namesEntry(need *messages.Need) bool {
	return need.Kind == messages.NeedInput || need.Kind == messages.NeedOutput
}

func (r *run) rememberStep() {
	if r.recipe == nil && r.isReusable() {
		if r.recipe = recall(r.setup.recipes.filled, r.shape); r.recipe == nil {
			r.recipe = &recipe{stages: r.stages, lent: r.lent}
			r.setup.recipes.makeRoomFor(r.shape.Key)
			remember(&r.setup.recipes.filled, r.shapeKey(), r.recipe)
			r.setup.recipes.unused++
		}
	}
	a := r.nodes[r.position].assignment
	if r.recipe == nil || a == nil || a.planned == nil {
		return
	}
	known := &knownStep{route: a.planned, outlets: make([]modules.Outlet, len(a.needs))}
	for i := range a.needs {
		if namesEntry(&a.needs[i]) {
			known.outlets[i] = r.outletOf(a.needs[i].Key)
		}
	}
	remember(&r.recipe.steps, r.situationNow(), known)
}

// recallStep reports whether the run's next step could be assigned with no planner.
func (r *run) recallStep() bool {
	if r.recipe == nil {
		return false
	}
	known := r.recipe.steps[r.situationNow()]
	if known == nil {
		return false
	}
	a := r.assign(takeLast(&r.spares.assignments), r.position)
	a.planned, a.needs, r.assigned = known.route, append(a.needs[:0], known.route.needs...), append(r.assigned, a)
	for i, outlet := range known.outlets {
		if namesEntry(&a.needs[i]) {
			a.needs[i].Key = portKey(r.nodes[outlet.Step].key, outlet.Port)
		}
	}
	r.nodes[r.position].assignment = a
	return true
}
