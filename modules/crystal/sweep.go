package crystal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// Sweep joins the strong pixels of [detector.Spots] across the frames of a rotation, as dials.find_spots does,
// and gives each series a [Rotation] at its end. A field that is zero takes DIALS's default.
type Sweep struct {
	MinSize       int     `toml:"min_size" help:"Fewest pixels in a spot, in all its frames." min:"1" default:"3"`
	MaxSize       int     `toml:"max_size" help:"Most pixels in a spot." min:"1" default:"1000"`
	MaxSeparation float64 `toml:"max_separation" help:"Greatest distance from a spot's brightest pixel to its centroid, in pixels and frames." min:"0" default:"2"`

	Index *Index `toml:"index" help:"Index each sweep at its end. Without a cell, find one."`

	Geometry detector.Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`

	track *track // nil before a series' first frame
}

// A Rotation is what [Sweep] finds in one series.
type Rotation struct {
	Spots []SweepSpot `result:"spots_3d" lines:"count" help:"The spots that passed the filters, in the order of their first pixels."`

	Indexed  bool      `result:"indexed" help:"Whether a lattice was found."`
	Lattices []Lattice `result:"lattices" help:"The lattices, with every axis of the goniometer at 0."`
	Bravais  string    `result:"bravais" help:"The Bravais lattice of the space group, or else the one that is proposed."`
	Failure  string    `result:"failure" help:"Why there is no lattice."`
}

// A SweepSpot is a group of strong pixels that share edges within a frame, or places in frames that follow one another.
type SweepSpot struct {
	X float64 `result:"x" unit:"pixel" help:"The centroid, across."`
	Y float64 `result:"y" unit:"pixel" help:"The centroid, down."`
	Z float64 `result:"z" unit:"frame" help:"The centroid in the sweep, whose first frame spans 0 to 1."`

	// Angle is NaN if the frames have none, and Resolution 0 if the geometry is unknown.
	Angle      float64 `result:"angle" unit:"deg" help:"Where the scanned axis stood at the centroid."`
	Resolution float64 `result:"resolution" unit:"angstrom" unknown:"0" help:"The spacing d at the centroid."`

	Intensity int64 `result:"intensity" unit:"counts" help:"The sum of the pixels, with no background subtracted."`
	Pixels    int32 `result:"pixels" help:"Its strong pixels."`
	Peak      int32 `result:"peak" unit:"counts" help:"The greatest pixel."`
}

func (s Sweep) withDefaults() Sweep {
	s.MinSize, s.MaxSize, s.MaxSeparation = cmp.Or(s.MinSize, 3), cmp.Or(s.MaxSize, 1000), cmp.Or(s.MaxSeparation, 2)
	if s.Index != nil {
		s.Geometry = cmp.Or(s.Geometry, s.Index.Geometry)
	}
	return s
}

// Validate reports settings that are wrong whatever the frames.
func (s Sweep) Validate() error {
	err := detector.Spots{MinSize: s.MinSize, MaxSize: s.MaxSize, MaxSeparation: s.MaxSeparation}.Validate()
	if err == nil && s.Index != nil {
		err = s.Index.Validate()
	}
	return err
}

// Traits says that it keeps the spots which are still open.
func (Sweep) Traits() modules.Traits { return modules.Traits{Ordered: true} }

// Ports implements a module's optional method.
func (Sweep) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "pixels", Help: "The strong pixels.", Record: detector.StrongPixel{}}}}
}

// Results declares [Rotation].
func (s Sweep) Results() []modules.Result {
	result := modules.Result{Value: Rotation{}, Series: true}
	if s.Index == nil {
		result.Omit = []string{"indexed", "lattices", "bravais", "failure"}
	}
	return []modules.Result{result}
}

// Output checks the settings against the frames. Sweep makes no picture.
func (s Sweep) Output(inputs []modules.Image) (modules.Image, error) {
	if err := s.Validate(); err != nil {
		return modules.Image{}, err
	}
	_, err := s.withDefaults().setupOf(inputs[0])
	return modules.Image{}, err
}

// setupOf returns nil for frames of unknown place, unless they are to be indexed.
func (s Sweep) setupOf(frames modules.Image) (*geometry.Setup, error) {
	setup, err := s.Geometry.SetupOf(frames)
	switch {
	case s.Index == nil && errors.Is(err, detector.ErrNoGeometry):
		return nil, nil
	case s.Index == nil:
		return setup, err
	case err == nil:
		err = checkRotation(setup, frames)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot index the sweep: %w", err)
	}
	return setup, nil
}

// Plan reads the pixels back. The spots that are open have no fixed size, so they lie in the module's own value.
func (s Sweep) Plan(step *modules.Step) error {
	const usualPixels = 4096
	in, settings := step.Inputs[0].Image, s.withDefaults()
	setup, err := settings.setupOf(in)
	if err != nil {
		return err
	}
	shots, failed, first, selected := shotsOf(in, step.Frames), step.Failed, step.Position, step.Frames
	room := step.Capacity(usualPixels, in.Frames*in.Width*in.Height)
	result := step.Result(modules.ListOf[detector.StrongPixel](in, room).Packed, func(data []byte) modules.Reading {
		list := modules.ViewList[detector.StrongPixel](data, in.Frames)
		if pixels := int(list.Ends[in.Frames-1]); pixels > room {
			return modules.Reading{Capacity: pixels}
		}
		next := s
		next.track = new(*cmp.Or(s.track, &track{}))
		for i, shot := range shots {
			pixels := list.Frame(i)
			if slices.Contains(failed, i) {
				pixels = nil
			}
			position := first + i
			if selected != nil {
				position = first + selected[i]
			}
			next.track.add(&settings, position, pixels, shot, setup)
		}
		return modules.Reading{Next: next}
	})
	step.Launch(fetchPixels, in.Frames, step.Inputs[0], result)
	return nil
}

// fetchPixels copies as much of a list as there is room for.
var fetchPixels = &kernels.Kernel{Name: "sweep", Go: func(call kernels.Call) error {
	frames := call.Params.(int)
	from, to := modules.ViewList[detector.StrongPixel](call.Buffers[0], frames), modules.ViewList[detector.StrongPixel](call.Buffers[1], frames)
	copy(to.Ends, from.Ends)
	copy(to.Records, from.Records[:from.Ends[frames-1]])
	return nil
}}

// Conclude implements [modules.Concluder]. A sweep that does not index is a result, which says why.
func (s Sweep) Conclude([]byte) any {
	s = s.withDefaults()
	var rotation Rotation
	var pattern Pattern
	rotation.Spots, pattern.Q = cmp.Or(s.track, &track{}).spots(&s)
	if s.Index == nil {
		return rotation
	}
	if err := rotation.index(*s.Index, pattern); err != nil {
		rotation.Failure = err.Error()
	}
	return rotation
}

func (r *Rotation) index(index Index, pattern Pattern) error {
	if index.Cell == (symmetry.Cell{}) {
		found, err := FindCell([]Pattern{pattern}, index.SpaceGroup)
		if err != nil {
			return err
		}
		index.Cell, index.SpaceGroup = found.Cell, found.SpaceGroup
	}
	group, err := symmetry.GroupOf(index.SpaceGroup, index.Cell)
	if err != nil {
		return err
	}
	if r.Lattices, err = index.Lattices(pattern); len(r.Lattices) == 0 {
		return cmp.Or(err, errors.New("no lattice of the cell fits the spots"))
	}
	if r.Indexed, r.Bravais = true, group.Bravais; index.SpaceGroup == "" {
		const degrees = 1
		r.Bravais = symmetry.SettingsOf(r.Lattices[0].Basis, degrees)[0].Bravais
	}
	return nil
}
