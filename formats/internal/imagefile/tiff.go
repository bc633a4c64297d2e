package imagefile

import (
	"cmp"
	goimage "image"
	"io"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/tiff"
)

func (image *Image) parseTIFF(content io.ReaderAt, head []byte, page Page) error {
	d := tiff.ReadDirectory(content, head, page.Offset)
	image.TIFF, image.next, image.texts = true, d.Next, d.Texts()
	image.Series.MaskNegative = image.readPilatus(d.Text(tiff.TagDescription)).dectris() || slices.ContainsFunc(image.texts, input.HeaderMarksGapsNegative)
	if image.first == nil {
		image.first = &firstPage{maskNegative: image.Series.MaskNegative}
	}
	image.Series.MaskNegative = image.Series.MaskNegative || image.first.maskNegative
	width, height := d.Number(tiff.TagWidth, 0), d.Number(tiff.TagHeight, 0)
	if err := cmp.Or(d.Err, image.setShape(width, height)); err != nil {
		return err
	}
	if channels := d.Number(tiff.TagChannels, 1); channels != 1 {
		return input.Limitation("it is an RGB or other TIFF picture of %d channels, and only one count a pixel can be processed", channels)
	}
	grid, err := d.Grid(image.Width, image.Height, 1, 1, 8, 16, 32, 64)
	if err != nil {
		return err
	}
	if image.Element = grid.Element; image.Float || image.Shot.Exposure == 0 {
		k := image.allKeys() // fabio and areaDetector write headers as text
		image.takeExposure(k)
		image.setFloatDummy(cmp.Or(input.SAXSDummy(k["dummy"], k["ddummy"]), input.ExactDummy(strings.TrimSpace(d.Text(tiff.TagNoData)))))
	}
	layout, err := d.Layout(grid, tiff.FrameCodecs)
	if err != nil {
		return err
	}
	if page.Offset == 0 {
		if stack := d.ImageJStack(layout); stack != nil {
			image.count, image.next = stack.Count, 0
			if layout, err = stack.Layout(page.Index); err != nil {
				return err
			}
		}
	}
	image.end = layout.End()
	image.decode = func(dst []byte, content io.ReaderAt) error {
		return layout.Read(dst, content, goimage.Rect(0, 0, image.Width, image.Height), nil)
	}
	return nil
}
