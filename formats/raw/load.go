package raw

import (
	"errors"
	"fmt"
	"hash/fnv"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/pixelbaton/baton/formats/internal/exifblock"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/libraw"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// Load unpacks one file into memory, as an editor wants it. The batch's Name and Sequence stay the
// same until the file changes. An error about the file names it, and wraps [messages.ErrMissing],
// [messages.ErrDamaged] or [errors.ErrUnsupported] where one of those is the cause.
func Load(path string) (*messages.Batch, error) {
	batch, err := open(path)
	if err != nil {
		return nil, err
	}
	defer batch.Done()
	batch.Data = make([]byte, batch.Image.Bytes())
	batch.Fill(batch.Data)
	batch.Fill, batch.Done = nil, nil
	return batch, nil
}

// open returns a batch whose samples stay in LibRaw's memory until it is done, so that they are
// copied only once, into a pinned buffer.
func open(path string) (*messages.Batch, error) {
	library, err := libraw.Load()
	if err != nil {
		return nil, err
	}
	batch, err := unpack(library, path)
	if err != nil {
		return nil, fault(path, err)
	}
	return batch, nil
}

// fault names the file, and the kind of an error.
func fault(path string, err error) error {
	var pathError *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w: no such file", path, messages.ErrMissing)
	case errors.Is(err, libraw.ErrCorrupt), errors.Is(err, libraw.ErrTruncated):
		return fmt.Errorf("%s: %w: %w", path, messages.ErrDamaged, err)
	case errors.As(err, &pathError):
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func unpack(library *libraw.Library, path string) (*messages.Batch, error) {
	batch, err := identify(path)
	if err != nil {
		return nil, err
	}
	file, err := library.Unpack(path)
	if err != nil {
		return nil, err
	}
	if err := attach(batch, path, file); err != nil {
		file.Close()
		return nil, err
	}
	return batch, nil
}

func attach(batch *messages.Batch, path string, file *libraw.File) error {
	samples, err := file.Samples()
	if err != nil {
		return err
	}
	meta, err := describe(file, samples)
	if err != nil {
		return err
	}
	if file.Mosaic() {
		if err := findHole(samples, meta); err != nil {
			return err
		}
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	meta.Facts = exifblock.Complete(meta.Facts, content)
	readCorrections(content, samples, meta)
	batch.Image = messages.Image{
		Sample: messages.Uint16, Channels: meta.Black.Channels, Space: messages.Raw,
		Width: samples.Width, Height: samples.Height, Region: image.Rect(0, 0, samples.Width, samples.Height),
		Frames: 1, Meta: meta,
	}
	fill := func(buffer []byte) []error {
		pixels := kernels.View[uint16](buffer)[:samples.Width*samples.Height*meta.Black.Channels]
		crop(pixels, samples, meta.Black.Channels)
		if file.Mosaic() && file.ZeroIsDead() {
			fillDeadPixels(pixels, samples.Width, &meta.Pattern)
		}
		return nil
	}
	input.Lend(batch, fill, file.Close)
	return nil
}

// identify names a file's present content. It also finds the faults that LibRaw would report
// vaguely, or hang on: a file that cannot be read, a folder, a pipe.
func identify(path string) (*messages.Batch, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("is a folder: name the files in it")
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() == 0:
		return nil, fmt.Errorf("%w: the file is empty", messages.ErrDamaged)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	name, err := filepath.Abs(path)
	return &messages.Batch{Name: name, Sequence: revision(info)}, err
}

// revision changes with every write, even one that restores the size and the modification time.
func revision(info fs.FileInfo) int64 {
	stat := info.Sys().(*syscall.Stat_t)
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, stat.Ino, stat.Size, stat.Mtim, stat.Ctim) // a hash takes every write
	return int64(hash.Sum64() >> 1)
}

// crop packs the active area. It takes several cores, as one copies more slowly than a GPU develops.
func crop(pixels []uint16, samples libraw.Samples, channels int) {
	bands := min(runtime.GOMAXPROCS(0), 16)
	var group sync.WaitGroup
	for i := range bands {
		group.Go(func() { cropRows(pixels, samples, channels, i*samples.Height/bands, (i+1)*samples.Height/bands) })
	}
	group.Wait()
}

// cropRows gives a monochrome sensor's one sample to all three channels.
func cropRows(pixels []uint16, samples libraw.Samples, channels, top, bottom int) {
	for y := top; y < bottom; y++ {
		from, to := samples.Row(y), pixels[y*samples.Width*channels:]
		if samples.Step == channels {
			copy(to, from)
			continue
		}
		for x := range samples.Width {
			for c := range channels {
				to[x*channels+c] = from[x*samples.Step+min(c, samples.Step-1)]
			}
		}
	}
}
