// This program runs Baton inside its own Proto.Actor system, and gets results as messages.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

type monitor struct{ ended chan error }

func (m *monitor) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *baton.Delivery:
		defer message.Done()
		stats, _ := baton.Value[detector.Stats](message.Result)
		fmt.Printf("frame %d has the maximum %d\n", message.Frame, stats.Max)
	case *baton.StreamEnded:
		m.ended <- message.Err
	}
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	actors := actor.NewActorSystem()
	defer actors.Shutdown()
	ended := make(chan error, 1)
	address := actors.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return &monitor{ended} }))

	system, err := baton.Start(baton.WithActorSystem(actors))
	if err != nil {
		return err
	}
	defer system.Close()
	pipe, err := system.Pipeline(detector.Preprocess{})
	if err != nil {
		return err
	}
	source := &frame.Slice{Format: frame.Format{Width: 3, Height: 1, Sample: messages.Uint8}, Frames: [][]byte{{1, 7, 2}, {9, 0, 4}}}
	if err := pipe.StreamTo(ctx, address, source); err != nil {
		return err
	}
	return <-ended
}
