package detector

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/spots"
	"github.com/pixelbaton/baton/kernels/strong"
	"github.com/pixelbaton/baton/modules"
)

// The room that lists get at first, which is twice what a good crystal fills, or more.
const (
	pixelsPerStrong = 64
	pixelsPerSpot   = 2048
	spareItems      = 2048
)

// Expand splits the work: strong pixels are listed where the frames lie, and joined on the CPU.
func (s Spots) Expand() []modules.Module {
	s = s.withDefaults()
	return []modules.Module{strongPixels{s}, joinedSpots{s}}
}

// Output checks the settings against the frames. Spots makes no picture.
func (s Spots) Output(inputs []modules.Image) (modules.Image, error) {
	_, err := strongPixels{s.withDefaults()}.Output(inputs)
	return modules.Image{}, err
}

// Plan refuses, since only the steps of [Spots.Expand] can run.
func (Spots) Plan(*modules.Step) error {
	return errors.New("spots runs as the steps that Expand returns")
}

// panelOf returns the zero Panel where the geometry is unknown and no filter needs it.
func (s Spots) panelOf(frames modules.Image) (geometry.Panel, error) {
	panel, err := s.Geometry.panelOf(frames, true)
	if !errors.Is(err, ErrNoGeometry) {
		return panel, err
	}
	if s.DMin != 0 || s.DMax != 0 || s.IceRings {
		return panel, fmt.Errorf("cannot filter spots by resolution: %w", err)
	}
	return geometry.Panel{}, nil
}

// strongPixels is the first step of Spots. Its picture is a list of pixels.
type strongPixels struct{ Settings Spots }

func (m strongPixels) Output(inputs []modules.Image) (modules.Image, error) {
	frames, err := analysed(inputs)
	if err != nil {
		return modules.Image{}, err
	}
	if err := m.Settings.Validate(); err != nil {
		return modules.Image{}, err
	}
	if _, err := m.Settings.panelOf(frames); err != nil {
		return modules.Image{}, err
	}
	frames.Packed = strong.ListBytes(frames.Frames, frames.Frames*frames.Width*frames.Height)
	return frames, nil
}

func (m strongPixels) Plan(step *modules.Step) error {
	s, frames := m.Settings, step.Inputs[0]
	pixels := frames.Frames * frames.Width * frames.Height
	params := &strong.Params{
		Width: frames.Width, Height: frames.Height, Frames: frames.Frames, Stride: int(frames.FrameStride() / 4),
		Capacity: step.Capacity(pixels/pixelsPerStrong+spareItems, pixels),
		Extended: s.Algorithm == DispersionExtended, Radius: s.KernelSize, MinLocal: s.MinLocal,
		SigmaBackground: s.SigmaBackground, SigmaStrong: s.SigmaStrong, Threshold: s.GlobalThreshold, Gain: s.Gain,
	}
	if !params.Fits(step.Target) {
		step.Decline()
	}
	counts := step.Result(params.CountsBytes(), func(data []byte) modules.Reading {
		found := strong.Total(data)
		if found > params.Capacity {
			return modules.Reading{Capacity: withMargin(found)}
		}
		return modules.Reading{Used: strong.ListBytes(params.Frames, found)}
	})
	list := step.Pack(strong.ListBytes(params.Frames, params.Capacity))
	step.Launch(strong.Kernel, params, frames, list, counts, step.Scratch(params.ScratchBytes()))
	return nil
}

// withMargin leaves room for the next frame, which is likely to be much the same.
func withMargin(items int) int { return items + items/4 }

// joinedSpots is the second step of Spots.
type joinedSpots struct{ Settings Spots }

func (joinedSpots) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (m joinedSpots) Plan(step *modules.Step) error {
	s, list := m.Settings, step.Inputs[0]
	panel, err := s.panelOf(list.Image)
	if err != nil {
		return err
	}
	pixels := list.Frames * list.Width * list.Height
	params := &spots.Params{
		Width: list.Width, Height: list.Height, Frames: list.Frames, Panel: panel, Checksum: s.Checksum,
		MaxStrong: int(math.Ceil(s.MaxStrongFraction * float64(list.Width*list.Height))),
		MinSize:   s.MinSize, MaxSize: s.MaxSize, MaxSeparation: s.MaxSeparation, DMin: s.DMin, DMax: s.DMax,
	}
	if s.IceRings {
		params.IceWidth = s.IceWidth
	}
	capacity := step.Capacity(pixels/pixelsPerSpot+spareItems, list.Frames*params.MaxStrong/s.MinSize)
	result := step.Result(spots.ResultBytes(list.Frames, capacity), func(data []byte) modules.Reading {
		return s.read(spots.ViewResult(data, params.Frames))
	})
	step.Launch(spots.Kernel, params, list, result, step.Scratch(params.ScratchBytes()))
	return nil
}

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
	return modules.Reading{Values: values}
}
