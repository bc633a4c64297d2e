package frames

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules/detector"
)

// doubts notices a geometry that gives figures, though perhaps not those that the user meant.
type doubts struct {
	size       image.Point // of the latest frame
	tooSmall   string
	overruled  string
	first      *[2]float64 // the first profile's range
	otherRange string
}

func (d *doubts) add(r *Record) {
	overrides := &r.Origin.Overrides
	switch given := overrides.Setup; {
	case given != nil && r.Origin.Size != d.size:
		d.size = r.Origin.Size
		var covered image.Rectangle
		for _, panel := range cmp.Or(r.Origin.place(), given).Panels {
			covered = covered.Union(panel.Bounds())
		}
		if !covered.Empty() && covered.Max != d.size {
			d.tooSmall = fmt.Sprintf("the geometry reaches %d rows of %d, and the frames have %d of %d: the other pixels are in no spot or bin",
				covered.Max.Y, covered.Max.X, d.size.Y, d.size.X)
		}
	case given == nil && overrides.Poni.Distance == 0 && overrides.Distance != 0 && r.Origin.Geometry.Distance == 0 && r.Origin.Unplaced != "":
		d.overruled = r.Origin.Unplaced
	}
	if p, ok := baton.Value[detector.RadialProfile](r.Result); ok && d.first == nil {
		d.first = &[2]float64{p.Min, p.Max}
	} else if ok && d.otherRange == "" && math.Abs(p.Min-d.first[0])+math.Abs(p.Max-d.first[1]) > 1e-6*p.Max {
		d.otherRange = "the profiles differ in their range, so only each one's min and max place its bins: give --range for one axis"
		if _, asked := find[detector.Profile](r.Settings.Graph); !asked {
			d.otherRange = "the geometry changed, so the page's mean profile and waterfall started again: give --range for one axis"
		}
	}
}

func (d *doubts) warnings() (warnings []string) {
	if d.tooSmall != "" {
		warnings = append(warnings, d.tooSmall)
	}
	if d.overruled != "" {
		warnings = append(warnings, "the distance given is taken for a flat detector that faces the beam, though "+d.overruled)
	}
	if d.otherRange != "" {
		warnings = append(warnings, d.otherRange)
	}
	return warnings
}
