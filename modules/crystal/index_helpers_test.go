package crystal_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

func cellOf(a, b, c, alpha, beta, gamma float64) symmetry.Cell {
	return symmetry.Cell{A: a, B: b, C: c, Alpha: alpha, Beta: beta, Gamma: gamma}
}

// sameLattice reports whether each basis is a whole combination of the other.
func sameLattice(found, want symmetry.Basis) bool {
	change := found.Times(want.Reciprocal().Transposed())
	for i := range 9 {
		value := &change[i/3][i%3]
		if math.Abs(*value-math.Round(*value)) >= 0.1 {
			return false
		}
		*value = math.Round(*value)
	}
	return math.Abs(change.Volume()) == 1
}

// A still is a pattern with the bases of its crystals.
type still struct {
	crystal.Pattern
	bases []symmetry.Basis
}

// grade counts the crystals that are among the lattices, and the lattices that are no crystal's.
func (s still) grade(lattices []crystal.Lattice) (right, others int) {
	for _, basis := range s.bases {
		if slices.ContainsFunc(lattices, func(l crystal.Lattice) bool { return sameLattice(l.Basis, basis) }) {
			right++
		}
	}
	return right, len(lattices) - right
}

func experimentOn(cell symmetry.Cell, centring symmetry.Centring, resolution float64) *stills.Experiment {
	return &stills.Experiment{
		Cell: cell, Centring: centring, Setup: stills.Square(1024, 150e-6, 0.065*resolution, 1, 0), Resolution: resolution,
		Mosaic: 0.035, Intensity: stills.Wilson(cell, nil, 1500, 6*resolution*resolution, 1), ScaleSpread: 0.5, CellSpread: 0.001, Background: 0.5,
	}
}

// stillsOf returns patterns with a fifth of a pixel of noise and some strays. Every fifth has two crystals.
func stillsOf(e *stills.Experiment, count int, random *rand.Rand) (all []still) {
	panel := &e.Setup.Panels[0]
	for i := range count {
		s, crystals := still{Pattern: crystal.Pattern{S0: e.S0()}}, []stills.Crystal{e.Strays(random, 6, 100)}
		for range 1 + (i%5)/4 {
			c := e.Crystal(random)
			crystals, s.bases = append(crystals, c), append(s.bases, c.Basis)
		}
		for _, c := range crystals {
			for _, r := range c.Reflections {
				if r.Counts > 50 {
					s.Q = append(s.Q, vectorTo(panel.At(r.X+0.2*random.NormFloat64(), r.Y+0.2*random.NormFloat64()), s.S0))
				}
			}
		}
		all = append(all, s)
	}
	return all
}

func vectorTo(place, s0 geometry.Vector) geometry.Vector {
	return place.Unit().Scaled(s0.Length()).Plus(-1, s0)
}

func patternsOf(all []still) (patterns []crystal.Pattern) {
	for _, s := range all {
		patterns = append(patterns, s.Pattern)
	}
	return patterns
}

// bravaisCases has the fourteen lattices, with the settings that FindCell gives.
var bravaisCases = []struct {
	bravais, group string
	centring       symmetry.Centring
	cell           symmetry.Cell
}{
	{"aP", "P1", 'P', cellOf(41, 53, 67, 98, 103, 109)},
	{"mP", "P21", 'P', cellOf(45, 62, 52, 90, 103, 90)},
	{"mC", "C2", 'C', cellOf(118, 54, 61, 90, 97, 90)},
	{"oP", "P212121", 'P', cellOf(34, 58, 131, 90, 90, 90)},
	{"oC", "C2221", 'C', cellOf(61, 123, 88, 90, 90, 90)},
	{"oI", "I222", 'I', cellOf(74, 93, 103, 90, 90, 90)},
	{"oF", "F222", 'F', cellOf(82, 107, 139, 90, 90, 90)},
	{"tP", "P43212", 'P', cellOf(79, 79, 38, 90, 90, 90)},
	{"tI", "I4", 'I', cellOf(96, 96, 71, 90, 90, 90)},
	{"hP", "P6122", 'P', cellOf(63, 63, 112, 90, 90, 120)},
	{"hR", "H3", 'R', cellOf(82, 82, 134, 90, 90, 120)},
	{"cP", "P213", 'P', cellOf(66, 66, 66, 90, 90, 90)},
	{"cI", "I23", 'I', cellOf(78, 78, 78, 90, 90, 90)},
	{"cF", "F432", 'F', cellOf(132, 132, 132, 90, 90, 90)},
}

// A listing gives each frame the spots of a pattern, as they would lie on a detector. A frame's one pixel says which.
type listing struct {
	setup *geometry.Setup
	spots [][]detector.Spot
}

// listingOf takes patterns whose beams run along z.
func listingOf(all []still, setup *geometry.Setup) *listing {
	l := &listing{setup: setup, spots: make([][]detector.Spot, len(all))}
	for i, s := range all {
		for _, q := range s.Q {
			if x, y, ok := setup.Panels[0].Meets(q.Plus(1, s.S0)); ok {
				l.spots[i] = append(l.spots[i], detector.Spot{X: x, Y: y})
			}
		}
	}
	return l
}

func (l *listing) Ports() modules.Ports {
	return modules.Ports{Outputs: []modules.Port{{Name: "list", Record: detector.Spot{}, Describe: func(inputs []modules.Image) (modules.Image, error) {
		frames, most := inputs[0], slices.MaxFunc(l.spots, func(a, b []detector.Spot) int { return len(a) - len(b) })
		frames.Width, frames.Height = l.setup.Panels[0].Width, l.setup.Panels[0].Height
		return modules.ListOf[detector.Spot](frames, frames.Frames*len(most)), nil
	}}}}
}

func (*listing) Traits() modules.Traits                        { return modules.Traits{Reusable: true} }
func (*listing) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (l *listing) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	step.Launch(&kernels.Kernel{Name: "listing", Go: func(call kernels.Call) error {
		list, end := modules.ViewList[detector.Spot](call.Buffers[1], in.Frames), 0
		for frame := range list.Ends {
			end += copy(list.Records[end:], l.spots[kernels.View[uint32](call.Buffers[0][int64(frame)*in.FrameStride():])[0]])
			list.Ends[frame] = uint32(end)
		}
		return nil
	}}, nil, in, step.Named("list"))
	return nil
}

// index passes so many frames through a pipeline, going round the patterns.
func (l *listing) index(t testing.TB, pipeline *baton.Pipeline, frames, perBatch int) (found [][]crystal.Lattice) {
	t.Helper()
	var source reel
	for first := 0; first < frames; first += perBatch {
		shape := modules.Image{Sample: messages.Uint32, Channels: 1, Width: 1, Height: 1, Frames: min(perBatch, frames-first)}
		shape.Region = shape.Bounds()
		source = append(source, &messages.Batch{Image: shape, First: first, Fill: func(buffer []byte) []error {
			for i := range shape.Frames {
				kernels.View[uint32](buffer[int64(i)*shape.FrameStride():])[0] = uint32((first + i) % len(l.spots))
			}
			return nil
		}})
	}
	for result, err := range pipeline.Stream(t.Context(), &source) {
		if err != nil || result.Err != nil {
			t.Fatal(err, result)
		}
		for _, step := range result.Steps {
			if step.Fallback != nil {
				t.Fatal(step.Fallback)
			}
		}
		indexing, _ := baton.Value[crystal.Indexing](result)
		found = append(found, indexing.Lattices)
	}
	return found
}

func (l *listing) pipelineOn(t testing.TB, index crystal.Index, options ...baton.Option) *baton.Pipeline {
	t.Helper()
	system, err := baton.Start(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = system.Close() })
	index.Geometry.Setup = cmp.Or(index.Geometry.Setup, l.setup)
	pipeline, err := system.Pipeline(l, index)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pipeline.Close)
	return pipeline
}
