package viewer_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/internal/stills"
)

func TestBinKeepsTheGreatestOfEachSquare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		size, bin := image.Pt(1+random.IntN(40), 1+random.IntN(40)), 1+random.IntN(1+random.IntN(45))
		pixels := make([]int32, size.X*size.Y)
		for i := range pixels {
			pixels[i] = []int32{math.MinInt32, -random.Int32(), int32(random.Uint32())}[random.IntN(3)]
		}
		left, top := random.IntN(size.X), random.IntN(size.Y)
		window := image.Rect(left, top, left+1+random.IntN(size.X-left), top+1+random.IntN(size.Y-top))
		wantSize := image.Pt((window.Dx()-1)/bin+1, (window.Dy()-1)/bin+1)
		want, before := slices.Repeat([]int32{math.MinInt32}, wantSize.X*wantSize.Y), slices.Clone(pixels)
		for y := range window.Dy() {
			for x := range window.Dx() {
				at := y/bin*wantSize.X + x/bin
				want[at] = max(want[at], pixels[(top+y)*size.X+left+x])
			}
		}
		if got, gotSize := viewer.Bin(pixels, size, window, bin); gotSize != wantSize || !slices.Equal(got, want) || !slices.Equal(pixels, before) {
			t.Fatalf("%v of %v by %d is %v: %v, want %v: %v", window, size, bin, gotSize, got, wantSize, want)
		}
	}
}

func TestBinTakesAnyWindowAndBin(t *testing.T) {
	pixels, size := []int32{1, 2, 3, 6, 5, 4}, image.Pt(3, 2)
	for _, c := range []struct {
		window image.Rectangle
		bin    int
		want   []int32
	}{
		{image.Rect(1, -5, 9, 9), math.MaxInt, []int32{5}},
		{image.Rect(0, 0, 3, 1), 0, []int32{1, 2, 3}},
		{image.Rect(3, 0, 9, 9), 2, nil},
	} {
		if got, gotSize := viewer.Bin(pixels, size, c.window, c.bin); !slices.Equal(got, c.want) || gotSize.X*gotSize.Y != len(got) {
			t.Errorf("%v by %d is %v: %v, want %v", c.window, c.bin, gotSize, got, c.want)
		}
	}
}

func BenchmarkBin(b *testing.B) {
	size, random := image.Pt(4148, 4362), rand.New(rand.NewPCG(1, 2))
	pixels := make([]int32, size.X*size.Y)
	for i := range pixels {
		pixels[i] = random.Int32N(8)
	}
	for _, bin := range []int{2, 4, 5, 8, 16} {
		b.Run(fmt.Sprint(bin), func(b *testing.B) {
			for b.Loop() {
				viewer.Bin(pixels, size, image.Rectangle{Max: size}, bin)
			}
		})
	}
}

func TestAPixelHasItsStateAndValue(t *testing.T) {
	pixels, size := []int32{-3, math.MinInt32, math.MaxInt32, 0}, image.Pt(2, 2)
	for at, want := range map[image.Point]string{
		{0, 0}: `{"state":"valid","value":-3}`, {1, 0}: `{"state":"bad"}`, {2, 0}: `{"state":"bad"}`,
		{0, 1}: `{"state":"saturated"}`, {1, 1}: `{"state":"valid","value":0}`,
	} {
		if got := marshalled(t, viewer.PixelAt(viewer.Image{Pixels: pixels, Size: size}, at, nil)); got != want {
			t.Errorf("%v is %s, want %s", at, got, want)
		}
	}
}

func TestAPixelHasTheResolutionOfItsCentre(t *testing.T) {
	pixels, size := make([]int32, 1002*1002), image.Pt(1002, 1002)
	for _, swing := range []float64{0, 25} {
		setup := stills.Square(1001, 1e-4, 0.08, 1.3, swing)
		for _, at := range []image.Point{{0, 0}, {1000, 17}, {501, 500}, {333, 1000}} {
			want := spacingOnSquare(float64(at.X)-500, float64(at.Y)-500, 800, 1.3, swing)
			if got := viewer.PixelAt(viewer.Image{Pixels: pixels, Size: size}, at, setup).Resolution; !(math.Abs(got/want-1) < 1e-9) {
				t.Errorf("swung by %g, %v is at %g, want %g", swing, at, got, want)
			}
		}
	}
	setup := stills.Square(1001, 1e-4, 0.08, 1.3, 0)
	setup.Panels[0].Origin.X += 1e-17
	for _, at := range []image.Point{{500, 500}, {1001, 3}} {
		if got := viewer.PixelAt(viewer.Image{Pixels: pixels, Size: size}, at, setup).Resolution; got != 0 {
			t.Errorf("%v, at the beam or on no panel, is at %g", at, got)
		}
	}
}
