package baton_test

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A picture is the pixels of one frame. Its methods say what the modules of users_test.go should make of it.
type picture []int32

// small has a gap between its frames.
var small = modules.Image{Sample: messages.Int32, Channels: 1, Width: 13, Height: 7}

// pictureOf has its number in its first pixel, and elsewhere values below 100.
func pictureOf(number int) picture {
	random, p := rand.New(rand.NewPCG(12, uint64(number))), make(picture, small.Width*small.Height)
	for i := range p {
		p[i] = random.Int32N(100)
	}
	p[0] = int32(number)
	return p
}

func (p picture) times(factor int32) (product picture) {
	for _, value := range p {
		product = append(product, value*factor)
	}
	return product
}

func (p picture) minus(q picture) (difference picture) {
	for i, value := range p {
		difference = append(difference, value-q[i])
	}
	return difference
}

func (p picture) digest() (sum digest) {
	for i, value := range p {
		sum += digest(value) * digest(i+1)
	}
	return sum
}

func (p picture) peaks(from int32) (list []peak) {
	for i, value := range p {
		if value >= from {
			list = append(list, peak{int32(i), value})
		}
	}
	return list
}

func (p picture) weight(from int32) (sum weight) {
	for _, peak := range p.peaks(from) {
		sum += weight((peak.At + 1) * peak.Value)
	}
	return sum
}

// added holds the pictures that a mean has had.
type added []picture

func (a added) sums() picture {
	sums := make(picture, len(a[0]))
	for _, p := range a {
		for i, value := range p {
			sums[i] += value
		}
	}
	return sums
}

func (a added) mean() (mean picture) {
	for _, sum := range a.sums() {
		mean = append(mean, sum/int32(len(a)))
	}
	return mean
}

// batchOf holds the pictures of so many numbers.
func batchOf(first, frames int) *messages.Batch {
	image := small
	image.Frames, image.Region = frames, image.Bounds()
	return &messages.Batch{First: first, Image: image, Fill: func(buffer []byte) []error {
		for i := range frames {
			copy(buffer[int64(i)*image.FrameStride():], kernels.AsBytes(pictureOf(first+i)))
		}
		return nil
	}}
}

// batchesOf holds the pictures from 0 up to a number, in batches whose sizes take turns.
func batchesOf(frames int, sizes ...int) (batches []*messages.Batch) {
	for first := 0; first < frames; {
		size := min(sizes[len(batches)%len(sizes)], frames-first)
		batches, first = append(batches, batchOf(first, size)), first+size
	}
	return batches
}

func pictures(frames int, sizes ...int) formats.Source {
	return formats.Batches(batchesOf(frames, sizes...)...)
}

// patience bounds what would else hang.
const patience = 20 * time.Second

func guarded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeoutCause(t.Context(), patience, errors.New("the stream hangs"))
	t.Cleanup(cancel)
	return ctx
}

// whole gives the results of a stream that must have so many frames, in order and with no error.
func whole(t *testing.T, pipe *baton.Pipeline, frames int, source formats.Source, options ...baton.StreamOption) iter.Seq[*baton.Result] {
	return func(yield func(*baton.Result) bool) {
		t.Helper()
		next := 0
		for result, err := range pipe.Stream(guarded(t), source, options...) {
			if err != nil {
				t.Fatalf("after %d frames: %v", next, err)
			}
			if result.Err != nil || result.Frame != next {
				t.Fatalf("result %d is of frame %d, with the error %v", next, result.Frame, result.Err)
			}
			if next++; !yield(result) {
				return
			}
		}
		if next != frames {
			t.Fatalf("%d results for %d frames", next, frames)
		}
	}
}

// wantValue checks the one value of a type that a node measured, or else that the node did not run.
func wantValue[T comparable](t *testing.T, result *baton.Result, node string, ran bool, want T) {
	t.Helper()
	var got []T
	for _, measured := range result.Measurements() {
		if value, ok := measured.Value.(T); ok && measured.Node == node {
			got = append(got, value)
		}
	}
	if ran && !slices.Equal(got, []T{want}) || !ran && got != nil {
		t.Fatalf("frame %d: %s measured %v; want %v if it ran, which is %t", result.Frame, node, got, want, ran)
	}
}

func wantPicture(t *testing.T, result *baton.Result, output baton.Output, want picture) {
	t.Helper()
	if got := kernels.View[int32](output.Bytes); !slices.Equal(got, want) {
		t.Fatalf("frame %d has the picture\n%v, want\n%v", result.Frame, got, want)
	}
}

func wantPeaks(t *testing.T, result *baton.Result, output baton.Output, want []peak) {
	t.Helper()
	if got, ok := baton.Records[peak](output); !ok || !slices.Equal(got, want) {
		t.Fatalf("frame %d has the list %v (%t), want %v", result.Frame, got, ok, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("the error is %v, want one with %q", err, parts)
	}
}

// wantDevice checks that every step which ran did so on a device.
func wantDevice(t *testing.T, result *baton.Result, device string) {
	t.Helper()
	for _, step := range result.Steps {
		if step.Device != device && !step.Cached || step.Fallback != nil {
			t.Fatalf("frame %d: %s ran on %q and not on %s: %v", result.Frame, step.Node, step.Device, device, step.Fallback)
		}
	}
}

func wantNothingLeft(t *testing.T, system *baton.System) {
	t.Helper()
	for _, u := range usage(t, system.Flush) {
		if u.Used != 0 {
			t.Errorf("%s is left with %d bytes", u.Name, u.Used)
		}
	}
}
