package frames

import (
	"math"
	"strconv"

	"github.com/pixelbaton/baton/modules/detector"
)

// A column is one of the table or of the CSV form.
type column struct {
	name string

	// width is its width in the table, or 0 if only CSV has it.
	width int

	// text marks a column that holds words, which may be a user's or a detector's.
	text bool

	// cell is empty where there is no value.
	cell func(*Record) string
}

func integer[T int | int32 | int64](value T) string { return strconv.FormatInt(int64(value), 10) }

func integerIf(known bool, value int32) string {
	if !known {
		return ""
	}
	return integer(value)
}

func decimal(value float64, format byte, digits int) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, format, digits, 64)
}

// of makes a column of a part of a record, which frames that are not OK lack.
func of[T any](part func(*Record) *T, name string, width int, cell func(*T) string) column {
	return column{name: name, width: width, cell: func(r *Record) string {
		if value := part(r); value != nil {
			return cell(value)
		}
		return ""
	}}
}

// labels returns the columns that every frame fills.
func (c Columns) labels() []column {
	all := []column{{name: "frame", width: 7, cell: func(r *Record) string { return integer(r.Frame) }}}
	if c.Summed {
		all = append(all, column{name: "summed", width: 6, cell: func(r *Record) string { return integer(r.Summed) }})
	}
	if c.Series {
		all = append(all, column{name: "series", width: 6, cell: func(r *Record) string { return r.Origin.Series }})
	}
	if c.Channel {
		all = append(all, column{name: "channel", width: 11, text: true, cell: func(r *Record) string { return r.Origin.Channel }})
	}
	if c.File {
		all = append(all, column{name: "file", text: true, cell: func(r *Record) string { return r.Origin.File }})
	}
	return append(all, column{name: "status", width: 7, text: true, cell: func(r *Record) string { return string(r.Status) }})
}

// figures returns the columns that only frames that are OK fill.
func (c Columns) figures() []column {
	stats := func(r *Record) *detector.Stats { return r.Stats }
	all := []column{
		{name: "device", width: 8, text: true, cell: func(r *Record) string { return r.Device }},
		of(stats, "masked", 8, func(s *detector.Stats) string { return integer(s.Masked) }),
		of(stats, "error", 8, func(s *detector.Stats) string { return integer(s.Error) }),
		of(stats, "saturated", 9, func(s *detector.Stats) string { return integer(s.Saturated) }),
		of(stats, "min", 4, func(s *detector.Stats) string { return integerIf(s.Valid > 0, s.Min) }),
		of(stats, "max", 8, func(s *detector.Stats) string { return integerIf(s.Valid > 0, s.Max) }),
		of(stats, "sum", 11, func(s *detector.Stats) string { return integer(s.Sum) }),
	}
	if c.Checksum {
		all = append(all, column{name: "crc32", width: 8, cell: func(r *Record) string { return r.CRC32 }})
	}
	if c.Spots {
		all = append(all, c.spotColumns()...)
	}
	for i, label := range c.Regions {
		all = append(all, regionColumns(i, label)...)
	}
	if c.Profile {
		all = append(all, c.profileColumns()...)
	}
	return all
}

func (c Columns) spotColumns() []column {
	spots := func(r *Record) *detector.SpotList { return r.Spots }
	all := []column{
		of(spots, "strong", 7, func(s *detector.SpotList) string { return integer(s.Strong) }),
		of(spots, "spots", 5, func(s *detector.SpotList) string { return integer(len(s.Spots)) }),
		of(spots, "hit", 5, func(s *detector.SpotList) string { return strconv.FormatBool(s.Hit) }),
		of(spots, "resolution", 10, func(s *detector.SpotList) string { return decimal(resolutionOf(s), 'f', 2) }),
	}
	if c.StrongChecksum {
		all = append(all, of(spots, "strong_crc32", 12, func(s *detector.SpotList) string { return hex32(s.StrongCRC32) }))
	}
	return all
}

func regionColumns(position int, label string) []column {
	region := func(r *Record) *detector.RegionSum {
		if position >= len(r.Regions) {
			return nil
		}
		return &r.Regions[position]
	}
	return []column{
		of(region, label+" sum", max(len(label)+4, 11), func(r *detector.RegionSum) string { return integer(r.Sum) }),
		of(region, label+" count", 0, func(r *detector.RegionSum) string { return integer(r.Count) }),
		of(region, label+" saturated", 0, func(r *detector.RegionSum) string { return integer(r.Saturated) }),
		of(region, label+" max", 0, func(r *detector.RegionSum) string { return integerIf(r.Count+r.Saturated > 0, r.Max) }),
		of(region, label+" x", 0, func(r *detector.RegionSum) string { return decimal(r.X, 'g', 7) }),
		of(region, label+" y", 0, func(r *detector.RegionSum) string { return decimal(r.Y, 'g', 7) }),
	}
}

func (c Columns) profileColumns() []column {
	profile := func(r *Record) *Profile { return r.Profile }
	bins := func(name string, bin func(p *Profile, i int) string) column {
		return of(profile, name, 0, func(p *Profile) string {
			var cell []byte
			for i := range p.Sum {
				cell = append(append(cell, bin(p, i)...), ' ')
			}
			return string(cell[:max(len(cell)-1, 0)])
		})
	}
	all := []column{
		of(profile, "profile_min", 0, func(p *Profile) string { return decimal(p.Min, 'g', 7) }),
		of(profile, "profile_max", 0, func(p *Profile) string { return decimal(p.Max, 'g', 7) }),
		bins("profile_sum", func(p *Profile, i int) string { return integer(p.Sum[i]) }),
		bins("profile_count", func(p *Profile, i int) string { return integer(p.Count[i]) }),
	}
	if c.Means {
		all = append(all, bins("profile_mean", func(p *Profile, i int) string {
			return strconv.FormatFloat(float64(p.Sum[i])/p.Weight[i], 'g', 7, 64)
		}))
	}
	return all
}
