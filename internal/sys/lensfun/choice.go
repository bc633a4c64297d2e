package lensfun

import (
	"cmp"
	"math"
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
	crop, suited := db.bySensor(entries, db.asUsed(c, shot))
	if len(suited) == 0 {
		return choice{}, unknownf("Lensfun has calibrated the lens %q only on a smaller sensor than that of the camera %q", entries[0].title, shot.camera())
	}
	focal, err := focalLength(suited, shot)
	if err != nil {
		return choice{}, err
	}
	first := func(has func(*lens) bool) *lens {
		if i := slices.IndexFunc(suited, has); i >= 0 {
			return suited[i]
		}
		return nil
	}
	// Lensfun would take the nearest calibration however far it is.
	const near = 0.15
	chosen := choice{
		crop: crop, focal: focal,
		distortion: first(func(l *lens) bool { return calibrated(l.distortion).holds(focal, near) }),
		colour:     first(func(l *lens) bool { return calibrated(l.colour).holds(focal, near) }),
		vignetting: first(func(l *lens) bool { return calibrated(l.vignetting).holds(focal, near) }),
	}
	if chosen.distortion == nil && shot.Rectilinear {
		chosen.distortion = first((*lens).fisheye)
	}
	main := cmp.Or(chosen.distortion, chosen.colour, chosen.vignetting)
	if main == nil {
		return choice{}, unknownf("Lensfun's database has no calibration of the lens %q at %.4g mm", suited[0].title, focal)
	}
	chosen.title = main.title
	return chosen, nil
}

// asUsed gives a camera the crop factor that a shot states, where that knows better than the database.
func (db *database) asUsed(c *camera, shot Shot) *camera {
	switch stated := shot.EquivalentLength / shot.FocalLength; {
	case c == nil && stated > 0.3 && stated < 12:
		return &camera{crop: stated, mount: "of no camera"}
	// In its crop mode, a full-frame camera keeps only the middle of its sensor. Compacts state a digital
	// zoom in the same way, and keep it all.
	case c != nil && c.crop < 1.1 && !db.fixedLens(c) && stated > 1.15 && stated < 1.7:
		c = new(*c)
		c.crop = stated
	}
	return c
}

// bySensor returns a camera's crop factor, and the entries that cover its sensor, with the nearest in size first.
// A camera that is nil is taken to have the sensor of the fullest calibration.
func (db *database) bySensor(entries []*lens, c *camera) (crop float64, suited []*lens) {
	if c != nil {
		crop = c.crop
	} else {
		crop = float64(slices.MaxFunc(entries, func(a, b *lens) int {
			return cmp.Or(a.fullness()-b.fullness(), cmp.Compare(b.crop, a.crop))
		}).crop)
	}
	suited = filter(entries, func(l *lens) bool {
		const margin = 0.96 // Lensfun's
		return crop >= margin*float64(l.crop) || c != nil && db.fixedLens(c) && db.fits(l, c)
	})
	slices.SortStableFunc(suited, func(a, b *lens) int {
		return cmp.Compare(math.Abs(float64(a.crop)-crop), math.Abs(float64(b.crop)-crop))
	})
	return crop, suited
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
func focalLength(entries []*lens, shot Shot) (float64, error) {
	var kinds []**cCalibration
	for _, l := range entries {
		kinds = append(kinds, l.distortion, l.colour, l.vignetting)
	}
	l, has := entries[0], calibrated(kinds...)
	if named := (span{float64(l.minFocal), float64(l.maxFocal)}); has == (span{}) || named.holds(has[0], 0) && named.holds(has[1], 0) {
		has = named
	}
	switch {
	case has[0] == has[1] && (shot.Named || shot.FocalLength == 0):
		return has[0], nil // with a manual lens, a file holds whatever was last set
	case shot.FocalLength == 0:
		return 0, unknownf("the lens %q is a zoom, and the file gives no focal length", l.title)
	case !has.holds(shot.FocalLength, 0.05):
		return 0, unknownf("Lensfun's database does not have the lens %q at the file's focal length, %.4g mm", l.title, shot.FocalLength)
	}
	return shot.FocalLength, nil
}

// holds reports whether a focal length is in the span, give or take a share of it, or a camera's rounding.
func (s span) holds(focal, share float64) bool {
	slack := max(0.5, share*focal)
	return s != span{} && focal >= s[0]-slack && focal <= s[1]+slack
}
