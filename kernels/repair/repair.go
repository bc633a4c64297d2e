// Package repair replaces the bad and the hot photosites of a mosaic of counts.
// It is a part of the photo modules, and users do not need it.
package repair

import (
	_ "embed"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed repair.cu
	source string
	//go:embed repair.ptx
	ptx string

	program = grid.Program("repair", source, ptx)
)

// Params describes a launch.
type Params struct {
	pixel.Geometry
	Filter pixel.Filter

	// Period is how far apart the filter repeats. Reach, which is no less, is how far good photosites are looked for.
	Period, Reach int32

	// A photosite is bad if it has BadCount, or if Listed is not 0 and its bit is set. Each row begins a new byte.
	BadCount, Listed int32

	// A hot one has more than twice the light above Black of those like it nearby, by a Margin.
	Black, Margin int32
}

// Kernel takes the uint16 input and output, and the bits.
var Kernel = grid.RowKernel(program, "repair", repairRow)

type mosaic struct {
	*Params
	counts []uint16
	bits   []byte
}

func repairRow(p *Params, buffers [][]byte, y int) {
	m := mosaic{p, kernels.View[uint16](buffers[0]), buffers[2]}
	in, out := pixel.Rows[uint16, uint16](&p.Geometry, buffers, y)
	copy(out, in)
	marked, period, least := p.Listed != 0 || p.BadCount >= 0, int(p.Period), p.Margin-p.Black
	for i, count := range in {
		// Nearly every photosite fails this first part of the test for heat.
		if !marked && i >= period && int32(count) <= 2*int32(in[i-period])+least {
			continue
		}
		if x := int(p.Out.X) + i; m.isBad(x, y) || m.isHot(x, y) {
			out[i] = m.estimate(x, y)
		}
	}
}

func (m *mosaic) holds(x, y int) bool { return uint(x) < uint(m.Width) && uint(y) < uint(m.Height) }

func (m *mosaic) count(x, y int) int32 { return int32(m.counts[m.In.Index(x, y)]) }

func (m *mosaic) light(x, y int) int32 { return max(m.count(x, y)-m.Black, 0) }

func (m *mosaic) isBad(x, y int) bool {
	return m.count(x, y) == m.BadCount || m.Listed != 0 && m.bits[y*((int(m.Width)+7)/8)+x/8]>>(x%8)&1 != 0
}

// isHot spares stars and glints, since a lens spreads those over the next photosites too.
func (m *mosaic) isHot(x, y int) bool {
	light := m.light(x, y)
	for _, other := range [2]int{x - int(m.Period), x + int(m.Period)} {
		if m.holds(other, y) && light <= 2*m.light(other, y)+m.Margin {
			return false
		}
	}
	var rings [3][3]int32 // the most light, by distance and colour
	rings[2] = [3]int32{-1, -1, -1}
	for i := range 25 {
		if dx, dy := i%5-2, i/5-2; m.holds(x+dx, y+dy) {
			most := &rings[max(dx, -dx, dy, -dy)][m.Filter.At(x+dx, y+dy)]
			*most = max(*most, m.light(x+dx, y+dy))
		}
	}
	var spread int32
	for colour, outer := range rings[2] {
		if outer >= 0 { // the ring round a red photosite has no blue one
			spread = max(spread, rings[1][colour]-outer)
		}
	}
	like := max(rings[1][m.Filter.At(x, y)], rings[2][m.Filter.At(x, y)])
	return light > 2*like+m.Margin && 8*spread <= light-like
}

// nearest returns the first good photosite of the same colour in a direction, and its distance, which is 0 for none.
func (m *mosaic) nearest(x, y, dx, dy int) (count, distance int32) {
	for step := 1; step <= int(m.Reach) && m.holds(x+step*dx, y+step*dy); step++ {
		if nx, ny := x+step*dx, y+step*dy; m.Filter.At(nx, ny) == m.Filter.At(x, y) && !m.isBad(nx, ny) {
			return m.count(nx, ny), int32(step)
		}
	}
	return 0, 0
}

// estimate interpolates along the line on which the light changes least, which keeps edges. With no
// such line, it takes the mean of what there is on one side.
func (m *mosaic) estimate(x, y int) uint16 {
	value, leastChange := m.count(x, y), int32(math.MaxInt32)
	var sum, found int32
	for _, line := range [4][2]int{{1, 0}, {0, 1}, {1, 1}, {1, -1}} {
		a, toA := m.nearest(x, y, line[0], line[1])
		b, toB := m.nearest(x, y, -line[0], -line[1])
		sum, found = sum+a+b, found+min(toA, 1)+min(toB, 1)
		if change := (max(a-b, b-a) + 1) * (toA + toB); toA > 0 && toB > 0 && change < leastChange {
			value, leastChange = (a*toB+b*toA)/(toA+toB), change
		}
	}
	if leastChange == math.MaxInt32 && found > 0 {
		value = sum / found
	}
	return uint16(value)
}
