package plain

import (
	"fmt"
	"image"

	"github.com/pixelbaton/baton/kernels/resize"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Resampling is a change of a picture's size.
type Resampling struct{ Across, Down resize.Axis }

// Needs is that of a [modules.Mapper].
func (r Resampling) Needs(region image.Rectangle) []image.Rectangle {
	left, right := r.Across.Source(region.Min.X, region.Max.X)
	top, bottom := r.Down.Source(region.Min.Y, region.Max.Y)
	return []image.Rectangle{image.Rect(left, top, right, bottom)}
}

// Plan is that of a [modules.Module].
func (r Resampling) Plan(step *modules.Step) error {
	table := func(axis resize.Axis) modules.Buffer {
		return step.Table(messages.LazyTable(messages.KeyOf(fmt.Appendf(nil, "%#v", axis)), axis.TableBytes(), axis.Table))
	}
	params := &resize.Params{Pictures: step.Inputs[0].To(step.Output), TapsAcross: int32(r.Across.Taps()), TapsDown: int32(r.Down.Taps())}
	step.Launch(resize.Kernel, params, step.Inputs[0], step.Output, table(r.Across), table(r.Down), step.Scratch(params.ScratchBytes(step.Target)))
	return nil
}
