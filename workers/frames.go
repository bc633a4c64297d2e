package workers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/actors/cluster/network"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Stream gives what [baton.Pipeline.Stream] would for detector files, computed by the workers. It
// reads no frame of the source, and takes only its names and range.
//
// A result has no Output, and is a batch of its own with its share of the timings. Its Device is
// DEVICE@HOST:PORT. Ending the context, or leaving the loop, stops every worker's part in the job.
func (p Pool) Stream(ctx context.Context, files *series.Source, graph ...modules.Module) iter.Seq2[*baton.Result, error] {
	return p.run(ctx, func(paths *paths) (*job, error) {
		options := files.Options()
		if options.Follow != 0 {
			return nil, errors.New("workers cannot follow files that are still arriving")
		}
		frames := &framesJob{Mask: packMask(options.Mask), MaskFrom: options.MaskFrom}
		frames.First, frames.End = files.Bounds()
		var read []string
		for _, name := range files.Files() {
			read = append(read, paths.absolute(name))
		}
		for _, name := range files.Names() {
			frames.Names = append(frames.Names, paths.absolute(name))
		}
		j, err := newJob(graph, frames.End-frames.First, read)
		if err == nil {
			j.Frames, j.fingerprint = frames, fingerprint(frames.Names, files)
		}
		return j, err
	})
}

// A framesJob has an item for each frame, with a result for each of its channels.
type framesJob struct {
	Names      []string
	First, End int
	Mask       *mask
	MaskFrom   string
}

// fingerprint differs where the files would give frames other numbers.
func fingerprint(names []string, files *series.Source) string {
	return fmt.Sprintf("%d frames in all, order %v", files.Total(), messages.KeyOf(fmt.Appendf(nil, "%q %d", names, files.Frames())))
}

func (j *framesJob) task(ctx context.Context, p *part) (*network.Task, error) {
	mask, err := j.Mask.unpack()
	if err != nil {
		return nil, err
	}
	files, err := series.Open(ctx, j.Names, series.Options{First: j.First, End: j.End, Mask: mask, MaskFrom: j.MaskFrom, Root: p.root})
	if err != nil {
		return nil, err
	}
	defer func() { _ = files.Close() }() // its ranges outlive it
	first, end := files.Bounds()
	return &network.Task{
		Items: end - first, Fingerprint: fingerprint(files.Names(), files), Depth: 4 * p.devices,
		Run: func(ctx context.Context, next network.Next, emit func([]byte)) error {
			return p.stream(ctx, &assigned{files: files, first: first, next: next}, emit)
		},
	}, nil
}

func (p *part) stream(ctx context.Context, source *assigned, emit func([]byte)) error {
	defer source.close()
	var channels []result
	for computed, err := range p.pipeline.Stream(ctx, source) {
		if err != nil {
			return err
		}
		packed, err := p.packer.pack(computed)
		if err != nil {
			return err
		}
		if channels = append(channels, packed); len(channels) < source.channelsOf(computed.Frame) {
			continue
		}
		item, err := encoding.Marshal(channels)
		if err != nil {
			return err
		}
		emit(item)
		channels = channels[:0]
	}
	return nil
}

// assigned is a source of the frames that a worker is given. It never ends by itself, so the devices
// stay busy from one assignment to the next.
type assigned struct {
	files *series.Source
	first int
	next  network.Next

	current *series.Source
}

func (a *assigned) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	for {
		if a.current == nil {
			span, err := a.next(ctx)
			if err == nil {
				a.current, err = a.open(span)
			}
			if err != nil {
				return nil, err
			}
		}
		if batch, err := a.current.Next(ctx, pixels); !errors.Is(err, io.EOF) {
			return batch, err
		}
		a.close()
	}
}

func (a *assigned) open(span cluster.Span) (*series.Source, error) {
	return a.files.Range(a.first+span.First, a.first+span.End)
}

func (a *assigned) channelsOf(frame int) int {
	if a.files.HasChannels() {
		if one, err := a.files.Range(frame, frame+1); err == nil {
			return one.Frames()
		}
	}
	return 1
}

func (a *assigned) close() {
	if a.current != nil {
		_ = a.current.Close() // it was only read
		a.current = nil
	}
}
