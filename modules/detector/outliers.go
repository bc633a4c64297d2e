package detector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels/outliers"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// usualOutliers is the room that each frame's strong and saturated pixels get at first.
const usualOutliers = 2048

// Outliers takes preprocessed frames and the output "pixels" of [Spots], and gives each frame an
// [OutlierList], from which a program can tell hot pixels. No sink shows it.
type Outliers struct{}

// An OutlierList has the pixels of a frame that stand out, each by its index, row × width + column.
// Each list is in the order of those. One that would be too long is empty: [SpotList] and [Stats] have the counts.
type OutlierList struct {
	Strong    []uint32 `result:"strong" hide:"json,csv,table,file,report" help:"The indexes of the strong pixels, if there are at most 262,144."`
	Saturated []uint32 `result:"saturated" hide:"json,csv,table,file,report" help:"The indexes of the saturated pixels, if there are at most 16,384."`

	// Greatest has every valid pixel above Rest. It goes by the frame's maximum and not by the limit,
	// so it holds those within a fifth of any limit, also of a sum's.
	Greatest []IndexedPixel `result:"greatest" hide:"json,csv,table,file,report" help:"The valid pixels within a fifth of the greatest, or up to 1,024 from the top."`
	Rest     int32          `result:"rest" unit:"counts" hide:"json,csv,table,file,report" help:"The greatest of the other valid pixels, and at least 0."`
}

// An IndexedPixel is a pixel's index and its value.
type IndexedPixel = outliers.Pixel

// Traits implements a module's optional method.
func (Outliers) Traits() modules.Traits { return modules.Traits{Reusable: true} }

// Ports implements a module's optional method.
func (Outliers) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{
		{Name: "frames", Help: "The preprocessed frames.", Sample: messages.Int32},
		{Name: "pixels", Help: "Their strong pixels.", Record: StrongPixel{}},
	}}
}

// Results declares [OutlierList].
func (Outliers) Results() []modules.Result { return []modules.Result{{Value: OutlierList{}}} }

// Output checks the inputs. Outliers makes no picture.
func (Outliers) Output(inputs []modules.Image) (modules.Image, error) {
	if len(inputs) != 2 {
		return modules.Image{}, fmt.Errorf("takes two inputs, not %d", len(inputs))
	}
	frames, err := counted(inputs[:1])
	if strong := inputs[1]; err == nil && (strong.Width != frames.Width || strong.Height != frames.Height || strong.Frames != frames.Frames) {
		err = fmt.Errorf("its strong pixels are not those of its frames, %v", frames)
	}
	return modules.Image{}, err
}

// Plan implements [modules.Module].
func (Outliers) Plan(step *modules.Step) error {
	frames, strong := step.Inputs[0], step.Inputs[1]
	pixels := frames.Width * frames.Height
	params := &outliers.Params{
		Width: uint32(frames.Width), Pixels: uint32(pixels), Frames: uint32(frames.Frames), Stride: uint32(frames.FrameStride() / 4),
		StrongHeader: uint32(strong.ListHeader()), Room: uint32(step.Capacity(usualOutliers, outliers.MaxStrong+outliers.MaxSaturated)),
	}
	result := step.Result(params.ResultBytes(), func(data []byte) modules.Reading { return readOutliers(params, data) })
	step.Launch(outliers.Kernel, params, frames, strong, result, step.Scratch(params.ScratchBytes()))
	return nil
}

func readOutliers(params *outliers.Params, data []byte) modules.Reading {
	values, needed := make([]any, params.Frames), 0
	for frame := range values {
		record, room := params.View(data, frame)
		strong, saturated := record.Lengths()
		if needed = max(needed, strong+saturated); needed > len(room) {
			continue
		}
		list := OutlierList{
			Strong: slices.Clone(room[:strong]), Saturated: slices.Clone(room[strong:][:saturated]),
			Greatest: slices.Clone(record.Greatest()), Rest: record.Rest,
		}
		slices.Sort(list.Strong) // which came panel by panel
		slices.Sort(list.Saturated)
		slices.SortFunc(list.Greatest, func(a, b IndexedPixel) int { return cmp.Compare(a.Index, b.Index) })
		values[frame] = list
	}
	if needed > int(params.Room) {
		return modules.Reading{Capacity: min(withMargin(needed), outliers.MaxStrong+outliers.MaxSaturated)}
	}
	return modules.Reading{Values: values}
}
