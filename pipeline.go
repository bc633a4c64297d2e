package baton

import (
	"cmp"
	"context"
	"iter"
	"sync"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/gather"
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

// A Pipeline streams frames through a graph of modules. It is safe for concurrent use.
type Pipeline struct {
	handle *handle
	graph  *modules.Graph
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
	return &Pipeline{handle: h, graph: connected}, nil
}

// Close aborts the pipeline's streams and stops its actors. Closing the system does that too.
func (p *Pipeline) Close() {
	p.handle.close()
}

// A StreamOption changes one stream.
type StreamOption func(*streamSettings)

type streamSettings struct {
	output messages.Delivery
	window int
}

// WithOutput lends the caller each frame's last picture, on the host.
func WithOutput() StreamOption {
	return func(s *streamSettings) { s.output = messages.OutputOnHost }
}

// WithOutputInPlace lends the caller each frame's last picture where it lies, with no copy.
func WithOutputInPlace() StreamOption {
	return func(s *streamSettings) { s.output = messages.OutputInPlace }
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
	if queue, ok := source.(*Queue); ok {
		defer queue.abandon()
	}
	if _, frames := p.graph.Reduction(); frames > 0 {
		groups := gather.New(source, frames)
		defer groups.Abandon()
		// A group is many batches' worth of memory and of work.
		config := &p.handle.system.config
		source, settings.window = groups, cmp.Or(settings.window, max(config.Window/frames, 2*len(config.Devices)))
	}
	return p.handle.runJob(ctx, &actors.Open{Graph: p.graph, Output: settings.output}, source, settings.window, consume)
}
