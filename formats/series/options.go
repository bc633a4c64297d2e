package series

// Options returns the options with which [Open] would give this source's frames again.
func (s *Source) Options() Options {
	options := s.options
	options.First, options.End = s.first, s.end
	return options
}

// Bounds returns the numbers of the first frame and of the one after the last, as known at Open.
func (s *Source) Bounds() (first, end int) {
	end = s.Total()
	if s.end != 0 {
		end = min(end, s.end)
	}
	return min(s.first, end), end
}

// SeriesAt returns the numbers of the first frame, and of the one after the last, of the data set or run of
// image files that has a frame. One that [Options.Follow] may add counts for the last.
func (s *Source) SeriesAt(frame int) (first, end int) {
	for _, p := range s.parts {
		if first, end = end, end+p.total(); frame < end {
			break
		}
	}
	return first, end
}
