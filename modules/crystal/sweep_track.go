package crystal

import (
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/spots"
)

// A track is a sweep as far as it has come. Adding to a copy leaves the original as it was, and copies no spot.
type track struct {
	front spots.Front
	ended *endedSpot

	// z is where the next frame starts, and position its place in the series. The others are of the last one.
	z, position int
	shot        frame.Shot
	setup       *geometry.Setup
	rays        []geometry.Rays
}

// An endedSpot leads to those that ended before it.
type endedSpot struct {
	SweepSpot
	first   spots.Voxel
	q       geometry.Vector
	earlier *endedSpot
}

// add takes the next frame that has come.
func (t *track) add(s *Sweep, position int, pixels []spots.Pixel, shot frame.Shot, setup *geometry.Setup) {
	// The engine counts a frame that failed. A file that was never there shows only in the angle of the next.
	if skipped, lost := follow(t.shot, &shot), position-t.position; skipped != 0 || lost > 0 {
		t.advance(s, nil, 0)
		t.z += max(skipped, lost)
	}
	angle := math.NaN()
	if shot.HasAngle {
		angle = shot.Angle + shot.Turn/2
	}
	t.advance(s, pixels, angle)
	if t.z, t.position, t.shot = t.z+1, position+1, shot; setup != t.setup {
		if t.setup, t.rays = setup, nil; setup != nil {
			t.rays = setup.Rays(geometry.ParallaxAsDIALS)
		}
	}
}

// advance moves the front, and keeps the spots that it leaves behind.
func (t *track) advance(s *Sweep, pixels []spots.Pixel, angle float64) {
	t.front = t.front.Next(pixels, t.z, angle, func(blob *spots.Blob) {
		peak, squared := blob.Peak()
		if blob.Pixels < int64(s.MinSize) || blob.Pixels > int64(s.MaxSize) || squared > s.MaxSeparation*s.MaxSeparation {
			return
		}
		spot := &endedSpot{first: blob.First, earlier: t.ended}
		spot.SweepSpot = SweepSpot{Angle: blob.Angle(), Intensity: blob.Intensity, Pixels: int32(blob.Pixels), Peak: peak.Value}
		spot.X, spot.Y, spot.Z = blob.Centroid()
		for i := range t.rays {
			if panel := &t.rays[i]; image.Pt(int(peak.X), int(peak.Y)).In(panel.Bounds()) {
				spot.Resolution = panel.Resolution(spot.X, spot.Y, t.setup.Beam.Wavelength)
				spot.q = turnedBack(panel.Entry(spot.X, spot.Y), spot.Angle, t.setup)
			}
		}
		t.ended = spot
	})
}

// spots returns all that the sweep has if it ends here, with their scattering vectors.
func (t track) spots(s *Sweep) (all []SweepSpot, q []geometry.Vector) {
	t.advance(s, nil, 0)
	var ended []*endedSpot
	for spot := t.ended; spot != nil; spot = spot.earlier {
		ended = append(ended, spot)
	}
	slices.SortFunc(ended, func(a, b *endedSpot) int { return a.first.Compare(b.first) })
	all, q = make([]SweepSpot, len(ended)), make([]geometry.Vector, len(ended))
	for i, spot := range ended {
		all[i], q[i] = spot.SweepSpot, spot.q
	}
	return all, q
}
