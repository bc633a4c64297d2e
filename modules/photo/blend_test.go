package photo_test

import (
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// separable holds the formulas of the W3C's Compositing and Blending.
var separable = map[string]func(base, top float64) float64{
	"normal":   func(_, top float64) float64 { return top },
	"multiply": func(base, top float64) float64 { return base * top },
	"screen":   func(base, top float64) float64 { return 1 - (1-base)*(1-top) },
	"overlay": func(base, top float64) float64 {
		if base <= 0.5 {
			return 2 * base * top
		}
		return 1 - 2*(1-base)*(1-top)
	},
	"lighten": math.Max, "darken": math.Min,
	"add":        func(base, top float64) float64 { return base + top },
	"difference": func(base, top float64) float64 { return math.Abs(base - top) },
}

var blendModes = []string{"normal", "multiply", "screen", "overlay", "lighten", "darken", "add", "difference", "lightness", "colour"}

func blendRGB(mode string, base, top [3]float64, c int) float64 {
	switch mode {
	case "lightness":
		return base[c] * luminance(top) / luminance(base)
	case "colour":
		return top[c] * luminance(base) / luminance(top)
	}
	return separable[mode](base[c], top[c])
}

func blendLab(mode string, base, top [3]float64, c int) float64 {
	switch {
	case mode == "lightness" && c > 0, mode == "colour" && c == 0:
		return base[c]
	case separable[mode] == nil || c > 0:
		return top[c]
	}
	return 100 * separable[mode](base[0]/100, top[0]/100)
}

func TestBlendModes(t *testing.T) {
	in := coloured(messages.RGB, 33, 9, func(x, y, c int) float64 { return 0.05 + 0.9*noise(x, y, c) })
	module := photo.Tone{Grey: 0.15, Saturation: -0.3}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		top := run(t, driver, in, module)
		inLab, topLab := run(t, driver, in, asLab), run(t, driver, top, asLab)
		for _, mode := range blendModes {
			blend := photo.Blend{Mode: mode, Opacity: new(0.75)}
			expect(t, mode, run(t, driver, in, modules.Node{Module: module, Blend: blend}), 1e-5, func(x, y, c int) float64 {
				return 0.25*in.at(x, y, c) + 0.75*blendRGB(mode, in.colour(x, y), top.colour(x, y), c)
			})
			blend.Space = "lab"
			expect(t, mode+" in Lab", run(t, driver, in, modules.Node{Module: module, Blend: blend}, asLab), 5e-3, func(x, y, c int) float64 {
				return 0.25*inLab.at(x, y, c) + 0.75*blendLab(mode, inLab.colour(x, y), topLab.colour(x, y), c)
			})
		}
		expectSame(t, "opaque", run(t, driver, in, modules.Node{Module: module, Blend: photo.Blend{}}), top)
		expectSame(t, "clear", run(t, driver, in, modules.Node{Module: module, Blend: photo.Blend{Opacity: new(0.0)}}), in)
	})
}

func smoothstep(from, to, value float64) float64 {
	t := min(max((value-from)/(to-from), 0), 1)
	return 3*t*t - 2*t*t*t
}

func lightness(c [3]float64) float64 {
	if y := luminance(c); y > 216.0/24389 {
		return 1.16*math.Cbrt(y) - 0.16
	}
	return luminance(c) * 24389 / 2700
}

// blackToWhite is two pixels wide.
func blackToWhite() *image.Gray {
	return &image.Gray{Pix: []byte{0, 255}, Stride: 2, Rect: image.Rect(5, 5, 7, 6)}
}

func TestMasks(t *testing.T) {
	in := coloured(messages.RGB, 100, 60, func(x, y, c int) float64 { return math.Pow(noise(x, y, c), 3) })
	cases := map[photo.Mask]func(x, y float64, colour [3]float64) float64{
		{}:                  func(_, _ float64, _ [3]float64) float64 { return 1 },
		{Shape: "gradient"}: func(_, y float64, _ [3]float64) float64 { return smoothstep(42.5, 17.5, y) },
		{Shape: "gradient", Angle: 90, X: 0.2, Softness: new(0.1)}: func(x, _ float64, _ [3]float64) float64 { return smoothstep(65, 75, x) },
		{Shape: "ellipse", X: -0.2, Y: 0.1, Width: 0.4, Height: 0.2, Angle: 90}: func(x, y float64, _ [3]float64) float64 {
			return smoothstep(1.25, 1, math.Hypot((x-30)/10, (y-36)/20))
		},
		{Shape: "luminance", Low: 0.4, High: new(0.6), Softness: new(0.2)}: func(_, _ float64, c [3]float64) float64 {
			return smoothstep(0.2, 0.4, lightness(c)) * smoothstep(0.8, 0.6, lightness(c))
		},
		{Shape: "image", Image: photo.NewStencil(blackToWhite())}: func(x, _ float64, _ [3]float64) float64 { return min(max((x-25)/50, 0), 1) },
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for mask, cover := range cases {
			want := func(x, y, _ int) float64 { return cover(float64(x)+0.5, float64(y)+0.5, in.colour(x, y)) }
			expect(t, mask, run(t, driver, in, mask), 1e-4, want)
			expect(t, mask, run(t, driver, in, asLab, mask), 1e-4, want)

			doubled := func(blend photo.Blend, inputs ...string) modules.Node {
				return modules.Node{Module: photo.Exposure{Stops: 1}, Blend: blend, Inputs: inputs}
			}
			inverted, shared := mask, photo.Mask{Shape: "input", Invert: true}
			inverted.Invert = true
			elsewhere := func(x, y, c int) float64 { return in.at(x, y, c) * (2 - want(x, y, c)) }
			expect(t, inverted, run(t, driver, in, doubled(photo.Blend{Mask: inverted})), 1e-4, elsewhere)
			expect(t, shared, run(t, driver, in, mask, doubled(photo.Blend{Mask: shared}, modules.Source, "mask")), 1e-4, elsewhere)
			expect(t, "preview", run(t, driver, in, doubled(photo.Blend{Mask: mask, Preview: true})), 1e-4, func(x, y, c int) float64 {
				return want(x, y, c)*[3]float64{1, 1, 0}[c] + (1-want(x, y, c))*luminance(in.colour(x, y))/2
			})
		}
	})
}

func TestFeatherIsAGaussianBlur(t *testing.T) {
	in := coloured(messages.RGB, 200, 90, noise)
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		mask := photo.Mask{Shape: "ellipse", Width: 0.3, Height: 0.2, Softness: new(0.0)}
		sharp := run(t, driver, in, mask)
		for sigma, tolerance := range map[float64]float64{2: 1e-5, 10: 0.01} {
			mask.Feather = sigma / 200
			out := run(t, driver, in, mask).cut(image.Rect(0, 30, 200, 33))
			expect(t, sigma, out, tolerance, func(x, y, _ int) float64 { return gaussianAt(sharp, x, y, sigma) })
		}
	})
}

func TestStencilFromAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mask.png")
	var stencil photo.Stencil
	must(t, os.WriteFile(path, []byte("not a picture"), 0o600))
	expectError(t, stencil.UnmarshalText([]byte(path)), "mask.png: is not a PNG or JPEG")

	file, err := os.Create(path)
	must(t, err)
	must(t, png.Encode(file, blackToWhite()))
	must(t, file.Close())
	must(t, stencil.UnmarshalText([]byte(path)))
	if text, err := stencil.MarshalText(); string(text) != path {
		t.Errorf("the stencil is written as %q, %v", text, err)
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		out := run(t, driver, coloured(messages.RGB, 2, 1, noise), photo.Mask{Shape: "image", Image: &stencil})
		expect(t, "stencil", out, 0, func(x, _, _ int) float64 { return float64(x) })
	})
}
