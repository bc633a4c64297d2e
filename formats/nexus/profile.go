package nexus

import "slices"

func (c *contents) writeProfiles(s section[row]) {
	if c.group(s.group, c.plotClass) {
		p := s.items[slices.IndexFunc(s.items, func(r row) bool { return r.Profile != nil })].Profile
		centres := make([]float64, len(p.Sum))
		for i := range centres {
			centres[i] = p.Min + (float64(i)+0.5)*(p.Max-p.Min)/float64(len(centres))
		}
		axis, units := "q", "1/angstrom"
		switch p.Unit {
		case "q_nm":
			units = "1/nm"
		case "2theta":
			axis, units = "two_theta", "degree"
		}
		c.file.Quantity(s.group+"/"+axis, centres, units)
		c.file.Attribute(s.group, "signal", "mean")
		c.file.Attribute(s.group, "axes", []string{".", axis})
	}
	column(s, "min", "", nan, func(r *row) float64 { return r.profile().Min })
	column(s, "max", "", nan, func(r *row) float64 { return r.profile().Max })
	matrix(s, "sum", "counts", 0, func(r *row) []int64 { return r.profile().Sum }, same)
	matrix(s, "count", "", 0, func(r *row) []int64 { return r.profile().Count }, same)
	matrix(s, "mean", "counts", nan, func(r *row) []float64 { return r.profile().Mean }, same)
}
