package tone

import (
	"github.com/pixelbaton/baton/kernels/curve"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

// KeepParams describes a launch of [Keep].
type KeepParams struct {
	pixel.Geometry

	// To gives the primaries in which the curve applies, with any change of saturation. Back undoes the former.
	To, Back pixel.Matrix

	// A colour fades as its channels, weighed by Fading and less FadeFrom, go from 0 to 1.
	Fading   pixel.RGB
	FadeFrom float32
}

// Keep is [Kernel], but a colour keeps its saturation in the curve's shoulder, and fades only in very bright
// light. One that the picture's primaries cannot show loses saturation, and no hue.
var Keep = grid.RowKernel(program, "tone_keeping", keepRow)

// tiny spares a division by zero.
const tiny = 1e-20

func keepRow(p *KeepParams, buffers [][]byte, y int) {
	in, out := pixel.Rows[pixel.RGB, pixel.RGB](&p.Geometry, buffers, y)
	table := curve.View(buffers[2])
	for i := vector.ToneKeeping.Run(len(in), vector.Row(out), vector.Row(in), vector.Settings(&p.To), vector.Settings(table)); i < len(in); i++ {
		c := transform(in[i], &p.To)
		least, most := min(c.R, c.G, c.B), max(c.R, c.G, c.B, 0)
		top, faded := table.At(most), table.At(least)
		kept := pixel.Mix(table[0], top, max(least/(most+tiny), -1))
		floor := pixel.Mix(min(kept, faded), faded, pixel.Ramp(c.Dot(p.Fading)-p.FadeFrom))
		c = transform(stretch(c, least, most, floor, top), &p.Back)
		least, most = min(c.R, c.G, c.B), max(c.R, c.G, c.B, 0)
		out[i] = stretch(c, least, most, max(least, 0), most)
	}
}

func transform(c pixel.RGB, m *pixel.Matrix) pixel.RGB {
	return pixel.RGB{R: pixel.Bound(c.Dot(m.R)), G: pixel.Bound(c.Dot(m.G)), B: pixel.Bound(c.Dot(m.B))}
}
