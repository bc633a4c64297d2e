package input

import (
	"fmt"

	"github.com/pixelbaton/baton/messages"
)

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
