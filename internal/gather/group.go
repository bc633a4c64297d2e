package gather

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/messages"
)

// maxPacked limits a group's frames as stored.
const maxPacked = 2 << 30

// A group is batches of consecutive frames.
type group struct {
	parts  []*messages.Batch
	frames int
	packed int64

	// offsets has the place of each part in the joined buffer, and then its size.
	offsets  []int64
	complete func()
}

// add gives back at once what lies past the limit, since a live source's frames are in memory.
func (g *group) add(batch *messages.Batch) {
	if g.packed += batch.Image.Packed; g.packed > maxPacked && len(g.parts) > 0 {
		if batch.Done != nil {
			batch.Done()
		}
		batch = &messages.Batch{
			First: batch.First, Image: messages.Image{Frames: batch.Image.Frames},
			Err: fmt.Errorf("the group's frames take more than %d GiB as stored", maxPacked>>30),
		}
	}
	g.parts, g.frames = append(g.parts, batch), g.frames+framesOf(batch)
}

func (g *group) sharesSequence(batch *messages.Batch) bool {
	joiner, ok := g.parts[0].Image.Meta.(messages.Joiner)
	return !ok || batch.Image.Meta == nil || joiner.Continues(batch.Image.Meta)
}

// sharesSeries tells frames with no numbers from series of one frame each, where the Meta can.
func (g *group) sharesSeries(batch *messages.Batch) bool {
	meta, ok := g.parts[0].Image.Meta.(interface{ SameSeries(other any) bool })
	return !ok || batch.Image.Meta == nil || meta.SameSeries(batch.Image.Meta)
}

func (g *group) continuedBy(batch *messages.Batch, numbered bool) bool {
	follows := batch.First == g.parts[0].First+g.frames || !numbered && g.sharesSeries(batch)
	return follows && g.sharesSequence(batch)
}

// batch joins the parts. One without data spoils the group, as the result would be wrong without it.
func (g *group) batch() *messages.Batch {
	first := g.parts[0]
	if len(g.parts) == 1 {
		return first
	}
	joined := &messages.Batch{Name: first.Name, Sequence: first.Sequence, First: first.First, Image: first.Image, FillContext: g.fill, Done: g.done, Parts: g.parts}
	joined.Image.Frames = g.frames
	if joined.Err = g.layOut(&joined.Image); first.Others != nil {
		joined.Others = make(map[string]*messages.Batch, len(first.Others))
	}
	for name := range first.Others {
		joined.Others[name] = g.other(name).batch()
	}
	return joined
}

// other returns the same frames of a further source.
func (g *group) other(name string) *group {
	others := &group{}
	for _, part := range g.parts {
		other := messages.Batch{First: part.First, Image: messages.Image{Frames: part.Image.Frames}}
		switch given := part.Others[name]; {
		case given == nil:
			other.Err = fmt.Errorf("%w: the source gave nothing", messages.ErrMissing)
		case framesOf(given) != framesOf(part):
			other.Err = fmt.Errorf("its batch has %d frames, and that of the first source %d", framesOf(given), framesOf(part))
		default:
			other = *given
			other.Done = nil // the part's stands for it
		}
		others.add(&other)
	}
	return others
}

func (g *group) layOut(joined *messages.Image) (err error) {
	images := make([]messages.Image, len(g.parts))
	g.offsets = make([]int64, len(g.parts)+1)
	for i, part := range g.parts {
		m := &images[i]
		*m = part.Image
		m.Region, m.Frames = m.Bounds(), framesOf(part)
		switch {
		case part.Err != nil:
			return fmt.Errorf("%w (frame %d)", part.Err, part.First)
		case part.Data == nil && part.Filler() == nil, part.Data != nil && int64(len(part.Data)) < m.Bytes():
			return fmt.Errorf("frame %d has no data on the host, where groups are gathered", part.First)
		case m.Bounds() != joined.Bounds() || m.Sample != joined.Sample || m.Channels != joined.Channels || (m.Packed > 0) != (joined.Packed > 0):
			return fmt.Errorf("frames %d and %d are of one group, and differ in shape or type", g.parts[0].First, part.First)
		}
		g.offsets[i+1] = g.offsets[i] + (m.Bytes()+messages.FrameAlignment-1)/messages.FrameAlignment*messages.FrameAlignment
	}
	if joined.Packed == 0 {
		return nil
	}
	joiner, ok := joined.Meta.(messages.Joiner)
	if !ok {
		return errors.New("packed batches cannot be gathered unless their Meta is a Joiner")
	}
	joined.Packed = g.offsets[len(g.parts)]
	joined.Meta, g.complete, err = joiner.Join(images, g.offsets)
	return err
}

func (g *group) fill(ctx context.Context, buffer []byte) []error {
	faults := make([]error, g.frames)
	var filling errgroup.Group
	filling.SetLimit(runtime.GOMAXPROCS(0))
	rest := faults
	for i, part := range g.parts {
		own := rest[:framesOf(part)]
		rest = rest[len(own):]
		into := buffer[g.offsets[i]:min(g.offsets[i+1], int64(len(buffer)))]
		filling.Go(func() error {
			fillPart(ctx, part, into, own)
			return nil
		})
	}
	_ = filling.Wait() // the faults say all
	if g.complete != nil {
		g.complete()
	}
	return faults
}

func fillPart(ctx context.Context, part *messages.Batch, into []byte, faults []error) {
	defer messages.CatchPanic(&faults[0])
	whole := part.Image
	whole.Region = whole.Bounds()
	into = into[:whole.Bytes()]
	fill := part.Filler()
	if copy(into, part.Data); fill == nil {
		return
	}
	for i, fault := range fill(ctx, into) {
		if fault != nil {
			faults[i] = fmt.Errorf("%w (frame %d)", fault, part.First+i)
		}
	}
}

func (g *group) done() {
	for _, part := range g.parts {
		if part.Done != nil {
			part.Done()
		}
	}
}
