package modules

import (
	"cmp"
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

	// Takes holds the outputs that are its inputs, and From the positions of the stages that make them.
	Takes  []Outlet
	From   []int
	Inputs []Image

	// Given holds the inputs of its node. They differ from Takes if it does an earlier stage's work too.
	// That one is marked Fused, and runs only if something else takes its picture.
	Given []Outlet
	Fused bool

	Output Image
	Named  []NamedOutput

	// Source marks a stage that a batch fills, and Constant one whose output is the same for all batches.
	// OfConstants marks one that stems from constants alone, though it may have a condition or a state.
	Source, Constant, OfConstants bool

	// Selects marks a stage whose results select frames, and Selective one that runs on selected frames.
	Selects, Selective bool

	// Frames is nil, or the positions in the batch of the frames that it runs on. If it is empty, the
	// stage is left out.
	Frames []int

	// Failed is [Step.Failed], and Position [Step.Position].
	Failed   []int
	Position int

	// Index is that of an Indexed module's first input.
	Index []byte

	// known is set if the stage's plans are reused.
	known *answers

	// picks holds for each input nil, or which of its frames the stage runs on.
	picks [][]uint32
}

// A NamedOutput is one that a module declares in its [Ports].
type NamedOutput struct {
	Name string
	Image

	// Wanted says that a later stage or the caller takes it.
	Wanted bool
}

// LeftOut reports whether no frame was selected for the stage.
func (s *Stage) LeftOut() bool {
	return s.Frames != nil && len(s.Frames) == 0
}

// Gives returns the output at a port.
func (s *Stage) Gives(port int) *Image {
	if port == 0 {
		return &s.Output
	}
	return &s.Named[port-1].Image
}

// Bind works out what each step makes of a source, and which part of it a region of the last
// picture needs. The first stage stands for the source; last is the position of the last picture.
func (g *Graph) Bind(source Image, region image.Rectangle) (stages []Stage, last int, err error) {
	return g.Binder(region, nil).Bind(&messages.Batch{Image: source}, nil)
}

// Steps returns the stages as the graph has them, bound to no image.
func (g *Graph) Steps() []Stage {
	stages := make([]Stage, len(g.links))
	for i := range g.links {
		l := &g.links[i]
		stages[i].Name, stages[i].Node, stages[i].Module = l.name, l.node, l.module
		stages[i].Traits, stages[i].Digest, stages[i].Selects, stages[i].Source = l.traits, l.digest, l.selects, i == 0 || l.isInput()
	}
	return stages
}

func whole(picture Image) Image {
	picture.Region = picture.Bounds()
	if picture.Bytes() > 0 {
		picture.Frames = max(picture.Frames, 1)
	}
	return picture
}

// narrow shrinks each stage's region to what is wanted of it and what its consumers need, from the last
// to the first. The source stays whole, unless it is filled by tiles.
func narrow(stages []Stage, needed []image.Rectangle, tiled bool) {
	alignments := slices.Repeat([]int{1}, len(stages))
	for i := len(stages) - 1; i > 0; i-- {
		stage := &stages[i]
		if stage.Fused && needed[i].Empty() {
			continue
		}
		if stage.Traits.Tiles && !needed[i].Empty() {
			stage.Output.Region = align(needed[i], commonMultiple(alignments[i], stage.Traits.Alignment))
		}
		for input, area := range stage.Needs(stage.Output.Region) {
			from := stage.From[input]
			needed[from], alignments[from] = needed[from].Union(area), commonMultiple(alignments[from], stage.Traits.Alignment)
		}
	}
	if tiled {
		stages[0].Output.Region = align(cmp.Or(needed[0], image.Rect(0, 0, 1, 1)), alignments[0])
	}
	for _, stage := range stages {
		for input, from := range stage.Takes {
			stage.Inputs[input] = *stages[from.Step].Gives(from.Port)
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
