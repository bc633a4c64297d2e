package lensfun

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A choice is the entries that correct a shot, each nil if there is none, and the values that they are read at.
type choice struct {
	title                          string
	distortion, colour, vignetting *lens
	crop, focal                    float64
}

func (db *database) choose(shot Shot) (choice, error) {
	c := db.camera(shot)
	entries, err := db.entries(shot, c)
	if err != nil {
		return choice{}, err
	}
	// A camera that is not known is taken to have the sensor of the lens's fullest calibration.
	crop := float64(slices.MaxFunc(entries, func(a, b *lens) int {
		return cmp.Or(bits.OnesCount(uint(a.parts()))-bits.OnesCount(uint(b.parts())), cmp.Compare(b.crop, a.crop))
	}).crop)
	if c != nil {
		crop = c.crop
	}
	// A calibration says nothing of what lies outside its own sensor. The margin is Lensfun's.
	suited := filter(entries, func(l *lens) bool {
		return crop >= 0.96*float64(l.crop) || c != nil && db.fixedLens(c) && db.fits(l, c)
	})
	if len(suited) == 0 {
		return choice{}, unknownf("Lensfun has calibrated the lens %q only on a smaller sensor than that of the camera %q", entries[0].title, shot.camera())
	}
	slices.SortStableFunc(suited, func(a, b *lens) int {
		return cmp.Compare(math.Abs(float64(a.crop)-crop), math.Abs(float64(b.crop)-crop))
	})
	first := func(has func(*lens) bool) *lens {
		if i := slices.IndexFunc(suited, has); i >= 0 {
			return suited[i]
		}
		return nil
	}
	with := func(part int32) *lens { return first(func(l *lens) bool { return l.parts()&part != 0 }) }
	chosen := choice{crop: crop, distortion: with(partDistortion), colour: with(partColour), vignetting: with(partVignetting)}
	if chosen.distortion == nil && shot.Rectilinear {
		chosen.distortion = first((*lens).fisheye)
	}
	main := cmp.Or(chosen.distortion, chosen.colour, chosen.vignetting)
	if main == nil {
		return choice{}, unknownf("Lensfun's database has no calibration of the lens %q", suited[0].title)
	}
	chosen.title = main.title
	chosen.focal, err = main.focalLength(shot)
	return chosen, err
}

// entries returns those of a shot's lens. The camera is nil if it is unknown.
func (db *database) entries(shot Shot, c *camera) ([]*lens, error) {
	switch {
	case shot.Named:
	case c == nil && shot.camera() == "":
		return nil, unknown("the file does not name its camera")
	case c == nil:
		return nil, unknownf("Lensfun's database has no camera %q", shot.camera())
	case db.fixedLens(c):
		if own := db.builtIn(c); len(own) > 0 && oneLens(own) {
			return own, nil
		}
		return nil, unknownf("Lensfun's database has no calibration of the lens of the camera %q", shot.camera())
	}
	return db.search(shot, c)
}

func (s Shot) camera() string { return strings.TrimSpace(s.Make + " " + s.Model) }

// focalLength returns a shot's, if the lens has it. If it does not, the lens is another or has a converter.
func (l *lens) focalLength(shot Shot) (float64, error) {
	shortest, longest := l.minFocal, max(l.minFocal, l.maxFocal)
	slack := func(focal float32) float64 { return max(0.5, 0.05*float64(focal)) } // cameras round
	switch {
	case shortest == longest && (shot.Named || shot.FocalLength == 0):
		return float64(shortest), nil // with a manual lens, a file holds whatever was last set
	case shot.FocalLength == 0:
		return 0, unknownf("the lens %q is a zoom, and the file gives no focal length", l.title)
	case shot.FocalLength < float64(shortest)-slack(shortest) || shot.FocalLength > float64(longest)+slack(longest):
		return 0, unknownf("Lensfun's database does not have the lens %q at the file's focal length, %.4g mm", l.title, shot.FocalLength)
	}
	return shot.FocalLength, nil
}
