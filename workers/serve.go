package workers

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/imaging"
	"github.com/pixelbaton/baton/modules/photo"
	"github.com/pixelbaton/baton/workers/internal/network"
)

// DefaultAddress is where a worker listens unless told otherwise.
const DefaultAddress = network.DefaultAddress

// Options describe a worker.
type Options struct {
	// Listen is HOST:PORT, and port 0 is any that is free. The default is [DefaultAddress].
	Listen string

	// TLS comes from [LoadTLS]. Any address but loopback needs it.
	TLS *tls.Config

	// Root is the folder outside which no file is read or written. The default is the current one.
	Root string

	// Modules are those of the program's own that jobs may use, beside Baton's.
	Modules []modules.Entry

	// Logger, if set, is told when a job starts, is refused, and has been freed.
	Logger *slog.Logger
}

// Check reports what is wrong with the settings, without touching the network.
func (o Options) Check() error {
	if info, err := os.Stat(cmp.Or(o.Root, ".")); err != nil || !info.IsDir() {
		return fmt.Errorf("the root %s is not a folder", o.Root)
	}
	return o.listener().Check()
}

func (o Options) listener() network.Listener {
	return network.Listener{Address: o.Listen, TLS: o.TLS, Logger: o.Logger}
}

// A Server lends a system's devices to pools.
type Server struct {
	system   *baton.System
	root     string
	registry modules.Registry
	logger   *slog.Logger

	// listening is closed once network is set.
	listening chan struct{}
	network   *network.Server
}

func builtIn() modules.Registry {
	return photo.Registry().With(detector.Registry().Entries...).With(crystal.Registry().Entries...).With(imaging.Registry().Entries...)
}

// Serve starts a worker. Close it before the system.
func Serve(system *baton.System, options Options) (*Server, error) {
	root, err := filepath.Abs(options.Root)
	if err = cmp.Or(err, options.Check()); err != nil {
		return nil, err
	}
	s := &Server{
		system: system, root: root, logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)), listening: make(chan struct{}),
		registry: builtIn().With(options.Modules...),
	}
	if s.network, err = options.listener().Serve(s.open); err != nil {
		return nil, err
	}
	close(s.listening)
	return s, nil
}

// Address returns where the worker listens.
func (s *Server) Address() string { return s.network.Address() }

// Close aborts the worker's jobs and waits for them. Their pools go on without it.
func (s *Server) Close() { s.network.Close() }

// name tells this worker's devices from those of others.
func (s *Server) name() string {
	<-s.listening
	host, port, _ := net.SplitHostPort(s.Address())
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	return net.JoinHostPort(host, port)
}

// A part is a worker's side of one job.
type part struct {
	root    string
	packer  packer
	devices int // the host among them

	pipeline *baton.Pipeline
}

func (s *Server) open(ctx context.Context, description []byte) (*network.Task, error) {
	var j job
	if err := decoding.Unmarshal(description, &j); err != nil {
		return nil, fmt.Errorf("the job cannot be read: %w", err)
	}
	if err := j.checkFiles(s.root); err != nil {
		return nil, err
	}
	graph, err := j.graph(s.registry, s.root)
	devices, usageErr := s.system.Usage()
	if err = cmp.Or(err, usageErr); err != nil {
		return nil, err
	}
	types, err := declaredTypes(graph)
	if err != nil {
		return nil, err
	}
	p := &part{root: s.root, packer: packer{worker: s.name(), setups: &lastSetup{}, types: types}, devices: len(devices)}
	var task *network.Task
	switch {
	case j.Frames != nil:
		task, err = j.Frames.task(ctx, p, graph)
	case j.Photos != nil:
		task, graph, err = j.Photos.task(p, graph)
	default:
		err = errors.New("the job has neither frames nor photos")
	}
	if err != nil {
		return nil, err
	}
	p.pipeline, err = s.system.Pipeline(graph...)
	task.Close = func() { s.free(p.pipeline) }
	return task, err
}

// free gives a job's memory back, since the next job may be long in coming, and of another size.
func (s *Server) free(pipeline *baton.Pipeline) {
	pipeline.Close()
	devices, _ := s.system.Flush() // a closed system holds nothing
	var held int64
	for _, device := range devices {
		held += device.Used
	}
	s.logger.Info("memory flushed", "held", held)
}
