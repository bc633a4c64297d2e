package demosaic

import (
	"image"

	"github.com/pixelbaton/baton/kernels/internal/vector"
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
	work    sweep
	vectors vector.Routine
	sites   sites
	margin  int
}{
	{(*rcdTile).axisEnergies, vector.AxisEnergies, anySites, 7},
	{(*rcdTile).axisLeanings, vector.AxisLeanings, anySites, 6},
	{(*rcdTile).brightnesses, vector.Brightnesses, redAndBlueSites, 7},
	{(*rcdTile).greens, vector.Greens, redAndBlueSites, 5},
	{(*rcdTile).diagonalEnergies, vector.DiagonalEnergies, redAndBlueSites, 5},
	{(*rcdTile).diagonalLeanings, vector.DiagonalLeanings, redAndBlueSites, 4},
	{(*rcdTile).opposites, vector.Opposites, redAndBlueSites, 3},
	{(*rcdTile).coloursAtGreen, vector.ColoursAtGreen, greenSites, 0},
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
			// Rows have room to spare, so assembly does all of one or none.
			first, count := place(tile, x, y), area.Max.X-x
			if sweep.vectors.Run(count+vector.Group-1, vector.Row(t[raw+first:])) == 0 {
				sweep.work(t, first, count)
			}
		}
	}
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		planes := [2][3]int{planesAt(&p.Filter, tile.Min.X, y), planesAt(&p.Filter, tile.Min.X+1, y)}
		alternate(pixel.Row[pixel.RGB](buffers[1], p.Out, pixel.WindowOf(tile), y), t[place(tile, tile.Min.X, y):], &planes)
	}
}

// planesAt returns where a photosite's red, green and blue are.
func planesAt(filter *pixel.Filter, x, y int) [3]int {
	planes := [3]int{raw, green, opposite}
	if filter.At(x, y) == pixel.Green {
		planes = [3]int{ofRow, raw, ofColumn}
	}
	if filter.At(x, y) == pixel.Blue || filter.At(x+1, y) == pixel.Blue {
		planes[0], planes[2] = planes[2], planes[0]
	}
	return planes
}

// alternate fills even pixels from the first three planes, and odd ones from the others.
func alternate(out []pixel.RGB, tile []float32, planes *[2][3]int) {
	for i := vector.Alternate.Run(len(out), vector.Row(out), vector.Row(tile), vector.Settings(planes)); i < len(out); i++ {
		from := &planes[i&1]
		out[i] = pixel.RGB{R: tile[from[0]+i], G: tile[from[1]+i], B: tile[from[2]+i]}
	}
}

// mirror reflects in the edge pixel, which keeps a Bayer pattern.
func mirror(position, size int) int {
	return min(max(position, -position), 2*(size-1)-position)
}
