package warp

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
)

// A node has the x and y in the input of red, of green and of blue, and then a gain.
type node [7]float32

const gainPlane = 6

// A Mesh says where the output's pixels come from, at the corners of square cells. Within a cell it is bilinear.
type Mesh struct {
	shift, across int // a cell has 1<<shift pixels a side
	nodes         []node
	input         image.Point
}

// mostCells along a side follow a lens that bends by 10% to 0.1 pixel in 50 megapixels.
const mostCells = 192

// NewMesh samples a smooth function, which is also called up to a cell beyond the output.
func NewMesh(input, output image.Point, source func(x, y float64) (places [3][2]float64, gain float64)) *Mesh {
	m := &Mesh{shift: 1, input: input}
	for max(output.X, output.Y)>>m.shift > mostCells {
		m.shift++
	}
	m.across = (output.X-1)>>m.shift + 2
	m.nodes = make([]node, m.across*((output.Y-1)>>m.shift+2))
	far := 2 * float32(max(input.X, input.Y))
	for i := range m.nodes {
		places, gain := source(float64(i%m.across<<m.shift), float64(i/m.across<<m.shift))
		for plane := range gainPlane {
			m.nodes[i][plane] = pixel.Clamp(float32(places[plane/2][plane%2]), -far, far)
		}
		m.nodes[i][gainPlane] = pixel.Clamp(float32(gain), 0, pixel.Limit)
	}
	return m
}

// Bytes returns the table that the kernel takes.
func (m *Mesh) Bytes() []byte { return kernels.AsBytes(m.nodes) }

// Params returns the parameters of a launch.
func (m *Mesh) Params(geometry pixel.Geometry) any {
	return &params{geometry, int32(m.shift), int32(m.across)}
}

// share returns how far a pixel is along its cell.
func share(position, shift int) float32 {
	return float32(position&(1<<shift-1)) / float32(int(1)<<shift)
}

// Source returns the pixels of the input that a region is made of, which are never none.
func (m *Mesh) Source(region image.Rectangle) image.Rectangle {
	least, most := [2]float32{math.MaxFloat32, math.MaxFloat32}, [2]float32{-math.MaxFloat32, -math.MaxFloat32}
	// The extremes lie where the region's edges and the mesh's lines cross.
	next := func(position, end int) int { return max(min((position>>m.shift+1)<<m.shift, end-1), position+1) }
	for y := region.Min.Y; y < region.Max.Y; y = next(y, region.Max.Y) {
		for x := region.Min.X; x < region.Max.X; x = next(x, region.Max.X) {
			upper, s, t := m.nodes[y>>m.shift*m.across+x>>m.shift:], share(x, m.shift), share(y, m.shift)
			lower := upper[m.across:]
			for plane := range gainPlane {
				place := pixel.Mix(pixel.Mix(upper[0][plane], upper[1][plane], s), pixel.Mix(lower[0][plane], lower[1][plane], s), t)
				least[plane%2], most[plane%2] = min(least[plane%2], place), max(most[plane%2], place)
			}
		}
	}
	const before, after = 2, 4 // the taps, and a pixel for rounding
	corner := func(place [2]float32) image.Point {
		return image.Pt(min(max(int(place[0]), 0), m.input.X-1), min(max(int(place[1]), 0), m.input.Y-1))
	}
	area := image.Rectangle{Min: corner(least).Sub(image.Pt(before, before)), Max: corner(most).Add(image.Pt(after, after))}
	return area.Intersect(image.Rectangle{Max: m.input})
}
