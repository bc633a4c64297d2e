package detector

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/regions"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/regionsum"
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

	// X and Y are the centre of the valid pixels, weighted by their values. They are NaN if those add up to 0.
	X, Y float64

	// Float says that the values are not whole counts, since the frames hold floats or are corrected. These two
	// then stand for Sum and Max, which are 0. A saturated pixel makes FloatMax +Inf.
	Float              bool
	FloatSum, FloatMax float64
}

// Figures returns the sum and the greatest pixel, whatever their type.
func (s RegionSum) Figures() (sum, greatest float64) {
	if s.Float {
		return s.FloatSum, s.FloatMax
	}
	return float64(s.Sum), float64(s.Max)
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
	return r.Corrections.validate()
}

// Traits implements a module's optional method.
func (r Regions) Traits() modules.Traits { return modules.Traits{Reusable: r.Corrections.reusable()} }

// Output checks the settings against the frames. Regions makes no picture.
func (r Regions) Output(inputs []modules.Image) (modules.Image, error) {
	frames, err := analysed(inputs)
	if err != nil {
		return modules.Image{}, err
	}
	_, err = r.layout(frames)
	return modules.Image{}, cmp.Or(err, r.Corrections.suit(frames))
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
	table := step.Table(messages.LazyTable(messages.KeyOf(layout.Identity()), layout.TableBytes(), layout.Table))
	c, stride, divisors := r.Corrections, frames.FrameStride()/4, r.Corrections.divisors(step)
	if frames.Sample == messages.Int32 && c.Dark == nil && c.Flat == nil {
		params := &regions.Params{Layout: layout, Frames: frames.Frames, Stride: int(stride)}
		step.Launch(regions.Kernel, params, frames, table, step.Result(params.ResultBytes(), readRegions(r, divisors, wholeRegion)))
		return nil
	}
	params := &regionsum.Params{
		Darks: float64(summedIn(frames.Image)), Width: uint32(frames.Width), Height: uint32(frames.Height), Stride: uint32(stride),
		Frames: uint32(frames.Frames), Regions: uint32(len(r.Regions)), Spans: uint32(layout.SpansPerRow()),
	}
	if frames.Sample == messages.Float32 {
		params.Float = 1
	}
	step.Launch(regionsum.Kernel, params, frames, table, mapOf(step, c.Dark), mapOf(step, c.Flat),
		step.Scratch(params.ScratchBytes()), step.Result(params.ResultBytes(), readRegions(r, divisors, floatRegion)))
	return nil
}

// readRegions returns the reader of a kernel's records, of which each frame has one for each region.
func readRegions[Record any](r Regions, divisors []divisor, sumOf func(*Record) RegionSum) func(data []byte) modules.Reading {
	return func(data []byte) modules.Reading {
		records, n := kernels.View[Record](data), len(r.Regions)
		sums := make(RegionSums, len(records))
		for i := range records {
			sums[i] = sumOf(&records[i])
			if sums[i].Region = r.Regions[i%n]; r.Corrections.Monitor != "" {
				sums[i].divide(divisors[i/n].value)
			}
		}
		values := make([]any, len(divisors))
		for i, divisor := range divisors {
			if values[i] = sums[i*n : (i+1)*n : (i+1)*n]; divisor.err != nil {
				values[i] = divisor.err
			}
		}
		return modules.Reading{Values: values}
	}
}

func wholeRegion(record *regions.Record) RegionSum {
	x, y := record.Centre()
	return RegionSum{Sum: record.Sum, Count: record.Count, Saturated: record.Saturated, Max: record.Greatest(), X: x, Y: y}
}

func floatRegion(record *regionsum.Record) RegionSum {
	x, y := record.Centre()
	sum := RegionSum{Count: int64(record.Count), Saturated: int64(record.Saturated), X: x, Y: y, Float: true, FloatSum: record.Sum}
	sum.setFloatMax(record.Max)
	return sum
}

func (s *RegionSum) divide(monitor float64) {
	sum, greatest := s.Figures()
	s.Sum, s.Max, s.Float, s.FloatSum = 0, 0, true, sum/monitor
	s.setFloatMax(greatest / monitor)
}

func (s *RegionSum) setFloatMax(ofValid float64) {
	switch {
	case s.Saturated > 0:
		s.FloatMax = math.Inf(1)
	case s.Count == 0 || ofValid == 0: // devices may differ in which of two zeros they keep
		s.FloatMax = 0
	default:
		s.FloatMax = ofValid
	}
}
