package mask

import (
	"bufio"
	"io"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/npy"
)

// Write writes a mask as a .npy file of bytes, which are 1 where a pixel is masked.
func Write(w io.Writer, m *frame.Mask) error {
	width, height := m.Size()

	// The buffer keeps the first error for Flush.
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(npy.EncodeHeader(input.Element{Bytes: 1}, []int{height, width}))
	bits := m.Table().Bytes()
	for i := range width * height {
		_ = out.WriteByte(bits[i/8] >> (i % 8) & 1)
	}
	return out.Flush()
}
