package filter

import "github.com/pixelbaton/baton/modules"

// A Sample is a type of one channel of a pixel.
type Sample interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | float32
}

// An Input is one frame of a module's input. Its places are those of the whole picture, whose edge
// is repeated. A module that tiles may read as far from its own pixels as its Overlap says.
type Input[T Sample] struct {
	samples []T
	window  window

	// left and width are the columns that are being computed.
	left, width int

	// padded holds the copies that Row has made for them.
	padded []T
}

// At returns channel c of a pixel.
func (in *Input[T]) At(x, y, c int) T {
	w := &in.window
	x, y = min(max(x-int(w.X), 0), int(w.Width)-1), min(max(y-int(w.Y), 0), int(w.Height)-1)
	return in.samples[(y*int(w.Width)+x)*int(w.Channels)+c]
}

// Channels returns the number of samples in a pixel.
func (in *Input[T]) Channels() int { return int(in.window.Channels) }

// Row returns the samples of row y in the columns that are being computed, and in margin more on
// each side. They are for reading, and last until the function that was given the Input returns.
func (in *Input[T]) Row(y, margin int) []T {
	w := &in.window
	width, channels := int(w.Width), int(w.Channels)
	y = min(max(y-int(w.Y), 0), int(w.Height)-1)
	row := in.samples[y*width*channels:][:width*channels]
	from, to := in.left-margin-int(w.X), in.left+in.width+margin-int(w.X)
	if from >= 0 && to <= width {
		return row[from*channels : to*channels : to*channels]
	}
	start := len(in.padded)
	for range min(to, 0) - from {
		in.padded = append(in.padded, row[:channels]...)
	}
	in.padded = append(in.padded, row[min(max(from, 0), width)*channels:max(min(to, width), 0)*channels]...)
	for range to - max(from, width) {
		in.padded = append(in.padded, row[len(row)-channels:]...)
	}
	return in.padded[start:len(in.padded):len(in.padded)]
}

// turnTo readies the input for a row of the output's columns, in one frame of a buffer.
func (in *Input[T]) turnTo(buffer []T, held, out window, frame int) {
	in.samples, in.window, in.padded = buffer[frame*int(held.Stride):], held, in.padded[:0]
	in.left, in.width = int(out.X), int(out.Width)
}

// A window is the part of a picture that a buffer holds. Stride is in samples, from frame to frame.
// It is 0 for a single frame, which so stands for every frame of a batch.
type window struct {
	X, Y, Width, Height, Channels int32
	Stride                        uint32
}

func windowOf(m modules.Image) window {
	r := m.Region
	w := window{X: int32(r.Min.X), Y: int32(r.Min.Y), Width: int32(r.Dx()), Height: int32(r.Dy()), Channels: int32(m.Channels)}
	if m.Frames > 1 {
		w.Stride = uint32(m.FrameStride() / int64(m.Sample.Bytes()))
	}
	return w
}

func (w window) rowSamples() int { return int(w.Width) * int(w.Channels) }
