package detector

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// backgroundFactor returns what turns the background's axis into the profile's, or 0 if nothing does.
func (p Profile) backgroundFactor() float64 {
	from, to := axes[cmp.Or(p.Background.Unit, p.unit())], axes[p.unit()]
	if from.Scale == 0 || from.Quantity != to.Quantity {
		return 0
	}
	return to.Scale / from.Scale
}

func (p Profile) backgroundName() string {
	return strings.TrimSpace("the background " + p.Background.Name)
}

func (p Profile) validateBackground() error {
	switch b := p.Background; {
	case b == nil:
	case len(b.X) == 0 || len(b.Y) != len(b.X) || b.Error != nil && len(b.Error) != len(b.X) || !slices.IsSorted(b.X):
		return fmt.Errorf("%s needs an axis that rises, and an intensity for each of its points", p.backgroundName())
	case p.backgroundFactor() == 0:
		return fmt.Errorf("%s has the unit %s, and the profile %s", p.backgroundName(), b.Unit, p.unit())
	}
	return nil
}

// backgroundOf returns the scaled background at the centres of a profile's bins, or nil. It is a straight
// line between its points, and unknown beyond them.
func (p Profile) backgroundOf(profile RadialProfile) ([]Measurement, error) {
	b := p.Background
	if b == nil {
		return nil, nil
	}
	// A file's axis is rounded, and its neighbours may be unknown.
	const samePlace = 1e-5
	point := func(i int) Measurement {
		if b.Error == nil {
			return Measurement{Intensity: b.Y[i]}
		}
		return Measurement{b.Y[i], b.Error[i]}
	}
	all, factor, scale, covered := make([]Measurement, p.bins()), p.backgroundFactor(), cmp.Or(p.Scale, 1), false
	for bin := range all {
		x, m := profile.centre(bin, len(all))/factor, Measurement{math.NaN(), math.NaN()}
		i, _ := slices.BinarySearch(b.X, x)
		nearest := i
		if i == len(b.X) || i > 0 && x-b.X[i-1] < b.X[i]-x {
			nearest--
		}
		switch {
		case math.Abs(b.X[nearest]-x) <= x*samePlace:
			m = point(nearest)
		case i > 0 && i < len(b.X):
			below, above, t := point(i-1), point(i), (x-b.X[i-1])/(b.X[i]-b.X[i-1])
			m = Measurement{below.Intensity + t*(above.Intensity-below.Intensity), below.Error + t*(above.Error-below.Error)}
		}
		all[bin], covered = Measurement{scale * m.Intensity, scale * m.Error}, covered || finite(m.Intensity)
	}
	if !covered {
		return nil, fmt.Errorf("%s goes from %g to %g, and has no value for any bin from %g to %g",
			p.backgroundName(), factor*b.X[0], factor*b.X[len(b.X)-1], profile.Min, profile.Max)
	}
	return all, nil
}
