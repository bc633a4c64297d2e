package client

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A series is the one that a source is in. A nil series notes nothing.
type series struct {
	name string

	// ends holds for each channel the announcement of its end, were that now.
	// Its Position counts the frames so far.
	ends []*messages.Announce
}

// add notes a batch, and returns the ends of the series before it, if it begins another.
func (s *series) add(announce *messages.Announce) (ends []*messages.Announce) {
	if s == nil {
		return nil
	}
	batch := announce.Batch
	frames := max(batch.Image.Frames, 1)
	last := batch.First + frames - 1
	name, known := s.name, false
	if member, ok := batch.Image.Meta.(messages.Member); ok {
		var given string
		if given, announce.Channel, known = member.SeriesName(); known {
			name = given
		}
	}
	if !known && batch.Err != nil {
		// Frames that never came, and do not say whose they are, begin no series.
		for _, end := range s.ends {
			end.Batch.First, end.Position = last, end.Position+frames
		}
		return nil
	}
	if name != s.name {
		ends, s.name = s.end(), name
	}
	at := slices.IndexFunc(s.ends, func(end *messages.Announce) bool { return end.Channel == announce.Channel })
	if at < 0 {
		at, s.ends = len(s.ends), append(s.ends, &messages.Announce{Batch: &messages.Batch{}, Channel: announce.Channel, EndsSeries: true})
	}
	announce.Position = s.ends[at].Position
	s.ends[at].Position += frames
	end := s.ends[at].Batch
	end.Name, end.First, end.Image = batch.Name, last, batch.Image
	end.Image.Frames = 1
	return ends
}

// end returns the announcements that end the series.
func (s *series) end() (ends []*messages.Announce) {
	if s != nil {
		ends, s.ends = s.ends, nil
	}
	return ends
}
