// Command baton processes detector frames, raw photos and other pictures on GPUs and CPUs.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/pixelbaton/baton"
)

type cli struct {
	Frames    framesCommand    `cmd:"" help:"Process detector frames from files or a live stream."`
	Calibrate calibrateCommand `cmd:"" help:"Refine a rough geometry on the rings of a powder, and write a .poni."`
	Merge     mergeCommand     `cmd:"" help:"Merge the crystals of results files and CrystFEL streams into an MTZ file."`
	Develop   developCommand   `cmd:"" help:"Develop raw photos."`
	Run       runCommand       `cmd:"" help:"Run a pipeline file on pictures, raw photos or detector frames."`
	Modules   modulesCommand   `cmd:"" help:"List the modules, with their settings, ranges and defaults."`
	Replay    replayCommand    `cmd:"" help:"Play a file of frames as a detector would."`
	Worker    workerCommand    `cmd:"" help:"Serve this machine's devices to frames, develop and run."`
	Demo      demoCommand      `cmd:"" help:"Write a synthetic data set, process it, and leave a report."`
	Devices   devicesCommand   `cmd:"" help:"List the devices, and say why a back end is unavailable."`
	Sim       simCommand       `cmd:"" help:"Simulate the actors under faults."`
	Bench     benchCommand     `cmd:"" help:"Time detector workloads through the actors."`

	Completion completionCommand `cmd:"" help:"Print the set-up of tab completion for a shell."`
	Version    kong.VersionFlag  `help:"Print the version."`
}

// An environment is what a command gets from the process. Results go to stdout; progress, notices
// and the summary go to stderr.
type environment struct {
	ctx            context.Context // ends at Ctrl-C, SIGTERM or SIGHUP
	stdout, stderr io.Writer
}

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// errReported gives exit status 1 to a command that has already said what went wrong.
var errReported = errors.New("something was damaged, missing or failed")

// A usageError gives exit status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe becomes a write error, so that output files are still finished.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(&environment{ctx: ctx, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:]))
}

func run(env *environment, args []string) int {
	helped := false
	parser := kong.Must(&cli{},
		kong.Name("baton"),
		kong.Description(description),
		kong.Vars{"version": version()},
		kong.KindMapper(reflect.String, kong.MapperFunc(keepBytes)),
		kong.Writers(env.stdout, env.stderr),
		kong.Exit(func(int) { helped = true }),
	)
	if kongplete.Complete(parser); helped {
		return exitDone
	}
	if len(args) == 0 || args[0] == "help" {
		args = append(slices.Clone(args[min(len(args), 1):]), "--help")
	}
	command, err := parser.Parse(joinNegative(args))
	switch {
	case helped:
		return exitDone
	case err != nil:
		return env.exit(usagef("%w (see baton --help)", err))
	}
	stdout, stderr := newOutlet(env.ctx, env.stdout), newOutlet(env.ctx, env.stderr)
	env = &environment{ctx: env.ctx, stdout: stdout, stderr: stderr}
	if err = command.Run(env); err == nil && (stdout.failed() || stderr.failed()) {
		err = env.ctx.Err()
	}
	return env.exit(err)
}

// exit prints a command's error and returns its exit status.
func (env *environment) exit(err error) int {
	switch {
	case err == nil:
		return exitDone
	case env.ctx.Err() != nil:
		env.notef("interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		return exitClosedPipe
	case errors.Is(err, errReported):
		return exitFailed
	}
	env.notef("%v", err)
	if errors.As(err, &usageError{}) || errors.Is(err, baton.ErrDeviceName) {
		return exitUsage
	}
	return exitFailed
}

// notef prints a line on stderr, where a failure has nowhere to be reported.
func (env *environment) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(env.stderr, "baton: "+format+"\n", args...)
}
