package modules

import (
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A Stage is a step of a graph, bound to the images of one run.
type Stage struct {
	// Name is that of its Node, with the number of the part if that expands.
	Name, Node string

	Module Module
	Traits Traits

	// Digest hashes the settings, if the graph is keyed.
	Digest messages.Key

	// From holds the positions of the stages that make the inputs.
	From   []int
	Inputs []Image
	Output Image
}

// Bind works out what each step makes of a source, and which part of it a region of the last
// picture needs. The first stage stands for the source; last is the position of the last picture.
func (g *Graph) Bind(source Image, region image.Rectangle) (stages []Stage, last int, err error) {
	stages = make([]Stage, len(g.links))
	stages[0] = Stage{Name: Source, Output: whole(source)}
	for i := 1; i < len(stages); i++ {
		if err := g.links[i].bind(stages, i, last); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", g.links[i].name, err)
		}
		if !g.links[i].inner && stages[i].Output.Bytes() > 0 {
			last = i
		}
	}
	if region.Empty() {
		return stages, last, nil
	}
	if bounds := stages[last].Output.Bounds(); !region.Overlaps(bounds) {
		return nil, 0, fmt.Errorf("the region %v lies outside the picture, %v", region, bounds)
	}
	narrow(stages, last, region)
	return stages, last, nil
}

func whole(picture Image) Image {
	picture.Region = picture.Bounds()
	if picture.Bytes() > 0 {
		picture.Frames = max(picture.Frames, 1)
	}
	return picture
}

func (l *link) bind(stages []Stage, position, last int) error {
	stage := &stages[position]
	*stage = Stage{Name: l.name, Node: l.node, Module: l.module, Traits: TraitsOf(l.module), Digest: l.digest, From: l.inputs}
	if stage.From == nil && !stage.Traits.Root {
		stage.From = []int{last}
	}
	stage.Inputs = make([]Image, len(stage.From))
	for i, from := range stage.From {
		if stage.Inputs[i] = stages[from].Output; stage.Inputs[i].Bytes() == 0 {
			return fmt.Errorf("its input %s gives no picture", stages[from].Name)
		}
	}
	seen := slices.Clone(stage.Inputs)
	if len(seen) > 0 && stage.Traits.Space != messages.NoSpace {
		seen[0].Space = stage.Traits.Space
	}
	output, err := l.module.Output(seen)
	if output.Width < 0 || output.Height < 0 || output.Channels < 0 || output.Packed < 0 {
		return fmt.Errorf("describes an output of negative size, %dx%d", output.Width, output.Height)
	}
	stage.Output = whole(output)
	stage.Traits.Tiles = stage.Traits.Tiles && stage.Output.Packed == 0 && stage.Output.Bytes() > 0
	return err
}

// narrow shrinks each stage's region to what its consumers need, from the last to the first.
func narrow(stages []Stage, last int, region image.Rectangle) {
	needed := make([]image.Rectangle, len(stages))
	alignments := slices.Repeat([]int{1}, len(stages))
	needed[last] = region.Intersect(stages[last].Output.Bounds())
	for i := len(stages) - 1; i > 0; i-- {
		stage := &stages[i]
		if stage.Traits.Tiles && !needed[i].Empty() {
			stage.Output.Region = align(needed[i], commonMultiple(alignments[i], stage.Traits.Alignment))
		}
		for input, area := range stage.Needs(stage.Output.Region) {
			from := stage.From[input]
			needed[from], alignments[from] = needed[from].Union(area), commonMultiple(alignments[from], stage.Traits.Alignment)
		}
	}
	for _, stage := range stages {
		for input, from := range stage.From {
			stage.Inputs[input] = stages[from].Output
		}
	}
}

func commonMultiple(a, b int) int {
	multiple := a
	for b > 1 && multiple%b != 0 {
		multiple += a
	}
	return multiple
}

// Needs returns the area of each input that a region of the output is computed from.
func (s *Stage) Needs(region image.Rectangle) []image.Rectangle {
	pictures := make([]Image, len(s.Inputs))
	areas := make([]image.Rectangle, len(s.Inputs))
	for i, input := range s.Inputs {
		pictures[i], areas[i] = whole(input), input.Bounds()
	}
	if !s.Traits.Tiles {
		return areas
	}
	return Needs(s.Module, region, pictures)
}
