package main

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/app/bench"
)

type benchCommand struct {
	Dir      string        `arg:"" type:"existingdir" help:"A folder of workloads: NAME.bslz4, NAME.mask and NAME.json."`
	Workload []string      `placeholder:"NAME" help:"The workloads to time. The default is all."`
	Mode     []bench.Mode  `default:"resident,host,file" enum:"resident,host,file,alone,statistics,analysis,upload,write,pread" help:"What to time: ${enum}."`
	Round    time.Duration `default:"100ms" help:"The least length of each of the five rounds, whose median is printed."`
	JSON     bool          `help:"Print a line of JSON for each figure."`
	deviceFlags
}

func (c *benchCommand) Run(env *environment) (err error) {
	if len(c.Workload) == 0 {
		if c.Workload, err = bench.Names(c.Dir); err != nil {
			return err
		}
	}
	return c.withSystem(func(system *baton.System) error {
		for _, name := range c.Workload {
			if err := c.measure(env, system, name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *benchCommand) measure(env *environment, system *baton.System, name string) error {
	workload, err := bench.Load(c.Dir, name)
	if err != nil {
		return err
	}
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
