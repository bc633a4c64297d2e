package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/plan"
)

type simPlanCommand struct {
	Bench    string   `arg:"" name:"bench.json" help:"The output of baton bench --json on one GPU."`
	Workload []string `placeholder:"NAME" help:"The workloads to plan for. The default is all."`
	Device   string   `placeholder:"NAME" help:"The GPU whose lines count. The default is the first."`

	Rate    positive    `xor:"question" group:"Questions" placeholder:"FRAMES/S" help:"How many GPUs keep up with this rate?"`
	GPUs    []aboveZero `xor:"question" group:"Questions" name:"gpus" placeholder:"N" help:"What would so many GPUs do? This is the default, with 1,8,64."`
	Compare bool        `xor:"question" group:"Questions" help:"How near does the model come to the host and file lines, or the analysis line?"`

	From             plan.Source   `group:"Machines" enum:"host,file" default:"host" placeholder:"host|file" help:"Frames start in pinned memory (host), or in files in the page cache."`
	GPUsPerNode      aboveZero     `group:"Machines" name:"gpus-per-node" default:"8" placeholder:"N" help:"The most GPUs in one machine (8)."`
	HostBandwidth    byteSize      `group:"Machines" placeholder:"SIZE" help:"What a machine's memory gives all its GPUs in a second, such as 200GB. The default is enough."`
	StorageBandwidth byteSize      `group:"Machines" placeholder:"SIZE" help:"What the file system gives all machines in a second. The default is enough."`
	BatchCost        time.Duration `group:"Machines" default:"15us" placeholder:"TIME" help:"The actors' time for a batch (15us)."`
	ResultCost       time.Duration `group:"Machines" default:"10us" placeholder:"TIME" help:"The coordinator's time for a frame from a file (10us). 0 plans for --shard."`

	Analysis     bool          `group:"Analysis" help:"Plan for spots and a profile, as well as preprocessing."`
	Cores        aboveZero     `group:"Analysis" default:"64" placeholder:"N" help:"The cores of one machine that are free to finish spots (64)."`
	AnalysisCost time.Duration `group:"Analysis" default:"25us" placeholder:"TIME" help:"The time of the actors' busiest thread for such a batch, in place of --batch-cost (25us)."`
	PipelineCost time.Duration `group:"Analysis" default:"15us" placeholder:"TIME" help:"The time of its plans and readers, on the pipeline's own thread (15us)."`
}

func (*simPlanCommand) Help() string {
	return `Examples:

	baton bench DIR --json --mode ` + plan.Modes + ` > bench.json
	baton sim plan bench.json --compare
	baton sim plan bench.json --workload 16m-u16-typical --rate 50000

	baton bench DIR --json --mode ` + plan.AnalysisModes + ` > bench.json
	baton sim plan bench.json --analysis --cores 128`
}

func (c *simPlanCommand) Run(env *environment) error {
	workloads, err := c.workloads()
	if err != nil {
		return err
	}
	heading, rows := "workload\tGPUs\tnodes\tframes/s\tGB/s a node\tefficiency\tlatency\tlimit", c.predict
	switch {
	case c.Compare:
		heading, rows = "workload\tfrom\tpredicted µs\tmeasured µs\terror in rate\tlimit", c.compare
	case c.Rate > 0:
		rows = c.size
	}
	var text strings.Builder
	var unreached error
	for _, w := range workloads {
		switch err := rows(&text, c.model(w)); {
		case env.ctx.Err() != nil:
			return env.ctx.Err()
		case errors.Is(err, plan.ErrOutOfReach):
			env.notef("%s: %v", w.Name, err)
			unreached = errReported
		case err != nil:
			return usageError{err}
		}
	}
	switch {
	case text.Len() > 0:
	case c.Compare && c.Analysis:
		return fmt.Errorf("%s has no analysis line to compare with", c.Bench)
	case c.Compare:
		return fmt.Errorf("%s has no host or file line to compare with", c.Bench)
	default:
		return unreached
	}
	table := tabwriter.NewWriter(env.stdout, 0, 0, 2, ' ', 0)
	_, err = io.WriteString(table, heading+"\n"+text.String())
	if err = errors.Join(err, table.Flush()); !c.Compare {
		env.notef("predicted from %s, with a bus for each GPU, and memory and storage that keep up unless a bandwidth is given", workloads[0].Device)
	}
	return errors.Join(err, unreached)
}

func (c *simPlanCommand) workloads() ([]plan.Workload, error) {
	file, err := os.Open(c.Bench)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	all, err := plan.ReadBench(file, c.Device, c.Analysis)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Bench, err)
	}
	var names []string
	for _, w := range all {
		names = append(names, w.Name)
	}
	for _, name := range c.Workload {
		if !slices.Contains(names, name) {
			return nil, usagef("%s calibrates %s, and no %s", c.Bench, strings.Join(names, ", "), name)
		}
	}
	return slices.DeleteFunc(all, func(w plan.Workload) bool { return c.Workload != nil && !slices.Contains(c.Workload, w.Name) }), nil
}

func (c *simPlanCommand) model(w plan.Workload) plan.Model {
	model := plan.Model{
		Workload: w, From: c.From, BatchCost: c.BatchCost, ResultCost: c.ResultCost,
		HostBandwidth: float64(c.HostBandwidth), StorageBandwidth: float64(c.StorageBandwidth),
	}
	if c.Analysis {
		model.BatchCost, model.PipelineCost, model.Cores = c.AnalysisCost, c.PipelineCost, int(c.Cores)
	}
	return model
}

func (c *simPlanCommand) predict(text *strings.Builder, model plan.Model) error {
	counts := c.GPUs
	if counts == nil {
		counts = []aboveZero{1, c.GPUsPerNode, 8 * c.GPUsPerNode}
	}
	for _, gpus := range slices.Compact(counts) {
		nodes := (gpus-1)/c.GPUsPerNode + 1
		if gpus%nodes != 0 {
			return fmt.Errorf("%d GPUs do not fill %d nodes evenly: see --gpus-per-node", gpus, nodes)
		}
		p, err := model.Predict(int(nodes), int(gpus/nodes))
		if err != nil {
			return err
		}
		addPrediction(text, model.Workload, p)
	}
	return nil
}

func (c *simPlanCommand) size(text *strings.Builder, model plan.Model) error {
	p, err := model.Size(float64(c.Rate), int(c.GPUsPerNode))
	if err == nil {
		addPrediction(text, model.Workload, p)
	}
	return err
}

func addPrediction(text *strings.Builder, w plan.Workload, p plan.Prediction) {
	fmt.Fprintf(text, "%s\t%d\t%d\t%.0f\t%.1f\t%.0f%%\t%v\t%s\n", w.Name, p.GPUs(), p.Nodes, p.Rate,
		p.Rate*float64(w.Bytes)/float64(p.Nodes)/1e9, 100*p.Efficiency, p.Latency.Round(time.Microsecond), p.Limit)
}

func (*simPlanCommand) compare(text *strings.Builder, model plan.Model) error {
	times := model.Workload.Measured
	model.Workload = model.Workload.Blind()
	for _, model.From = range []plan.Source{plan.Host, plan.File} {
		measured, known := times[model.From]
		if !known || model.From == plan.File && model.Workload.Read == 0 {
			continue
		}
		p, err := model.Predict(1, 1)
		if err != nil {
			return err
		}
		fmt.Fprintf(text, "%s\t%s\t%.1f\t%.1f\t%+.1f%%\t%s\n", model.Workload.Name, model.From, 1e6/p.Rate, measured, 100*(p.Rate*measured/1e6-1), p.Limit)
	}
	return nil
}
