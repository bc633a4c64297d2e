package main

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/bench"
)

type benchCommand struct {
	Input    string        `arg:"" help:"A detector file, whose first frame is timed, or a folder of workloads: NAME.bslz4, NAME.mask and NAME.json."`
	Workload []string      `placeholder:"NAME" help:"The workloads to time. The default is all."`
	Mode     []bench.Mode  `default:"resident,host,file" enum:"resident,host,file,alone,statistics,analysis,analysis-kernels,join,upload,write,pread" help:"What to time: ${enum}."`
	Round    time.Duration `default:"100ms" help:"The least length of each of the five rounds, whose median is printed."`
	JSON     bool          `help:"Print a line of JSON for each figure."`
	deviceFlags
}

func (c *benchCommand) Run(env *environment) error {
	return c.withSystem(env, func(system *baton.System) error {
		for workload, err := range bench.Workloads(env.ctx, c.Input, c.Workload) {
			if err == nil {
				err = c.measure(env, system, workload)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *benchCommand) measure(env *environment, system *baton.System, workload *bench.Workload) error {
	for _, mode := range c.Mode {
		figure, err := bench.Measure(env.ctx, system, workload, mode, c.Round)
		if err != nil {
			return err
		}
		if figure.Micros = math.Round(figure.Micros*100) / 100; c.JSON {
			err = json.NewEncoder(env.stdout).Encode(figure)
		} else {
			_, err = fmt.Fprintf(env.stdout, "%-18s %-8s %-10s %10.1f µs a frame %9.0f frames/s\n",
				figure.Workload, figure.Device, figure.Mode, figure.Micros, 1e6/figure.Micros)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
