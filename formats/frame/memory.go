package frame

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// A Format is the shape and type of frames in memory, and what is known of them.
type Format struct {
	Width, Height int
	Sample        messages.Sample

	// Compressed says that each frame is a bitshuffle-LZ4 chunk, as HDF5 filter 32008 stores it.
	// Otherwise it is little-endian pixels.
	Compressed bool

	Series Series
}

// Batch announces frames that Baton copies into its own pinned buffer. They are numbered from first.
// It keeps the slices, which must not change until the batch is done.
func (f *Format) Batch(first int, frames ...[]byte) *messages.Batch {
	spans, size := make([]Span, len(frames)), 0
	for i, frame := range frames {
		spans[i] = Span{Offset: size, Length: len(frame)}
		size += (len(frame) + 15) &^ 15
	}
	batch := f.announce(first, size, spans)
	locate := batch.Fill
	batch.Fill = func(buffer []byte) []error {
		for i, frame := range frames {
			copy(buffer[spans[i].Offset:], frame)
		}
		return locate(buffer)
	}
	return batch
}

// A Span is where a frame lies in a buffer.
type Span struct{ Offset, Length int }

// in returns nil if the span is not within the buffer.
func (s Span) in(buffer []byte) []byte {
	if s.Offset < 0 || s.Length < 0 || s.Length > len(buffer)-s.Offset {
		return nil
	}
	return buffer[s.Offset:][:s.Length]
}

// BatchInPlace announces frames that lie in the caller's buffer, with no copy. The buffer is the
// caller's again when the batch's Done is called. Pin it for uploads at the speed of the bus.
func (f *Format) BatchInPlace(first int, buffer []byte, spans ...Span) *messages.Batch {
	batch := f.announce(first, len(buffer), spans)
	batch.Data = buffer
	return batch
}

// BatchOnDevice announces uncompressed frames that lie one after another in the caller's memory on a
// GPU, with no copy. That memory is the caller's again when the batch's Done is called.
func (f *Format) BatchOnDevice(first, frames int, buffer messages.DeviceBuffer) *messages.Batch {
	size, spans := f.Width*f.Height*f.Sample.Bytes(), make([]Span, max(frames, 0))
	batch := f.announce(first, len(spans)*size, spans)
	batch.OnDevice, batch.Fill = &buffer, nil
	if f.Compressed {
		batch.Err = errors.New("compressed frames must be on the host, where their blocks are located")
	}
	if batch.Err == nil {
		index := &batch.Image.Meta.(*Meta).Index
		index.Reset(frames, f.Width*f.Height, f.Sample.Bytes())
		for i := range frames {
			index.SetPlain(i, i*size)
		}
	}
	return batch
}

func (f *Format) announce(first, size int, spans []Span) *messages.Batch {
	meta := &Meta{Series: &f.Series}
	batch := &messages.Batch{First: first, Image: messages.Image{
		Sample: f.Sample, Channels: 1, Width: f.Width, Height: f.Height, Frames: len(spans), Packed: int64(max(size, 1)), Meta: meta,
	}}
	switch {
	case f.Width < 1 || f.Height < 1 || f.Width > MaxPixels/f.Height:
		batch.Err = fmt.Errorf("a frame of %d rows and %d columns is not between 1 and %d pixels", f.Height, f.Width, MaxPixels)
	case len(spans) < 1 || len(spans) > MaxBatchFrames || size > MaxBatchBytes:
		batch.Err = fmt.Errorf("a batch has 1 to %d frames in at most %d bytes, not %d in %d", MaxBatchFrames, MaxBatchBytes, len(spans), size)
	}
	batch.Fill = func(buffer []byte) []error {
		faults := make([]error, len(spans))
		index := spareIndexes.Get().(*preprocess.Index)
		index.Reset(len(spans), f.Width*f.Height, f.Sample.Bytes())
		for i, span := range spans {
			if err := f.locate(index, i, buffer, span); err != nil {
				faults[i] = &Remains{Err: fmt.Errorf("%w: %w", messages.ErrDamaged, err), Bytes: bytes.Clone(span.in(buffer)), Chunk: f.Compressed}
			}
		}
		if meta.takes(*index) {
			index.Words = nil
		}
		spareIndexes.Put(index)
		return faults
	}
	return batch
}

func (f *Format) locate(index *preprocess.Index, frame int, buffer []byte, span Span) error {
	switch want := index.Pixels * index.PixelBytes; {
	case span.in(buffer) == nil:
		return fmt.Errorf("%d bytes at %d lie outside the buffer of %d", span.Length, span.Offset, len(buffer))
	case f.Compressed:
		return index.SetChunk(frame, span.Offset, span.in(buffer))
	case span.Length != want:
		return fmt.Errorf("the frame has %d bytes, and its shape needs %d", span.Length, want)
	case span.Offset%index.PixelBytes != 0:
		return fmt.Errorf("the frame starts at byte %d, inside a pixel", span.Offset)
	}
	index.SetPlain(frame, span.Offset)
	return nil
}

// BatchFrames returns how many frames make a batch of about so many pixels.
func (f *Format) BatchFrames(pixels int) int {
	return min(max(pixels/max(f.Width*f.Height, 1), 1), MaxBatchFrames)
}

// A Slice is a source of frames that are all in memory.
type Slice struct {
	Format
	Frames [][]byte

	next int
}

// Next implements formats.Source.
func (s *Slice) Next(_ context.Context, pixels int) (*messages.Batch, error) {
	first := s.next
	if first == len(s.Frames) {
		return nil, io.EOF
	}
	s.next = min(first+s.BatchFrames(pixels), len(s.Frames))
	return s.Batch(first, s.Frames[first:s.next]...), nil
}
