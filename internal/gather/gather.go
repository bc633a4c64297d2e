// Package gather joins a source's batches into groups of frames, for a module that reduces them.
package gather

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
)

// A Source gives a batch for each group of consecutive frames. A group is shorter only where its
// sequence of frames ends. Several sequences, such as a detector's channels, may take turns.
//
// Frames are consecutive if their numbers count up by one, or if the source has never numbered them.
type Source struct {
	// Warn, if set, is told once why frames of one sequence are not being grouped.
	Warn func(error)

	source formats.Source
	size   int

	// groups holds those begun, oldest first. The first ready of them take no more frames.
	groups []*group
	ready  int

	// rest is what is left of a batch of absent frames, and err is how the source ended or paused.
	rest *messages.Batch
	err  error

	// numbered says that some batch's First has differed from that of the source's first batch.
	first    *int
	numbered bool

	// broken says that the last batch ended a group by its number.
	broken, warned bool
}

// New gathers groups of so many frames.
func New(source formats.Source, size int) *Source {
	return &Source{source: source, size: size}
}

// Next implements formats.Source.
func (s *Source) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	for s.ready == 0 && s.err == nil {
		var batch *messages.Batch
		if batch, s.err = s.read(ctx); s.err == nil {
			s.add(batch)
		}
	}
	if len(s.groups) == 0 {
		err := s.err
		if errors.Is(err, formats.ErrPause) {
			s.err = nil
		}
		return nil, err
	}
	oldest := s.groups[0]
	s.groups, s.ready = s.groups[1:], max(s.ready-1, 0)
	return oldest.batch(), nil
}

// read asks for one frame, since a batch with data cannot be cut at the end of a group.
func (s *Source) read(ctx context.Context) (batch *messages.Batch, err error) {
	if batch, s.rest = s.rest, nil; batch != nil {
		return batch, nil
	}
	switch batch, err = s.source.Next(ctx, 1); {
	case err != nil:
		return nil, err
	case batch == nil:
		return nil, errors.New("the source gave neither a batch nor an error")
	case s.first == nil:
		s.first = new(batch.First)
	}
	s.numbered = s.numbered || batch.First != *s.first
	return batch, nil
}

func (s *Source) add(batch *messages.Batch) {
	at := slices.IndexFunc(s.groups, func(g *group) bool { return g.continuedBy(batch, s.numbered) })
	ended := -1
	if at < 0 {
		// A break in a sequence ends its group.
		if ended = slices.IndexFunc(s.groups, func(g *group) bool { return g.sharesSequence(batch) }); ended >= 0 {
			s.explain(s.groups[ended], batch)
		}
		s.ready = max(s.ready, ended+1)
		at, s.groups = len(s.groups), append(s.groups, &group{})
	}
	s.broken = ended >= 0
	g := s.groups[at]
	if room := s.size - g.frames; framesOf(batch) > room {
		head, rest := *batch, *batch
		if batch.Err == nil {
			head.Err = fmt.Errorf("a batch of %d frames crosses the end of a group of %d", framesOf(batch), s.size)
		}
		head.Image.Frames, head.Done = room, nil
		rest.Image.Frames, rest.First, rest.Err = framesOf(batch)-room, batch.First+room, head.Err
		batch, s.rest = &head, &rest
	}
	g.add(batch)
	if g.frames == s.size {
		s.ready = at + 1
	}
}

// explain warns of a group that a batch cuts short. That is as it should be at the end of a series,
// unless each batch is a series of its own.
func (s *Source) explain(short *group, batch *messages.Batch) {
	cause := "Batch.First must count up by one for each frame, or never be set"
	if !short.sharesSeries(batch) {
		if !s.broken {
			return
		}
		cause = "it is of another series, and its number does not follow on"
	}
	if s.Warn != nil && !s.warned {
		s.warned = true
		s.Warn(fmt.Errorf("the group from frame %d ends with %d of %d frames, as frame %d comes next: %s",
			short.parts[0].First, short.frames, s.size, batch.First, cause))
	}
}

// Abandon gives back the batches that were read and never announced.
func (s *Source) Abandon() {
	if s.rest != nil {
		s.groups = append(s.groups, &group{parts: []*messages.Batch{s.rest}})
	}
	for _, g := range s.groups {
		g.done()
	}
	s.groups, s.rest = nil, nil
}

func framesOf(batch *messages.Batch) int {
	return max(batch.Image.Frames, 1)
}
