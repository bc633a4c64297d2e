package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pixelbaton/baton/sim"
)

type simCommand struct {
	Search  simSearchCommand  `cmd:"" default:"withargs" help:"Try the protocol under seeded faults. This is the default."`
	Cluster simClusterCommand `cmd:"" help:"Try a coordinator and its workers under delay, partitions and crashes."`
	Plan    simPlanCommand    `cmd:"" help:"Predict how many GPUs a detector needs, from the output of baton bench."`
}

type simSearchCommand struct {
	Runs     uint32 `default:"1000" help:"How many seeds to run."`
	Seed     uint64 `default:"1" help:"The first seed."`
	Scenario string `placeholder:"FILE" help:"Print the trace of a scenario file in place of running seeds."`
	Messages bool   `xor:"form" help:"Print the scenario and the trace of the first seed."`
	Diagram  bool   `xor:"form" help:"Print the first seed's run, or the scenario's, as a Mermaid sequence diagram."`
}

func (c *simSearchCommand) Run(env *environment) error {
	if c.Scenario != "" || c.Messages || c.Diagram {
		return c.playOne(env)
	}
	start, workers := time.Now(), runtime.GOMAXPROCS(0)
	tally, err := sim.Search(env.ctx, c.Seed, int(c.Runs), workers)
	if failure, failed := errors.AsType[*sim.Failure](err); failed {
		_, err := fmt.Fprintf(env.stdout, "%v\nReplay the seed with: baton sim --seed %d --messages\n"+
			"Or save the scenario, and replay it with: baton sim --scenario FILE\n", failure, failure.Seed)
		return errors.Join(errReported, err)
	}
	if err != nil {
		return err
	}
	env.notef("%.0f runs/s on %d cores", float64(c.Runs)/time.Since(start).Seconds(), workers)
	_, err = fmt.Fprintf(env.stdout, "%d runs from seed %d passed\n%s%s%s", c.Runs, c.Seed,
		counts("Faults injected", tally.Faults), counts("Paths reached", tally.Paths), counts("Messages sent", tally.Messages))
	return err
}

func counts(title string, byName map[string]int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n", title)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		fmt.Fprintf(&text, "  %-32s %12d\n", name, byName[name])
	}
	return text.String()
}

func (c *simSearchCommand) playOne(env *environment) error {
	scenario := sim.Draw(c.Seed)
	if c.Scenario != "" {
		text, err := os.ReadFile(c.Scenario)
		if err != nil {
			return err
		}
		if scenario, err = sim.ParseScenario(text); err != nil {
			return usagef("%s: %w", c.Scenario, err)
		}
	}
	outcome := sim.New().Run(scenario)
	text := outcome.Trace()
	switch {
	case c.Diagram:
		text = outcome.Diagram()
	case c.Scenario == "":
		text = scenario.String() + "\n" + text
	}
	_, err := io.WriteString(env.stdout, text)
	return errors.Join(outcome.Err, err)
}
