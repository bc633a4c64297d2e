// This program runs a module of its own on the spot list of each hit, and writes what it measures.
//
//	go run ./examples/spotlist [-all] [-csv] [-out FILE.h5] [-worker HOST:PORT] MASTER.h5
//	go run ./examples/spotlist -serve 127.0.0.1:7447
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"iter"
	"log"
	"os"
	"os/signal"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
	"github.com/pixelbaton/baton/workers"
)

type options struct {
	all, csv           bool
	out, worker, serve string
}

func main() {
	var o options
	flag.BoolVar(&o.all, "all", false, "measure every frame, and not only hits")
	flag.BoolVar(&o.csv, "csv", false, "print CSV in place of JSON")
	flag.StringVar(&o.out, "out", "", "also write this NeXus file")
	flag.StringVar(&o.worker, "worker", "", "have the worker at this address do the work")
	flag.StringVar(&o.serve, "serve", "", "be a worker at this address, for the files under the current folder")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, o, flag.Args(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, inputs []string, stdout io.Writer) error {
	system, err := baton.Start()
	if err != nil {
		return err
	}
	defer system.Close()
	if o.serve != "" {
		server, err := serve(system, o.serve)
		if err != nil {
			return err
		}
		defer server.Close()
		<-ctx.Done()
		return nil
	}

	node := modules.Node{Module: Centre{MinIntensity: 100}, Inputs: []string{"spots.list"}, When: "spots.hit"}
	if o.all {
		node.When = ""
	}
	graph := []modules.Module{detector.Preprocess{}, detector.Spots{}, node}
	files, err := series.Open(ctx, inputs, series.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }() // they were only read
	if o.worker != "" {
		return write(workers.Pool{Addresses: []string{o.worker}}.Stream(ctx, files, graph...), graph, o, stdout)
	}
	pipe, err := system.Pipeline(graph...)
	if err != nil {
		return err
	}
	return write(pipe.Stream(ctx, files), graph, o, stdout)
}

// serve starts a worker that knows the module.
func serve(system *baton.System, address string) (*workers.Server, error) {
	return workers.Serve(system, workers.Options{Listen: address, Modules: []modules.Entry{{Module: Centre{}}}})
}

// write knows nothing of Centre: the sinks work from the graph.
func write(results iter.Seq2[*baton.Result, error], graph []modules.Module, o options, stdout io.Writer) (err error) {
	format := sinks.JSON
	if o.csv {
		format = sinks.CSV
	}
	lines, err := sinks.NewLines(stdout, format, graph, sinks.LineOptions{})
	if err != nil {
		return err
	}
	outputs := []sinks.Sink{lines}
	defer func() {
		for _, sink := range outputs {
			err = errors.Join(err, sink.Close())
		}
	}()
	if o.out != "" {
		file, err := sinks.NewNeXus(o.out, graph, sinks.NeXusOptions{})
		if err != nil {
			return err
		}
		outputs = append(outputs, file)
	}
	for result, err := range results {
		if err != nil {
			return err
		}
		for _, sink := range outputs {
			if err := sink.Add(result); err != nil {
				return err
			}
		}
	}
	return nil
}
