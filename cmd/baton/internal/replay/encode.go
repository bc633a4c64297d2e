package replay

import (
	"slices"
	"sync"

	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/messages"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// encode reads the first frames of a batch and makes their messages, numbered from first.
func encode(series stream.Outgoing, batch *messages.Batch, first, count int) []cue {
	if batch.Done != nil {
		defer batch.Done()
	}
	errs := slices.Repeat([]error{batch.Err}, count)
	data := batch.Data
	if batch.Err == nil && data == nil {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		size := int(batch.Image.Bytes())
		*buffer = slices.Grow((*buffer)[:0], size)
		data = (*buffer)[:size]
	}
	if batch.Err == nil && batch.Fill != nil {
		copy(errs, batch.Fill(data))
	}
	cues := make([]cue, count)
	for i := range cues {
		cues[i] = cue{number: first + i, err: errs[i]}
		if errs[i] == nil {
			cues[i].message, cues[i].err = series.Image(first+i, batch.Image, data, i)
		}
	}
	return cues
}
