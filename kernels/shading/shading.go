// Package shading multiplies a picture by a map of gains, which undoes a lens's dark corners.
// It is a part of the photo modules, and users do not need it.
package shading

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed shading.cu
	source string
	//go:embed shading.ptx
	ptx string

	program = grid.Program("shading", source, ptx)
)

// Params describes a launch on float32 samples of one or three channels.
type Params struct {
	pixel.Geometry
	Channels int32
	Filter   pixel.Filter

	// The map applies to the corner of Within, and to each pixel in it that is some Pitches from there.
	Within pixel.Window
	Pitch  [2]int32

	// A pixel's place among the Points is its distance from Origin, times Scale. Each point has one
	// gain, or one for each colour, as Planes says.
	Origin, Scale [2]float32
	Points        [2]int32
	Planes        int32

	// A sample that is Blown has lost its colour, so it takes the gain of one plane of the Common points.
	Blown  float32
	Common int32
}

// Kernel takes the picture, which it changes in place, the points, and the common ones, which are laid out alike.
var Kernel = grid.RowKernel(program, "shade", shadeRow)

// locate returns the point before a pixel along an axis, and the pixel's share of the way to the next.
func (p *Params) locate(axis, position int) (point int, share float32) {
	place := pixel.Clamp(float32((float32(position)-p.Origin[axis])*p.Scale[axis]), 0, float32(p.Points[axis]-1))
	return int(place), place - float32(int(place))
}

func shadeRow(p *Params, buffers [][]byte, y int) {
	area, pitch := p.Within.Rectangle().Intersect(p.Out.Rectangle()), int(p.Pitch[0])
	if y < area.Min.Y || y >= area.Max.Y || (y-int(p.Within.Y))%int(p.Pitch[1]) != 0 {
		return
	}
	channels, planes, across := int(p.Channels), int(p.Planes), int(p.Points[0])
	samples := kernels.View[float32](buffers[0])[p.Out.Index(int(p.Out.X), y)*channels:]
	row, down := p.locate(1, y)
	upper, lower := row*across*planes, min(row+1, int(p.Points[1])-1)*across*planes
	const common, onset = 3, 0.9
	var left, right [common + 1]float32 // by colour
	held := -1
	for x := area.Min.X + (pitch-(area.Min.X-int(p.Within.X))%pitch)%pitch; x < area.Max.X; x += pitch {
		column, share := p.locate(0, x)
		if column != held {
			held = column
			for colour := range left {
				points := kernels.View[float32](buffers[1])[colour%planes:]
				if colour == common {
					points = kernels.View[float32](buffers[2])[p.Common:]
				}
				this, next := column*planes, min(column+1, across-1)*planes
				left[colour], right[colour] = pixel.Mix(points[upper+this], points[lower+this], down), pixel.Mix(points[upper+next], points[lower+next], down)
			}
		}
		at, colour := (x-int(p.Out.X))*channels, 0
		if channels < planes {
			colour = p.Filter.At(x, y)
		}
		for c := range channels {
			sample, gain := samples[at+c], pixel.Mix(left[colour+c], right[colour+c], share)
			if sample > onset*p.Blown {
				gain = pixel.Mix(gain, pixel.Mix(left[common], right[common], share), pixel.Ramp((sample/p.Blown-onset)*10))
			}
			samples[at+c] = pixel.Bound(sample * gain)
		}
	}
}
