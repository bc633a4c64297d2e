package bench

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/modules/detector"
)

// record makes a workload of an input's first frame. Its right result is taken to be the CPU's.
func record(ctx context.Context, input string) (w *Workload, err error) {
	source, err := series.Open(ctx, []string{input}, series.Options{End: 1})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	batch, err := source.Next(ctx, 1)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", input, err)
	}
	if batch.Done != nil {
		defer batch.Done()
	}
	if batch.Err != nil {
		return nil, batch.Err
	}
	image, buffer := batch.Image, make([]byte, batch.Image.Bytes())
	if err := errors.Join(batch.Fill(buffer)...); err != nil {
		return nil, err
	}
	meta := image.Meta.(*frame.Meta)
	w = &Workload{Name: filepath.Base(input), stem: input, chunk: chunkOf(&meta.Index, buffer), format: frame.Format{
		Width: image.Width, Height: image.Height, Sample: image.Sample, Compressed: true,
		Series: frame.Series{Mask: meta.Series.Mask, Limit: meta.Series.Limit, Geometry: usualGeometry(image.Width, image.Height)},
	}}
	return w, w.solve(ctx)
}

// chunkOf returns a buffer's one frame as a bitshuffle-LZ4 chunk.
func chunkOf(index *preprocess.Index, buffer []byte) []byte {
	if place := index.Frames()[0]; place.Encoding == preprocess.Plain {
		return bitshuffle.Encode(buffer[place.Offset:][:index.Pixels*index.PixelBytes], index.PixelBytes, bitshuffle.LZ4, 0)
	}
	return buffer
}

func (w *Workload) solve(ctx context.Context) (err error) {
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, system.Close()) }()
	pipe, err := system.Pipeline(detector.Preprocess{}, detector.Checksum{})
	if err != nil {
		return err
	}
	for result, err := range pipe.Stream(ctx, formats.Batches(w.format.Batch(0, w.chunk))) {
		if err == nil {
			err = result.Err
		}
		if err != nil {
			return err
		}
		w.stats, _ = baton.Value[detector.Stats](result)
		w.crc32, _ = baton.Value[detector.CRC32](result)
	}
	return nil
}
