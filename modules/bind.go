package modules

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/internal/shape"
	"github.com/pixelbaton/baton/messages"
)

// A Binder binds a graph to one batch after another, and remembers what reusable modules made of each
// shape. It is the engine's, and not safe for concurrent use.
type Binder struct {
	graph  *Graph
	region image.Rectangle
	lent   []Outlet
	steps  []binding
	keys   []shape.Key   // of the step in hand
	tile   messages.Tile // of the batch in hand
}

// A binding is what a binder keeps for one step.
type binding struct {
	wanted []bool // by port
	known  knownShapes
	metas  shape.Metas // of known

	// takes and from are those of the last batch, and nearly always of the next.
	given, takes []Outlet
	from         []int
}

// Measured returns the results of the step at a position, and whether it has run.
type Measured func(step int) (measures []messages.Measure, done bool)

// Binder prepares to compute a region of the last picture, or all if that is empty, and to lend outputs.
func (g *Graph) Binder(region image.Rectangle, lent []Outlet) *Binder {
	b := &Binder{graph: g, region: region, lent: lent, steps: make([]binding, len(g.links))}
	taken := slices.Clone(lent)
	for i, l := range g.links {
		b.steps[i].wanted = make([]bool, 1+len(l.ports.Outputs))
		taken = append(taken, l.inputs...)
	}
	for _, outlet := range taken {
		if outlet.Port > 0 {
			b.steps[outlet.Step].wanted[outlet.Port] = true
		}
	}
	return b
}

// Bind is [Graph.Bind] for a batch, whose Others are the further sources. A condition on a step that
// has yet to run, or any if measured is nil, selects all frames.
func (b *Binder) Bind(batch *messages.Batch, measured Measured) (stages []Stage, last int, err error) {
	links := b.graph.links
	stages, b.tile = b.graph.Steps(), batch.Tile
	stages[0].Output = whole(batch.Image)
	frames := max(batch.Image.Frames, 1)
	if b.graph.reducer > 0 {
		frames = 1
	}
	for i := 1; i < len(stages); i++ {
		l, stage := &links[i], &stages[i]
		if stage.Source {
			err = stage.bindSource(batch)
		} else {
			err = b.bind(stages, i, last, frames, measured)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", l.name, err)
		}
		if !l.inner && stage.Output.Bytes() > 0 {
			last = i
		}
	}
	for _, outlet := range b.lent {
		if stage := &stages[outlet.Step]; stage.Gives(outlet.Port).Bytes() == 0 {
			return nil, 0, fmt.Errorf("%s gives no picture to borrow%s", stage.Node, b.graph.offers(outlet.Step))
		}
	}
	switch bounds := stages[last].Output.Bounds(); {
	case b.tiled():
		narrow(stages, b.shares(stages, last), true)
	case b.region.Empty():
	case !b.region.Overlaps(bounds):
		return nil, 0, fmt.Errorf("the region %v lies outside the picture, %v", b.region, bounds)
	default:
		needed := make([]image.Rectangle, len(stages))
		for _, outlet := range b.lent {
			if stage := &stages[outlet.Step]; stage.Fused {
				needed[outlet.Step] = stage.Output.Bounds()
			}
		}
		needed[last] = b.region.Intersect(bounds)
		narrow(stages, needed, false)
	}
	return stages, last, nil
}

func (b *Binder) tiled() bool { return b.tile != messages.Tile{} }

// shares returns the tile's part of the last picture, of those that are lent, and of those that are measured.
func (b *Binder) shares(stages []Stage, last int) []image.Rectangle {
	shares := make([]image.Rectangle, len(stages))
	for i := 1; i < len(stages); i++ {
		if stage := &stages[i]; stage.Output.Bytes() == 0 && len(stage.Inputs) > 0 {
			shares[i] = b.tile.Of(stage.Inputs[0])
		} else if i == last || slices.Contains(b.lent, Outlet{Step: i}) {
			shares[i] = b.tile.Of(stage.Output)
		}
	}
	return shares
}

func (s *Stage) bindSource(batch *messages.Batch) error {
	other := batch.Others[s.Node]
	if other == nil {
		return errors.New("the stream has no source of that name: give it one with formats.InStep")
	}
	if have, want := max(other.Image.Frames, 1), max(batch.Image.Frames, 1); have != want {
		return fmt.Errorf("its batch has %d frames, and that of the first source %d", have, want)
	}
	s.Output = whole(other.Image)
	return nil
}

func (b *Binder) bind(stages []Stage, position, last, frames int, measured Measured) error {
	l, step, stage := &b.graph.links[position], &b.steps[position], &stages[position]
	step.resolve(l, stages, last)
	stage.Given, stage.Takes, stage.From = step.given, step.takes, step.from
	if l.fuses > 0 {
		stages[l.fuses].Fused = true
	}
	stage.Inputs = make([]Image, len(stage.Takes))
	_, stage.OfConstants = l.module.(Constant)
	stage.OfConstants = (stage.OfConstants || len(stage.Takes) > 0) && l.traits.Group == 0
	stage.Constant = stage.OfConstants && l.when == nil && !l.traits.Ordered
	for i, outlet := range stage.Takes {
		from := &stages[outlet.Step]
		stage.Inputs[i] = *from.Gives(outlet.Port)
		stage.Constant, stage.OfConstants = stage.Constant && from.Constant, stage.OfConstants && from.OfConstants
		stage.Selective = stage.Selective || from.Selective
		if stage.Inputs[i].Bytes() == 0 {
			return fmt.Errorf("its input %s gives no picture", from.Name)
		}
		if i < len(l.ports.Inputs) && l.fuses == 0 {
			if wanted, given := l.ports.Inputs[i], portOf(&stage.Inputs[i]); !wanted.takes(given) {
				return fmt.Errorf("takes %s, and its input %s is %s", wanted.Type(), from.Name, given.Type())
			}
		}
	}
	if stage.Selective = stage.Selective || l.when != nil; stage.Selective {
		if err := stage.selectFrames(stages, l.when, frames, measured); err != nil {
			return err
		}
	}
	if err := b.describe(stage, l, step); err != nil {
		return err
	}
	// Frames are picked whole, and a run reserves and names its outputs before it knows whether any will be.
	mayPick := stage.Selective && frames > 1
	stage.Traits.Tiles = stage.Traits.Tiles && stage.Output.Packed == 0 && (stage.Output.Bytes() > 0 || b.tiled()) && stage.Named == nil && !mayPick
	return nil
}

// resolve settles the inputs that depend on the images.
func (s *binding) resolve(l *link, stages []Stage, last int) {
	var few [4]Outlet
	given := few[:0]
	for i, input := range l.inputs {
		switch input {
		case lastPicture:
			input = Outlet{Step: last}
		case behind:
			input = goBack(stages, given[0], l.ports.Inputs[i].Behind)
		}
		given = append(given, input)
	}
	if slices.Equal(given, s.given) && l.fuses == 0 {
		return
	}
	s.given = slices.Clone(given)
	if s.takes, s.from = s.given, nil; l.fuses > 0 {
		s.takes = slices.Concat(stages[l.fuses].Takes, s.given[1:])
	}
	for _, input := range s.takes {
		s.from = append(s.from, input.Step)
	}
}

// goBack follows first inputs of one size from a picture, while a test holds.
func goBack(stages []Stage, from Outlet, passes func(Image) bool) Outlet {
	for {
		stage := &stages[from.Step]
		picture := stage.Gives(from.Port)
		if len(stage.Given) == 0 || !passes(*picture) {
			return from
		}
		before := stage.Given[0]
		if earlier := stages[before.Step].Gives(before.Port); earlier.Packed > 0 || earlier.Bounds() != picture.Bounds() {
			return from
		}
		from = before
	}
}

// describe gives a stage its outputs: those that the module described for this shape before, or else new ones.
func (b *Binder) describe(stage *Stage, l *link, step *binding) error {
	inputs := stage.seen()
	if len(l.ports.Outputs) > 0 {
		stage.Named = make([]NamedOutput, len(l.ports.Outputs))
		for i, port := range l.ports.Outputs {
			stage.Named[i] = NamedOutput{Name: port.Name, Wanted: step.wanted[i+1]}
		}
	}
	var keys []shape.Key
	reusable := l.traits.Reusable && b.region.Empty() && !b.tiled()
	if reusable {
		keys, reusable = stage.shapesOf(inputs, b.keys[:0])
		b.keys = keys
	}
	if reusable {
		if stage.known = step.known.find(keys); stage.known != nil {
			stage.known.describe(stage)
			return nil
		}
	}
	if err := l.describe(stage, slices.Clone(inputs)); err != nil {
		return err
	}
	if reusable {
		for _, key := range keys {
			if step.metas.Add(key) {
				step.known = nil
			}
		}
		stage.known = step.known.add(keys, stage)
	}
	return nil
}

func (l *link) describe(stage *Stage, inputs []Image) error {
	if len(inputs) > 0 {
		inputs[0].Space = l.traits.spaceFor(inputs[0])
	}
	output, err := l.module.Output(inputs)
	if output.Width < 0 || output.Height < 0 || output.Channels < 0 || output.Packed < 0 {
		return fmt.Errorf("describes an output of negative size, %dx%d", output.Width, output.Height)
	}
	stage.Output = whole(output)
	for i := 0; err == nil && i < len(stage.Named); i++ {
		stage.Named[i].Image, err = l.ports.Outputs[i].describe(inputs)
	}
	return err
}
