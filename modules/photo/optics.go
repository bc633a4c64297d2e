package photo

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/sys/lensfun"
	"github.com/pixelbaton/baton/kernels/warp"
)

// optics is the mapping of a [Lens] for one photo.
type optics struct {
	picture image.Point

	// The file's own warp applies if it has one.
	warps bool
	warp  raw.Warp

	// Lensfun sees the picture's frame, in square pixels, as the shot.
	distorts, shades bool
	shot             lensfun.Shot
	frame            image.Rectangle
}

func (o optics) corrects() bool { return o.warps || o.distorts || o.shades }

func (o optics) mesh() *warp.Mesh {
	var found *lensfun.Correction
	if o.distorts || o.shades {
		found, _ = lensfun.Find(o.shot) // it has been found before
	}
	centre, shotCentre := centreOf(o.frame), centreOf(image.Rect(0, 0, o.shot.Width, o.shot.Height))
	scale := [2]float64{float64(o.shot.Width) / float64(o.frame.Dx()), float64(o.shot.Height) / float64(o.frame.Dy())}
	inShot := func(x, y, reach float64) (float64, float64) {
		return shotCentre[0] + (x-centre[0])*scale[0]*reach, shotCentre[1] + (y-centre[1])*scale[1]*reach
	}
	var reach float64
	if o.distorts {
		reach = widestView(found, shotCentre)
	}
	return warp.NewMesh(o.picture, o.picture, func(x, y float64) (places [3][2]float64, gain float64) {
		switch {
		case o.warps:
			places = [3][2]float64{o.warp.Source(x, y, raw.Red), o.warp.Source(x, y, raw.Green), o.warp.Source(x, y, raw.Blue)}
		case o.distorts:
			for c, place := range found.Source(inShot(x, y, reach)) {
				places[c] = [2]float64{centre[0] + (place[0]-shotCentre[0])/scale[0], centre[1] + (place[1]-shotCentre[1])/scale[1]}
			}
		default:
			places = [3][2]float64{{x, y}, {x, y}, {x, y}}
		}
		if !o.shades {
			return places, 1
		}
		return places, found.Gain(inShot(places[raw.Green][0], places[raw.Green][1], 1))
	})
}

// widestView returns how far the corrected frame can reach, as a multiple of its size, with no empty edge.
func widestView(found *lensfun.Correction, centre [2]float64) float64 {
	const along, least, most = 16, 0.25, 1.5
	fits := func(reach float64) bool {
		for i := range 2*along + 1 {
			share := float64(i)/along - 1
			for _, edge := range [4][2]float64{{share, -1}, {share, 1}, {-1, share}, {1, share}} {
				for _, place := range found.Source(centre[0]*(1+edge[0]*reach), centre[1]*(1+edge[1]*reach)) {
					if math.Abs(place[0]-centre[0]) > centre[0] || math.Abs(place[1]-centre[1]) > centre[1] {
						return false
					}
				}
			}
		}
		return true
	}
	// A lens's polynomial may turn back beyond the picture, so the search goes outwards.
	reach := least
	for step := 1.0 / 16; step > 1e-6; step /= 2 {
		for reach+step <= most && fits(reach+step) {
			reach += step
		}
	}
	return reach
}
