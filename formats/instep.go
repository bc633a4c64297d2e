package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// InStep joins further sources to a first, frame by frame, for the graph's modules.Input nodes of those
// names. It asks each for one frame at a time, and those that give more must all give as many. A frame
// that is missing or damaged in any has that error. The stream ends with the first source, and with an
// error if another ends before it.
func InStep(first Source, others map[string]Source) Source {
	s := &inStep{parts: []part{{Source: first}}}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		s.parts = append(s.parts, part{Source: others[name], name: name})
	}
	return s
}

type inStep struct{ parts []part }

type part struct {
	Source
	name string

	// next is its batch in hand. Between calls, that is only what is left of one of absent frames.
	next *messages.Batch
}

func (s *inStep) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	frames, err := s.read(ctx)
	if errors.Is(err, ErrPause) {
		return nil, err
	}
	var dones []func()
	done := func() {
		for _, done := range dones {
			done()
		}
	}
	for _, p := range s.parts {
		if p.next != nil && p.next.Done != nil {
			dones, p.next.Done = append(dones, p.next.Done), nil
		}
	}
	if err != nil {
		done()
		return nil, err
	}
	joined := s.parts[0].take(frames)
	others := map[string]*messages.Batch{}
	maps.Copy(others, joined.Others) // the first source may be in step with others itself
	for i := 1; i < len(s.parts); i++ {
		name, other := s.parts[i].name, s.parts[i].take(frames)
		if others[name] = other; joined.Err == nil && other.Err != nil {
			joined.Err = fmt.Errorf("%s: %w", name, other.Err)
		}
	}
	joined.Others, joined.Done = others, done
	return joined, nil
}

// read has a batch of each source in hand, and returns how many frames they all can give.
func (s *inStep) read(ctx context.Context) (frames int, err error) {
	for i := range s.parts {
		p := &s.parts[i]
		switch err := p.read(ctx, i > 0); {
		case err != nil && i == 0:
			return 0, err
		case errors.Is(err, io.EOF):
			return 0, fmt.Errorf("the source %s ends before frame %d of the first", p.name, s.parts[0].next.First)
		case err != nil:
			return 0, fmt.Errorf("the source %s: %w", p.name, err)
		case i == 0 || p.next.Image.Frames < frames:
			frames = p.next.Image.Frames
		}
	}
	for _, p := range s.parts {
		if p.next.Err == nil && p.next.Image.Frames != frames {
			return 0, fmt.Errorf("at frame %d, one source gives a batch of %d frames and another one of %d: sources in step must agree",
				s.parts[0].next.First, p.next.Image.Frames, frames)
		}
	}
	return frames, nil
}

func (p *part) read(ctx context.Context, skipPauses bool) error {
	for p.next == nil {
		switch batch, err := p.Next(ctx, 1); {
		case skipPauses && errors.Is(err, ErrPause):
		case err != nil:
			return err
		case batch == nil:
			return errors.New("gave neither a batch nor an error")
		default:
			p.next = new(*batch)
			p.next.Image.Frames = max(batch.Image.Frames, 1)
		}
	}
	return nil
}

func (p *part) take(frames int) *messages.Batch {
	taken := new(*p.next)
	taken.Image.Frames = frames
	if p.next.First, p.next.Image.Frames = p.next.First+frames, p.next.Image.Frames-frames; p.next.Image.Frames == 0 {
		p.next = nil
	}
	return taken
}
