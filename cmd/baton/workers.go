package main

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/workers"
)

// placeFlags say where a command's work is done: on this machine's devices or by workers, and
// whether all of it or one share.
type placeFlags struct {
	deviceFlags

	Workers       []string      `group:"Many machines" placeholder:"HOST:PORT" help:"Spread the work over these workers, separated by commas. See baton worker."`
	Listen        string        `group:"Many machines" placeholder:"ADDRESS" help:"Where workers connect back to: a name of this machine, with or without a port. The default is loopback."`
	WorkerTimeout time.Duration `group:"Many machines" placeholder:"TIME" help:"The silence after which a worker is given up, and how long to wait when none is left (10s)."`
	Shard         shard.Share   `group:"Many machines" placeholder:"I/N" help:"Do only share I of N, counted from 0."`
	tlsFlags
}

// A placing is what placeFlags come to. The zero placing is all of the work, on this machine.
type placing struct {
	pool  *workers.Pool
	share shard.Share
}

func (f *placeFlags) placing() (placing, error) {
	switch {
	case len(f.Workers) == 0 && (f.Listen != "" || f.WorkerTimeout != 0 || f.tlsFlags != tlsFlags{}):
		return placing{}, usagef("--listen, --worker-timeout and the flags for TLS need --workers")
	case len(f.Workers) == 0:
		return placing{share: f.Shard}, nil
	case !slices.Equal(f.Device, []string{"auto"}) || f.DeviceMemory != 0 || f.HostMemory != 0 || f.Threads != 0 || f.Trace != "":
		return placing{}, usagef("with --workers, give the flags for devices to each baton worker")
	}
	security, err := f.security()
	if err != nil {
		return placing{}, err
	}
	pool := &workers.Pool{Listen: withPort(f.Listen, "0"), TLS: security, Timeout: f.WorkerTimeout}
	for _, address := range f.Workers {
		pool.Addresses = append(pool.Addresses, withPort(address, defaultWorkerPort))
	}
	if err := pool.Check(); err != nil {
		return placing{}, addressUsage(err)
	}
	return placing{pool, f.Shard}, nil
}

// processFrames is [frameFlags.process] in the place that the flags say.
func (f *placeFlags) processFrames(env *environment, flags *frameFlags, job frames.Job, inputs []string) error {
	place, err := f.placing()
	err = cmp.Or(err, flags.checkNames(f.Trace), flags.checkGraph(job))
	switch spread := place.pool != nil || !place.share.Whole(); {
	case err != nil:
		return err
	case spread && (frames.IsStream(inputs[0]) || flags.follow() != 0):
		return usagef("--workers and --shard take files that are complete, and no stream or --follow")
	case spread && frames.JoinsFrames(job.Graph):
		return usagef("a sweep's spots are joined from frame to frame, so --workers and --shard cannot part it")
	case place.pool != nil && flags.keepsPixels():
		return usagef("workers send no pixels, so --out-frames needs --shard in place of --workers; --keep takes either")
	}
	if err := frames.CheckProfileFiles(flags.ProfileOut, job.Graph, frames.IsStream(inputs[0])); err != nil {
		return usageError{err}
	}
	if flags.HotPixels != "" {
		var spots bool
		if job.Graph, spots = frames.WithOutliers(job.Graph); !spots {
			return usagef("--hot-pixels needs a pipeline with a spots node")
		}
	}
	for _, file := range flags.files() {
		if err := place.claim(file.path); err != nil {
			return err
		}
	}
	devices := f.deviceFlags
	if place.pool != nil {
		devices.Device = []string{"cpu"} // it only computes the frames that the page shows
	}
	return devices.withSystem(env, func(system *baton.System) error { return flags.process(env, system, place, job, inputs) })
}

// claim refuses an output that another share writes.
func (p placing) claim(output string) error {
	err := p.share.Claim(output)
	if errors.Is(err, shard.ErrTaken) {
		return usageError{err}
	}
	return err
}

// narrow keeps the share of the input, and reports whether that has any frame.
func (p placing) narrow(env *environment, input *frames.Input, job frames.Job) (bool, error) {
	if p.share.Whole() {
		return true, nil
	}
	some, err := input.Narrow(p.share, job.Graph)
	if !some && err == nil {
		env.notef("share %v has no frames", p.share)
	}
	return some, err
}

func (p placing) produce(ctx context.Context, system *baton.System, job frames.Job, console *frames.Console) iter.Seq2[*frames.Record, error] {
	if p.pool == nil {
		job.Notify = console.Notify
		return frames.Produce(ctx, system, job)
	}
	p.pool.Notify = console.Notify
	return frames.ProduceOn(ctx, *p.pool, job)
}

// settle finds a cell in the first hits of the whole input, so that every share finds the same.
func (p placing) settle(ctx context.Context, system *baton.System, settling *frames.Settling, input *frames.Input, console *frames.Console) error {
	files, err := input.Again()
	if err != nil {
		return err
	}
	return errors.Join(settling.Settle(p.produce(ctx, system, frames.Job{Source: files, Graph: settling.Finder()}, console)), files.Close())
}

func (f *placeFlags) develop(env *environment, plan *develop.Plan, graph []modules.Module, report func(develop.Outcome) error) error {
	place, err := f.placing()
	switch {
	case err != nil:
		return err
	case place.pool == nil:
		return f.withSystem(env, func(system *baton.System) error { return plan.Run(env.ctx, system, graph, report) })
	}
	place.pool.Notify = func(notice string) { env.notef("%s", notice) }
	return plan.RunOn(env.ctx, *place.pool, graph, report)
}
