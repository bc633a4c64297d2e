package workers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
)

// Keep has each worker write the frames that it keeps to data files of its own. Give the pool's results to a
// [sinks.Keeper] that was made with the same path and options, and it lists each frame once in its master.
type Keep struct {
	// Path is the master's, in a folder that all machines share. With none, nothing is kept.
	Path string

	// These are as in [sinks.KeepOptions].
	When   string
	Others float64
}

// stored is what a result brings back for a keeper.
type stored struct {
	baton.Stored
	Names       frame.Names
	StrictLimit bool

	// Masks stands for those of the frame's series.
	Masks [2]messages.Key
}

func masksOf(series *frame.Series) (keys [2]messages.Key) {
	for i, mask := range []*frame.Mask{series.Mask, series.Uncovered} {
		if mask != nil {
			keys[i] = mask.Table().Key()
		}
	}
	return keys
}

// newKeeper makes a worker's, which passes results on once their frames are safe.
func (k Keep) newKeeper(root string, graph []modules.Module, then sinks.Sink, abort func(error)) (*sinks.Keeper, error) {
	if err := formats.Confine(filepath.Dir(k.Path), root); err != nil {
		return nil, err
	}
	return sinks.NewKeeper(k.Path, graph, sinks.KeepOptions{When: k.When, Others: k.Others, Worker: true, Then: then, Abort: abort})
}

// A completer gives the coordinator's keeper what no worker sends, from the files: masks, and the frames that
// could not be judged.
type completer struct {
	files *series.Source

	// known has the last series that was read of each channel.
	known map[string]*frame.Series
}

// complete returns what to call once the result has been consumed.
func (c *completer) complete(ctx context.Context, r *baton.Result, masks [2]messages.Key) (done func(), err error) {
	meta, _ := r.Input.Meta.(*frame.Meta)
	if meta == nil || errors.Is(r.Err, baton.ErrMissing) && r.Reduced == 0 {
		return func() {}, nil
	}
	known := c.known[meta.Series.Channel]
	if r.Err == nil && known != nil && masksOf(known) == masks {
		meta.Series.Mask, meta.Series.Uncovered = known.Mask, known.Uncovered
		return func() {}, nil
	}
	parts, done, err := c.read(ctx, r.Frame, max(r.Reduced, 1), meta.Series.Channel)
	switch {
	case err != nil:
		return done, fmt.Errorf("frame %d cannot be kept: %w", r.Frame, err)
	case r.Err == nil:
		known = &frame.Series{}
		for _, part := range parts {
			own := part.Image.Meta.(*frame.Meta).Series
			known.Mask, known.Uncovered = own.Mask, known.Uncovered.Union(own.Uncovered)
		}
		if masksOf(known) != masks {
			return done, fmt.Errorf("frame %d cannot be kept: its mask is not the one that a worker has read", r.Frame)
		}
		c.known[meta.Series.Channel], meta.Series.Mask, meta.Series.Uncovered = known, known.Mask, known.Uncovered
	case r.Reduced > 0:
		r.Batch = &messages.Batch{First: r.Frame, Image: messages.Image{Frames: r.Reduced}, Parts: parts}
	default:
		r.Batch, r.Input = parts[0], parts[0].Image
	}
	return done, nil
}

// read announces a channel's frames, and reads none.
func (c *completer) read(ctx context.Context, first, count int, channel string) (parts []*messages.Batch, done func(), err error) {
	var all []*messages.Batch
	done = func() {
		for _, batch := range all {
			if batch.Done != nil {
				batch.Done()
			}
		}
	}
	source, err := c.files.Range(first, first+count)
	if err != nil {
		return nil, done, err
	}
	defer func() { _ = source.Close() }() // it was only read
	for {
		batch, err := source.Next(ctx, 1)
		if errors.Is(err, io.EOF) && parts != nil {
			return parts, done, nil
		} else if err != nil {
			return nil, done, err
		}
		if all = append(all, batch); batch.Image.Meta.(*frame.Meta).Series.Channel == channel {
			parts = append(parts, batch)
		}
	}
}
