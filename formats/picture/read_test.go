package picture_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/messages"
)

var (
	_ formats.Source  = (*picture.Source)(nil)
	_ messages.Shaper = (*picture.Meta)(nil)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return filepath.Join("testdata", name) }

func batchesOf(t testing.TB, paths ...string) (batches []*messages.Batch) {
	t.Helper()
	for source := picture.Open(paths...); ; {
		batch, err := source.Next(t.Context(), 1)
		if errors.Is(err, io.EOF) {
			return batches
		} else if err != nil {
			t.Fatal(err)
		}
		batches = append(batches, batch)
	}
}

// fill starts from a dirty buffer, as a pipeline does.
func fill(ctx context.Context, batch *messages.Batch) ([]byte, error) {
	if batch.Err != nil {
		return nil, batch.Err
	}
	pixels := bytes.Repeat([]byte{0xa5}, int(batch.Image.Bytes()))
	return pixels, errors.Join(batch.Filler()(ctx, pixels)...)
}

func cut(m messages.Image, pixels []byte, region image.Rectangle) (part []byte) {
	for y := region.Min.Y; y < region.Max.Y; y++ {
		part = append(part, pixels[(y*m.Width+region.Min.X)*m.PixelBytes():][:region.Dx()*m.PixelBytes()]...)
	}
	return part
}

// checkRegions reads strips and rectangles, several at once.
func checkRegions(t *testing.T, m messages.Image, whole []byte, read func(context.Context, image.Rectangle, []byte) error) {
	t.Helper()
	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for i := range 12 {
				x, y := random.IntN(m.Width), random.IntN(m.Height)
				region := image.Rect(x, y, x+1+random.IntN(m.Width-x), y+1+random.IntN(m.Height-y))
				if i%2 == 0 {
					region.Min.X, region.Max.X = 0, m.Width
				}
				want := cut(m, whole, region)
				got := bytes.Repeat([]byte{0xa5}, len(want))
				if err := read(t.Context(), region, got); err != nil || !bytes.Equal(got, want) {
					t.Errorf("the region %v differs from the whole page's, with error %v", region, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestPagesAreWhatOtherProgramsWrote(t *testing.T) {
	var want map[string][]string
	if err := json.Unmarshal(must(os.ReadFile(fixture("want.json"))), &want); err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		t.Run(name, func(t *testing.T) {
			var got []string
			for i, batch := range batchesOf(t, fixture(name)) {
				pixels, err := fill(t.Context(), batch)
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, fmt.Sprintf("%v %08x", batch.Image, crc32.ChecksumIEEE(pixels)))
				if inParts := batch.FillRegion != nil; inParts == strings.HasSuffix(name, ".png") {
					t.Errorf("it can be read in parts: %v", inParts)
				} else if inParts {
					checkRegions(t, batch.Image, pixels, batch.FillRegion)
				}
				if i == 0 {
					checkRegions(t, batch.Image, pixels, must(picture.OpenPage(fixture(name))).Read)
					if p := must(picture.Read(fixture(name))); !bytes.Equal(p.Pixels, pixels) || !p.Untagged {
						t.Error("Read gives another picture")
					}
				}
			}
			if !slices.Equal(got, want[name]) {
				t.Errorf("got %q, want %q", got, want[name])
			}
		})
	}
}

func TestJPEGIsCloseToLibjpegs(t *testing.T) {
	const tolerance = 5 // libjpeg interpolates colour, and Go repeats it
	for _, reference := range must(filepath.Glob(fixture("*.want"))) {
		want, got := must(os.ReadFile(reference)), must(picture.Read(strings.TrimSuffix(reference, ".want")))
		if !slices.EqualFunc(got.Pixels, want, func(a, b byte) bool { return max(a, b)-min(a, b) <= tolerance }) {
			t.Errorf("%s: got %v that differ", reference, got.Image)
		}
	}
}

func TestPagesAreNumberedAcrossFiles(t *testing.T) {
	var got []string
	for _, b := range batchesOf(t, fixture("pages.tif"), fixture("none.png"), fixture("fortran_stack.npy")) {
		meta := b.Image.Meta.(*picture.Meta)
		if meta.File != b.Name || b.Image.Frames != 1 || meta.Shape() != new(picture.Meta).Shape() {
			t.Errorf("got %+v with %+v", b, meta)
		}
		got = append(got, fmt.Sprint(b.First, meta.Input, meta.Page, b.Err != nil))
	}
	if want := []string{"0 0 0 false", "1 0 1 false", "2 0 2 false", "3 1 0 true", "4 2 0 false", "5 2 1 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACancelledFillBlamesNoFileAndCanBeRepeated(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"shallow3.png", "rgb.jpg", "rgb_strips.tif", "zstd.tif", "grey.npy"} {
		batch, page := batchesOf(t, fixture(name))[0], must(picture.OpenPage(fixture(name)))
		pixels, err := fill(cancelled, batch)
		for _, err := range []error{err, page.Read(cancelled, page.Image.Region, pixels)} {
			if !errors.Is(err, context.Canceled) || errors.Is(err, messages.ErrDamaged) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		checkRegions(t, page.Image, must(fill(t.Context(), batch)), page.Read)
	}
}

func TestARegionMustLieInThePageAndFitItsBuffer(t *testing.T) {
	for _, name := range []string{"shallow1.png", "bits.tif"} {
		page := must(picture.OpenPage(fixture(name)))
		for region, size := range map[image.Rectangle]int{image.Rect(-1, 0, 2, 2): 99, image.Rect(0, 18, 2, 20): 99, {}: 99, image.Rect(0, 0, 2, 2): 3} {
			if page.Read(t.Context(), region, make([]byte, size)) == nil {
				t.Errorf("%s: %v was read into %d bytes", name, region, size)
			}
		}
	}
}

func TestNoFileStaysOpen(t *testing.T) {
	batches := batchesOf(t, must(filepath.Glob(fixture("*")))...)
	for _, batch := range batches {
		_, _ = fill(t.Context(), batch)
	}
	for _, descriptor := range must(filepath.Glob("/proc/self/fd/*")) {
		if target, _ := os.Readlink(descriptor); strings.Contains(target, "testdata") {
			t.Errorf("%s is open", target)
		}
	}
}
