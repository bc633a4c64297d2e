package preprocesstest

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// A Frame is one frame of a [Batch].
type Frame struct {
	// Values is nil for an absent frame.
	Values []int64

	// Chunk is nil for a plain frame.
	Chunk []byte

	// ByteOffsets stores a frame that has no Chunk as a CBF file does.
	ByteOffsets bool

	// BadBlocks lists the damaged blocks in rising order, each as 1 + its number.
	BadBlocks []uint32

	// Gap is the number of unused bytes before the frame in the data buffer.
	Gap int
}

// A Batch is the input of a launch, from which its right result follows.
type Batch struct {
	Rule
	Pixels int // in one frame
	Frames []Frame
}

// GoString keeps the report of a failed property short.
func (b *Batch) GoString() string {
	return fmt.Sprintf("%d frames of %d %v pixels, limit %d, mask %t, mask negative %t, underload %d",
		len(b.Frames), b.Pixels, b.Type, b.Limit, b.Masked != nil, b.MaskNegative, b.Underload)
}

func (b *Batch) stride() int {
	return (b.Pixels + 63) / 64 * 64
}

// unwritten fills the output beforehand.
const unwritten = 0x5a5a5a5a

// Launch returns new parameters and buffers for the batch. The data ends with the last frame, the
// mask is present even if it masks nothing, and the scratch buffer is nil.
func (b *Batch) Launch() (*preprocess.Params, [][]byte) {
	index := new(preprocess.Index)
	index.Reset(len(b.Frames), b.Pixels, b.Type.Bytes)
	var data []byte
	for i, frame := range b.Frames {
		data = append(data, slices.Repeat([]byte{0xff}, frame.Gap)...)
		switch {
		case frame.Chunk != nil:
			if err := index.SetChunk(i, len(data), frame.Chunk); err != nil {
				panic(err)
			}
			data = append(data, frame.Chunk...)
		case frame.ByteOffsets:
			stored := ByteOffsets(frame.Values)
			arrival := preprocess.ArriveAsOffsets(make([]byte, len(stored)), b.Pixels)
			arrival.Add(stored)
			if err := index.SetByteOffsets(i, len(data), &arrival); err != nil {
				panic(err)
			}
			data = append(data, stored...)
		case frame.Values != nil:
			data = append(data, make([]byte, -len(data)&(b.Type.Bytes-1))...)
			index.SetPlain(i, len(data))
			data = append(data, b.Type.Store(frame.Values)...)
		}
	}
	params := &preprocess.Params{
		Index: index, Stride: b.stride(), Signed: b.Type.Signed, Limit: b.Limit, MaskNegative: b.MaskNegative, Underload: b.Underload,
	}
	return params, [][]byte{
		preprocess.BufferData:    slices.Clip(data),
		preprocess.BufferIndex:   index.Bytes(),
		preprocess.BufferMask:    PackMask(b.Masked, b.Pixels),
		preprocess.BufferPixels:  kernels.AsBytes(slices.Repeat([]int32{unwritten}, len(b.Frames)*b.stride())),
		preprocess.BufferRecords: kernels.AsBytes(make([]preprocess.Record, len(b.Frames))),
		preprocess.BufferScratch: nil,
	}
}

// Check compares the buffers after a launch with the reference, and describes the first difference.
// It skips the pixels if that buffer is empty. Of a damaged frame it asks only that the record
// names one of the bad blocks.
func (b *Batch) Check(buffers [][]byte) error {
	records := kernels.View[preprocess.Record](buffers[preprocess.BufferRecords])
	pixels := kernels.View[int32](buffers[preprocess.BufferPixels])
	for i, frame := range b.Frames {
		var got []int32
		if len(pixels) > 0 {
			got = pixels[i*b.stride():][:b.Pixels]
		}
		if err := b.checkFrame(frame, got, records[i]); err != nil {
			return fmt.Errorf("frame %d of %#v: %w", i, b, err)
		}
	}
	return nil
}

func (b *Batch) checkFrame(frame Frame, pixels []int32, record preprocess.Record) error {
	if len(frame.BadBlocks) > 0 {
		if !slices.Contains(frame.BadBlocks, record.BadBlock) {
			return fmt.Errorf("BadBlock is %d, want one of %v", record.BadBlock, frame.BadBlocks)
		}
		return nil
	}
	wantPixels, wantRecord := b.Apply(frame.Values)
	if frame.Values == nil {
		wantPixels = slices.Repeat([]int32{preprocess.Bad}, b.Pixels)
	}
	if record.BadBlock != 0 {
		return fmt.Errorf("block %d is sound, but was refused", record.BadBlock-1)
	}
	for i, got := range pixels {
		if got != wantPixels[i] {
			return fmt.Errorf("pixel %d is %d, want %d", i, got, wantPixels[i])
		}
	}
	if record != wantRecord {
		return fmt.Errorf("the record is %+v, want %+v", record, wantRecord)
	}
	return nil
}
