package report

import (
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
)

const maxHotPixels = 100

type hotView struct {
	Series string // if there is more than one
	Pixels []summary.HotPixel
	More   int // pixels that are not listed
}

// hotPixels lists those of the latest series that can tell, and is nil if none can.
func hotPixels(all []summary.Series) *hotView {
	for _, s := range slices.Backward(all) {
		if s.HotPixels == nil {
			continue
		}
		listed := min(len(s.HotPixels), maxHotPixels)
		view := &hotView{Pixels: s.HotPixels[:listed], More: len(s.HotPixels) - listed}
		if len(all) > 1 {
			view.Series = nameOf(&s)
		}
		return view
	}
	return nil
}
