package detector

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/isolate"
	"github.com/pixelbaton/baton/kernels/spots"
	"github.com/pixelbaton/baton/kernels/strong"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The room that lists get at first, which is twice what a good crystal fills, or more.
const (
	pixelsPerStrong = 64
	pixelsPerSpot   = 2048
	spareItems      = 2048
)

// A step has one capacity, so the list of pixels has room for so many for each spot.
const strongPerSpot = 8

// Expand splits the work: strong pixels are listed and joined where the frames lie, and become spots on the CPU.
func (s Spots) Expand() []modules.Module {
	s = s.withDefaults()
	return []modules.Module{strongPixels{s}, joinedSpots{s}}
}

// Ports implements a module's optional method.
func (s Spots) Ports() modules.Ports { return joinedSpots{s.withDefaults()}.Ports() }

// Output checks the settings against the frames. Spots makes no picture.
func (s Spots) Output(inputs []modules.Image) (modules.Image, error) {
	_, err := strongPixels{s.withDefaults()}.Output(inputs)
	return modules.Image{}, err
}

// Plan refuses, since only the steps of [Spots.Expand] can run.
func (Spots) Plan(*modules.Step) error {
	return errors.New("spots runs as the steps that Expand returns")
}

// layoutOf says which pixels of the frames are searched, and where they lie if the geometry is known.
func (s Spots) layoutOf(frames modules.Image) (*isolate.Layout, error) {
	filtered := s.DMin != 0 || s.DMax != 0 || s.IceRings
	setup, err := s.Geometry.setupOf(frames, filtered)
	if filtered && errors.Is(err, ErrNoGeometry) {
		return nil, fmt.Errorf("cannot filter spots by resolution: %w", err)
	} else if err != nil && !errors.Is(err, ErrNoGeometry) {
		return nil, err
	}
	layout := isolate.NewLayout(frames.Width, frames.Height, setup, s.KernelSize+2) // the reach of the widest box
	if layout.DMin, layout.DMax = s.DMin, s.DMax; s.IceRings {
		layout.IceWidth = s.IceWidth
	}
	if width, height := layout.Size(); width*height > 2*frame.MaxPixels {
		return nil, fmt.Errorf("the panels, one below the other, take %d rows of %d pixels: the limit is %d pixels", height, width, 2*frame.MaxPixels)
	}
	return layout, nil
}

// isolated returns the frames as they are searched.
func isolated(step *modules.Step, layout *isolate.Layout) modules.Buffer {
	frames := step.Inputs[0]
	if !layout.Copies() {
		return frames
	}
	shape := frames.Image
	shape.Width, shape.Height = layout.Size()
	shape.Region = shape.Bounds()
	pictures := step.ScratchImage(shape)
	table := messages.LazyTable(messages.KeyOf(layout.Identity()), layout.TableBytes(), layout.Table)
	params := &isolate.Params{
		Layout: layout, Frames: frames.Frames, FrameStride: int(frames.FrameStride() / 4), PictureStride: int(shape.FrameStride() / 4),
	}
	step.Launch(isolate.Kernel, params, frames, step.Table(table), pictures)
	return pictures
}

// strongPixels is the first step of Spots. Its picture is a list of pixels, and of the groups that they form.
type strongPixels struct{ Settings Spots }

func (strongPixels) Traits() modules.Traits { return modules.Traits{Reusable: true} }

func (m strongPixels) Output(inputs []modules.Image) (modules.Image, error) {
	frames, err := counted(inputs)
	if errors.Is(err, ErrFloats) && m.Settings.SkipFloats {
		frames = inputs[0]
		frames.Packed = strong.ListBytes(frames.Frames, 0)
		return frames, nil
	}
	if err != nil {
		return modules.Image{}, err
	}
	if err := m.Settings.Validate(); err != nil {
		return modules.Image{}, err
	}
	if _, err := m.Settings.layoutOf(frames); err != nil {
		return modules.Image{}, err
	}
	frames.Packed = (&spots.Grouping{Frames: frames.Frames, Capacity: frames.Frames * frames.Width * frames.Height}).ListBytes()
	return frames, nil
}

func (m strongPixels) Plan(step *modules.Step) error {
	s, in := m.Settings, step.Inputs[0]
	if in.Sample == messages.Float32 {
		return nil
	}
	layout, err := s.layoutOf(in.Image)
	if err != nil {
		return err
	}
	frames, pixels := isolated(step, layout), in.Frames*in.Width*in.Height
	params := &strong.Params{
		Width: frames.Width, Height: frames.Height, Frames: frames.Frames, Stride: int(frames.FrameStride() / 4),
		Capacity: step.Capacity(pixels/pixelsPerStrong+spareItems, pixels),
		Extended: s.Algorithm == DispersionExtended, Radius: s.KernelSize, MinLocal: s.MinLocal,
		SigmaBackground: s.SigmaBackground, SigmaStrong: s.SigmaStrong, Threshold: s.GlobalThreshold, Gain: s.Gain,
	}
	if !params.Fits(step.Target) {
		step.Decline()
	}
	grouping := &spots.Grouping{
		Width: params.Width, Height: params.Height, Frames: params.Frames, Capacity: params.Capacity, MinSize: s.MinSize, MaxSize: s.MaxSize,
	}
	counts := step.Result(params.CountsBytes()+spots.TallyBytes, func(data []byte) modules.Reading {
		found := strong.Total(data[:params.CountsBytes()])
		if found > params.Capacity {
			return modules.Reading{Capacity: withMargin(found)}
		}
		return modules.Reading{Used: grouping.Used(found, data[params.CountsBytes():])}
	})
	list, scratch := step.Pack(grouping.ListBytes()), step.Scratch(max(params.ScratchBytes(), grouping.ScratchBytes()))
	step.Launch(strong.Kernel, params, frames, list, counts, scratch)
	step.Launch(spots.GroupKernel, grouping, list, counts, scratch)
	return nil
}

// withMargin leaves room for the next frame, which is likely to be much the same.
func withMargin(items int) int { return items + items/4 }

// joinedSpots is the second step of Spots.
type joinedSpots struct{ Settings Spots }

func (joinedSpots) Traits() modules.Traits { return modules.Traits{Reusable: true} }

func (m joinedSpots) Ports() modules.Ports {
	return modules.Ports{Outputs: []modules.Port{{
		Name: "list", Help: "The spots of each frame.", Record: Spot{},
		Describe: func(inputs []modules.Image) (modules.Image, error) {
			return modules.ListOf[Spot](inputs[0], m.mostSpots(inputs[0])), nil
		},
	}, {
		Name: "pixels", Help: "The strong pixels of each frame, before any filter.", Record: StrongPixel{},
		Describe: func(inputs []modules.Image) (modules.Image, error) {
			return modules.ListOf[StrongPixel](inputs[0], inputs[0].Frames*m.mostStrong(inputs[0])), nil
		},
	}}}
}

func (m joinedSpots) mostStrong(frames modules.Image) int {
	return int(math.Ceil(m.Settings.MaxStrongFraction * float64(frames.Width*frames.Height)))
}

func (m joinedSpots) mostSpots(frames modules.Image) int {
	return frames.Frames * m.mostStrong(frames) / m.Settings.MinSize
}

func (joinedSpots) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (m joinedSpots) Plan(step *modules.Step) error {
	s, list := m.Settings, step.Inputs[0]
	if list.Sample == messages.Float32 {
		return nil
	}
	layout, err := s.layoutOf(list.Image)
	if err != nil {
		return err
	}
	pixels := list.Frames * list.Width * list.Height
	params := &spots.Params{
		Width: list.Width, Height: list.Height, Frames: list.Frames, Layout: layout, Checksum: s.Checksum, Grouped: true,
		MaxStrong: m.mostStrong(list.Image),
		MinSize:   s.MinSize, MaxSize: s.MaxSize, MaxSeparation: s.MaxSeparation,
	}
	mostSpots, mostPixels := m.mostSpots(list.Image), 0
	if step.Wants("pixels") {
		mostPixels = list.Frames * params.MaxStrong
	}
	capacity := step.Capacity(pixels/pixelsPerSpot+spareItems, max(mostSpots, kernels.GroupsFor(mostPixels, strongPerSpot)))
	pixelRoom := min(capacity*strongPerSpot, mostPixels)
	result := step.Result(spots.ResultBytes(list.Frames, capacity), func(data []byte) modules.Reading {
		summaries, room := spots.ViewResult(data, params.Frames)
		reading := s.read(summaries, room)
		if mostPixels > 0 {
			listed := listedPixels(summaries)
			if reading.Records = append(reading.Records, listed); listed > pixelRoom {
				reading.Capacity = max(reading.Capacity, withMargin(kernels.GroupsFor(listed, strongPerSpot)))
			}
		}
		return reading
	})
	scratch := step.Scratch(params.ScratchBytes())
	step.Launch(spots.Kernel, params, list, result, scratch)
	if step.Wants("list") {
		step.Launch(listKernel, list.Frames, result, step.List("list", min(capacity, mostSpots)))
	}
	if mostPixels > 0 {
		step.Launch(pixelsKernel, params, list, scratch, step.List("pixels", pixelRoom))
	}
	return nil
}

func listedPixels(summaries []spots.Summary) (pixels int) {
	for _, summary := range summaries {
		if !summary.Flooded {
			pixels += int(summary.Strong)
		}
	}
	return pixels
}

var pixelsKernel = &kernels.Kernel{Name: "pixels", Go: func(call kernels.Call) error {
	params := call.Params.(*spots.Params)
	list := modules.ViewList[StrongPixel](call.Buffers[2], params.Frames)
	params.Place(call.Buffers[0], call.Buffers[1], list.Ends, list.Records)
	return nil
}}

// listKernel makes a list of the spots in a result. After an overflow it holds those that had room.
var listKernel = &kernels.Kernel{Name: "list", Go: func(call kernels.Call) error {
	frames := call.Params.(int)
	summaries, room := spots.ViewResult(call.Buffers[0], frames)
	list, found := modules.ViewList[Spot](call.Buffers[1], frames), uint32(0)
	for frame, summary := range summaries {
		found = min(found+summary.Spots, uint32(len(room)))
		list.Ends[frame] = found
	}
	copy(list.Records, room[:found])
	return nil
}}

func (s Spots) read(summaries []spots.Summary, room []Spot) modules.Reading {
	found := 0
	for _, summary := range summaries {
		found += int(summary.Spots)
	}
	if found > len(room) {
		return modules.Reading{Capacity: withMargin(found)}
	}
	rest := slices.Clone(room[:found])
	values := make([]any, len(summaries))
	for i, summary := range summaries {
		n := int(summary.Spots)
		list := SpotList{
			Strong: int(summary.Strong), StrongCRC32: summary.CRC32, Flooded: summary.Flooded, Spots: rest[:n:n], Hit: n >= s.HitSpots,
		}
		if list.Hit {
			list.Resolution = summary.Resolution
		}
		values[i], rest = list, rest[n:]
	}
	return modules.Reading{Values: values, Records: []int{found}}
}
