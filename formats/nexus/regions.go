package nexus

import (
	"errors"
	"slices"
)

// A Region is the measure of a part of the detector. Every frame has the same ones, in one order.
type Region struct {
	Name                  string
	Sum, Count, Saturated int64
	Max                   int32
	X, Y                  float64

	// Float says that the values are not whole counts. These two then stand for Sum and Max.
	Float              bool
	FloatSum, FloatMax float64
}

// admitRegions refuses a row that would change the names or the type of the regions' columns.
func (a *axes) admitRegions(r *row) error {
	switch last := a.regions; {
	case last == nil || len(r.Regions) == 0:
	case last.version != r.version && !slices.EqualFunc(last.Regions, r.Regions, func(a, b Region) bool { return a.Name == b.Name }):
		return errors.New("the new settings change the regions' names, and the file has one list of them")
	case last.Regions[0].Float != r.Regions[0].Float:
		return errors.New("the regions change between whole counts and floats, and the file has one type for them")
	}
	return nil
}

func (c *contents) writeRegions(s section[row]) {
	if c.group(s.group, "NXcollection") {
		var names []string
		first := s.items[slices.IndexFunc(s.items, func(r row) bool { return len(r.Regions) > 0 })].Regions
		c.floatRegions = first[0].Float
		for _, region := range first {
			names = append(names, region.Name)
		}
		c.file.Value(s.group+"/name", names)
	}
	list := func(r *row) []Region { return r.Regions }
	if c.floatRegions {
		matrix(s, "sum", "counts", nan, list, func(r Region) float64 { return r.FloatSum })
	} else {
		matrix(s, "sum", "counts", 0, list, func(r Region) int64 { return r.Sum })
	}
	matrix(s, "count", "", -1, list, func(r Region) int64 { return r.Count })
	matrix(s, "saturated", "", -1, list, func(r Region) int64 { return r.Saturated })
	if c.floatRegions {
		matrix(s, "max", "counts", nan, list, func(r Region) float64 { return r.FloatMax })
	} else {
		matrix(s, "max", "counts", 0, list, func(r Region) int32 { return r.Max })
	}
	matrix(s, "x", "pixel", nan, list, func(r Region) float64 { return r.X })
	matrix(s, "y", "pixel", nan, list, func(r Region) float64 { return r.Y })
}
