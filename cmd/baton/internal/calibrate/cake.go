package calibrate

import (
	"context"
	"math"
	"slices"
)

// sectors is a power of two, so that neighbours can be joined in pairs.
const sectors = 128

// A cell sums the pixels of one bin.
type cell struct{ count, sum, squares, angles, azimuths float64 }

func (c *cell) add(other cell) {
	c.count += other.count
	c.sum += other.sum
	c.squares += other.squares
	c.angles += other.angles
	c.azimuths += other.azimuths
}

// scatter returns the sum of squares about the mean.
func (c cell) scatter() float64 { return max(c.squares-c.sum*c.sum/max(c.count, 1), 0) }

// A cake holds a picture by sector and scattering angle, in bins of about half a pixel. Each bin knows the
// mean angle of its pixels, so the binning shifts no ring.
type cake struct {
	*placement
	cells []cell
	bins  int

	// The bins start at the angle least, and the sectors at the azimuth first.
	least, step, first, span float64
}

func newCake(ctx context.Context, picture *Picture, place *placement) (*cake, error) {
	c := &cake{placement: place}
	c.layOut()
	c.cells = make([]cell, sectors*c.bins)
	for y := place.Row; y < place.Row+place.Height; y++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for x := place.Column; x < place.Column+place.Width; x++ {
			value := float64(picture.Values[y*picture.Width+x])
			if math.IsNaN(value) {
				continue
			}
			angle, azimuth := polar(place.Entry(float64(x)+0.5, float64(y)+0.5))
			if azimuth -= c.first; azimuth < 0 {
				azimuth += 2 * math.Pi
			}
			if sector, bin := int(azimuth/c.span*sectors), c.binOf(angle); sector >= 0 && sector < sectors && bin >= 0 && bin < c.bins {
				c.cells[sector*c.bins+bin].add(cell{1, value, value * value, angle, azimuth})
			}
		}
	}
	return c, nil
}

// layOut spreads the sectors over the azimuths that the detector covers, which are few if the beam is beside it.
func (c *cake) layOut() {
	const samples, widestGap = 32, 60 * degree
	low, high := c.Span()
	least, greatest := 2*math.Asin(math.Sqrt(low)), 2*math.Asin(math.Sqrt(high))
	finest, coarsest := math.Inf(1), 0.0
	var azimuths []float64
	for i := range (samples + 1) * (samples + 1) {
		x, y := float64(c.Column)+float64(i%(samples+1)*c.Width)/samples, float64(c.Row)+float64(i/(samples+1)*c.Height)/samples
		if angle, azimuth := polar(c.At(x, y)); angle > greatest/8 {
			perPixel := c.see(x, y).perPixel
			finest, coarsest, azimuths = min(finest, perPixel), max(coarsest, perPixel), append(azimuths, azimuth)
		}
	}
	mostBins := 6 * float64(c.Width+c.Height)
	c.least, c.step = least, max(finest/2, coarsest/6, (greatest-least)/mostBins)
	c.bins, c.first, c.span = 1, -math.Pi, 2*math.Pi
	if bins := (greatest - least) / c.step; bins > 0 {
		c.bins += int(bins)
	}
	slices.Sort(azimuths)
	for i, azimuth := range azimuths {
		before := azimuths[(i+len(azimuths)-1)%len(azimuths)]
		if span := math.Mod(before-azimuth+2*math.Pi, 2*math.Pi); span > 0 && span < min(c.span, 2*math.Pi-widestGap) {
			c.first, c.span = azimuth, span
		}
	}
}

func (c *cake) binOf(angle float64) int { return int(math.Floor((angle - c.least) / c.step)) }

// profile joins so many sectors from the first on, in the bins from one up to another.
func (c *cake) profile(first, joined, from, to int) []cell {
	from, to = min(max(from, 0), c.bins), min(max(to, 0), c.bins)
	profile := make([]cell, max(to-from, 0))
	for sector := first; sector < first+joined; sector++ {
		for i := range profile {
			profile[i].add(c.cells[sector*c.bins+from+i])
		}
	}
	return profile
}

// joinedFor returns how many sectors make an arc of about so many pixels at an angle, up to a limit.
func (c *cake) joinedFor(angle, pixels float64, most int) (joined int) {
	length := math.Sin(angle) * c.span / sectors * c.pivot.Length() / c.pixel
	for joined = 1; 2*joined <= most && float64(joined)*length < pixels; {
		joined *= 2
	}
	return joined
}

// covered returns how many sectors have pixels near an angle.
func (c *cake) covered(angle float64) (count int) {
	const near = 4
	for sector := range sectors {
		if slices.ContainsFunc(c.profile(sector, 1, c.binOf(angle)-near, c.binOf(angle)+near), func(bin cell) bool { return bin.count > 0 }) {
			count++
		}
	}
	return count
}

// pointAt takes an azimuth from the first sector's start, and an error in radians.
func (c *cake) pointAt(angle, azimuth, sigma float64) (point, bool) {
	x, y, ok := c.Meets(rayAt(angle, c.first+azimuth))
	return point{x, y, sigma / c.see(x, y).perPixel}, ok
}
