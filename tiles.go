package baton

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/internal/tiling"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// WithTiles lets a stream that lends outputs take a large picture in tiles, as one that lends none always
// may. The outputs then come in results whose Tile is set, before the picture's own.
// Only a batch with a FillRegion is cut, and only if each module has the trait Tiles or is a [modules.Surveyor].
func WithTiles() StreamOption {
	return func(s *streamSettings) { s.tiles = true }
}

// A tiler is a stream's source. It ends a job at each picture that should go in tiles, since each pass
// over those is a job of its own.
type tiler struct {
	*Pipeline
	source   formats.Source
	settings streamSettings

	// These are of that picture.
	batch   *messages.Batch
	picture *tiling.Picture
	current Settings

	// blamed holds by batch what keeps a large picture whole.
	blamed sync.Map
}

// stream passes a source through the pipeline, by jobs of whole pictures and of tiles in turn.
func (t *tiler) stream(ctx context.Context, consume consumer) error {
	defer func() { // a consumer may panic
		if t.batch != nil {
			finish(t.batch)
		}
	}()
	for {
		open := &actors.Open{Graph: t.graph, Settings: t.modules, Output: t.settings.output, Lend: t.settings.lend, InPlace: t.settings.inPlace}
		err := t.handle.runJob(ctx, open, t, t.settings, func(ctx context.Context, result *Result) bool {
			if cause, ok := t.blamed.LoadAndDelete(result.Batch); ok && errors.As(result.Err, new(*Shortfall)) {
				result.Err = fmt.Errorf("%w; %s cannot take a picture in tiles", result.Err, cause)
			}
			return consume(ctx, result)
		})
		if t.picture == nil {
			return err
		}
		if err := t.takeInTiles(ctx, err, consume); err != nil {
			return err
		}
	}
}

// Next implements [formats.Source].
func (t *tiler) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	batch, err := t.source.Next(ctx, pixels)
	if err != nil || batch == nil || batch.FillRegion == nil || batch.Err != nil || batch.Filler() == nil || batch.Others != nil || batch.Image.Frames > 1 {
		return batch, err
	}
	want := tiling.Want{Last: t.settings.output != messages.NoOutput, Named: t.settings.lend}
	// The job meets any failure again.
	_ = t.handle.consult(func(graph *modules.Graph, settings any, version int) error {
		if t.current = (Settings{Graph: t.modules}); version > 0 {
			t.current = Settings{Version: version, Graph: settings.([]modules.Module)}
		}
		var blamed string
		t.picture, blamed = tiling.Begin(cmp.Or(graph, t.graph), t.current.Graph, batch.Image, want, t.handle.system.tileLimits)
		if t.picture != nil && t.settings.seriesEnds {
			t.picture, blamed = nil, "a stream with the ends of series"
		} else if t.picture != nil && !t.settings.tiles && (want.Last || want.Named != nil) {
			t.picture, blamed = nil, "a stream that lends outputs without WithTiles"
		}
		if blamed != "" {
			t.blamed.Store(batch, blamed)
		}
		return nil
	})
	if t.picture == nil {
		return batch, nil
	}
	t.batch = batch
	return nil, io.EOF
}

// takeInTiles gives the picture in hand its result, unless the stream has ended with an error.
func (t *tiler) takeInTiles(ctx context.Context, ended error, consume consumer) error {
	batch, picture := t.batch, t.picture
	t.batch, t.picture = nil, nil
	defer finish(batch)
	whole := &Result{Name: batch.Name, Frame: batch.First, Settings: t.current, Input: batch.Image, Batch: batch}
	for ended == nil && whole.Err == nil {
		var pass *tiling.Pass
		whole.Err = t.handle.consult(func(*modules.Graph, any, int) (err error) {
			pass, err = picture.Next()
			return err
		})
		if errors.Is(whole.Err, ErrClosed) {
			return whole.Err
		} else if whole.Err != nil || pass == nil {
			break
		}
		ended = t.runPass(ctx, pass, picture.Last, whole, consume)
	}
	if ended = cmp.Or(ended, context.Cause(ctx)); ended != nil {
		return ended
	}
	var measured []Measurement
	for node, value := range picture.Values {
		measured = append(measured, Measurement{node, value})
	}
	if whole.SetMeasurements(measured); !consume(ctx, whole) {
		return context.Canceled
	}
	return nil
}

// runPass adds the tiles' reports to the picture's result. The first tile that fails ends it, and gives that its error.
func (t *tiler) runPass(ctx context.Context, pass *tiling.Pass, last string, whole *Result, consume consumer) error {
	open := &actors.Open{Graph: pass.Graph, Fixed: true, InPlace: t.settings.inPlace || t.settings.output == messages.OutputInPlace}
	lendsLast := pass.Gives && t.settings.output != messages.NoOutput
	if pass.Gives {
		open.Lend = slices.Clone(t.settings.lend)
	}
	if lendsLast {
		open.Lend = append(open.Lend, last)
	}
	tiles := &tileSource{*whole.Batch}
	tiles.next.Tile, tiles.next.Done, tiles.next.Resident, tiles.next.Data = pass.First(), nil, false, nil
	earlier := len(whole.Steps)
	err := t.handle.runJob(ctx, open, tiles, t.settings, func(ctx context.Context, tile *Result) bool {
		whole.Err = tile.Err
		whole.addTile(tile, earlier)
		for measured := range tile.measured {
			whole.Err = cmp.Or(whole.Err, pass.Add(measured.Node, measured.Value))
		}
		if whole.Err != nil || open.Lend == nil {
			return whole.Err == nil
		}
		if tile.Tile, tile.Settings, tile.measures = true, whole.Settings, nil; lendsLast {
			tile.Output = tile.Outputs[last]
		}
		return consume(ctx, tile)
	})
	if whole.Err != nil {
		return nil
	}
	return err
}

// addTile adds up a tile's times in the reports of its pass, which follow so many earlier ones.
func (r *Result) addTile(tile *Result, earlier int) {
	r.Device, r.Filling, r.Fetching = cmp.Or(r.Device, tile.Device), r.Filling+tile.Filling, r.Fetching+tile.Fetching
	for _, step := range tile.Steps {
		at := slices.IndexFunc(r.Steps[earlier:], func(total Report) bool { return total.Node == step.Node })
		if at < 0 {
			at, r.Steps = len(r.Steps)-earlier, append(r.Steps, blankReport(step))
		}
		total := &r.Steps[earlier+at]
		if step.Device != total.Device && !slices.Contains(total.Helpers, step.Device) {
			total.Helpers = append(total.Helpers, step.Device)
		}
		total.Tiles, total.Fallback = total.Tiles+max(step.Tiles, 1), cmp.Or(total.Fallback, step.Fallback)
		total.Waiting, total.Allocating, total.Busy = total.Waiting+step.Waiting, total.Allocating+step.Allocating, total.Busy+step.Busy
		total.Upload, total.Kernels, total.Readback = total.Upload+step.Upload, total.Kernels+step.Kernels, total.Readback+step.Readback
	}
}

// blankReport returns a tile's report with its pictures whole, and no times.
func blankReport(tile Report) Report {
	report := Report{Node: tile.Node, Step: tile.Step, Inputs: slices.Clone(tile.Inputs), Output: tile.Output, Device: tile.Device}
	for i := range report.Inputs {
		report.Inputs[i].Region = report.Inputs[i].Bounds()
	}
	report.Output.Region = report.Output.Bounds()
	return report
}

// A tileSource gives a batch for each tile of a picture, row by row.
type tileSource struct{ next messages.Batch }

func (s *tileSource) Next(context.Context, int) (*messages.Batch, error) {
	batch, at := s.next, &s.next.Tile
	if at.Row == at.Rows {
		return nil, io.EOF
	}
	if at.Column++; at.Column == at.Columns {
		at.Column, at.Row = 0, at.Row+1
	}
	return &batch, nil
}

// consult has the pipeline's planner run a function, since that calls modules.
func (h *handle) consult(do func(graph *modules.Graph, settings any, version int) error) error {
	var await func() any
	if err := h.whileOpen(func() {
		await = h.system.request(h.address, func(replyTo messages.Address) any { return &protocol.Consult{ReplyTo: replyTo, Do: do} })
	}); err != nil {
		return err
	}
	if answer, ok := await().(*protocol.Called); ok {
		return answer.Err
	}
	return context.Cause(h.system.health)
}

// A tile for the CPU stays in its cache. One for a GPU hides the cost of launches and copies.
const cpuTileBytes, gpuTileBytes = 4 << 20, 32 << 20

func tileLimitsFor(all []actors.Device, window int) tiling.Limits {
	budget, usual := all[0].Budget, int64(cpuTileBytes)
	for _, gpu := range all[1:] {
		budget, usual = min(budget, gpu.Budget), gpuTileBytes
	}
	// Cutting pays once a picture is many tiles, since the stream's other pictures wait for it.
	return tiling.Limits{Whole: min(8*usual, budget/2), Usual: min(usual, budget/int64(window+1)), Most: budget / 2, CPU: all[0].Driver.Info().Target}
}
