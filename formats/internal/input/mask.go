package input

import (
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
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
