package frames

import (
	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// Scans say which series are grid scans. In the zero Scans none is.
type Scans struct {
	given *centring.Grid
	files *series.Source // nil for a stream

	// joined says that each master has at most one row, so that all make one series.
	joined bool
}

// ScansOf gives each series a grid, or with nil the one that its master records.
func ScansOf(input *Input, given *centring.Grid) Scans {
	s := Scans{given: given, files: input.Files}
	if given == nil || s.files == nil {
		return s
	}
	masters := 0
	for frame := 0; frame < s.files.Total(); masters++ {
		start, end := s.files.SeriesAt(frame)
		if frame = end; end-start > given.Columns {
			return s
		}
	}
	s.joined = masters > 1
	return s
}

// extent returns the first frame of the series of files that has a frame, and its length if that is known.
func (s Scans) extent(frame int) (start, frames int) {
	if s.files == nil {
		return 0, 0
	}
	end := s.files.Total()
	if !s.joined {
		start, end = s.files.SeriesAt(frame)
	}
	if s.files.Options().Follow != 0 && end == s.files.Total() {
		return start, 0
	}
	return start, end - start
}

// gridOf returns nil for a frame of no grid.
func (s Scans) gridOf(r *Record) *centring.Grid {
	if s.given != nil || s.files == nil || r.Reduced > 0 {
		return s.given
	}
	return recordedGrid(r.seriesName())
}

// RecordsGrid reports whether a file is the master of a grid scan.
func RecordsGrid(path string) bool { return recordedGrid(path) != nil }

// recordedGrid returns the grid that a master's sample positions trace, as Diamond records them, or nil.
func recordedGrid(path string) *centring.Grid {
	file, err := hdf5.Open(path, hdf5.ReadMode{})
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	var motors []centring.Motor
	for _, name := range []string{"sam_x", "sam_y", "sam_z"} {
		place := "/entry/sample/transformations/" + name
		if link, err := file.Link(place); err != nil || link.Kind != hdf5.HardLink && link.Kind != hdf5.SoftLink {
			continue
		}
		if value, err := file.Value(place); err == nil && len(value.Numbers) >= 4 {
			motors = append(motors, centring.Motor{Name: name, Positions: value.Numbers})
		}
	}
	if grid, ok := centring.GridOf(motors); ok {
		return &grid
	}
	return nil
}
