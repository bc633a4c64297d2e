package frame

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// Continues implements [messages.Joiner].
func (m *Meta) Continues(other any) bool {
	next, ok := other.(*Meta)
	return ok && (m.Series == nil || next.Series == nil || m.Series.Channel == next.Series.Channel)
}

// SameSeries reports whether another Meta is of this very series, or neither series has a name.
// Frames that are all numbered alike are grouped only if so.
func (m *Meta) SameSeries(other any) bool {
	next, ok := other.(*Meta)
	return ok && (m.Series == next.Series || m.Series == nil || next.Series == nil || m.Series.Name == "" && next.Series.Name == "")
}

// Join implements [messages.Joiner].
func (m *Meta) Join(parts []messages.Image, offsets []int64) (meta any, complete func(), err error) {
	if size := offsets[len(parts)]; size > MaxBatchBytes {
		return m, nil, fmt.Errorf("the group's frames take %d bytes as stored, and the limit is %d", size, MaxBatchBytes)
	}
	joined, frames := &Meta{Series: m.Series, File: m.File, Place: m.Place}, 0
	var metas []*Meta
	for _, part := range parts {
		other, ok := part.Meta.(*Meta)
		if !ok || !m.Series.sameRule(other.Series) {
			return m, nil, fmt.Errorf("%s: frames of one group differ in mask or saturation limit", m.File)
		}
		joined.Arrived, frames = other.Arrived, frames+part.Frames
		metas = append(metas, other)
	}
	joined.Series, joined.Shots, joined.Joined = seriesOfSum(metas), shotsOfAll(metas, frames), frames
	return joined, func() {
		var all preprocess.Index
		all.Reset(frames, parts[0].Width*parts[0].Height, parts[0].Sample.Bytes())
		first := 0
		for i, part := range parts {
			index := part.Meta.(*Meta).CurrentIndex()
			for frame := range index.Count {
				all.Place(first+frame, &index, frame, int(offsets[i]))
			}
			first += part.Frames
		}
		joined.SetIndex(all)
	}, nil
}

// shotsOfAll returns nil unless every frame has a shot.
func shotsOfAll(parts []*Meta, frames int) (shots []Shot) {
	for _, part := range parts {
		shots = append(shots, part.Shots...)
	}
	if len(shots) != frames {
		return nil
	}
	return shots
}

// seriesOfSum returns the first part's series, with the mean of wavelengths that jitter and the pixels
// that any part leaves uncovered. It has no geometry if the detector moved, and no wavelength if that
// was scanned.
func seriesOfSum(parts []*Meta) *Series {
	const jitter = 0.01
	first, sum := parts[0].Series, *parts[0].Series
	for _, part := range parts {
		sum.Uncovered = sum.Uncovered.Union(part.Series.Uncovered)
	}
	var shift float64
	for _, part := range parts {
		if first.moved(part.Series) {
			sum.Setup, sum.Geometry, sum.Unplaced = nil, Geometry{}, "the detector moved between the frames of a sum"
			return &sum
		}
		change := part.Series.Geometry.Wavelength - first.Geometry.Wavelength
		if shift += change / float64(len(parts)); math.Abs(change) > jitter*first.Geometry.Wavelength {
			shift = math.NaN()
		}
	}
	if shift == 0 && sum.Uncovered == first.Uncovered {
		return first
	}
	if sum.Geometry.Wavelength += shift; math.IsNaN(shift) {
		sum.Geometry.Wavelength = 0
		sum.Unplaced = strings.TrimPrefix(sum.Unplaced+", and the wavelength changed by over 1% between the frames of a sum", ", and ")
	}
	if sum.Setup != nil && shift != 0 {
		sum.Setup = new(*sum.Setup)
		sum.Setup.Beam.Wavelength = sum.Geometry.Wavelength
	}
	return &sum
}

// moved reports whether another series has the detector a pixel or more from where this one has it.
func (s *Series) moved(other *Series) bool {
	a, b := s.Geometry, other.Geometry
	if math.Abs(a.Distance-b.Distance) > a.PixelX || math.Hypot(a.BeamX-b.BeamX, a.BeamY-b.BeamY) > 1 {
		return true
	}
	return s.Setup != nil && other.Setup != nil && !slices.EqualFunc(s.Setup.Panels, other.Setup.Panels, func(p, q geometry.FlatPanel) bool {
		return p.Origin.Plus(-1, q.Origin).Length() <= p.Fast.Length()
	})
}

func (s *Series) sameRule(other *Series) bool {
	if s == nil || other == nil {
		return false
	}
	return s.Mask.Equal(other.Mask) && s.Limit == other.Limit && s.MaskNegative == other.MaskNegative && s.Underload == other.Underload && s.Dummy == other.Dummy
}
