package detector

import (
	"errors"
	"hash/crc32"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// Checksum measures the [CRC32] of each frame. It runs on the CPU, so the frames come to the host.
type Checksum struct{}

// CRC32 is zlib's CRC-32 of a frame's little-endian pixels.
type CRC32 uint32

// Traits implements a module's optional method.
func (Checksum) Traits() modules.Traits { return modules.Traits{Reusable: true} }

// Output implements [modules.Module].
func (Checksum) Output(inputs []modules.Image) (modules.Image, error) {
	if len(inputs) != 1 || inputs[0].Packed > 0 {
		return modules.Image{}, errors.New("takes one input of pixels, such as that of preprocess")
	}
	return modules.Image{}, nil
}

// Plan implements [modules.Module].
func (Checksum) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	sums := step.Result(4*int64(in.Frames), func(data []byte) modules.Reading {
		values := make([]any, in.Frames)
		for i, sum := range kernels.View[CRC32](data) {
			values[i] = sum
		}
		return modules.Reading{Values: values}
	})
	step.Launch(checksumKernel, in.Image, in, sums)
	return nil
}

var checksumKernel = &kernels.Kernel{Name: "checksum", Go: func(call kernels.Call) error {
	in, sums := call.Params.(modules.Image), kernels.View[uint32](call.Buffers[1])
	call.Parallel(in.Frames, func(from, to int) {
		for i := from; i < to; i++ {
			sums[i] = crc32.ChecksumIEEE(call.Buffers[0][int64(i)*in.FrameStride():][:in.FrameBytes()])
		}
	})
	return nil
}}
