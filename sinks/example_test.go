package sinks_test

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// Size measures each picture's width.
type Size struct{}

type Extent struct {
	Width int `result:"width" unit:"pixel" help:"The length of a row."`
}

func (Size) Results() []modules.Result { return []modules.Result{{Value: Extent{}}} }

func (Size) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (Size) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	step.Result(0, func([]byte) (reading modules.Reading) {
		for range in.Frames {
			reading.Values = append(reading.Values, Extent{in.Width})
		}
		return reading
	})
	return nil
}

func Example() {
	if err := printCSV(detector.Preprocess{}, Size{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// frame,status,device,masked,error,saturated,min,max,sum,cause,width
	// 0,ok,cpu,0,0,0,1,2,3,,2
	// 1,ok,cpu,0,0,0,3,4,7,,2
}

func printCSV(graph ...modules.Module) error {
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		return err
	}
	defer system.Close()
	pipeline, err := system.Pipeline(graph...)
	if err != nil {
		return err
	}
	sink, err := sinks.NewLines(os.Stdout, sinks.CSV, graph, sinks.LineOptions{})
	if err != nil {
		return err
	}
	source := &frame.Slice{Format: frame.Format{Width: 2, Height: 1, Sample: messages.Uint8}, Frames: [][]byte{{1, 2}, {3, 4}}}
	for result, err := range pipeline.Stream(context.Background(), source) {
		if err == nil {
			err = sink.Add(result)
		}
		if err != nil {
			return errors.Join(err, sink.Close())
		}
	}
	return sink.Close()
}
