package frames

import (
	"cmp"
	"context"

	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// batchCells is the most cells of cakes in a batch, unless one frame has more.
const batchCells = 1 << 20

// fewCakes asks for smaller batches while the settings have a cake, which may be far larger than its frame.
func fewCakes(source formats.Source, live *settings.Live) formats.Source {
	framePixels := 1
	return sourceFunc(func(ctx context.Context, pixels int) (*messages.Batch, error) {
		if profile, _ := find[detector.Profile](live.Current().Graph); profile.Cake > 0 {
			pixels = min(pixels, framePixels*max(batchCells/(profile.Cake*cmp.Or(profile.Bins, 1000)), 1))
		}
		batch, err := source.Next(ctx, pixels)
		if err == nil && batch.Err == nil {
			framePixels = batch.Image.Width * batch.Image.Height
		}
		return batch, err
	})
}
