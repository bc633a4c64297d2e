package picture_test

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/messages"
)

var taggedFormats = []picture.Format{picture.JPEG, picture.PNG, picture.TIFF}

// ask returns what a program prints, and skips the test if that is not installed.
func ask(t *testing.T, input []byte, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	tool := exec.CommandContext(t.Context(), program, args...)
	tool.Stdin = bytes.NewReader(input)
	output, err := tool.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, output)
	}
	return string(output)
}

func TestLittleCMSFindsThePrimariesAndCurveOfDisplayP3(t *testing.T) {
	// The x and y of red, green, blue and white are those of SMPTE EG 432-1. The matrix is Bradford's, from D50 to D65.
	published := [][2]float64{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.3127, 0.3290}}
	toD65 := [3][3]float64{{0.9555, -0.0231, 0.0633}, {-0.0284, 1.0100, 0.0210}, {0.0123, -0.0205, 1.3304}}
	for _, linear := range []bool{false, true} {
		p, _ := noisyRamp(8, 8, messages.Uint16)
		p.P3, p.Linear = true, linear
		var profile string
		for i, format := range taggedFormats {
			got := ask(t, encode(t, p, format).Bytes(), "exiftool", "-b", "-ColorSpace#", "-ICC_Profile", "-")
			rest, uncalibrated := strings.CutPrefix(got, "65535")
			if !uncalibrated || i > 0 && rest != profile {
				t.Errorf("%s claims sRGB, or has another profile", format)
			}
			profile = rest
		}
		path := filepath.Join(t.TempDir(), "p3.icc")
		if err := os.WriteFile(path, []byte(profile), 0o600); err != nil {
			t.Fatal(err)
		}
		colours := strings.NewReader(ask(t, []byte("255 0 0\n0 255 0\n0 0 255\n127.5 127.5 127.5\n"), "transicc", "-n", "-t1", "-i"+path, "-o*XYZ"))
		var d50 [3]float64
		for _, want := range published {
			_, err := fmt.Fscan(colours, &d50[0], &d50[1], &d50[2])
			var d65 [3]float64
			for i := range 9 {
				d65[i/3] += toD65[i/3][i%3] * d50[i%3]
			}
			sum := d65[0] + d65[1] + d65[2]
			if x, y := d65[0]/sum, d65[1]/sum; err != nil || !(math.Hypot(x-want[0], y-want[1]) < 3e-4) {
				t.Errorf("linear %v: got %v, %v, want %v; %v", linear, x, y, want, err)
			}
		}
		if want := map[bool]float64{false: 21.40, true: 50}[linear]; math.Abs(d50[1]-want) > 0.02 {
			t.Errorf("linear %v: half of the code is %v%% of the light, want %v", linear, d50[1], want)
		}
	}
}

func TestLocationIsWrittenOnlyIfAsked(t *testing.T) {
	block := exif.Block(ifd.Directory{
		270: ifd.Text("A harbour"), 33432: ifd.Text("Theirs"), 34853: ifd.Child(ifd.Directory{18: ifd.Text("A datum")}),
	}.Encode())
	p, _ := noisyRamp(8, 8, messages.Uint8)
	p.Facts = exif.Facts{Copyright: "Mine", Other: block, Location: block}
	for _, format := range taggedFormats {
		for _, asked := range []bool{false, true} {
			saved, tiled := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
			options := picture.Options{Format: format, Location: asked}
			w, err := picture.Create(tiled, options)
			if err != nil || w.Put(p) != nil || w.Close(t.Context()) != nil || p.Save(t.Context(), saved, options) != nil {
				t.Fatal("a file was not written")
			}
			for _, path := range []string{saved, tiled} {
				file, _ := os.ReadFile(path)
				for text, want := range map[string]bool{"A datum": asked, "A harbour": true, "Mine": true, "Theirs": false} {
					if bytes.Contains(file, []byte(text)) != want {
						t.Errorf("%s, asked %v: has %q is not %v", format, asked, text, want)
					}
				}
			}
		}
	}
}

func TestLongFieldsLeaveAJPEGWhole(t *testing.T) {
	long := "a" + strings.Repeat("é", 20000)
	p, _ := noisyRamp(8, 8, messages.Uint8)
	p.Facts = exif.Facts{Make: long, Model: long, Lens: long, Artist: long, Copyright: long, Other: exif.Block(ifd.Directory{
		270: ifd.Text(long), 34665: ifd.Child(ifd.Directory{37385: ifd.Shorts(16), 42032: ifd.Text(long + "s"), 42033: ifd.Text(long + "ss")}),
	}.Encode())}
	file := encode(t, p, picture.JPEG).Bytes()
	if _, err := jpeg.Decode(bytes.NewReader(file)); err != nil {
		t.Fatal(err)
	}
	got := ask(t, file, "exiftool", "-T", "-validate", "-Flash#", "-OwnerName", "-Copyright", "-ImageDescription", "-")
	if want := "OK\t16\t-\t" + long[:4095] + "\t" + long + "\n"; got != want {
		t.Errorf("got %d bytes, want %d: %.60s", len(got), len(want), got)
	}
}
