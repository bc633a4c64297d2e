package photo

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/warp"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Straighten turns a picture about its centre, and keeps the largest part of the same shape that has no empty corner.
type Straighten struct {
	Degrees float64 `toml:"degrees" help:"The turn, clockwise." min:"-45" max:"45"`
}

// Traits implements the engine's optional method.
func (Straighten) Traits() modules.Traits { return modules.Traits{Tiles: true, Space: messages.RGB} }

// Output implements [modules.Module].
func (s Straighten) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(s, colours, inputs)
	if err == nil {
		size := s.turning(output).output()
		output.Width, output.Height = size.X, size.Y
	}
	return output, err
}

// Needs implements [modules.Mapper].
func (s Straighten) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return warpingOf(s.turning(inputs[0])).needs(region)
}

// Plan implements [modules.Module].
func (s Straighten) Plan(step *modules.Step) error {
	warpingOf(s.turning(step.Inputs[0].Image)).plan(step)
	return nil
}

type turning struct {
	radians float64
	input   image.Point
}

func (s Straighten) turning(input modules.Image) turning {
	return turning{s.Degrees * math.Pi / 180, input.Bounds().Size()}
}

func (t turning) output() image.Point {
	width, height := float64(t.input.X), float64(t.input.Y)
	sin, cos := math.Sincos(math.Abs(t.radians))
	shrink := cos + sin*max(width/height, height/width)
	return image.Pt(max(int(width/shrink), 1), max(int(height/shrink), 1))
}

func (t turning) mesh() *warp.Mesh {
	sin, cos := math.Sincos(t.radians)
	output := t.output()
	from, to := centreOf(image.Rectangle{Max: t.input}), centreOf(image.Rectangle{Max: output})
	return warp.NewMesh(t.input, output, func(x, y float64) ([3][2]float64, float64) {
		x, y = x-to[0], y-to[1]
		place := [2]float64{from[0] + cos*x + sin*y, from[1] - sin*x + cos*y}
		return [3][2]float64{place, place, place}, 1
	})
}

func centreOf(area image.Rectangle) [2]float64 {
	return [2]float64{float64(area.Min.X+area.Max.X-1) / 2, float64(area.Min.Y+area.Max.Y-1) / 2}
}
