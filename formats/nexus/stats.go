package nexus

// Stats counts the pixels of a frame. Min, Max and Sum are over the valid ones.
type Stats struct {
	Masked, Error, Saturated, Valid int
	Min, Max                        int32
	Sum                             int64

	// Float says that the pixels are floats. These three then stand for Min, Max and Sum.
	Float                        bool
	FloatMin, FloatMax, FloatSum float64
}

// writeStats gives a frame with none counts of -1 and figures of NaN, so that it is not taken for a dark one.
func writeStats(s section[row]) {
	count := func(name string, get func(*Stats) int) {
		column(s, name, "", -1, func(r *row) int32 {
			if r.Stats == nil {
				return -1
			}
			return int32(get(r.Stats))
		})
	}
	count("masked", func(s *Stats) int { return s.Masked })
	count("error", func(s *Stats) int { return s.Error })
	count("saturated", func(s *Stats) int { return s.Saturated })
	count("valid", func(s *Stats) int { return s.Valid })
	figure := func(name string, ofNone float64, get func(*Stats) (whole int64, float float64)) {
		column(s, name, "counts", nan, func(r *row) float64 {
			switch {
			case r.Stats == nil:
				return nan
			case r.Stats.Valid == 0:
				return ofNone
			}
			whole, float := get(r.Stats)
			if r.Stats.Float {
				return float
			}
			return float64(whole)
		})
	}
	figure("min", nan, func(s *Stats) (int64, float64) { return int64(s.Min), s.FloatMin })
	figure("max", nan, func(s *Stats) (int64, float64) { return int64(s.Max), s.FloatMax })
	figure("sum", 0, func(s *Stats) (int64, float64) { return s.Sum, s.FloatSum })
}
