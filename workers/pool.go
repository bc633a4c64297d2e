// Package workers spreads a pipeline over many machines. A program needs it only for that.
//
// Each machine serves its devices:
//
//	server, err := workers.Serve(system, workers.Options{Root: "/data"})
//	defer server.Close()
//
// and a program passes files through all of them, as it would through a pipeline of its own:
//
//	pool := workers.Pool{Addresses: []string{"node1:7447", "node2:7447"}, Listen: "head:0", TLS: security}
//	for result, err := range pool.Stream(ctx, files, detector.Preprocess{}, detector.Spots{}) { … }
//
// Workers read the files themselves, so every machine must have them at the same paths. Each frame
// gets one result, in order, for as long as any worker is left.
package workers

import (
	"context"
	"crypto/tls"
	"iter"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/actors/cluster"
	"github.com/pixelbaton/baton/workers/internal/network"
)

// Errors to test for with errors.Is.
var (
	ErrNoWorkers = cluster.ErrNoWorkers // every worker is lost or has refused the job
	ErrAddress   = network.ErrAddress   // an address cannot be used
	ErrInsecure  = network.ErrInsecure  // an address other than loopback has no mutual TLS
)

// LoadTLS reads the PEM files of mutual TLS: the certificate of the authority that both ends trust,
// and this machine's certificate and key.
func LoadTLS(authority, certificate, key string) (*tls.Config, error) {
	return network.LoadTLS(authority, certificate, key)
}

// A Pool names the workers of a job. It holds no connection between jobs.
type Pool struct {
	// Addresses are those of the workers, as HOST:PORT.
	Addresses []string

	// Listen is where workers connect back to, as HOST:PORT. The default is a free port on loopback.
	Listen string

	// TLS comes from [LoadTLS]. Any address but loopback needs it.
	TLS *tls.Config

	// Timeout is the silence after which a worker is given up, and how long a job with no worker
	// waits for one. The default is 10 s.
	Timeout time.Duration

	// Notify, if set, is told between results of workers that are lost, come back or refuse the job.
	Notify func(string)

	// Values has one value of each type that a module measures and does not declare as a [modules.Result].
	// Either kind travels as CBOR, so only exported fields arrive.
	Values []any

	// Keep, if it has a path, has the workers keep detector frames.
	Keep Keep
}

// Check reports what is wrong with the settings, without touching the network.
func (p Pool) Check() error { return p.network().Check() }

func (p Pool) network() network.Pool {
	return network.Pool{Workers: p.Addresses, Listen: p.Listen, TLS: p.TLS, Patience: p.Timeout, Notify: p.Notify}
}

// run gives the results of a job. It is made only once the loop starts.
func (p Pool) run(ctx context.Context, prepare func(*paths) (*job, error)) iter.Seq2[*baton.Result, error] {
	return func(yield func(*baton.Result, error) bool) {
		wanted := true
		err := p.runJob(ctx, prepare, func(result *baton.Result) bool {
			wanted = yield(result, nil)
			return wanted
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func (p Pool) runJob(ctx context.Context, prepare func(*paths) (*job, error), consume func(*baton.Result) bool) error {
	paths, err := newPaths()
	if err != nil {
		return err
	}
	j, err := prepare(paths)
	if err != nil || j.Items == 0 {
		return err
	}
	description, err := encoding.Marshal(j)
	if err != nil {
		return err
	}
	j.types.register(p.Values)
	unpacker := unpacker{j.types, paths, &lastSetup{}}
	for packed, err := range p.network().Run(ctx, cluster.Job{Description: description, Items: j.Items, Fingerprint: j.fingerprint}) {
		if err != nil {
			return err
		}
		results, err := unpacker.unpack(packed)
		if err != nil {
			return err
		}
		for i := range results {
			if wanted, err := j.deliver(ctx, &results[i], consume); !wanted {
				return err
			}
		}
	}
	return nil
}

func (j *job) deliver(ctx context.Context, r *unpacked, consume func(*baton.Result) bool) (wanted bool, err error) {
	if j.completer != nil {
		done, err := j.completer.complete(ctx, &r.Result, r.masks)
		defer done()
		if err != nil {
			return false, err
		}
	}
	return consume(&r.Result), nil
}
