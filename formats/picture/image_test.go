package picture_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func TestImagesKeepTheirColoursThereAndBack(t *testing.T) {
	bounds, part, random := image.Rect(-3, 2, 9, 11), image.Rect(-1, 3, 6, 8), rand.New(rand.NewPCG(1, 2))
	paint := func(onto draw.Image, opaque bool) image.Image {
		for i := range bounds.Dx() * bounds.Dy() {
			c := color.NRGBA64{uint16(random.Uint32()), uint16(random.Uint32()), uint16(random.Uint32()), uint16(random.Uint32())}
			if opaque {
				c.A = math.MaxUint16
			}
			onto.Set(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx(), c)
		}
		return onto
	}
	video := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420)
	for _, plane := range [][]byte{video.Y, video.Cb, video.Cr} {
		copy(plane, noise(len(plane), 1, 1, messages.Uint8).Pixels)
	}
	for _, c := range []struct {
		from image.Image
		want string
	}{
		{paint(image.NewGray(bounds), true), "1 uint8"},
		{paint(image.NewGray16(bounds), true), "1 uint16"},
		{paint(image.NewRGBA(bounds), true), "3 uint8"},
		{paint(image.NewRGBA(bounds), false), "4 uint8"},
		{paint(image.NewRGBA64(bounds), true), "3 uint16"},
		{paint(image.NewRGBA64(bounds), false), "4 uint16"},
		{paint(image.NewNRGBA(bounds), true), "4 uint8"},
		{paint(image.NewNRGBA64(bounds), false), "4 uint16"},
		{paint(image.NewCMYK(bounds), true), "3 uint8"},
		{paint(image.NewAlpha16(bounds), false), "4 uint16"},
		{paint(image.NewPaletted(bounds, palette.Plan9), true), "3 uint8"},
		{paint(image.NewPaletted(bounds, color.Palette{color.Black, color.White, color.Transparent}), false), "2 uint8"},
		{video, "3 uint8"},
	} {
		p := picture.FromImage(c.from.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(part))
		if p.Image.String() != "7x5x"+c.want {
			t.Fatalf("%T gave %v, want %s", c.from, p.Image, c.want)
		}
		back, tolerance := must(p.ToImage()), uint32(1)
		if p.Image.Sample == messages.Uint8 {
			tolerance = 2 * 257
		}
		for i := range part.Dx() * part.Dy() {
			x, y := i%part.Dx(), i/part.Dx()
			got, want := back.At(x, y), c.from.At(part.Min.X+x, part.Min.Y+y)
			if !slices.EqualFunc(rgba(got), rgba(want), func(a, b uint32) bool { return max(a, b)-min(a, b) <= tolerance }) {
				t.Fatalf("%T: pixel %d,%d is %v, want %v", c.from, x, y, got, want)
			}
		}
	}
}

func rgba(c color.Color) []uint32 {
	r, g, b, a := c.RGBA()
	return []uint32{r, g, b, a}
}

func TestFloatsRunFromBlackToWhite(t *testing.T) {
	p := noise(5, 1, 1, messages.Float32)
	p.Pixels = kernels.AsBytes([]float32{-1, float32(math.NaN()), 0.25, 1, 7})
	if got := fmt.Sprintf("%x", must(p.ToImage()).(*image.Gray16).Pix); got != "000000004000ffffffff" {
		t.Errorf("got %s", got)
	}
}

func TestABatchHoldsThePicturesRegion(t *testing.T) {
	p := tileOf(noise(30, 20, 3, messages.Uint16), image.Rect(4, 5, 25, 18))
	batch := p.Batch()
	if batch.Image.String() != "21x13x3 uint16" || !bytes.Equal(must(fill(t.Context(), batch)), p.Pixels) {
		t.Errorf("got %v, or other pixels", batch.Image)
	}
	checkRegions(t, batch.Image, p.Pixels, batch.FillRegion)
	p.Pixels = p.Pixels[1:]
	if _, err := p.ToImage(); err == nil || p.Batch().Err == nil || p.Encode(t.Context(), io.Discard, picture.Options{Format: picture.NPY}) == nil {
		t.Error("too few pixels were taken")
	}
}
