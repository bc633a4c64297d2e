package sim

import (
	"cmp"
	"fmt"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sim/internal/toy"
)

const (
	presetDetector = "detector"
	presetPhoto    = "photo"
	presetSubject  = "subject"

	defaultSide = 16
)

// What can be wrong with a batch.
const (
	flawMissing    = "missing"    // the source has no data for it
	flawUnreadable = "unreadable" // its first frame cannot be read
	flawRejected   = "rejected"   // a GPU cannot decode it
	flawDamaged    = "damaged"    // nothing can
	flawPanic      = "panic"      // the source panics while it fills it
)

// A workload is a job's graph, and the maker of its batches. A batch's content depends only on its
// name, sequence number and image, as the cache assumes.
type workload struct {
	graph []modules.Module
	batch func(sequence int, flaw string) *messages.Batch
}

func (t *trial) workloadOf(j *job) workload {
	switch j.Preset {
	case presetDetector:
		return detectorWorkload(j)
	case presetPhoto:
		return photoWorkload(j)
	case presetSubject:
		return t.subject.workload()
	}
	w := workload{batch: j.toyBatch}
	for i, n := range j.Nodes {
		linked := modules.Node{Module: n.Op, Name: fmt.Sprint(n.Name, i+1)}
		for _, input := range n.Inputs {
			name := modules.Source
			if input > 0 && input <= i {
				name = fmt.Sprint(j.Nodes[input-1].Name, input)
			}
			linked.Inputs = append(linked.Inputs, name)
		}
		if n.Blend {
			linked.Blend = toy.Blend{}
		}
		w.graph = append(w.graph, linked)
	}
	return w
}

func (j *job) size() (width, height, frames int) {
	return cmp.Or(j.Width, defaultSide), cmp.Or(j.Height, defaultSide), max(j.Frames, 1)
}

func (j *job) toyBatch(sequence int, flaw string) *messages.Batch {
	picture := toy.Picture(j.size())
	picture.Region = picture.Bounds()
	return &messages.Batch{Image: picture, Fill: func(buffer []byte) []error {
		words := kernels.View[int32](buffer)
		for i := range words {
			words[i] = int32(i*(2*sequence+7)+sequence) & 0xffff
		}
		if mark, ok := map[string]int32{flawRejected: toy.RejectedMark, flawDamaged: toy.DamagedMark}[flaw]; ok {
			words[0] = mark
		}
		return nil
	}}
}
