package mask

import (
	"fmt"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
)

// readNPY takes several planes for a detector's modules.
func readNPY(_ pixelfile.Limits, a *pixelfile.NPY) (*frame.Mask, error) {
	if a.Planes > frame.MaxPixels/(a.Width*a.Height) {
		return nil, fmt.Errorf("not usable: %s has the shape (%d, %d, %d), and a mask has 1 to %d pixels", a.Name, a.Planes, a.Height, a.Width, frame.MaxPixels)
	}
	bits := input.NewMaskBits(a.Width, a.Planes*a.Height)
	if err := a.Scan(func(first int, values []byte) { bits.Add(first, values, a.Bytes, input.NonZero(a.Bytes, a.Float)) }); err != nil {
		return nil, err
	}
	if a.Fortran {
		return byRows(bits.Mask(), a.Planes), nil
	}
	return bits.Mask(), nil
}

// byRows reorders a mask whose bits run through the modules, and then down the columns.
func byRows(mask *frame.Mask, modules int) *frame.Mask {
	width, height := mask.Size()
	from := mask.Table().Bytes()
	to := make([]byte, len(from))
	for i := range width * height {
		if from[i/8]>>(i%8)&1 != 0 {
			j := (i%modules*(height/modules)+i%height/modules)*width + i/height
			to[j/8] |= 1 << (j % 8)
		}
	}
	return frame.MaskOfBits(width, height, to)
}
