package photo

import (
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/modules"
)

// Picture makes pixels that the module has encoded ready to be saved, with their profile, and with the
// facts of the pipeline's input if that is a raw photo.
func (e Encode) Picture(input, output modules.Image, pixels []byte) *picture.Picture {
	made := &picture.Picture{Image: output, Pixels: pixels, Linear: e.Linear, P3: e.Profile == P3}
	if camera := metaOf(input).Camera; camera != nil {
		made.Facts = camera.Facts
	}
	return made
}
