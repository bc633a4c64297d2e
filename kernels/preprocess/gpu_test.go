package preprocess_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/pierrec/lz4/v4"
	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// A gpu is a driver, and the target for which launches on it are shaped.
type gpu struct {
	driver devices.Driver
	target kernels.Target
}

const t4SharedBytes = 64 << 10

// Limits on shared memory that send as few chunks as can be through two passes, all, and some.
var sharedLimits = []int{1 << 30, 0, 4 << 10}

func (g gpu) withShared(limit int) gpu {
	g.target.MaxSharedBytes = min(g.target.MaxSharedBytes, limit)
	return g
}

// eachRoute runs a test once with the fused route, where blocks fit, and once with two passes.
func (g gpu) eachRoute(test func(g gpu)) {
	test(g)
	test(g.withShared(0))
}

func (g gpu) kernel() *kernels.Kernel {
	kernel := *preprocess.Kernel
	kernel.Passes = func(params any, _ kernels.Target) []kernels.Pass { return preprocess.Kernel.Passes(params, g.target) }
	return &kernel
}

func (g gpu) launch(t kerneltest.Cleaner, params *preprocess.Params, buffers [][]byte) {
	scratch := bytes.Repeat([]byte{0xa5}, int(preprocess.ScratchBytes(params, g.target)))
	if err := drivertest.Launch(g.driver, g.kernel(), params, append(buffers[:preprocess.BufferScratch], scratch)...); err != nil {
		t.Fatal(err)
	}
}

func (g gpu) check(t kerneltest.Cleaner, batch *preprocesstest.Batch, without ...int) {
	params, buffers := batch.Launch()
	unwritten := kernels.View[int32](buffers[preprocess.BufferPixels])[0]
	for _, buffer := range without {
		buffers[buffer] = nil
	}
	g.launch(t, params, buffers)
	if err := batch.Check(buffers); err != nil {
		t.Fatal("with ", g.target.MaxSharedBytes, " bytes of shared memory: ", err)
	}
	pixels := kernels.View[int32](buffers[preprocess.BufferPixels])
	for frame := range slices.Chunk(pixels, params.Stride) {
		if slices.ContainsFunc(frame[batch.Pixels:], func(pixel int32) bool { return pixel != unwritten }) {
			t.Fatal("pixels were written between frames")
		}
	}
}

// The tests share a driver, since each driver compiles the program anew.
//
// After a change to the kernel, check it with each TOOL of memcheck and racecheck:
//
//	go test -exec 'compute-sanitizer --error-exitcode 1 --tool TOOL' -run GPU/cuda ./kernels/preprocess
func TestGPU(t *testing.T) {
	for _, backend := range []kernels.Backend{kernels.OpenCL, kernels.CUDA} {
		t.Run(string(backend), func(t *testing.T) {
			driver := drivertest.Open(t, backend)
			g := gpu{driver, driver.Info().Target}
			t.Run("MatchesReference", g.matchesReference)
			t.Run("SizesAtTheEdgesOfBlocks", g.sizesAtTheEdgesOfBlocks)
			t.Run("BlocksThatFillAT4", g.blocksThatFillAT4)
			t.Run("SumsDoNotOverflow", g.sumsDoNotOverflow)
			t.Run("RepeatsAtAnyOffset", g.repeatsAtAnyOffset)
			t.Run("SequencesAtTheParsersLimits", g.sequencesAtTheParsersLimits)
			t.Run("DamageSparesTheOtherFrames", g.damageSparesTheOtherFrames)
			t.Run("AcceptsOnlyWhatTheLibraryDoes", g.acceptsOnlyWhatTheLibraryDoes)
			t.Run("GivesTheManifestsResults", g.givesTheManifestsResults)
		})
	}
}

func (g gpu) matchesReference(t *testing.T) {
	kerneltest.Check(t, func(t *rapid.T) {
		batch := preprocesstest.Batches(preprocesstest.Options{MaxPixels: 40_000, Damage: true}).Draw(t, "batch")
		var without []int
		if batch.Masked == nil && rapid.Bool().Draw(t, "no empty mask") {
			without = append(without, preprocess.BufferMask)
		}
		if rapid.IntRange(0, 3).Draw(t, "output") == 3 {
			without = append(without, preprocess.BufferPixels)
		}
		for _, limit := range sharedLimits {
			g.withShared(limit).check(t, batch, without...)
		}
	})
}

func (g gpu) sizesAtTheEdgesOfBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, kind := range preprocesstest.Types {
		block := 8192 / kind.Bytes
		rule := preprocesstest.Rule{Type: kind, Limit: kind.NoLimit()}
		for _, pixels := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, block - 1, block, block + 1, block + 8} {
			batch := bothForms(rule, preprocesstest.Values(random, rule, pixels), block)
			g.eachRoute(func(g gpu) { g.check(t, batch) })
		}
	}
}

// The largest block that is fused in a T4's shared memory, and those next to it.
func (g gpu) blocksThatFillAT4(t *testing.T) {
	g = g.withShared(t4SharedBytes)
	random := rand.New(rand.NewPCG(1, 0))
	for _, pixelBytes := range []int{1, 2, 4} {
		rule := preprocesstest.Rule{Type: preprocesstest.Type{Bytes: pixelBytes}, Limit: 200}
		values := preprocesstest.Values(random, rule, 2*t4SharedBytes/pixelBytes)
		largest := 8 * sort.Search(t4SharedBytes/8/pixelBytes, func(eighths int) bool {
			params, _ := bothForms(rule, values, 8*eighths+8).Launch()
			return preprocess.ScratchBytes(params, g.target) > 0
		})
		if unused := g.target.MaxSharedBytes - largest*pixelBytes; unused < 0 || unused > 1<<10 {
			t.Errorf("the largest fused block leaves %d bytes unused", unused)
		}
		for _, block := range []int{largest - 8, largest, largest + 8} {
			g.check(t, bothForms(rule, values, block))
		}
	}
}

func (g gpu) sumsDoNotOverflow(t *testing.T) {
	for _, kind := range preprocesstest.Types {
		for _, value := range []int64{int64(kind.NoLimit()) - 1, kind.Min() + 1} {
			rule := preprocesstest.Rule{Type: kind, Limit: kind.NoLimit()}
			batch := bothForms(rule, slices.Repeat([]int64{value}, 70_000), 65536/kind.Bytes)
			g.eachRoute(func(g gpu) { g.check(t, batch) })
		}
	}
}

// bytesOf is the inverse of preprocesstest.Planes for 8-bit pixels.
func bytesOf(planes []byte) []int64 {
	values := make([]int64, len(planes))
	for bit := range 8 * len(planes) {
		values[bit%len(values)] |= int64(planes[bit/8]>>(bit%8)&1) << (bit / len(values))
	}
	return values
}

// blockBatch returns a batch of 8-bit frames of one block each. planes is nil for a bad block.
func blockBatch(size int, blocks, planes [][]byte) *preprocesstest.Batch {
	batch := &preprocesstest.Batch{Rule: preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 1}, Limit: 255}, Pixels: size}
	for i, block := range blocks {
		chunk := preprocesstest.Chunk(make([]byte, size), 1, size, func(int, []byte) []byte { return block })
		frame := preprocesstest.Frame{Values: bytesOf(planes[i]), Chunk: chunk, Gap: i % 4}
		if planes[i] == nil {
			frame.BadBlocks = []uint32{1}
		}
		batch.Frames = append(batch.Frames, frame)
	}
	return batch
}

// sequences returns a block of noise and matches, and the bytes that it stands for. next gives each sequence's
// sizes, which are cut to what fits.
func sequences(random *rand.Rand, size int, next func(written int) (literals, length, offset int)) (block, planes []byte) {
	noise := func(n int) []byte {
		for range n {
			planes = append(planes, byte(random.Uint32()))
		}
		return planes[len(planes)-n:]
	}
	for size-len(planes) > 13 {
		literals, length, offset := next(len(planes))
		own := noise(min(max(literals, 1-len(planes), 0), size-len(planes)-12))
		length, offset = min(max(length, 4), size-len(planes)-5), min(max(offset, 1), len(planes), 65535)
		block = preprocesstest.AppendSequence(block, own, offset, length)
		for range length {
			planes = append(planes, planes[len(planes)-offset])
		}
	}
	block = preprocesstest.AppendSequence(block, noise(size-len(planes)), 0, 0)
	return block, planes
}

// randomSequences has lengths and offsets of every magnitude up to 1<<magnitude.
func randomSequences(random *rand.Rand, size, magnitude int) (block, planes []byte) {
	upTo := func(most int) int { return random.IntN(1 + min(most, 1<<random.IntN(magnitude+1))) }
	return sequences(random, size, func(written int) (int, int, int) {
		return upTo(size - written), 4 + upTo(size-written), 1 + upTo(written)
	})
}

func (g gpu) repeatsAtAnyOffset(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, size := range []int{1000, 8192, 64 << 10, 200_000} {
		var blocks, planes [][]byte
		for magnitude := range 18 {
			block, decoded := randomSequences(random, size, magnitude)
			blocks, planes = append(blocks, block), append(planes, decoded)
		}
		batch := blockBatch(size, blocks, planes)
		g.eachRoute(func(g gpu) { g.check(t, batch) })
	}
}

// limitSequences has lengths and offsets next to those at which lz4.cuh and copy.cuh
// change course. It uses only the first few of each list of lengths, so that some blocks fill whole batches.
func limitSequences(random *rand.Rand, size, few int) (block, planes []byte) {
	near := func(limits ...int) int { return limits[random.IntN(len(limits))] + random.IntN(5) - 2 }
	literals := []int{0, 0, 8, 15, 24, 32, 15 + 64, 124, 250, 15 + 255, 24 + 768, 15 + 33*255}
	matches := []int{4, 4, 19, 32, 40, 128, 265, 19 + 255, 19 + 510, 16 + 1024, 32 + 2048, 19 + 33*255}
	return sequences(random, size, func(written int) (int, int, int) {
		own, length := near(literals[:few]...), near(matches[:few]...)
		return own, length, near(1, 8, 16, length/2, length, 256, 1<<random.IntN(16), written+own)
	})
}

func (g gpu) sequencesAtTheParsersLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, size := range []int{16, 40, 304, 8192, 64 << 10, 64<<10 + 1024} {
		var blocks, planes [][]byte
		for i := range 4 * 12 {
			block, decoded := limitSequences(random, size, 1+i/4)
			blocks, planes = append(blocks, block), append(planes, decoded)
		}
		g.check(t, blockBatch(size, blocks, planes))
	}
}

func (g gpu) damageSparesTheOtherFrames(t *testing.T) {
	rule := preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 2}, Limit: 3000}
	values := preprocesstest.Values(rand.New(rand.NewPCG(1, 0)), rule, 3*4096)
	sound := bothForms(rule, values, 4096).Frames[1]
	for _, damage := range preprocesstest.Damages {
		t.Run(damage.Name, func(t *testing.T) {
			batch := &preprocesstest.Batch{Rule: rule, Pixels: len(values)}
			for block := range 3 {
				chunk := preprocesstest.Chunk(rule.Type.Store(values), 2, 4096, damage.In(block, preprocesstest.Ordinary))
				batch.Frames = append(batch.Frames, sound, preprocesstest.Frame{Values: values, Chunk: chunk, BadBlocks: []uint32{uint32(block) + 1}})
			}
			g.eachRoute(func(g gpu) { g.check(t, batch) })
		})
	}
}

// A GPU may refuse an odd block that the host accepts, since the host then decodes it.
func (g gpu) acceptsOnlyWhatTheLibraryDoes(t *testing.T) {
	const size, count = 1024, 2000
	random := rand.New(rand.NewPCG(1, 0))
	blocks, planes := make([][]byte, count), make([][]byte, count)
	for i := range blocks {
		block, _ := randomSequences(random, size, 2+i%8)
		at := len(block) - 1 - random.IntN(min(len(block), 4<<random.IntN(12)))
		block[at] = []byte{0, 0x0f, 0xf0, 0xff, block[at] + 1, block[at] - 1, byte(random.Uint32())}[random.IntN(7)]
		if i%10 == 0 {
			block = block[:at+1]
		}
		decoded := make([]byte, size)
		if n, err := lz4.UncompressBlock(block, decoded); err == nil && n == size {
			planes[i] = decoded
		}
		blocks[i] = block
	}
	g.eachRoute(func(g gpu) {
		batch := blockBatch(size, blocks, planes)
		params, buffers := batch.Launch()
		g.launch(t, params, buffers)
		accepted := 0
		for i, record := range kernels.View[preprocess.Record](buffers[preprocess.BufferRecords]) {
			if record.BadBlock == 0 {
				accepted++
			} else {
				batch.Frames[i].BadBlocks = []uint32{1}
			}
		}
		if err := batch.Check(buffers); err != nil {
			t.Fatal(err)
		}
		if accepted < count/10 || accepted > count*9/10 {
			t.Errorf("%d of %d blocks were accepted, which tests little", accepted, count)
		}
	})
}

func (g gpu) givesTheManifestsResults(t *testing.T) {
	for _, name := range []string{"eiger4m/bitshuffle.h5", "stream1/frame_sample", "stream2/image.cbor"} {
		for _, frame := range readKnownFrames(t, name) {
			run := func(g gpu, plain bool) {
				call := frame.call(t, plain)
				g.launch(t, call.Params.(*preprocess.Params), call.Buffers)
				frame.check(t, call.Buffers)
			}
			g.eachRoute(func(g gpu) { run(g, false) })
			run(g, true)
		}
	}
}

func TestPassesFitTheTarget(t *testing.T) {
	rule := preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 4}, Limit: 3000}
	for _, c := range []struct {
		sharedBytes, blockPixels int
		want                     []string
	}{
		{227 << 10, 16384, []string{"fused_32", "plain"}},
		{227 << 10, 16392, []string{"decode", "expand_32", "plain"}},
		{t4SharedBytes, 4096, []string{"fused_32", "plain"}},
		{t4SharedBytes, 16384, []string{"decode", "expand_32", "plain"}},
		{32 << 10, 4096, []string{"fused_32", "plain"}},
	} {
		params, _ := bothForms(rule, make([]int64, 40_000), c.blockPixels).Launch()
		target := kernels.Target{Backend: kernels.CUDA, MaxSharedBytes: c.sharedBytes}
		var entries []string
		for _, pass := range preprocess.Kernel.Passes(params, target) {
			entries = append(entries, pass.Entry)
			if pass.SharedBytes > c.sharedBytes {
				t.Errorf("%+v: %s takes %d bytes of shared memory", c, pass.Entry, pass.SharedBytes)
			}
		}
		scratch := preprocess.ScratchBytes(params, target)
		if !slices.Equal(entries, c.want) || (scratch > 0) != (c.want[0] == "decode") {
			t.Errorf("%+v: got %v and %d bytes of scratch", c, entries, scratch)
		}
		if scratch := preprocess.ScratchBytes(params, kernels.Target{Backend: kernels.CPU}); scratch != 0 {
			t.Errorf("the CPU takes %d bytes of scratch", scratch)
		}
	}
	if scratch := preprocess.ScratchBytes(&preprocess.Params{Index: new(preprocess.Index)}, kernels.Target{Backend: kernels.CUDA}); scratch != 0 {
		t.Errorf("an empty index takes %d bytes of scratch", scratch)
	}
}
