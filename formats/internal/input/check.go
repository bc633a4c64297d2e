package input

import (
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
)

// CheckMask refuses a mask that does not fit the frames of a file.
func CheckMask(mask *frame.Mask, from, file string, width, height int) error {
	columns, rows := mask.Size()
	if columns == width && rows == height {
		return nil
	}
	var hint string
	if columns == height && rows == width {
		hint = "; is it transposed?"
	}
	return fmt.Errorf("%s has the shape (%d, %d), but the frames of %s have (%d, %d)%s",
		strings.TrimSpace("the mask "+from), rows, columns, file, height, width, hint)
}

// SampleOf returns the type of a stored pixel, or refuses one that cannot be processed.
func SampleOf(bytes int, signed, float bool) (messages.Sample, error) {
	for sample := messages.Uint8; sample <= messages.Int32; sample++ {
		if !float && bytes == sample.Bytes() && signed == sample.Signed() {
			return sample, nil
		}
	}
	kind := "uint"
	if float {
		kind = "float"
	} else if signed {
		kind = "int"
	}
	return 0, fmt.Errorf("the pixels are %s%d, and only integers of 8, 16 or 32 bits can be processed", kind, 8*bytes)
}
