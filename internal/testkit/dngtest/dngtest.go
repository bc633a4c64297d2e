// Package dngtest makes raw files for tests, and finds the public ones.
package dngtest

import (
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels"
)

// XTrans is Fujifilm's pattern, row after row.
const XTrans = "GGRGGB" + "GGBGGR" + "BRGRBG" + "GGBGGR" + "GGRGGB" + "RBGBRG"

// White is the white level of every file.
const White = 16000

// neutral is what the camera of every file records of a grey.
var neutral = []float64{0.5, 1, 0.625}

// A DNG describes an uncompressed 16-bit file.
type DNG struct {
	Width, Height int    // of the active area
	Left, Top     int    // of the masked border
	Pattern       string // such as "RGGB" or XTrans; empty for linear RGB; "G" for monochrome
	Black         []int  // a square that repeats, or for linear RGB one level a channel
	Orientation   int

	// More adds fields or replaces them, and Without leaves some out.
	More    ifd.Directory
	Without []uint16

	// Scene, if set, gives the samples of the active area.
	Scene func(x, y, channel int) uint16
}

// Channels returns the number of samples a pixel.
func (d DNG) Channels() int {
	if d.Pattern == "" {
		return 3
	}
	return 1
}

// BlackAt returns the black level of a sample of the active area.
func (d DNG) BlackAt(x, y, channel int) int {
	switch {
	case d.Black == nil:
		return 0
	case d.Pattern == "":
		return d.Black[channel]
	}
	return repeat(d.Black, x, y)
}

// ColourAt returns the colour of a sample of the active area.
func (d DNG) ColourAt(x, y, channel int) int {
	if d.Pattern == "" {
		return channel
	}
	return strings.IndexByte("RGB", repeat([]byte(d.Pattern), x, y))
}

// Sample returns a sample of the active area. The scene has colour ramps, hard diagonal edges,
// clipped highlights and values below black.
func (d DNG) Sample(x, y, channel int) uint16 {
	if d.Scene != nil {
		return d.Scene(x, y, channel)
	}
	colour := d.ColourAt(x, y, channel)
	light := 0.45 + 0.47*math.Sin(float64(x*(colour+1))/61+float64(y*(3-colour))/47)
	if (x+2*y)/37%4 == 0 {
		light *= 2.5
	}
	return uint16(min(max(float64(d.BlackAt(x, y, channel))+light*neutral[colour]*White, 1), White))
}

// Write saves the file and returns its path.
func (d DNG) Write(t testing.TB, path string) string {
	t.Helper()
	channels, width, height := d.Channels(), d.Left+d.Width, d.Top+d.Height
	samples := make([]uint16, width*height*channels)
	for i := range d.Width * d.Height * channels {
		x, y, channel := i/channels%d.Width, i/channels/d.Width, i%channels
		samples[((y+d.Top)*width+x+d.Left)*channels+channel] = d.Sample(x, y, channel)
	}
	fields, strips := d.fields(), ifd.Strips{Width: width, Height: height, Channels: channels, Bits: 16, Rows: height}
	fields.SetStrips(strips, ifd.Classic)
	strips.Start = int64(len(fields.Encode())) // the samples follow the fields
	fields.SetStrips(strips, ifd.Classic)
	file := append(fields.Encode(), kernels.AsBytes(samples)...)
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// fields follows the DNG specification, version 1.4.
func (d DNG) fields() ifd.Directory {
	const photometric, linearRaw, mosaic = 262, 34892, 32803
	fields := ifd.Directory{
		254:         ifd.Long(0), // the main image
		photometric: ifd.Shorts(linearRaw),
		271:         ifd.Text("Testing"),
		272:         ifd.Text("Model 1"),
		274:         ifd.Shorts(max(d.Orientation, 1)),
		306:         ifd.Text("2021:07:04 13:14:15"),
		315:         ifd.Text("An Artist"),
		34665: ifd.Child(ifd.Directory{
			33434: ifd.Rationals(1.0 / 250), 33437: ifd.Rationals(2.8), 34855: ifd.Shorts(400),
			37386: ifd.Rationals(35), 42036: ifd.Text("Prime 35"),
		}),
		50706: ifd.Bytes(1, 4, 0, 0), // DNGVersion
		50708: ifd.Text("Testing Model 1"),
		50717: ifd.Shorts([]int{White, White, White}[:d.Channels()]...),
		50721: ifd.Rationals(0.69, -0.06, -0.09, -0.43, 1.2, 0.25, -0.09, 0.2, 0.63), // ColorMatrix1
		50728: ifd.Rationals(neutral...),
		50778: ifd.Shorts(21), // calibrated for D65
		50829: ifd.Shorts(d.Top, d.Left, d.Top+d.Height, d.Left+d.Width),
	}
	if len(d.Pattern) > 1 {
		fields[photometric] = ifd.Shorts(mosaic)
		fields[33421] = ifd.Shorts(side(len(d.Pattern)), side(len(d.Pattern)))
		fields[33422] = ifd.Bytes([]byte(strings.NewReplacer("R", "\x00", "G", "\x01", "B", "\x02").Replace(d.Pattern))...)
	}
	if d.Black != nil {
		period := side(len(d.Black) / d.Channels())
		fields[50713], fields[50714] = ifd.Shorts(period, period), ifd.Shorts(d.Black...)
	}
	maps.Copy(fields, d.More)
	for _, tag := range d.Without {
		delete(fields, tag)
	}
	return fields
}

func side(area int) int {
	return int(math.Sqrt(float64(area)))
}

func repeat[T any](square []T, x, y int) T {
	n := side(len(square))
	return square[y%n*n+x%n]
}

// Corpus returns the path of a public photo, unpacked if it is kept as NAME.xz. It skips the test
// if there is no corpus.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	path := corpus.Path(t, "photo", name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	data, err := exec.CommandContext(t.Context(), "xz", "-dc", path+".xz").Output()
	if err != nil {
		t.Fatalf("unpack %s.xz: %v", path, err)
	}
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
