package baton

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/gather"
	"github.com/pixelbaton/baton/internal/pause"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A handle is the caller's end of a pipeline actor.
type handle struct {
	system  *System
	address messages.Address
	closed  bool // guarded by the system's mutex
	close   func()
}

func (s *System) spawn(kind messages.Kind) (*handle, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	s.spawned++
	h := &handle{system: s, address: s.engine.SpawnPipeline(s.spawned, kind)}
	h.close = sync.OnceFunc(h.shutDown)
	s.pipelines[h] = struct{}{}
	return h, nil
}

func (h *handle) shutDown() {
	s := h.system
	s.mutex.Lock()
	h.closed = true
	s.mutex.Unlock()
	s.request(h.address, func(replyTo messages.Address) any { return &messages.Shutdown{ReplyTo: replyTo, Cause: ErrClosed} })()
	s.actors.Root.Stop(h.address)
	s.mutex.Lock()
	delete(s.pipelines, h)
	s.mutex.Unlock()
}

// whileOpen calls send unless the pipeline or its system is closed.
func (h *handle) whileOpen(send func()) error {
	err := ErrClosed
	_ = h.system.whileOpen(func() { // if it is not open, err says so
		if !h.closed {
			send()
			err = nil
		}
	})
	return err
}

// A Pipeline streams frames through a graph of modules. It is safe for concurrent use.
type Pipeline struct {
	handle *handle

	// These are as the pipeline began. Its actor knows any later ones.
	graph   *modules.Graph
	modules []modules.Module
}

// Pipeline connects modules. Each takes the last picture before it, unless it is a [modules.Node]
// that names its inputs.
func (s *System) Pipeline(graph ...modules.Module) (*Pipeline, error) {
	connected, err := modules.NewGraph(1, graph...)
	if err != nil {
		return nil, err
	}
	s.warnOfSettings(graph)
	h, err := s.spawn(messages.Streaming)
	if err != nil {
		return nil, err
	}
	return &Pipeline{handle: h, graph: connected, modules: slices.Clone(graph)}, nil
}

// Reconfigure changes the settings of the pipeline's streams, between two batches, and of those to come.
// The graph has the same nodes as before. Frames that a source gives after it returns get the new
// settings, and one that is being read may get either: each result's Settings say which. A module's state goes on.
//
// It returns the new [Settings.Version]. If the settings are not valid, or do not suit the frames that a
// stream last had, it changes nothing. A module must not call it, and a stream's consumer may.
func (p *Pipeline) Reconfigure(graph ...modules.Module) (version int, err error) {
	connected, err := modules.NewGraph(1, graph...)
	if err == nil {
		err = cmp.Or(connected.Replaces(p.graph), validate(graph))
	}
	if err != nil {
		return 0, err
	}
	s := p.handle.system
	s.warnOfSettings(graph)
	var await func() any
	if err := p.handle.whileOpen(func() {
		await = s.request(p.handle.address, func(replyTo messages.Address) any {
			return &protocol.Reconfigure{ReplyTo: replyTo, Graph: connected, Settings: slices.Clone(graph)}
		})
	}); err != nil {
		return 0, err
	}
	switch answer, ok := await().(*protocol.Reconfigured); {
	case !ok:
		return 0, context.Cause(s.health)
	case answer.Err != nil:
		return 0, answer.Err
	default:
		return answer.Version, nil
	}
}

// validate asks the modules that can tell whether their settings are wrong whatever the frames.
func validate(graph []modules.Module) error {
	for i, name := range modules.NamesOf(graph) {
		if checked, ok := modules.AsNode(graph[i]).Module.(interface{ Validate() error }); ok {
			if err := checked.Validate(); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// Close aborts the pipeline's streams and stops its actors. Closing the system does that too.
func (p *Pipeline) Close() {
	p.handle.close()
}

// A StreamOption changes one stream.
type StreamOption func(*streamSettings)

type streamSettings struct {
	output              messages.Delivery
	lend                []string
	inPlace, seriesEnds bool
	tiles               bool
	window              int
}

// WithOutput lends the caller each frame's last picture, on the host.
func WithOutput() StreamOption {
	return func(s *streamSettings) { s.output = messages.OutputOnHost }
}

// WithOutputInPlace lends the caller each frame's last picture where it lies, with no copy.
func WithOutputInPlace() StreamOption {
	return func(s *streamSettings) { s.output = messages.OutputInPlace }
}

// WithOutputs lends the caller outputs by name, on the host: a node's picture as "node", and another of
// its outputs as "node.output".
func WithOutputs(names ...string) StreamOption {
	return func(s *streamSettings) { s.lend = append(s.lend, names...) }
}

// WithOutputsInPlace is [WithOutputs] with no copy. All that the stream lends is then where it was made.
func WithOutputsInPlace(names ...string) StreamOption {
	return func(s *streamSettings) { s.lend, s.inPlace = append(s.lend, names...), true }
}

// WithSeriesEnds adds a result after the last frame of each series, and of each channel of one, with the
// values of the graph's [modules.Concluder]s. Its EndsSeries is set. A series ends with its source, at
// [formats.ErrPause], and where a [messages.Member]'s name changes. A live stream then pauses after each.
func WithSeriesEnds() StreamOption {
	return func(s *streamSettings) { s.seriesEnds = true }
}

// WithWindow has at most so many batches under way at once, which bounds memory more tightly.
// The default keeps every device busy.
func WithWindow(batches int) StreamOption {
	return func(s *streamSettings) { s.window = batches }
}

// Stream gives one result for each frame of a source, in order. A frame that is missing, damaged or
// failed has its error in its result, and the stream goes on. An error beside a nil result is the last item.
//
// Ending the context, or leaving the loop, aborts the stream. By the time the loop is over, every
// queue has drained and the source is no longer used.
func (p *Pipeline) Stream(ctx context.Context, source formats.Source, options ...StreamOption) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		wanted := true
		err := p.run(ctx, source, options, func(_ context.Context, result *Result) bool {
			wanted = yield(result, nil)
			return wanted
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func (p *Pipeline) run(ctx context.Context, source formats.Source, options []StreamOption, consume consumer) error {
	var settings streamSettings
	for _, option := range options {
		option(&settings)
	}
	ctx, abandonQueues := watchQueues(ctx, source)
	defer abandonQueues()
	if settings.seriesEnds {
		ctx = pause.Ask(ctx)
	}
	if _, frames := p.graph.Reduction(); frames > 0 {
		groups := gather.New(source, frames)
		groups.Warn = func(err error) { p.handle.system.logger.Warn("frames are not being grouped", "cause", err) }
		defer groups.Abandon()
		// A group is many batches' worth of memory and of work.
		config := &p.handle.system.config
		source, settings.window = groups, cmp.Or(settings.window, max(config.Window/frames, 2*len(config.Devices)))
	}
	return (&tiler{Pipeline: p, source: source, settings: settings}).stream(ctx, consume)
}
