package main

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/cmd/baton/internal/cluster"
)

type simClusterCommand struct {
	Runs     uint32 `default:"1000" help:"How many seeds to run."`
	Seed     uint64 `default:"1" help:"The first seed."`
	Messages bool   `help:"Print the scenario and the trace of the first seed."`
}

func (c *simClusterCommand) Run(env *environment) error {
	if c.Messages {
		scenario := cluster.Draw(c.Seed)
		outcome := cluster.Trace(scenario)
		_, err := fmt.Fprintf(env.stdout, "%v\n%s", scenario, outcome.Trace)
		return errors.Join(outcome.Err, err)
	}
	tally, err := cluster.Search(env.ctx, c.Seed, int(c.Runs))
	if failure, failed := errors.AsType[*cluster.Failure](err); failed {
		return fmt.Errorf("%w\nReplay it with: baton sim cluster --seed %d --messages", failure, failure.Seed)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(env.stdout, "%d runs from seed %d passed\n%s%s", c.Runs, c.Seed,
		counts("Faults injected", tally.Faults), counts("Paths reached", tally.Paths))
	return err
}
