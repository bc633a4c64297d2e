package raw

import (
	"slices"
	"testing"
)

func TestADeadPixelTakesTheMeanOfItsColour(t *testing.T) {
	pattern := Pattern{Width: 2, Height: 2, Colours: [MaxPattern][MaxPattern]uint8{{Red, Green}, {Green, Blue}}}
	pixels := []uint16{
		0, 900, 10,
		900, 500, 900,
		20, 900, 60,
	}
	want := append([]uint16{30}, pixels[1:]...)
	if fillDeadPixels(pixels, 3, &pattern); !slices.Equal(pixels, want) {
		t.Errorf("got %v, want %v", pixels, want)
	}
}
