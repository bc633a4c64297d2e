package demosaic

import (
	"image"

	"github.com/pixelbaton/baton/kernels/pixel"
)

// RCD is ratio-corrected demosaicing for Bayer patterns, after the method of Luis Sanz Rodríguez.
// It finds the direction of edges with a high-pass filter that ignores the pattern, interpolates
// green along them in the ratio of the local brightness, and then fills in differences from green.
// It also takes scratch of [ScratchBytes].
var RCD = staged("rcd", (*rcdTile).develop,
	stage{"rcd_load", Overlap}, stage{"rcd_directions", 6}, stage{"rcd_green", 5}, stage{"rcd_opposite", 3}, stage{"rcd_finish", 0})

// These keep divisions finite in flat and black areas.
const (
	tiny        = 1e-5
	tinySquared = 1e-10
)

// The planes of a tile lie end to end, so that every neighbour in every plane is at a fixed
// distance from a pixel.
const (
	up, down, left, right = -stride, stride, -1, 1

	reach    = 4*stride + 16        // at least as far as a pixel's farthest neighbour
	raw      = reach                // the mosaic
	green    = raw + planeSize      // at red and blue sites
	opposite = green + planeSize    // blue at red sites, and red at blue ones
	leaning  = opposite + planeSize // how far to trust the row rather than the column, from 0 to 1
	diagonal = leaning + planeSize  // the same for the rising and the falling diagonal
	energyA  = diagonal + planeSize // squared high-pass in the first of two directions
	energyB  = energyA + planeSize  // and in the second

	// These take the place of planes that are not needed at the time.
	brightness = opposite // the mosaic, low-passed
	ofRow      = energyA  // at green sites, the colour that the row has
	ofColumn   = energyB  // and that which the column has
)

// A site is a view of the planes from one pixel: s[green+up] is the green above it.
type site [energyB + reach + 1]float32

type rcdTile [len(site{}) + planeSize]float32

func (t *rcdTile) site(place int) *site { return (*site)(t[place:]) }

// A sweep computes a plane in count pixels of a row: at all of them, or at the first and every other.
type sweep func(t *rcdTile, first, count int)

// sites says at which pixels a sweep starts.
type sites uint8

const (
	anySites sites = iota
	redAndBlueSites
	greenSites
)

// sweeps is the method. Each sweep covers the tile and the margin that later ones read.
var sweeps = [...]struct {
	work   sweep
	sites  sites
	margin int
}{
	{(*rcdTile).axisEnergies, anySites, 7},
	{(*rcdTile).axisLeanings, anySites, 6},
	{(*rcdTile).brightnesses, redAndBlueSites, 7},
	{(*rcdTile).greens, redAndBlueSites, 5},
	{(*rcdTile).diagonalEnergies, redAndBlueSites, 5},
	{(*rcdTile).diagonalLeanings, redAndBlueSites, 4},
	{(*rcdTile).opposites, redAndBlueSites, 3},
	{(*rcdTile).coloursAtGreen, greenSites, 0},
}

func (t *rcdTile) develop(p *Params, buffers [][]byte, tile image.Rectangle) {
	load(t[raw:], p, buffers[0], tile, mirror)
	for _, sweep := range sweeps {
		area := tile.Inset(-sweep.margin)
		for y := area.Min.Y; y < area.Max.Y; y++ {
			x := area.Min.X
			if sweep.sites != anySites && (p.Filter.At(x, y) == pixel.Green) != (sweep.sites == greenSites) {
				x++
			}
			sweep.work(t, place(tile, x, y), area.Max.X-x)
		}
	}
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		out := pixel.Row[pixel.RGB](buffers[1], p.Out, pixel.WindowOf(tile), y)
		for x := tile.Min.X; x < min(tile.Min.X+2, tile.Max.X); x++ {
			t.gather(out[x-tile.Min.X:], place(tile, x, y), p.Filter.At(x, y), p.Filter.At(x+1, y))
		}
	}
}

// gather fills every other pixel, from sites of a colour that have another beside them.
func (t *rcdTile) gather(out []pixel.RGB, first, colour, beside int) {
	planes := [3]int{raw, green, opposite}
	if colour == pixel.Green {
		planes = [3]int{ofRow, raw, ofColumn}
	}
	if colour == pixel.Blue || beside == pixel.Blue {
		planes[0], planes[2] = planes[2], planes[0]
	}
	r, g, b := t[first+planes[0]:][:len(out)], t[first+planes[1]:][:len(out)], t[first+planes[2]:][:len(out)]
	for i := uint(0); i < uint(len(out)); i += 2 {
		out[i] = pixel.RGB{R: r[i], G: g[i], B: b[i]}
	}
}

// mirror reflects in the edge pixel, which keeps a Bayer pattern.
func mirror(position, size int) int {
	return min(max(position, -position), 2*(size-1)-position)
}
