// Package tone applies a tone curve and saturation to RGB, and keeps each colour's hue.
// It is a part of the photo modules, and users do not need it.
package tone

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels/curve"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed tone.cu
	source string
	//go:embed tone.ptx
	ptx string

	program = grid.Program("tone", source, ptx)
)

// Params describes a launch.
type Params struct {
	pixel.Geometry

	// Luminance weighs the channels. Saturation multiplies their distances from it.
	Luminance  pixel.RGB
	Saturation float32
}

// Kernel takes the input, the output and the curve's table.
//
// The curve moves a pixel's least and greatest channel, and the third keeps its place between them.
// So bright colours fade to white as they do on film, but without turning yellow or cyan on the way.
var Kernel = grid.RowKernel(program, "tone", toneRow)

func toneRow(p *Params, buffers [][]byte, y int) {
	in, out := pixel.Rows[pixel.RGB, pixel.RGB](&p.Geometry, buffers, y)
	out = out[:len(in)]
	table := curve.View(buffers[2])
	for i := vector.Tone.Run(len(in), vector.Row(out), vector.Row(in), vector.Settings(&p.Luminance), vector.Settings(table)); i < len(in); i++ {
		c := in[i]
		grey := c.Dot(p.Luminance)
		r := pixel.Clamp(pixel.Mix(grey, c.R, p.Saturation), 0, pixel.Limit)
		g := pixel.Clamp(pixel.Mix(grey, c.G, p.Saturation), 0, pixel.Limit)
		b := pixel.Clamp(pixel.Mix(grey, c.B, p.Saturation), 0, pixel.Limit)
		least, most := min(r, g, b), max(r, g, b)
		out[i] = stretch(pixel.RGB{R: r, G: g, B: b}, least, most, table.At(least), table.At(most))
	}
}

// stretch moves a colour's least and greatest channel, and keeps the third in its place between them.
func stretch(c pixel.RGB, least, most, floor, top float32) pixel.RGB {
	gain := (top - floor) / (most - least + tiny)
	return pixel.RGB{R: floor + float32((c.R-least)*gain), G: floor + float32((c.G-least)*gain), B: floor + float32((c.B-least)*gain)}
}
