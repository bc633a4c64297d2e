package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors/cluster"
)

// DefaultAddress is where a worker listens unless told otherwise.
const DefaultAddress = "127.0.0.1:7447"

// A Service opens the task that a job's description asks for, or says why it will not.
type Service func(ctx context.Context, description []byte) (*Task, error)

// Next waits for an assignment. Its only error is the context's.
type Next func(context.Context) (cluster.Span, error)

// A Task is a job as one worker sees it.
type Task struct {
	// Items and Fingerprint must equal the coordinator's.
	Items       int
	Fingerprint string

	// Depth is how many items it works on at once.
	Depth int

	// Run takes assignments from next, and calls emit with the result of each
	// of their items, in order. It returns when the context ends, or with the reason that this
	// worker cannot go on. An item may be given to several workers, so doing it twice must be harmless.
	Run func(ctx context.Context, next Next, emit func(result []byte)) error

	// Close, if set, is called last.
	Close func()
}

// A Listener is where a worker takes jobs.
type Listener struct {
	// Address is HOST:PORT, and port 0 is any that is free. The default is [DefaultAddress].
	Address string

	// TLS comes from [LoadTLS]. Any address but loopback needs it.
	TLS *tls.Config

	// Logger, if set, is told when a job starts and when it has been freed.
	Logger *slog.Logger
}

// Check reports what is wrong with the settings, without touching the network.
func (l Listener) Check() error {
	_, _, err := splitAddress(cmp.Or(l.Address, DefaultAddress), l.TLS)
	return err
}

// A Server is a running worker.
type Server struct {
	node    *node
	service Service
	logger  *slog.Logger

	// mutex keeps a task from starting while Close waits for the others.
	mutex sync.Mutex
	tasks sync.WaitGroup
}

// Serve starts a worker.
func (l Listener) Serve(service Service) (*Server, error) {
	n, err := listen(cmp.Or(l.Address, DefaultAddress), l.TLS, cluster.WorkerName)
	if err != nil {
		return nil, err
	}
	s := &Server{node: n, service: service, logger: cmp.Or(l.Logger, slog.New(slog.DiscardHandler))}
	n.spawn(func() actor.Actor {
		d := &driver{server: s, sessions: map[cluster.Session]*session{}}
		return &workerActor{machine: cluster.NewWorker(d), driver: d}
	})
	return s, nil
}

// Address returns where the worker listens.
func (s *Server) Address() string { return s.node.address }

// Close aborts the worker's tasks and waits for them. Their coordinators go on without it.
func (s *Server) Close() {
	s.mutex.Lock()
	s.node.close()
	s.mutex.Unlock()
	s.tasks.Wait()
}

func (s *Server) start(task func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.node.life.Err() == nil {
		s.tasks.Go(task)
	}
}

// A workerActor is the shell of a worker. After a panic its supervisor starts a new one, which
// coordinators take for a worker that has returned.
type workerActor struct {
	machine *cluster.Worker
	driver  *driver
}

func (a *workerActor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Restarting:
		for id := range a.driver.sessions {
			a.driver.Close(id)
		}
	case cluster.Closed:
		delete(a.driver.sessions, m.Session)
	case cluster.Unreachable:
		a.driver.server.logger.Debug("cannot connect to a coordinator", "coordinator", m.Address, "cause", m.Cause)
	}
	a.machine.Handle(ctx.Message(), ctx)
}
