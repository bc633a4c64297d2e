package frames

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/overload"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// An Analysis is what the command's flags can ask of each frame.
type Analysis struct {
	Preprocess detector.Preprocess
	Checksum   bool
	Spots      *detector.Spots
	Profile    *detector.Profile
	Regions    []detector.Region
	Geometry   detector.Geometry

	// Corrections are those of the profile and the regions.
	Corrections detector.Corrections

	// Sweep and Index imply Spots. Integrate needs Index, and stills.
	Sweep     bool
	Index     *crystal.Index
	Integrate *crystal.Integrate

	// Pixels says that the preprocessed frames will be written.
	Pixels bool

	// Report adds a profile, where the geometry allows one, that only the report shows.
	Report bool
}

// Graph returns the modules of the analysis, or what is wrong with its settings.
func (a Analysis) Graph() ([]modules.Module, error) {
	if a.Preprocess.Sum > detector.MaxSum {
		return nil, fmt.Errorf("a sum has at most %d frames", detector.MaxSum)
	}
	var measures []modules.Module
	if a.Checksum {
		measures = append(measures, detector.Checksum{})
	}
	measures = append(measures, a.diffraction()...)
	if a.Profile != nil {
		profile := *a.Profile
		profile.Geometry, profile.Corrections = a.Geometry, a.Corrections
		measures = append(measures, profile)
	} else if a.Report {
		measures = append(measures, modules.Node{Name: "profile", Module: profileIfPlaced{detector.Profile{Geometry: a.Geometry, Corrections: a.Corrections}}})
	}
	if a.Regions != nil {
		measures = append(measures, detector.Regions{Regions: a.Regions, Geometry: a.Geometry, Corrections: a.Corrections})
	}
	for _, module := range measures {
		if checked, ok := modules.AsNode(module).Module.(interface{ Validate() error }); ok {
			if err := checked.Validate(); err != nil {
				return nil, err
			}
		}
	}
	if added := a.Preprocess.AddMask; added != nil {
		a.Preprocess.AddMask = &detector.AddedMask{Masks: added.Masks, Shapes: added.Shapes, Geometry: a.Geometry}
	}
	a.Preprocess.StatsOnly = measures == nil && !a.Pixels
	return append([]modules.Module{a.Preprocess}, measures...), nil
}

// diffraction returns the modules from spots to reflections.
func (a Analysis) diffraction() []modules.Module {
	if a.Spots == nil && a.Index == nil && !a.Sweep {
		return nil
	}
	spots := *cmp.Or(a.Spots, &detector.Spots{})
	spots.Checksum, spots.Geometry = a.Checksum, a.Geometry
	nodes := []modules.Module{spots}
	if a.Sweep {
		return append(nodes, sweepNodes(spots, a.Index)...)
	}
	if a.Index != nil {
		index := *a.Index
		index.Geometry = a.Geometry
		nodes = append(nodes, modules.Node{Module: index, When: "spots.hit"})
	}
	if a.Integrate != nil {
		integrate := *a.Integrate
		integrate.Geometry = a.Geometry
		nodes = append(nodes, modules.Node{Module: integrate, When: "index.indexed"})
	}
	return nodes
}

// profileIfPlaced does nothing to frames whose geometry is unknown. It declares no result, so no sink shows it.
type profileIfPlaced struct {
	Profile detector.Profile `toml:"profile"`
}

// Hidden leaves it out of the API's settings.
func (profileIfPlaced) Hidden() {}

// Traits keep the promise of reuse, since a series settles whether its geometry is known.
func (p profileIfPlaced) Traits() modules.Traits { return p.Profile.Traits() }

func (p profileIfPlaced) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := p.Profile.Output(inputs)
	return output, ignoreNoGeometry(err)
}

func (p profileIfPlaced) Plan(step *modules.Step) error {
	return ignoreNoGeometry(p.Profile.Plan(step))
}

func ignoreNoGeometry(err error) error {
	if errors.Is(err, detector.ErrNoGeometry) {
		return nil
	}
	return err
}

// find returns a graph's first module of a type.
func find[T modules.Module](graph []modules.Module) (found T, ok bool) {
	if all := findAll[T](graph); all != nil {
		return all[0], true
	}
	return found, false
}

// findAll returns a graph's modules of a type.
func findAll[T modules.Module](graph []modules.Module) (all []T) {
	for _, module := range graph {
		switch module := any(modules.AsNode(module).Module).(type) {
		case T:
			all = append(all, module)
		case *T:
			all = append(all, *module)
		}
	}
	return all
}

// CrystalsOf returns a graph's first modules that index and that integrate. Either may be nil.
func CrystalsOf(graph []modules.Module) (index *crystal.Index, integrate *crystal.Integrate) {
	if found, ok := find[crystal.Index](graph); ok {
		index = &found
	}
	if found, ok := find[crystal.Integrate](graph); ok {
		integrate = &found
	}
	return index, integrate
}

// WithOutliers returns a graph in which hot pixels can be found. ok is false if it finds no spots.
func WithOutliers(graph []modules.Module) (_ []modules.Module, ok bool) {
	_, ok = find[detector.Spots](graph)
	if _, has := find[detector.Outliers](graph); has {
		return graph, ok
	}
	return append(slices.Clip(graph), overload.Module()), ok
}

// JoinsFrames reports whether a graph follows spots through a sweep, all of which must then pass through one pipeline.
func JoinsFrames(graph []modules.Module) bool {
	_, sweeps := find[crystal.Sweep](graph)
	return sweeps
}

// GroupOf returns how many frames a module of the graph makes one of, or 0 if none does.
func GroupOf(graph []modules.Module) (frames int) {
	for _, module := range graph {
		frames = max(frames, modules.TraitsOf(modules.AsNode(module).Module).Group)
	}
	return frames
}

// shown returns a graph without the module that is there for the report alone.
func shown(graph []modules.Module) []modules.Module {
	return slices.DeleteFunc(slices.Clone(graph), func(module modules.Module) bool {
		_, hidden := modules.AsNode(module).Module.(profileIfPlaced)
		return hidden
	})
}

// geometryOf returns what the first module that overrides the input's geometry puts in its place.
func geometryOf(graph []modules.Module) detector.Geometry {
	spots, _ := find[detector.Spots](graph)
	index, _ := find[crystal.Index](graph)
	profile, _ := find[detector.Profile](graph)
	regions, _ := find[detector.Regions](graph)
	preprocess, _ := find[detector.Preprocess](graph)
	return cmp.Or(index.Geometry, spots.Geometry, profile.Geometry, regions.Geometry, cmp.Or(preprocess.AddMask, &detector.AddedMask{}).Geometry)
}

// WithMasks returns a graph whose preprocessing has a mask in place of the input's, and adds others to
// its own. Either may be nil.
func WithMasks(graph []modules.Module, mask *frame.Mask, added *detector.AddedMask) []modules.Module {
	graph = slices.Clone(graph)
	for i, module := range graph {
		node := modules.AsNode(module)
		preprocess, ok := node.Module.(detector.Preprocess)
		if !ok {
			continue
		}
		if own := cmp.Or(preprocess.AddMask, &detector.AddedMask{}); added != nil {
			preprocess.AddMask = &detector.AddedMask{
				Masks: added.Masks, Shapes: slices.Concat(own.Shapes, added.Shapes), Geometry: cmp.Or(own.Geometry, geometryOf(graph)),
			}
		}
		preprocess.Mask = mask
		node.Module = preprocess
		graph[i] = node
	}
	return graph
}
