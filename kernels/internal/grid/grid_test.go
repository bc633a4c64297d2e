package grid

import (
	"image"
	"testing"

	"github.com/pixelbaton/baton/kernels"
)

func TestLaunchesShareTheirScratch(t *testing.T) {
	const launches = 100
	seen := map[*[1 << 10]byte]bool{}
	for range launches {
		Tiles(kernels.Call{Parallel: kernels.Serial}, image.Rect(0, 0, 8, 8), image.Pt(8, 8), func(scratch *[1 << 10]byte, _ image.Rectangle) { seen[scratch] = true })
	}
	// A pool may drop what it holds now and then.
	if len(seen) > launches/2 {
		t.Errorf("%d launches made %d scratches", launches, len(seen))
	}
}
