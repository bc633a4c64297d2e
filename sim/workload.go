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
	graph  []modules.Module
	others []string // the names of its further sources
	batch  func(sequence int, flaw string) *messages.Batch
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
	var w workload
	nameOf := func(position, before int) string {
		if position <= 0 || position > before {
			return modules.Source
		}
		return j.nameOf(position)
	}
	for i, n := range j.Nodes {
		linked := modules.Node{Module: n.Module(), Name: j.nameOf(i + 1)}
		for _, input := range n.Inputs {
			linked.Inputs = append(linked.Inputs, nameOf(input, i))
		}
		if n.Takes != "" && n.Inputs != nil {
			linked.Inputs[0] += "." + n.Takes
		}
		if n.When > 0 {
			linked.When = nameOf(n.When, i) + ".odd"
		}
		if n.Blend {
			linked.Blend = toy.Blend{}
		}
		if w.graph = append(w.graph, linked); n.Name == toy.Other {
			w.others = append(w.others, linked.Name)
		}
	}
	w.batch = func(sequence int, flaw string) *messages.Batch {
		batch := j.toyBatch(sequence, flaw)
		batch.Others = map[string]*messages.Batch{}
		for _, name := range w.others {
			batch.Others[name] = j.toyBatch(sequence+100, "")
		}
		return batch
	}
	return w
}

func (j *job) nameOf(position int) string {
	return fmt.Sprint(j.Nodes[position-1].Name, position)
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
