package sinks

import "github.com/pixelbaton/baton"

// seriesStarts finds the first result of each series of a stream, which may have the number of the one before it.
type seriesStarts struct {
	name, uniqueID string

	// last has the last frame of each channel, or is nil between two series.
	last map[string]int
}

// at must be given every result. It does not rely on the ends of series, which a stream gives only if it was asked.
func (s *seriesStarts) at(result *baton.Result) bool {
	meta := metaOf(result)
	if result.EndsSeries {
		s.last = nil
	}
	if result.EndsSeries || meta == nil {
		return false
	}
	series := meta.Series
	last, seen := s.last[series.Channel]
	starts := s.last == nil || series.Name != s.name || series.UniqueID != s.uniqueID || seen && result.Frame <= last
	if starts {
		*s = seriesStarts{name: series.Name, uniqueID: series.UniqueID, last: map[string]int{}}
	}
	s.last[series.Channel] = result.Frame
	return starts
}
