package baton_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging"
)

// A chessboard is a picture of squares of 100 pixels a side, of 200 and 0, which exists only as it is read.
type chessboard struct {
	side, badRow int
	done         atomic.Int32
}

func (c *chessboard) batch(first int) *messages.Batch {
	b := &messages.Batch{First: first, Image: messages.Image{Sample: messages.Uint8, Channels: 1, Width: c.side, Height: c.side}, Done: func() { c.done.Add(1) }}
	b.FillRegion = func(_ context.Context, region image.Rectangle, buffer []byte) error {
		if c.badRow > 0 && region.Min.Y <= c.badRow && c.badRow < region.Max.Y {
			return fmt.Errorf("%w: row %d", baton.ErrDamaged, c.badRow)
		}
		for i := range buffer {
			buffer[i] = byte(((region.Min.X+i%region.Dx())/100 + (region.Min.Y+i/region.Dx())/100) % 2 * 200)
		}
		return nil
	}
	b.FillContext = func(ctx context.Context, buffer []byte) []error {
		return []error{b.FillRegion(ctx, b.Image.Bounds(), buffer)}
	}
	return b
}

const tileBudget = 2 << 20

var countSquares = []modules.Module{imaging.Threshold{}, imaging.Objects{}}

func tilingPipeline(t *testing.T, graph []modules.Module, devices ...string) *baton.Pipeline {
	system, err := baton.Start(baton.WithDevices(devices...), baton.WithHostMemory(tileBudget))
	noError(t, err)
	t.Cleanup(func() { noError(t, system.Close()) })
	pipe, err := system.Pipeline(graph...)
	noError(t, err)
	return pipe
}

func TestLargePicturesGoInTilesAmongSmallOnes(t *testing.T) {
	for _, driver := range drivertest.Drivers(t) {
		devices := []string{driver.Info().Name, driver.Info().Name}
		pipe := tilingPipeline(t, countSquares, devices...)
		boards := []*chessboard{{side: 200}, {side: 2000}, {side: 2000, badRow: 1500}, {side: 1800}, {side: 200}}
		var batches []*messages.Batch
		for i, board := range boards {
			batches = append(batches, board.batch(i))
		}
		var got []string
		for result, err := range pipe.Stream(t.Context(), formats.Batches(batches...)) {
			noError(t, err)
			list, _ := baton.Value[imaging.ObjectList](result)
			got = append(got, fmt.Sprint(result.Frame, ":", list.Count, ":", result.Err))
			if result.Frame == 1 && devices[0] != "cpu" && len(result.Steps[0].Helpers) != 1 {
				t.Errorf("two GPUs did not share the tiles: %+v", result.Steps[0])
			}
		}
		if want := "0:2:<nil> 1:200:<nil> 2:0:damaged: row 1500 3:162:<nil> 4:2:<nil>"; strings.Join(got, " ") != want {
			t.Errorf("%s gives %v, want %s", devices[0], got, want)
		}
		for i, board := range boards {
			if board.done.Load() != 1 {
				t.Errorf("picture %d was given back %d times", i, board.done.Load())
			}
		}
	}
}

func TestAStreamOfTilesCanBeEndedAtAnyOfThem(t *testing.T) {
	for i, end := range []string{"break", "cancel", "close"} {
		pipe := tilingPipeline(t, countSquares, "cpu")
		ctx, cancel := context.WithCancel(t.Context())
		board, tiles := &chessboard{side: 2000}, 0
		var last error
		for result, err := range pipe.Stream(ctx, formats.Batches(board.batch(0)), baton.WithOutput(), baton.WithTiles()) {
			if last = err; err == nil && !result.Tile {
				t.Errorf("after a %s, the picture has a result", end)
			}
			if tiles++; tiles == 3 && end == "break" {
				break
			} else if tiles == 3 && end == "cancel" {
				cancel()
			} else if tiles == 3 {
				closed := make(chan struct{})
				go func() { pipe.Close(); close(closed) }()
				defer func() { <-closed }()
				for _, err := pipe.Reconfigure(countSquares...); err == nil; _, err = pipe.Reconfigure(countSquares...) {
				}
			}
		}
		if cancel(); !errors.Is(last, []error{nil, context.Canceled, baton.ErrClosed}[i]) || board.done.Load() != 1 {
			t.Errorf("a %s ends with %v, and gives the batch back %d times", end, last, board.done.Load())
		}
	}
}

func TestAPanicGivesBackThePictureThatWaits(t *testing.T) {
	pipe, large := tilingPipeline(t, countSquares, "cpu"), &chessboard{side: 2000}
	source := &noting{Source: formats.Batches((&chessboard{side: 200}).batch(0), large.batch(1)), given: make(chan struct{}, 2)}
	defer func() {
		if recover() == nil || large.done.Load() != 1 {
			t.Errorf("the picture was given back %d times", large.done.Load())
		}
	}()
	for range pipe.Stream(t.Context(), source) {
		<-source.given
		<-source.given
		panic("planted in the consumer")
	}
}

// noting says when it has given a batch.
type noting struct {
	formats.Source
	given chan struct{}
}

func (n *noting) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	defer func() { n.given <- struct{}{} }()
	return n.Source.Next(ctx, pixels)
}

func TestNewSettingsWaitForTheNextPicture(t *testing.T) {
	pipe := tilingPipeline(t, []modules.Module{imaging.Convert{}, imaging.Statistics{}}, "cpu")
	board := &chessboard{side: 2000}
	var got []string
	for result, err := range pipe.Stream(t.Context(), formats.Batches(board.batch(0), board.batch(1)), baton.WithOutput(), baton.WithTiles()) {
		noError(t, err)
		if result.Tile && result.Frame == 0 && result.Output.Image.Region.Min == (image.Point{}) {
			_, err := pipe.Reconfigure(imaging.Convert{Offset: 5}, imaging.Statistics{})
			noError(t, err)
		}
		if summary, ok := baton.Value[imaging.Summary](result); ok {
			got = append(got, fmt.Sprint(result.Settings.Version, ":", summary.Mean))
		}
	}
	if want := "0:100 1:105"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAPictureThatMustGoWholeNamesTheCause(t *testing.T) {
	pipe := tilingPipeline(t, []modules.Module{imaging.Flip{}, imaging.Maximum{}}, "cpu")
	results := 0
	for result, err := range pipe.Stream(t.Context(), formats.Batches((&chessboard{side: 2000}).batch(0))) {
		noError(t, err)
		if results++; !errors.As(result.Err, new(*baton.Shortfall)) || !strings.Contains(result.Err.Error(), "maximum cannot take a picture in tiles") {
			t.Errorf("the error is %v", result.Err)
		}
	}
	if results != 1 {
		t.Errorf("there are %d results", results)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
