package picture_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/image/tiff"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// noisyRamp returns a picture, and the same as the standard library holds it.
func noisyRamp(width, height int, sample messages.Sample) (*picture.Picture, *image.RGBA64) {
	bounds := image.Rect(0, 0, width, height)
	p := &picture.Picture{Image: messages.Image{Sample: sample, Channels: 3, Width: width, Height: height, Region: bounds}}
	same, random := image.NewRGBA64(bounds), rand.New(rand.NewPCG(1, 2))
	for i := range width * height {
		var rgb [3]uint16
		for c := range rgb {
			rgb[c] = uint16(i%width*(c+1)*20 + i/width*(3-c)*30 + random.IntN(2000))
			if sample == messages.Uint8 {
				p.Pixels = append(p.Pixels, byte(rgb[c]>>8))
				rgb[c] = rgb[c] >> 8 * 257
			} else {
				p.Pixels = append(p.Pixels, kernels.BytesOf(&rgb[c])...)
			}
		}
		same.SetRGBA64(i%width, i/width, color.RGBA64{rgb[0], rgb[1], rgb[2], 0xffff})
	}
	return p, same
}

func encode(t testing.TB, p *picture.Picture, format picture.Format) *bytes.Buffer {
	t.Helper()
	var file bytes.Buffer
	if err := p.Encode(t.Context(), &file, picture.Options{Format: format}); err != nil {
		t.Fatal(err)
	}
	return &file
}

func checkDecodes(t *testing.T, decode func(io.Reader) (image.Image, error), file io.Reader, want image.Image) {
	t.Helper()
	got, err := decode(file)
	if err != nil || got.Bounds() != want.Bounds() {
		t.Fatalf("decoding: error %v, or not of size %v", err, want.Bounds())
	}
	for i := range want.Bounds().Dx() * want.Bounds().Dy() {
		x, y := i%want.Bounds().Dx(), i/want.Bounds().Dx()
		if color.RGBA64Model.Convert(got.At(x, y)) != color.RGBA64Model.Convert(want.At(x, y)) {
			t.Fatalf("pixel %d,%d is %v, want %v", x, y, got.At(x, y), want.At(x, y))
		}
	}
}

var sizes = []image.Point{{1, 1}, {17, 64}, {16, 65}, {701, 650}}

func TestLosslessFormatsReadBackEqual(t *testing.T) {
	for _, size := range sizes {
		for _, sample := range []messages.Sample{messages.Uint8, messages.Uint16} {
			p, want := noisyRamp(size.X, size.Y, sample)
			checkDecodes(t, png.Decode, encode(t, p, picture.PNG), want)
			checkDecodes(t, tiff.Decode, encode(t, p, picture.TIFF), want)
		}
	}
}

func TestJPEGInBandsDecodesAsOneMadeWhole(t *testing.T) {
	for _, size := range sizes {
		p, same := noisyRamp(size.X, size.Y, messages.Uint8)
		var whole bytes.Buffer
		if err := jpeg.Encode(&whole, same, &jpeg.Options{Quality: 92}); err != nil {
			t.Fatal(err)
		}
		want, err := jpeg.Decode(&whole)
		if err != nil {
			t.Fatal(err)
		}
		checkDecodes(t, jpeg.Decode, encode(t, p, picture.JPEG), want)
	}
}

func TestPPMIsBigEndian(t *testing.T) {
	p, _ := noisyRamp(1, 1, messages.Uint16)
	p.Pixels = kernels.AsBytes([]uint16{0x0102, 0x0304, 0xfffe})
	if got, want := encode(t, p, picture.PPM).String(), "P6\n1 1\n65535\n\x01\x02\x03\x04\xff\xfe"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExiftoolReadsTheFieldsAndProfile(t *testing.T) {
	if _, err := exec.LookPath("exiftool"); err != nil {
		t.Skip("exiftool is not installed")
	}
	p, _ := noisyRamp(40, 30, messages.Uint16)
	p.Facts = exif.Facts{
		Make: "Maker", Model: "M 1", Lens: "Prime", Artist: "Zoë", Taken: time.Date(2021, 7, 4, 13, 14, 15, 0, time.UTC),
		ISO: 400, ExposureTime: float64(float32(1.0 / 250)), FNumber: float64(float32(2.8)), FocalLength: 10.5,
	}
	for format, profile := range map[picture.Format]string{picture.JPEG: "sRGB", picture.PNG: "sRGB", picture.TIFF: "Linear sRGB"} {
		p.Linear = profile != "sRGB"
		tool := exec.CommandContext(t.Context(), "exiftool", "-json", "-")
		tool.Stdin = encode(t, p, format)
		output, err := tool.Output()
		var got []map[string]any
		if err != nil || json.Unmarshal(output, &got) != nil {
			t.Fatalf("exiftool: %v: %s", err, output)
		}
		for field, want := range map[string]string{
			"Make": "Maker", "Model": "M 1", "LensModel": "Prime", "Artist": "Zoë", "DateTimeOriginal": "2021:07:04 13:14:15",
			"ISO": "400", "ExposureTime": "1/250", "FNumber": "2.8", "FocalLength": "10.5 mm",
			"ImageSize": "40x30", "ProfileDescription": profile, "Warning": "<nil>",
		} {
			if fmt.Sprint(got[0][field]) != want {
				t.Errorf("%s: %s is %v, want %s", format, field, got[0][field], want)
			}
		}
	}
}

func TestSaveLeavesTheOldFileOrTheWholeNewOne(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "a.png")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	p, _ := noisyRamp(40, 30, messages.Uint8)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, step := range []struct {
		ctx     context.Context
		replace bool
		err     error
		content string
	}{
		{t.Context(), false, fs.ErrExist, "old"},
		{cancelled, true, context.Canceled, "old"},
		{t.Context(), true, nil, encode(t, p, picture.PNG).String()},
	} {
		err := p.Save(step.ctx, path, picture.Options{Format: picture.PNG, Replace: step.replace})
		content, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(folder)
		if !errors.Is(err, step.err) || string(content) != step.content || len(entries) != 1 {
			t.Errorf("want error %v: got %v, %d bytes and %d files", step.err, err, len(content), len(entries))
		}
	}
}

func BenchmarkEncode12Megapixels(b *testing.B) {
	p, _ := noisyRamp(4000, 3000, messages.Uint8)
	for _, format := range []picture.Format{picture.JPEG, picture.PNG} {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				encode(b, p, format)
			}
		})
	}
}
