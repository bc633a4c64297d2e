package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/cakes"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
	"github.com/pixelbaton/baton/workers/internal/network"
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
		frames := &framesJob{Mask: packMask(options.Mask), MaskFrom: options.MaskFrom, Storage: options.Storage, Monitors: options.Monitors}
		frames.First, frames.End = files.Bounds()
		layout, err := layoutOf(files, graph)
		if err != nil {
			return nil, err
		}
		var read []string
		for _, name := range files.Files() {
			read = append(read, paths.absolute(name))
		}
		for _, name := range files.Names() {
			frames.Names = append(frames.Names, paths.absolute(name))
		}
		j, err := newJob(graph, layout.items(), read)
		if err == nil {
			j.Frames, j.fingerprint = frames, fingerprint(frames.Names, files)
		}
		if err == nil && p.Keep.Path != "" {
			frames.Keep, j.completer = p.Keep, &completer{files, map[string]*frame.Series{}}
			frames.Keep.Path = paths.absolute(p.Keep.Path)
		}
		return j, err
	})
}

type framesJob struct {
	Names      []string
	First, End int
	Mask       *mask
	MaskFrom   string
	Storage    geometry.Storage
	Monitors   *[]string
	Keep       Keep
}

// A layout makes an item of each frame, or of each group that a module reduces to one. An item has a
// result for each channel.
type layout struct{ first, end, group int }

func layoutOf(files *series.Source, graph []modules.Module) (l layout, err error) {
	connected, err := modules.NewGraph(1, graph...)
	if err != nil {
		return l, err
	}
	_, group := connected.Reduction()
	if group > 1 && files.HasChannels() && len(files.Names()) > 1 {
		return l, errors.New("workers sum frames with channels only in one data set at a time")
	}
	l.first, l.end = files.Bounds()
	l.group = max(group, 1)
	return l, nil
}

func (l layout) items() int { return (l.end - l.first + l.group - 1) / l.group }

func (l layout) frames(span cluster.Span) (first, end int) {
	return l.first + span.First*l.group, min(l.first+span.End*l.group, l.end)
}

// fingerprint differs where the files would give frames other numbers.
func fingerprint(names []string, files *series.Source) string {
	return fmt.Sprintf("%d frames in all, order %v", files.Total(), messages.KeyOf(fmt.Appendf(nil, "%q %d", names, files.Frames())))
}

func (j *framesJob) task(ctx context.Context, p *part, graph []modules.Module) (*network.Task, error) {
	mask, err := j.Mask.unpack()
	if err != nil {
		return nil, err
	}
	files, err := series.Open(ctx, j.Names, series.Options{
		First: j.First, End: j.End, Mask: mask, MaskFrom: j.MaskFrom, Storage: j.Storage, Monitors: j.Monitors, Root: p.root,
		DecodeOnDevice: true,
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = files.Close() }() // its ranges outlive it
	layout, err := layoutOf(files, graph)
	if err != nil {
		return nil, err
	}
	return &network.Task{
		Items: layout.items(), Fingerprint: fingerprint(files.Names(), files), Depth: 4 * p.devices,
		Run: func(ctx context.Context, next network.Next, emit func([]byte)) (err error) {
			for err == nil {
				err = j.stream(ctx, p, graph, &assigned{files: files, layout: layout, next: next}, emit)
			}
			return err
		},
	}, nil
}

func (j *framesJob) stream(ctx context.Context, p *part, graph []modules.Module, source *assigned, emit func([]byte)) (err error) {
	defer source.close()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var sink sinks.Sink = &sender{packer: &p.packer, source: source, emit: emit}
	var options []baton.StreamOption
	if p.packer.keeps = j.Keep.Path != ""; p.packer.keeps {
		keeper, err := j.Keep.newKeeper(p.root, graph, sink, abort)
		if err != nil {
			return err
		}
		sink, options = keeper, keeper.StreamOptions()
	}
	defer func() { err = cmp.Or(sink.Close(), err) }()
	for computed, err := range p.pipeline.Stream(ctx, cakes.Few(source, func() []modules.Module { return graph }), options...) {
		if err == nil {
			err = sink.Add(computed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A sender is a sink that sends an item once it has the result of each channel.
type sender struct {
	packer   *packer
	source   *assigned
	emit     func([]byte)
	channels []result
}

func (s *sender) Add(computed *baton.Result) error {
	packed, err := s.packer.pack(computed)
	if s.channels = append(s.channels, packed); err != nil || len(s.channels) < s.source.channelsOf(computed.Frame) {
		return err
	}
	item, err := encoding.Marshal(s.channels)
	if s.channels = s.channels[:0]; err == nil {
		s.emit(item)
	}
	return err
}

func (*sender) Close() error { return nil }

// assigned is a source of the frames that a worker is given. It goes on from one assignment to the next,
// so the devices stay busy. It ends only at the job's last frame, since that may end a short group.
type assigned struct {
	files  *series.Source
	layout layout
	next   network.Next

	current *series.Source
}

func (a *assigned) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	for {
		if a.current == nil {
			span, err := a.next(ctx)
			if err == nil {
				a.current, err = a.files.Range(a.layout.frames(span))
			}
			if err != nil {
				return nil, err
			}
		}
		batch, err := a.current.Next(ctx, pixels)
		if _, end := a.current.Bounds(); !errors.Is(err, io.EOF) || end == a.layout.end {
			return batch, err
		}
		a.close()
	}
}

func (a *assigned) channelsOf(frame int) int {
	if a.files.HasChannels() {
		if one, err := a.files.Range(frame, frame+1); err == nil { // which opens nothing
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
