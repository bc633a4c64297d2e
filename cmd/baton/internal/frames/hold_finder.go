package frames

import (
	"context"
	"errors"
	"io"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/pause"
	"github.com/pixelbaton/baton/messages"
)

// start runs the finder on a source that gives what [holder.copying] does, whole groups at a time.
func (h *holder) start(ctx context.Context, system *baton.System, source formats.Source) (stop func()) {
	h.source = source
	ctx, cancel := context.WithCancel(ctx)
	finder := Job{Source: sourceFunc(h.tap), Graph: h.settling.Finder(), Geometry: geometryOf(h.settling.graph), Live: true}
	h.finder = finder.NewSettings()
	finder.Settings = h.finder
	go func() {
		defer close(h.arrivals)
		for record, err := range Produce(ctx, system, finder) {
			if h.finderErr = err; err != nil || record.EndsSeries {
				continue
			}
			select {
			case h.sightings <- sighting{h.settling.patternOf(record), endsBatch(record.Result)}:
			case <-h.over:
			case <-ctx.Done():
			}
		}
	}()
	return func() {
		cancel()
		for last := range h.arrivals {
			h.queue = append(h.queue, last)
		}
		h.abandon()
	}
}

// tap is the finder's source.
func (h *holder) tap(ctx context.Context, pixels int) (*messages.Batch, error) {
	if h.isOver() {
		return nil, io.EOF
	}
	batch, err := h.source.Next(pause.Ask(ctx), pixels)
	if current := h.settings.Current(); current.Number != h.finderVersion {
		h.finderVersion = current.Number
		// The run's own pipeline has taken these settings, and says what is wrong with a frame.
		_, _ = h.finder.Change(nil, func(settings.Set) (settings.Set, error) {
			set := current.Set
			set.Graph = set.Graph[:h.settling.at]
			return set, nil
		})
	}
	select {
	case h.arrivals <- arrival{batch, err}:
	case <-ctx.Done():
		giveBack(batch)
		return nil, ctx.Err()
	}
	switch {
	case errors.Is(err, formats.ErrPause):
		return nil, err
	case err != nil || h.isOver(): // the batch may be no copy
		return nil, io.EOF
	}
	return new(*batch), nil
}
