package pixel

import (
	"image"

	"github.com/pixelbaton/baton/kernels"
)

// A Window is the rectangle of a picture that a buffer holds, in the form that GPUs take.
type Window struct{ X, Y, Width, Height int32 }

// WindowOf converts a rectangle.
func WindowOf(area image.Rectangle) Window {
	return Window{int32(area.Min.X), int32(area.Min.Y), int32(area.Dx()), int32(area.Dy())}
}

// Rectangle is the inverse of [WindowOf].
func (w Window) Rectangle() image.Rectangle {
	return image.Rect(int(w.X), int(w.Y), int(w.X+w.Width), int(w.Y+w.Height))
}

// Index returns the position in the buffer of a pixel of the picture.
func (w Window) Index(x, y int) int {
	return (y-int(w.Y))*int(w.Width) + x - int(w.X)
}

// Geometry opens the parameters of every photo kernel. Kernels work in the picture's coordinates
// and treat only the picture's edge as an edge, so a pixel is the same in whichever tile it falls.
type Geometry struct {
	// In is what the input buffer holds. Out is what the output buffer holds, all of which is computed.
	In, Out Window

	// Width and Height give the whole input picture.
	Width, Height int32
}

// Area returns the pixels to compute.
func (g Geometry) Area() Window { return g.Out }

// Row returns the pixels of row y that lie in the columns of area, from a buffer that holds a window.
func Row[T any](buffer []byte, holds, area Window, y int) []T {
	return kernels.View[T](buffer)[holds.Index(int(area.X), y):][:area.Width]
}

// Rows returns row y of the output, which is the second buffer, and the same pixels of the first.
func Rows[In, Out any](g *Geometry, buffers [][]byte, y int) ([]In, []Out) {
	return Row[In](buffers[0], g.In, g.Out, y), Row[Out](buffers[1], g.Out, g.Out, y)
}
