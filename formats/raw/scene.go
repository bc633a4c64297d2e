package raw

import (
	"image"
	"slices"

	"github.com/pixelbaton/baton/internal/sys/libraw"
)

// A Scene is what was measured of the picture while it was loaded, so that a module can follow it in any tile.
type Scene struct {
	// Balance multiplies red, green, blue and the green of a Bayer filter's blue rows, so that the mean of
	// what is not saturated becomes grey. It is zero if the file records a balance, or has no such light.
	Balance [4]float32

	// Patches are spread evenly over the picture.
	Patches []Patch
}

// A Patch is the mean of a few photosites round a place, from 0 for black to 1 for the sensor's white.
type Patch struct {
	At     image.Point
	Colour [3]float32
}

// Site returns the position in [Scene.Balance] of a pixel of a mosaic.
func (p *Pattern) Site(x, y int) int {
	if colour := p.At(x, y); colour != Green || p.Width != 2 || p.At(x+1, y) != Blue {
		return colour
	}
	return secondGreen
}

// The picture is measured in blocks. The side and the margin below saturation are those of dcraw.
const blockSide, saturationMargin = 8, 25

func measurePatches(samples libraw.Samples, meta *Meta) (patches []Patch) {
	const mostAlong = 96
	step := blockSide * (max(samples.Width, samples.Height)/(blockSide*mostAlong) + 1)
	span := float64(meta.White - slices.Min(meta.Black.Values))
	first := func(size int) int { return max(min(step, size)-blockSide, 0) / 2 }
	for y := first(samples.Height); y < samples.Height; y += step {
		for x := first(samples.Width); x < samples.Width; x += step {
			if b := measureBlock(samples, meta, x, y); slices.Min(b.counts[:secondGreen]) > 0 {
				mean := func(site int) float32 { return float32(b.sums[site] / b.counts[site] / span) }
				patches = append(patches, Patch{image.Pt(x+blockSide/2, y+blockSide/2), [3]float32{mean(Red), mean(Green), mean(Blue)}})
			}
		}
	}
	return patches
}

func meanBalance(samples libraw.Samples, meta *Meta) (balance [4]float32) {
	saturation := meta.White - slices.Min(meta.Black.Values) - saturationMargin
	var total block
	for y := 0; y < samples.Height; y += blockSide {
		for x := 0; x < samples.Width; x += blockSide {
			if b := measureBlock(samples, meta, x, y); b.most <= saturation {
				total.add(&b)
			}
		}
	}
	if total.counts[secondGreen] == 0 {
		total.sums[secondGreen], total.counts[secondGreen] = total.sums[Green], total.counts[Green]
	}
	if slices.Min(total.sums[:]) > 0 {
		for site, sum := range total.sums {
			balance[site] = float32(total.counts[site] / sum * total.sums[Green] / total.counts[Green])
		}
	}
	return balance
}

type block struct {
	sums, counts [4]float64
	most         float32
}

func (b *block) add(other *block) {
	for site := range b.sums {
		b.sums[site] += other.sums[site]
		b.counts[site] += other.counts[site]
	}
}

func measureBlock(samples libraw.Samples, meta *Meta, left, top int) (b block) {
	for y := top; y < min(top+blockSide, samples.Height); y++ {
		row := samples.Row(y)
		for x := left; x < min(left+blockSide, samples.Width); x++ {
			for channel := range meta.Black.Channels {
				site := channel
				if meta.Pattern.Width > 0 {
					site = meta.Pattern.Site(x, y)
				}
				light := max(float32(row[x*samples.Step+min(channel, samples.Step-1)])-meta.Black.At(x, y, channel), 0)
				b.sums[site] += float64(light)
				b.counts[site]++
				b.most = max(b.most, light)
			}
		}
	}
	return b
}
