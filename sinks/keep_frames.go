package sinks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/sinks/internal/kept"
)

// read describes a result's frame, and gives it its chunk if that is to be written.
func (k *Keeper) read(result *baton.Result, f *kept.Frame) error {
	meta, lent := metaOf(result), result.Outputs[k.lent]
	if meta == nil && result.Err == nil {
		return errors.New("its source gives no detector frames")
	}
	if k.describe(f, result, result.Input); meta != nil {
		f.Shot = shotOf(result, meta.Shots)
	}
	switch sum := result.Reduced > 0 && result.Err == nil; {
	case sum:
		if f.Sample != messages.Float32 {
			f.Sample = messages.Int32
		}
		if f.Series = k.described[f.Origin.Channel].ofSum; f.Why == "" || result.Batch == nil {
			return nil
		}
		if lent.Bytes == nil || lent.Image.Sample != f.Sample || len(lent.Bytes) != 4*f.Width*f.Height {
			return errors.New("a sum needs the keeper's StreamOptions, and a preprocessed picture")
		}
		f.Chunk = k.reader.encode(lent.Bytes, f.Sample)
	case result.Batch == nil || f.Why == "":
	case lent.Bytes != nil:
		f.Chunk = k.reader.chunkOf(meta, result.Index, lent.Bytes, f.Sample)
	default:
		if err := k.reader.readAgain(f, result.Batch, result.Frame-result.Batch.First, result.Err); result.Err == nil {
			return err
		}
	}
	return nil
}

// addUnsummed keeps the frames of a sum that failed, each as it came.
func (k *Keeper) addUnsummed(result *baton.Result, sum *kept.Frame) error {
	parts := result.Batch.Parts
	if parts == nil {
		parts = []*messages.Batch{result.Batch}
	}
	result.Stored.Why = ""
	for _, part := range parts {
		for i := range max(part.Image.Frames, 1) {
			f := &kept.Frame{Frame: sum.Frame, Stored: &baton.Stored{Why: baton.KeptAsUnjudged}, Unsummed: true}
			f.Number, f.Summed = part.First+i, 0
			k.describe(f, result, part.Image)
			if meta, ok := part.Image.Meta.(*frame.Meta); ok && i < len(meta.Shots) {
				f.Shot = &meta.Shots[i]
			}
			own := k.reader.readAgain(f, part, i, nil)
			if own == nil {
				own = damageOf(f)
			}
			if f.Damaged = errors.Is(own, messages.ErrDamaged); own == nil {
				own = errors.New("its sum failed: " + sum.Cause)
			}
			status, cause := StatusOf(own)
			f.Status, f.Cause = string(status), cause
			if err := k.files.Add(f); err != nil {
				return err
			}
			result.Stored.Why, result.Stored.Bytes = cmp.Or(result.Stored.Why, f.Why), result.Stored.Bytes+f.Bytes
		}
	}
	// The master of the sums lists this one as missing.
	sum.Stored = &baton.Stored{}
	k.describe(sum, result, result.Input)
	return k.files.Add(sum)
}

// damageOf decodes a frame's chunk, since a sum does not say which of its frames could not be decoded.
func damageOf(f *kept.Frame) error {
	pixels := make([]byte, f.Width*f.Height*f.Sample.Bytes())
	if err := bitshuffle.Decode(pixels, f.Chunk, f.Sample.Bytes(), bitshuffle.LZ4, 0); err != nil {
		return fmt.Errorf("%w: %w", messages.ErrDamaged, err)
	}
	return nil
}

// A description is how frames are treated whose source says one thing of them.
type description struct {
	said          frame.Series
	width, height int
	sample        messages.Sample
	own, ofSum    *frame.Series
}

// describe gives a frame its format and origin. The frames are a result's input, or a part of that.
func (k *Keeper) describe(f *kept.Frame, result *baton.Result, frames messages.Image) {
	meta, _ := frames.Meta.(*frame.Meta)
	if meta == nil || meta.Series == nil {
		return
	}
	d := k.described[meta.Series.Channel]
	if d.own == nil || d.sample != frames.Sample || d.said != *meta.Series || d.width != frames.Width || d.height != frames.Height {
		d = description{said: *meta.Series, width: frames.Width, height: frames.Height, sample: frames.Sample, own: meta.Series}
		if k.options.DescribeResult != nil && frames.Width > 0 {
			asked := result.Detach()
			asked.Input = frames
			if own, err := k.options.DescribeResult(asked); err == nil && own != nil { // or else the frames have failed for that
				d.own = own
			}
		}
		d.ofSum = seriesOfSum(*d.own, frames.Sample)
		k.described[meta.Series.Channel] = d
	}
	s := d.own
	f.Format = kept.Format{Series: s, Width: frames.Width, Height: frames.Height, Sample: frames.Sample}
	f.Origin = nexus.Origin{
		Series: s.Name, Channel: s.Channel, File: cmp.Or(meta.File, s.Name), Width: frames.Width, Height: frames.Height,
		Geometry: s.Geometry, MaskFrom: s.MaskFrom, Limit: s.Limit, LimitFrom: s.LimitFrom,
	}
}

// seriesOfSum gives the limits of preprocessed pixels.
func seriesOfSum(series frame.Series, stored messages.Sample) *frame.Series {
	if stored == messages.Float32 {
		series.Limit, series.StrictLimit, series.Underload, series.MaskNegative = 0, false, 0, false
	} else if series.Limit, series.StrictLimit = preprocess.Saturated, true; series.Underload != 0 || series.Dummy.Set {
		series.Underload = preprocess.Bad + 1
	}
	series.Dummy = frame.Dummy{}
	return &series
}

// A frameReader makes chunks, each of which is valid until the next.
type frameReader struct {
	chunk, pixels []byte

	// The batch that was last read again filled this buffer.
	batch  *messages.Batch
	buffer []byte
	faults []error
}

func (r *frameReader) encode(pixels []byte, sample messages.Sample) []byte {
	r.chunk = bitshuffle.AppendEncoded(r.chunk[:0], pixels, sample.Bytes(), bitshuffle.LZ4, 0)
	return r.chunk
}

// chunkOf returns a frame of a filled batch: as it came, if that was bitshuffle-LZ4.
func (r *frameReader) chunkOf(meta *frame.Meta, position int, buffer []byte, sample messages.Sample) []byte {
	index := meta.CurrentIndex()
	if position >= index.Count {
		return nil
	}
	stored := index.Stored(position, buffer)
	switch index.Frames()[position].Encoding {
	case preprocess.Plain:
		return r.encode(stored, sample)
	case preprocess.ByteOffsets:
		r.pixels = index.Unpack(r.pixels, position, buffer)
		return r.encode(r.pixels, sample)
	}
	return stored
}

// readAgain gets from its source a frame that has no loan, as one with a fault has not. It returns
// the source's own fault, or else the one given.
func (r *frameReader) readAgain(f *kept.Frame, batch *messages.Batch, position int, fault error) error {
	meta, _ := batch.Image.Meta.(*frame.Meta)
	fault = cmp.Or(batch.Err, fault) // a worker's has no remains
	if f.Series != nil && (batch.Data != nil || batch.Filler() != nil) && batch.Image.Packed > 0 {
		if buffer, faults := r.fill(batch); position < len(faults) && faults[position] != nil {
			fault = faults[position]
		} else {
			f.Chunk = r.chunkOf(meta, position, buffer, f.Sample)
		}
	}
	if remains, ok := errors.AsType[*frame.Remains](fault); ok && f.Chunk == nil {
		if f.Remains = remains; remains.Chunk && len(remains.Bytes) > 0 {
			f.Chunk = remains.Bytes
		}
	}
	if f.Damaged = errors.Is(fault, messages.ErrDamaged); f.Chunk == nil && fault == nil {
		return errors.New("its source cannot give it again on the host")
	}
	return fault
}

func (r *frameReader) fill(batch *messages.Batch) ([]byte, []error) {
	if batch != r.batch {
		size := int(batch.Image.Packed)
		r.batch, r.buffer, r.faults = batch, slices.Grow(r.buffer[:0], size)[:size], nil
		if copy(r.buffer, batch.Data); batch.Filler() != nil {
			r.faults = batch.Filler()(context.Background(), r.buffer)
		}
	}
	return r.buffer, r.faults
}
