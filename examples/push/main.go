// This program pushes frames as a camera's callback would, from a few pinned buffers that it reuses.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

const side, buffers, frames = 64, 4, 100

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	system, err := baton.Start()
	if err != nil {
		return err
	}
	defer system.Close()
	pipe, err := system.Pipeline(detector.Preprocess{StatsOnly: true})
	if err != nil {
		return err
	}
	memory := make([]byte, buffers*side*side)
	unpin, err := system.Pin(memory)
	if err != nil {
		return err
	}
	defer unpin()

	// With baton.DropOldest, Push never waits, and a frame that is dropped has baton.ErrDropped.
	queue := baton.NewQueue(2, baton.Block)
	go acquire(ctx, queue, memory)

	var results int
	var counts int64
	for result, err := range pipe.Stream(ctx, queue) {
		if err != nil {
			return err
		}
		if errors.Is(result.Err, baton.ErrDropped) {
			fmt.Println("dropped frame", result.Frame)
		}
		stats, _ := baton.Value[detector.Stats](result)
		results, counts = results+1, counts+stats.Sum
	}
	fmt.Println(results, "frames, with a mean of", float64(counts)/float64(results*side*side))
	return nil
}

// acquire makes frames that are flat at their own number.
func acquire(ctx context.Context, queue *baton.Queue, memory []byte) {
	defer queue.Close()
	free := make(chan []byte, buffers)
	for buffer := range slices.Chunk(memory, side*side) {
		free <- buffer
	}
	format := frame.Format{Width: side, Height: side, Sample: messages.Uint8}
	for number := range frames {
		buffer := <-free
		for i := range buffer {
			buffer[i] = byte(number)
		}
		batch := format.BatchInPlace(number, buffer, frame.Span{Length: len(buffer)})
		batch.Done = func() { free <- buffer }
		if queue.Push(ctx, batch) != nil {
			return
		}
	}
}
