package detector

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/regions"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// MaxRegions is the most regions that one [Regions] measures.
const MaxRegions = 256

// Regions measures parts of preprocessed frames, which may overlap, and gives each frame [RegionSums].
type Regions struct {
	Regions  []Region `toml:"regions" help:"Each is [NAME=]box:X0,Y0,X1,Y1 or circle:X,Y,RADIUS in pixels, or ring:D1,D2 in ångström."`
	Geometry Geometry `toml:"geometry" help:"Overrides the geometry of the file or stream."`

	Corrections Corrections `toml:"corrections" help:"The dark, the flat and the monitor."`
}

// RegionSums is what [Regions] makes of one frame, in the order of the regions.
type RegionSums []RegionSum

// A RegionSum describes one region of a frame. Bad pixels count nowhere.
type RegionSum struct {
	Region Region

	// Sum and Count cover the valid pixels.
	Sum, Count int64

	// Saturated counts the saturated pixels. Any makes Max [math.MaxInt32].
	Saturated int64

	// Max is the greatest pixel. It means nothing if Count and Saturated are both 0.
	Max int32

	// X and Y are the centre of the valid pixels, weighted by their counts. They are NaN if Sum is 0.
	X, Y float64
}

// Validate reports settings that are wrong whatever the frames.
func (r Regions) Validate() error {
	if len(r.Regions) > MaxRegions {
		return fmt.Errorf("%d regions: the most is %d", len(r.Regions), MaxRegions)
	}
	for i, region := range r.Regions {
		if err := region.check(); err != nil {
			return fmt.Errorf("region %q: %w", region, err)
		}
		if region.Name != "" && slices.ContainsFunc(r.Regions[:i], func(other Region) bool { return other.Name == region.Name }) {
			return fmt.Errorf("two regions are named %q", region.Name)
		}
	}
	return nil
}

// Traits implements a module's optional method.
func (Regions) Traits() modules.Traits { return modules.Traits{Reusable: true} }

// Output checks the settings against the frames. Regions makes no picture.
func (r Regions) Output(inputs []modules.Image) (modules.Image, error) {
	frames, err := analysed(inputs)
	if err == nil {
		_, err = r.layout(frames)
	}
	return modules.Image{}, err
}

func (r Regions) layout(frames modules.Image) (*regions.Layout, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	layout := &regions.Layout{Width: frames.Width, Height: frames.Height, Shapes: make([]regions.Shape, len(r.Regions))}
	for i, region := range r.Regions {
		kind, _ := region.form()
		layout.Shapes[i] = regions.Shape{Kind: kind, Values: region.Values}
		if kind == regions.Ring && layout.Setup == nil {
			var err error
			if layout.Setup, err = r.Geometry.setupOf(frames, true); err != nil {
				return nil, fmt.Errorf("region %q: %w", region, err)
			}
		}
	}
	return layout, nil
}

// Plan implements [modules.Module].
func (r Regions) Plan(step *modules.Step) error {
	frames := step.Inputs[0]
	layout, err := r.layout(frames.Image)
	if err != nil || len(r.Regions) == 0 {
		return err
	}
	params := &regions.Params{Layout: layout, Frames: frames.Frames, Stride: int(frames.FrameStride() / 4)}
	table := messages.LazyTable(messages.KeyOf(layout.Identity()), layout.TableBytes(), layout.Table)
	step.Launch(regions.Kernel, params, frames, step.Table(table), step.Result(params.ResultBytes(), r.read))
	return nil
}

func (r Regions) read(data []byte) modules.Reading {
	records, n := kernels.View[regions.Record](data), len(r.Regions)
	sums := make(RegionSums, len(records))
	for i, record := range records {
		x, y := record.Centre()
		sums[i] = RegionSum{
			Region: r.Regions[i%n], Sum: record.Sum, Count: record.Count, Saturated: record.Saturated,
			Max: record.Greatest(), X: x, Y: y,
		}
	}
	values := make([]any, len(records)/n)
	for i := range values {
		values[i] = sums[i*n : (i+1)*n : (i+1)*n]
	}
	return modules.Reading{Values: values}
}
