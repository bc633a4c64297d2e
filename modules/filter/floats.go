package filter

import (
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/convolve"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// standIn returns scratch in place of a picture of integers that a kernel takes as floats, and else that picture.
func standIn(step *modules.Step, picture modules.Buffer, sample string) modules.Buffer {
	floats := picture.Image
	if floats.Sample = messages.Float32; sample != floats.Sample.String() || picture.Sample == floats.Sample ||
		picture.Packed > 0 || picture.Bytes() == 0 || picture.Channels > plain.MaxChannels {
		return picture
	}
	return step.ScratchImage(floats)
}

// readAs returns an input, or its [standIn] with the same values.
func readAs(step *modules.Step, input modules.Buffer, sample string) modules.Buffer {
	read := standIn(step, input, sample)
	convert(step, input, read)
	return read
}

func convert(step *modules.Step, from, to modules.Buffer) {
	if from.Sample != to.Sample {
		convolve.Filter{First: []convolve.Tap{{Weight: 1}}}.Launch(step, from, to)
	}
}
