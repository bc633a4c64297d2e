package mask

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
)

// Write writes a mask as a .npy file of bytes, which are 1 where a pixel is masked.
func Write(w io.Writer, m *frame.Mask) error {
	const version, alignment = "\x01\x00", 64
	width, height := m.Size()
	header := fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d, %d), }", height, width)
	header += strings.Repeat(" ", alignment-1-(len(pixelfile.NPYMagic+version)+2+len(header))%alignment) + "\n"

	// The buffer keeps the first error for Flush.
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.Write(append(binary.LittleEndian.AppendUint16([]byte(pixelfile.NPYMagic+version), uint16(len(header))), header...))
	bits := m.Table().Bytes()
	for i := range width * height {
		_ = out.WriteByte(bits[i/8] >> (i % 8) & 1)
	}
	return out.Flush()
}
