package stills

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// Saturated is the greatest count of a pixel. It leaves 65535 to mark a bad one.
const Saturated = 65534

// Strays returns spots of some counts that belong to no lattice, spread evenly over each panel.
// They come as a crystal with no basis and no indices, so that [Experiment.Frame] takes them.
func (e *Experiment) Strays(random *rand.Rand, spots int, counts float64) (strays Crystal) {
	s0 := e.S0()
	for range spots {
		panel := &e.Setup.Panels[random.IntN(len(e.Setup.Panels))]
		x := float64(panel.Column) + random.Float64()*float64(panel.Width)
		y := float64(panel.Row) + random.Float64()*float64(panel.Height)
		q := panel.At(x, y).Unit().Scaled(s0.Z).Plus(-1, s0)
		strays.Reflections = append(strays.Reflections, Reflection{Q: q, X: x, Y: y, Counts: counts})
	}
	return strays
}

// Frame returns the pixels of [Experiment.Size], row by row: the background and the crystals' spots,
// with Poisson noise. A spot ends at the edge of its panel.
func (e *Experiment) Frame(random *rand.Rand, crystals ...Crystal) []uint16 {
	width, height := e.Size()
	pixels := make([]uint16, width*height)
	if e.Background > 0 {
		none := math.Exp(-e.Background)
		for i := range pixels {
			pixels[i] = uint16(min(poisson(random, e.Background, none), Saturated))
		}
	}
	e.AddSpots(random, pixels, crystals...)
	return pixels
}

// AddSpots is [Experiment.Frame] for pixels that have a background of the caller's own.
func (e *Experiment) AddSpots(random *rand.Rand, pixels []uint16, crystals ...Crystal) {
	width, _ := e.Size()
	for _, crystal := range crystals {
		for _, r := range crystal.Reflections {
			for i := range e.Setup.Panels {
				if panel := &e.Setup.Panels[i]; holds(panel, r.X, r.Y) {
					e.draw(random, pixels, width, panel, r)
				}
			}
		}
	}
}

// draw adds a Gaussian spot. Sums of Poisson counts are Poisson counts, so each spot has noise of its own.
func (e *Experiment) draw(random *rand.Rand, pixels []uint16, width int, panel *geometry.FlatPanel, r Reflection) {
	sigma := cmp.Or(e.SpotWidth, 0.8)
	shares := func(centre float64, from, to int) (first int, all []float64) {
		below := func(edge int) float64 { return math.Erf((float64(edge)-centre)/(sigma*math.Sqrt2)) / 2 }
		first = max(int(centre-4*sigma), from)
		for i := first; i <= min(int(centre+4*sigma), to-1); i++ {
			all = append(all, below(i+1)-below(i))
		}
		return first, all
	}
	left, columns := shares(r.X, panel.Column, panel.Column+panel.Width)
	top, lines := shares(r.Y, panel.Row, panel.Row+panel.Height)
	for j, down := range lines {
		for i, across := range columns {
			pixel, mean := &pixels[(top+j)*width+left+i], r.Counts*down*across
			*pixel = uint16(min(int(*pixel)+poisson(random, mean, math.Exp(-mean)), Saturated))
		}
	}
}

// poisson draws a count, given its mean and the chance of none. A large one is drawn as a normal one.
func poisson(random *rand.Rand, mean, none float64) (count int) {
	if mean > 50 {
		return max(int(mean+math.Sqrt(mean)*random.NormFloat64()+0.5), 0)
	}
	for rest, chance := random.Float64(), none; rest > chance && chance > 0; chance *= mean / float64(count) {
		rest -= chance
		count++
	}
	return count
}
