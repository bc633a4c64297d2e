package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
)

// The data file is larger than any processor's cache, and small enough to write in a moment.
const fileBytes = 512 << 20

const dataFile = "data.h5"

// files reads a data file of one workload's frames over and over. It writes that file first, so it
// is in the page cache.
type files struct {
	folder string
	whole  *nxmx.Dataset
	pass   *nxmx.Dataset
}

func openFiles(w *Workload) (feed, error) {
	folder, err := os.MkdirTemp("", "baton-bench-")
	if err != nil {
		return nil, err
	}
	f, path := &files{folder: folder}, filepath.Join(folder, dataFile)
	if err = w.write(path); err == nil {
		f.whole, err = nxmx.Open(context.Background(), path, nxmx.Options{Mask: w.format.Series.Mask})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", w.Name, err), os.RemoveAll(folder))
	}
	return f, nil
}

func (w *Workload) write(path string) error {
	writer, err := h5file.Create(path)
	if err != nil {
		return err
	}
	elements := map[messages.Sample]any{
		messages.Uint8: uint8(0), messages.Int8: int8(0), messages.Uint16: uint16(0),
		messages.Int16: int16(0), messages.Uint32: uint32(0), messages.Int32: int32(0),
	}
	writer.Group("/entry", "NXentry")
	writer.Group("/entry/data", "NXdata")
	table := writer.Table("/entry/data/data", h5file.Shape{
		Element: elements[w.format.Sample], Row: []uint64{uint64(w.format.Height), uint64(w.format.Width)},
		ChunkRows: 1, Filters: []int{hdf5.FilterBitshuffle},
	})
	for range min(fileBytes/(len(w.chunk)+1)+1, 10_000) {
		table.AppendChunk(w.chunk)
	}
	return writer.Close()
}

func (f *files) Next(ctx context.Context, pixels int) (batch *messages.Batch, err error) {
	if f.pass == nil {
		if f.pass, err = f.whole.Range(0, f.whole.Total()); err != nil {
			return nil, err
		}
	}
	if batch, err = f.pass.Next(ctx, pixels); !errors.Is(err, io.EOF) {
		return batch, err
	}
	if err, f.pass = f.pass.Close(), nil; err != nil {
		return nil, err
	}
	return f.Next(ctx, pixels)
}

func (f *files) Close() (err error) {
	if f.pass != nil {
		err = f.pass.Close()
	}
	return errors.Join(err, f.whole.Close(), os.RemoveAll(f.folder))
}
