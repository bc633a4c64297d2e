package nexus

import (
	"errors"
	"math"
	"slices"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels"
)

// A packedCake is a [Cake] whose planes are compressed chunks, since its row may have to wait.
type packedCake struct {
	cakeAxes
	mean, errors []byte
}

type cakeAxes struct {
	min, max      float64
	sectors, bins int
}

// packCake takes the cake out of the row's profile.
func (r *row) packCake() {
	if r.Profile == nil {
		return
	}
	p := *r.Profile
	if cake, bins := p.Cake, p.bins(); cake != nil {
		r.cake = packedCake{cakeAxes{cake.Min, cake.Max, len(cake.Mean) / max(bins, 1), bins}, pack(cake.Mean), pack(cake.Errors)}
	}
	p.Cake, r.Profile = nil, &p
}

func pack(plane []float32) []byte {
	if len(plane) == 0 {
		return nil
	}
	return h5file.Deflate(kernels.View[uint32](kernels.AsBytes(plane)))
}

func (p Profile) bins() int { return max(len(p.Sum), len(p.Signal)) }

func (r *row) profileBytes() int {
	return 24*r.profile().bins() + 8*len(r.profile().Errors) + len(r.cake.mean) + len(r.cake.errors)
}

// check refuses a cake that is not whole sectors of the profile's bins.
func (p *Profile) check() error {
	if p == nil || p.Cake == nil {
		return nil
	}
	if cells := len(p.Cake.Mean); cells == 0 || p.bins() == 0 || cells%p.bins() != 0 || p.Cake.Errors != nil && len(p.Cake.Errors) != cells {
		return errors.New("the cake does not have the profile's bins in each of its sectors")
	}
	return nil
}

// admitProfile refuses a row that would change what the axes or the data sets mean. Under the same settings
// the range may differ, and so may the type of the sums, since both follow from the input.
func (a *axes) admitProfile(r *row) error {
	if a.cake.sectors > 0 && r.cake.sectors > 0 && a.cake != r.cake.cakeAxes {
		return errors.New("the cake has other sectors or bins than before, and the file has one pair of axes")
	}
	last, p := a.profile, r.Profile
	if last == nil || p == nil || last.version == r.version {
		return nil
	}
	switch was := last.Profile; {
	case p.Unit != was.Unit || p.Min != was.Min || p.Max != was.Max || p.Log != was.Log || p.bins() != was.bins():
		return errors.New("the new settings change the profile's bins, and the file has one axis")
	case (p.Signal == nil) != (was.Signal == nil) || (p.Errors == nil) != (was.Errors == nil) || r.cake.cakeAxes != last.cake.cakeAxes:
		return errors.New("the new settings change the profile's sums, errors or cake, and the file has one form of them")
	}
	return nil
}

// writeAxis gives a group the bins' centres, and returns their name.
func (c *contents) writeAxis(group string, p *Profile) (name string) {
	centres := make([]float64, p.bins())
	for i := range centres {
		if centres[i] = p.Min + (float64(i)+0.5)*(p.Max-p.Min)/float64(len(centres)); p.Log {
			centres[i] = p.Min * math.Pow(p.Max/p.Min, (float64(i)+0.5)/float64(len(centres)))
		}
	}
	name, units := "q", "1/angstrom"
	switch p.Unit {
	case "q_nm":
		units = "1/nm"
	case "2theta":
		name, units = "two_theta", "degree"
	case "d":
		name, units = "d", "angstrom"
	case "r":
		name, units = "r", "mm"
	}
	if c.file.Quantity(group+"/"+name, centres, units); p.Log {
		c.file.Attribute(group+"/"+name, "spacing", "logarithmic")
	}
	return name
}

// wantsErrors reports whether a group has errors, or gets them now. NXdata once called them errors, and
// now names them after the signal, so they have both names.
func (s section[Item]) wantsErrors(has func(Item) bool) bool {
	if s.tables[s.group+"/errors"] != nil {
		return true
	}
	wanted := slices.ContainsFunc(s.items, has)
	if wanted {
		s.file.Link(s.group+"/mean_errors", "", s.group+"/errors")
	}
	return wanted
}

func (c *contents) writeProfiles(s section[row]) {
	if c.group(s.group, c.plotClass) {
		axis := c.writeAxis(s.group, s.items[slices.IndexFunc(s.items, func(r row) bool { return r.Profile != nil })].Profile)
		c.file.Attribute(s.group, "signal", "mean")
		c.file.Attribute(s.group, "axes", []string{".", axis})
	}
	column(s, "min", "", nan, func(r *row) float64 { return r.profile().Min })
	column(s, "max", "", nan, func(r *row) float64 { return r.profile().Max })
	if s.needsFloats(func(r row) bool { return r.profile().Signal != nil }, "sum", "count") {
		plainMatrix(s, "sum", "counts", 0, func(r *row) []float64 { return orFloats(r.profile().Signal, r.profile().Sum) })
		plainMatrix(s, "count", "", 0, func(r *row) []float64 { return orFloats(r.profile().Pixels, r.profile().Count) })
	} else {
		plainMatrix(s, "sum", "counts", 0, func(r *row) []int64 { return r.profile().Sum })
		plainMatrix(s, "count", "", 0, func(r *row) []int64 { return r.profile().Count })
	}
	plainMatrix(s, "mean", "counts", nan, func(r *row) []float64 { return r.profile().Mean })
	if s.wantsErrors(func(r row) bool { return r.profile().Errors != nil }) {
		plainMatrix(s, "errors", "counts", nan, func(r *row) []float64 { return r.profile().Errors })
	}
	if s.group = "/entry/cake"; c.wants(s.group, s.items, hasCake) {
		c.writeCakes(s)
	}
}

func orFloats(floats []float64, whole []int64) []float64 {
	if floats == nil {
		floats = make([]float64, len(whole))
		for i, value := range whole {
			floats[i] = float64(value)
		}
	}
	return floats
}

func hasCake(r row) bool { return r.cake.sectors > 0 }

func (c *contents) writeCakes(s section[row]) {
	if c.group(s.group, c.plotClass) {
		first := s.items[slices.IndexFunc(s.items, hasCake)]
		c.cake = first.cake.cakeAxes
		centres := make([]float64, c.cake.sectors)
		for i := range centres {
			centres[i] = c.cake.min + (float64(i)+0.5)*(c.cake.max-c.cake.min)/float64(len(centres))
		}
		c.file.Quantity(s.group+"/azimuth", centres, "degree")
		c.file.Attribute(s.group, "signal", "mean")
		c.file.Attribute(s.group, "axes", []string{".", "azimuth", c.writeAxis(s.group, first.Profile)})
	}
	planes := func(name string, get func(*row) []byte) {
		t := s.open(name, "counts", h5file.Shape{
			Element: float32(nan), Row: []uint64{uint64(c.cake.sectors), uint64(c.cake.bins)}, ChunkRows: 1,
			Filters: []int{hdf5.FilterShuffle, hdf5.FilterDeflate},
		})
		for i := range s.items {
			if chunk := get(&s.items[i]); chunk != nil {
				t.AppendChunk(chunk)
			} else {
				t.Append(1, []byte(nil))
			}
		}
	}
	planes("mean", func(r *row) []byte { return r.cake.mean })
	if s.wantsErrors(func(r row) bool { return r.cake.errors != nil }) {
		planes("errors", func(r *row) []byte { return r.cake.errors })
	}
}
