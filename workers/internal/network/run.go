package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors/cluster"
)

// MinPatience is the least silence after which a worker may be given up.
const MinPatience = 5 * cluster.TickInterval

// A Pool is the workers of a job, and how to reach them.
type Pool struct {
	// Workers are addresses, as HOST:PORT.
	Workers []string

	// Listen is where workers connect back to, as HOST:PORT. The default is a free port on loopback.
	Listen string

	// TLS comes from [LoadTLS]. Any address but loopback needs it.
	TLS *tls.Config

	// Patience is the silence after which a worker is given up, and how long a job with no worker
	// waits for one. The default is 10 s.
	Patience time.Duration

	// Notify, if set, is told between results of workers that are lost, come back or refuse the job.
	Notify func(string)
}

// Check reports what is wrong with the settings, without touching the network.
func (p Pool) Check() error {
	if len(p.Workers) == 0 {
		return fmt.Errorf("%w: no worker is named", ErrAddress)
	}
	if p.Patience != 0 && p.Patience < MinPatience {
		return fmt.Errorf("a worker's timeout must be at least %v", MinPatience)
	}
	own, _, err := splitAddress(p.listen(), p.TLS)
	if err != nil {
		return err
	}
	for i, address := range p.Workers {
		host, port, err := splitAddress(address, p.TLS)
		switch {
		case err != nil:
			return err
		case host == "" || port == 0:
			return fmt.Errorf("%w: the worker %q needs a host and a port", ErrAddress, address)
		case slices.Contains(p.Workers[:i], address):
			return fmt.Errorf("%w: the worker %s is named twice", ErrAddress, address)
		case p.Listen == "" && !isLoopback(host), own == "", net.ParseIP(own).IsUnspecified():
			return fmt.Errorf("%w: the worker %s connects back, so the coordinator must listen on a name that it can reach", ErrAddress, address)
		}
	}
	if p.TLS != nil && len(p.TLS.Certificates) > 0 && p.TLS.Certificates[0].Leaf != nil {
		if err := p.TLS.Certificates[0].Leaf.VerifyHostname(own); err != nil {
			return fmt.Errorf("%w: workers would not trust a coordinator that listens on %s: %w", ErrAddress, own, err)
		}
	}
	return nil
}

func (p Pool) listen() string { return cmp.Or(p.Listen, "127.0.0.1:0") }

// Run gives the result of each item of a job, in order. An error is the last item.
// Ending the context, or leaving the loop, stops every worker's part in the job.
func (p Pool) Run(ctx context.Context, job cluster.Job) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		wanted := true
		err := p.run(ctx, job, func(result []byte) bool {
			wanted = yield(result, nil)
			return wanted
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func (p Pool) run(ctx context.Context, job cluster.Job, consume func([]byte) bool) error {
	if err := p.Check(); err != nil {
		return err
	}
	if len(job.Description) > MaxBytes || job.Items < 0 {
		return fmt.Errorf("a job of %d items is described in %d bytes, and the limit is %d", job.Items, len(job.Description), MaxBytes)
	}
	n, err := listen(p.listen(), p.TLS, cluster.CoordinatorName)
	if err != nil {
		return err
	}
	defer n.close()
	events := newQueue[any]()
	client := n.system.Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) { events.put(ctx.Message()) }))
	coordinator := &coordinatorActor{client: client, started: time.Now(), machine: cluster.NewCoordinator(job, cluster.Settings{
		ID: rand.Uint64(), Address: n.address, Workers: p.Workers, Client: client, Patience: p.Patience,
	})}
	n.spawn(func() actor.Actor { return coordinator })

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { n.post(cluster.Kill{Cause: context.Cause(ctx)}) })
	for cut := false; ; {
		event, _ := events.take(context.Background()) // the coordinator always finishes
		switch m := event.(type) {
		case cluster.Deliver:
			for _, result := range m.Results {
				if cut = cut || ctx.Err() != nil || !consume(result); cut {
					stop()
					break
				}
			}
			n.post(cluster.Consumed{Items: len(m.Results)})
		case cluster.Notice:
			if p.Notify != nil {
				p.Notify(m.Text)
			}
		case cluster.Finished:
			if cut {
				return context.Cause(ctx)
			}
			return m.Err
		}
	}
}

// A coordinatorActor is the shell of a coordinator.
type coordinatorActor struct {
	machine *cluster.Coordinator
	client  *actor.PID
	started time.Time
}

func (a *coordinatorActor) Receive(ctx actor.Context) {
	if _, crashed := ctx.Message().(*actor.Restarting); crashed {
		a.machine = nil
		ctx.Send(a.client, cluster.Finished{Err: errors.New("internal fault in Baton: the coordinator panicked")})
	}
	if a.machine != nil {
		a.machine.Handle(time.Since(a.started), ctx.Message(), ctx)
	}
}
