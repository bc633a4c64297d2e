package nexus

import "slices"

// A Region is the measure of a part of the detector. Every frame has the same ones, in one order.
type Region struct {
	Name                  string
	Sum, Count, Saturated int64
	Max                   int32
	X, Y                  float64
}

func (c *contents) writeRegions(s section[row]) {
	if c.group(s.group, "NXcollection") {
		var names []string
		for _, region := range s.items[slices.IndexFunc(s.items, func(r row) bool { return len(r.Regions) > 0 })].Regions {
			names = append(names, region.Name)
		}
		c.file.Value(s.group+"/name", names)
	}
	list := func(r *row) []Region { return r.Regions }
	matrix(s, "sum", "counts", 0, list, func(r Region) int64 { return r.Sum })
	matrix(s, "count", "", -1, list, func(r Region) int64 { return r.Count })
	matrix(s, "saturated", "", -1, list, func(r Region) int64 { return r.Saturated })
	matrix(s, "max", "counts", 0, list, func(r Region) int32 { return r.Max })
	matrix(s, "x", "pixel", nan, list, func(r Region) float64 { return r.X })
	matrix(s, "y", "pixel", nan, list, func(r Region) float64 { return r.Y })
}
