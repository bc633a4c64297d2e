package demosaic

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/pixel"
)

// XTrans demosaics the patterns that [SuitsXTrans] accepts. It interpolates green along the smoother
// axis, corrects it so that its difference from each red or blue site is like that at similar sites
// nearby, and then spreads those differences in the same way. It also takes scratch of [ScratchBytes].
var XTrans = staged("xtrans", (*xtransTile).develop,
	stage{"xtrans_load", Overlap}, stage{"xtrans_guess", 2 * window}, stage{"xtrans_refine", window}, stage{"xtrans_finish", 0})

const (
	// window is how far each stage looks.
	window = 2

	// Greens count as alike if they differ by less than this share of their level, and a little more.
	alike, alikeInShadows = 0.1, 1e-4

	// correction is how much of the correction to green is applied.
	correction = 0.8
)

// SuitsXTrans reports whether each photosite has, within two pixels, every colour, and if it is
// not green, green on all four sides.
func SuitsXTrans(filter *pixel.Filter) bool {
	for i := range pixel.Period * pixel.Period {
		n := neighbourhoodOf(filter, i%pixel.Period, i/pixel.Period)
		if len(n.taps[pixel.Red]) == 0 || len(n.taps[pixel.Blue]) == 0 {
			return false
		}
		for _, axis := range n.axes {
			if n.colour != pixel.Green && max(axis.before, axis.after) > window {
				return false
			}
		}
	}
	return true
}

// A neighbourhood lists, as distances in a plane, what surrounds one place in the pattern.
type neighbourhood struct {
	colour int
	taps   [3][]tap // the sites of each colour, weighted by nearness
	axes   [2]axis  // the column, then the row
}

type tap struct {
	offset int
	weight float32
}

type axis struct {
	step          int
	before, after int      // how many steps away green is
	pairs         [][2]int // sites of one colour, one or two steps apart
}

func neighbourhoodOf(filter *pixel.Filter, x, y int) neighbourhood {
	n := neighbourhood{colour: filter.At(x, y), axes: [2]axis{axisOf(filter, x, y, 0, 1), axisOf(filter, x, y, 1, 0)}}
	for dy := -window; dy <= window; dy++ {
		for dx := -window; dx <= window; dx++ {
			colour := filter.At(x+dx, y+dy)
			n.taps[colour] = append(n.taps[colour], tap{dy*stride + dx, 1 / float32(max(dx*dx+dy*dy, 1))})
		}
	}
	return n
}

func axisOf(filter *pixel.Filter, x, y, stepX, stepY int) axis {
	a := axis{step: stepY*stride + stepX, before: 1, after: 1}
	for a.before <= window && filter.At(x-a.before*stepX, y-a.before*stepY) != pixel.Green {
		a.before++
	}
	for a.after <= window && filter.At(x+a.after*stepX, y+a.after*stepY) != pixel.Green {
		a.after++
	}
	for apart := 1; apart <= 2; apart++ {
		for dy := -window; dy+apart*stepY <= window; dy++ {
			for dx := -window; dx+apart*stepX <= window; dx++ {
				if filter.At(x+dx, y+dy) == filter.At(x+dx+apart*stepX, y+dy+apart*stepY) {
					a.pairs = append(a.pairs, [2]int{dy*stride + dx, dy*stride + dx + apart*a.step})
				}
			}
		}
	}
	return a
}

type xtransTile struct {
	raw, guess, green [planeSize]float32
	pattern           []neighbourhood
}

func (t *xtransTile) develop(p *Params, buffers [][]byte, tile image.Rectangle) {
	for i := len(t.pattern); i < pixel.Period*pixel.Period; i++ {
		t.pattern = append(t.pattern, neighbourhoodOf(&p.Filter, i%pixel.Period, i/pixel.Period))
	}
	load(t.raw[:], p, buffers[0], tile, repeat)
	t.guess, t.green = t.raw, t.raw
	t.each(tile, 2*window, t.guessGreen)
	t.each(tile, window, t.refineGreen)
	t.each(tile, 0, func(n *neighbourhood, x, y, first, count int) {
		t.finish(n, pixel.Row[[3]float32](buffers[1], p.Out, pixel.Window{X: int32(x), Width: int32(count)}, y), first)
	})
}

// each calls work for every row and place in the pattern. work takes the first of count pixels,
// and each that is a whole number of periods on.
func (t *xtransTile) each(tile image.Rectangle, margin int, work func(n *neighbourhood, x, y, first, count int)) {
	area := tile.Inset(-margin)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < min(area.Min.X+pixel.Period, area.Max.X); x++ {
			phase := (y+pixel.Period)%pixel.Period*pixel.Period + (x+pixel.Period)%pixel.Period
			work(&t.pattern[phase], x, y, place(tile, x, y), area.Max.X-x)
		}
	}
}

func (t *xtransTile) guessGreen(n *neighbourhood, _, _, first, count int) {
	for i := first; n.colour != pixel.Green && i < first+count; i += pixel.Period {
		inColumn, columnEnergy := t.along(&n.axes[0], i)
		inRow, rowEnergy := t.along(&n.axes[1], i)
		t.guess[i] = pixel.Mix(inColumn, inRow, columnEnergy/(columnEnergy+rowEnergy))
	}
}

// along interpolates green on an axis, and says how rough the picture is in that direction.
func (t *xtransTile) along(a *axis, i int) (estimate, energy float32) {
	for _, pair := range a.pairs {
		gap := t.raw[i+pair[0]] - t.raw[i+pair[1]]
		energy += gap * gap
	}
	estimate = pixel.Mix(t.raw[i-a.before*a.step], t.raw[i+a.after*a.step], float32(a.before)/float32(a.before+a.after))
	return estimate, energy/float32(max(len(a.pairs), 1)) + tinySquared
}

func (t *xtransTile) refineGreen(n *neighbourhood, _, _, first, count int) {
	for i := first; n.colour != pixel.Green && i < first+count; i += pixel.Period {
		t.green[i] = pixel.Mix(t.guess[i], t.raw[i]-t.difference(&t.guess, n.taps[n.colour], i), correction)
	}
}

func (t *xtransTile) finish(n *neighbourhood, out [][3]float32, first int) {
	for x := 0; x < len(out); x += pixel.Period {
		i := first + x
		out[x][pixel.Green], out[x][n.colour] = t.green[i], t.raw[i]
		for colour := pixel.Red; colour <= pixel.Blue; colour += 2 {
			if colour != n.colour {
				out[x][colour] = t.green[i] + t.difference(&t.green, n.taps[colour], i)
			}
		}
	}
}

// difference averages a colour's difference from green, most over the sites whose green is alike.
func (t *xtransTile) difference(green *[planeSize]float32, taps []tap, i int) float32 {
	var sum, total float32
	own := green[i]
	tolerance := alike*abs(own) + alikeInShadows
	for _, tap := range taps {
		weight := tap.weight / (tolerance + abs(green[i+tap.offset]-own))
		sum += weight * (t.raw[i+tap.offset] - green[i+tap.offset])
		total += weight
	}
	return sum / total
}

func abs(value float32) float32 {
	return math.Float32frombits(math.Float32bits(value) &^ (1 << 31))
}

// repeat moves into the picture by whole periods, since no mirror keeps an X-Trans pattern.
func repeat(position, size int) int {
	switch {
	case position < 0:
		return (position + 2*pixel.Period) % pixel.Period
	case position >= size:
		return size - pixel.Period + (position-size)%pixel.Period
	}
	return position
}
