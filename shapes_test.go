package baton_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// chunkOf compresses a frame of the series anew, in blocks of so many pixels.
func (s *series) chunkOf(number, blockPixels int) []byte {
	stored := make([]uint16, len(s.pixels[0]))
	for i, value := range s.pixels[number%len(s.pixels)] {
		switch value {
		case detector.SaturatedPixel:
			stored[i] = uint16(s.format.Series.Limit)
		case detector.BadPixel:
			stored[i] = 0xffff
		default:
			stored[i] = uint16(value)
		}
	}
	return bitshuffle.Encode(kernels.AsBytes(stored), 2, bitshuffle.LZ4, blockPixels)
}

func undecodable(chunk []byte) []byte {
	return slices.Concat(chunk[:16], []byte{0, 0xff, 0xff}, chunk[19:])
}

func metaOf(batch *messages.Batch) *frame.Meta { return batch.Image.Meta.(*frame.Meta) }

// variedBatches has pairs of frames that differ in packed size, and now and then in their blocks and
// their file. Some frames have broken framing, and some a block that does not decode.
func (s *series) variedBatches(count int) (batches []*messages.Batch, broken map[int]bool) {
	broken = map[int]bool{}
	for i := range count {
		blocks := [][2]int{{0, 0}, {0, 0}, {512, 512}, {0, 0}, {512, 512}, {1024, 256}, {256, 1024}}[i%7]
		chunks := [][]byte{s.chunkOf(2*i, blocks[0]), s.chunkOf(2*i+1, blocks[1])}
		switch at := i % 2; i % 13 {
		case 7:
			chunks[at], broken[2*i+at] = chunks[at][:100], true
		case 11:
			chunks[at], broken[2*i+at] = undecodable(chunks[at]), true
		}
		chunks[0] = append(chunks[0], make([]byte, i%5*300)...)
		batch := s.format.Batch(2*i, chunks...)
		metaOf(batch).File = fmt.Sprintf("part%d.h5", i/60)
		batches = append(batches, batch)
	}
	return batches, broken
}

func checkVariedBatches(t *testing.T, system *baton.System) {
	t.Helper()
	s := newSeries(133, 31, 5)
	batches, broken := s.variedBatches(180)
	var plans int
	counter := probe{reused: true, called: func(method string) { plans += strings.Count(method, "plan") }}
	pipe := pipeline(t, system, node("pixels", detector.Preprocess{}), detector.Checksum{}, counter)
	var results []baton.Result
	for result, err := range pipe.Stream(guarded(t), formats.Batches(batches...), baton.WithOutput(), baton.WithOutputs("pixels")) {
		if err != nil {
			t.Fatal(err)
		}
		meta := metaOf(batches[result.Frame/2])
		switch {
		case !broken[result.Frame]:
			if s.check(t, result); result.Output.Image.Meta != meta || result.Outputs["pixels"].Image.Meta != meta {
				t.Fatalf("an output of frame %d has another batch's Meta", result.Frame)
			}
		case !errors.Is(result.Err, baton.ErrDamaged), result.Frame/2%13 == 11 && !strings.Contains(result.Err.Error(), meta.File):
			t.Fatalf("frame %d of %s has the error %v", result.Frame, meta.File, result.Err)
		}
		results = append(results, *result)
	}
	// Only now, as later runs must not have written over what the results refer to.
	for i, result := range results {
		image := batches[i/2].Image
		if result.Frame != i || result.Input != image || len(result.Steps) < 3 || result.Steps[0].Inputs[0].Packed != image.Packed {
			t.Fatalf("result %d is of frame %d, with the input %v and the steps %v", i, result.Frame, result.Input, result.Steps)
		}
		for _, step := range result.Steps {
			if step.Inputs[0].Meta != image.Meta || step.Node == "pixels" && step.Output.Meta != image.Meta {
				t.Fatalf("the step %s of frame %d has another batch's Meta", step.Node, i)
			}
		}
	}
	// One plan reserves memory, one is for the GPU, and one for the CPU if that is lost.
	if len(results) != 2*len(batches) || plans > 3 {
		t.Errorf("%d batches gave %d results, and took %d plans", len(batches), len(results), plans)
	}
}

func TestAReusedPlanTakesEachBatchsOwnIndexAndMeta(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) { checkVariedBatches(t, system) })
}

func TestASourceMayRecycleItsMetas(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		s, spare := newSeries(133, 31, 5), make(chan *frame.Meta, 3)
		for range cap(spare) {
			spare <- &frame.Meta{Series: &s.format.Series}
		}
		const frames = 150
		next := -1
		source := sourceFunc(func(context.Context) (*messages.Batch, error) {
			if next++; next == frames {
				return nil, io.EOF
			}
			meta, chunk := <-spare, s.chunkOf(next, 256<<(next/2%4))
			batch := s.format.Batch(next, chunk)
			batch.Image.Meta, batch.Done = meta, func() { spare <- meta }
			batch.Fill = func(buffer []byte) []error {
				meta.Index.Reset(1, s.format.Width*s.format.Height, 2)
				return []error{meta.Index.SetChunk(0, 0, buffer[:copy(buffer, chunk)])}
			}
			return batch, nil
		})
		for result := range whole(t, pipeline(t, system, checked...), frames, source) {
			s.check(t, result)
		}
	})
}

func TestAStreamLetsGoOfPastSeries(t *testing.T) {
	const count, batchesEach = 100, 3
	s := newSeries(133, 31, 1)
	masks, next := make([]weak.Pointer[frame.Mask], count), -1
	var format *frame.Format
	source := sourceFunc(func(context.Context) (*messages.Batch, error) {
		if next++; next%batchesEach == 0 && next < count*batchesEach {
			format = new(s.format)
			format.Series.Mask = new(*s.format.Series.Mask)
			masks[next/batchesEach] = weak.Make(format.Series.Mask)
		}
		return format.Batch(next, s.chunks[0]), nil
	})
	for result, err := range pipeline(t, start(t, baton.WithDevices("cpu")), checked...).Stream(guarded(t), source, baton.WithWindow(4)) {
		if err != nil {
			t.Fatal(err)
		}
		if s.check(t, result); result.Frame < count*batchesEach {
			continue
		}
		if held := alive(masks); held > count/4 {
			t.Errorf("the masks of %d series out of %d are still held", held, count)
		}
		break
	}
}

func TestAStreamLetsGoOfPastFiles(t *testing.T) {
	const count = 250
	s, next := newSeries(133, 31, 1), -1
	metas := make([]weak.Pointer[frame.Meta], count)
	source := sourceFunc(func(context.Context) (*messages.Batch, error) {
		next++
		batch := s.format.Batch(next, s.chunks[0])
		if metaOf(batch).File = fmt.Sprint(next, ".cbf"); next < count {
			metas[next] = weak.Make(metaOf(batch))
		}
		return batch, nil
	})
	for result, err := range pipeline(t, start(t, baton.WithDevices("cpu")), checked...).Stream(guarded(t), source, baton.WithWindow(4)) {
		if err != nil {
			t.Fatal(err)
		}
		if s.check(t, result); result.Frame == count {
			if held := alive(metas); held > count/2 {
				t.Errorf("the Metas of %d files out of %d are still held", held, count)
			}
			break
		}
	}
}

// alive counts the values that a collection leaves.
func alive[T any](pointers []weak.Pointer[T]) (count int) {
	runtime.GC()
	for _, pointer := range pointers {
		if pointer.Value() != nil {
			count++
		}
	}
	return count
}

// stamped has a plan of its own, which holds for one batch only.
type stamped struct{ detector.Checksum }

func (stamped) Plan(step *modules.Step) error {
	arrived := step.Inputs[0].Meta.(*frame.Meta).Arrived
	perFrame(step, func(int32) any { return arrived.Unix() })
	return nil
}

// forwarded passes on the traits of a reusable module.
type forwarded struct{ modules.Module }

func (forwarded) Traits() modules.Traits { return modules.TraitsOf(detector.Checksum{}) }

func TestEmbeddingAReusableModuleDoesNotOptIn(t *testing.T) {
	s := newSeries(133, 31, 1)
	var batches []*messages.Batch
	for i := range 50 {
		batches = append(batches, s.format.Batch(i, s.chunks[0]))
		metaOf(batches[i]).Arrived = time.Unix(int64(i), 0)
	}
	type nested struct{ *stamped }
	for _, module := range []modules.Module{stamped{}, &stamped{}, nested{&stamped{}}, forwarded{stamped{}}} {
		pipe := pipeline(t, start(t, baton.WithDevices("cpu")), detector.Preprocess{}, node("stamp", module))
		for result := range whole(t, pipe, len(batches), formats.Batches(batches...)) {
			wantValue(t, result, "stamp", true, int64(result.Frame))
		}
	}
}

// secondIndexed preprocesses its second input.
type secondIndexed struct {
	noPicture
	reused bool
}

func (m secondIndexed) Traits() modules.Traits {
	return modules.Traits{Reusable: m.reused, Indexed: true}
}

func (secondIndexed) Plan(step *modules.Step) error {
	return step.Run(detector.Preprocess{StatsOnly: true}, step.Inputs[1:], modules.Buffer{})
}

func TestAReusedPlanHasOnlyTheIndexOfItsFirstInput(t *testing.T) {
	s, system := newSeries(133, 31, 2), start(t, baton.WithDevices("cpu"))
	run := func(reused bool) *baton.Result {
		batch := s.format.Batch(0, s.chunks[0])
		batch.Others = map[string]*messages.Batch{"other": s.format.Batch(0, s.chunks[1])}
		return only(t, pipeline(t, system, node("other", modules.Input{}), node("second", secondIndexed{reused: reused}, "source", "other")), batch)
	}
	wantValue(t, run(false), "second", true, s.stats[1])
	wantError(t, run(true).Err, "index", "first input")
}
