package preprocess_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// eachOnItsOwn is a Parallel that starts a goroutine for each piece, the last first.
func eachOnItsOwn(n int, work func(from, to int)) {
	var group sync.WaitGroup
	for i := n; i > 0; i-- {
		group.Go(func() { work(i-1, i) })
	}
	group.Wait()
}

// guardedCall returns a launch whose buffers each end at a guard page.
func guardedCall(t kerneltest.Cleaner, batch *preprocesstest.Batch) kernels.Call {
	params, buffers := batch.Launch()
	for i := range buffers {
		buffers[i] = kerneltest.Guarded(t, buffers[i])
	}
	return kernels.Call{Params: params, Buffers: buffers, Parallel: eachOnItsOwn}
}

// checkHost runs a launch and compares it with the reference, and with what the Go form promises
// of damaged frames.
func checkHost(t kerneltest.Cleaner, set isa.Set, batch *preprocesstest.Batch, call kernels.Call) {
	if err := preprocess.RunOnHostWith(set, call); err != nil {
		t.Fatal(err)
	}
	if err := batch.Check(call.Buffers); err != nil {
		t.Fatal(set, ": ", err)
	}
	records := kernels.View[preprocess.Record](call.Buffers[preprocess.BufferRecords])
	pixels := kernels.View[int32](call.Buffers[preprocess.BufferPixels])
	for i, frame := range batch.Frames {
		if len(frame.BadBlocks) == 0 {
			continue
		}
		if want := (preprocess.Record{BadBlock: frame.BadBlocks[0]}); records[i] != want {
			t.Fatal("a damaged frame has the record ", records[i], ", want ", want)
		}
		if len(pixels) > 0 && slices.Max(pixels[i*call.Params.(*preprocess.Params).Stride:][:batch.Pixels]) != preprocess.Bad {
			t.Fatal("a damaged frame has pixels that are not Bad")
		}
	}
}

func TestHostMatchesReference(t *testing.T) {
	for name, options := range map[string]preprocesstest.Options{
		"small frames": {MaxFrames: 9, Damage: true},
		"many pieces":  {MaxPixels: 150_000, MaxFrames: 2, Damage: true},
	} {
		t.Run(name, func(t *testing.T) {
			kerneltest.Check(t, func(t *rapid.T) {
				batch := preprocesstest.Batches(options).Draw(t, "batch")
				lean, serial := rapid.Bool().Draw(t, "no empty mask"), rapid.Bool().Draw(t, "serial")
				statistics := rapid.IntRange(0, 3).Draw(t, "output") == 3
				for _, set := range isa.Available() {
					call := guardedCall(t, batch)
					if lean && batch.Masked == nil {
						call.Buffers[preprocess.BufferMask] = nil
					}
					if statistics {
						call.Buffers[preprocess.BufferPixels] = nil
					}
					if serial {
						call.Parallel = kernels.Serial
					}
					checkHost(t, set, batch, call)
				}
			})
		})
	}
}

// bothForms returns a batch that holds the values once plain and once as a chunk.
func bothForms(rule preprocesstest.Rule, values []int64, blockPixels int) *preprocesstest.Batch {
	chunk := preprocesstest.Chunk(rule.Type.Store(values), rule.Type.Bytes, blockPixels, preprocesstest.Ordinary)
	return &preprocesstest.Batch{
		Rule: rule, Pixels: len(values), Frames: []preprocesstest.Frame{{Values: values}, {Values: values, Chunk: chunk}},
	}
}

func TestHostRuleByHand(t *testing.T) {
	const bad, saturated = preprocess.Bad, preprocess.Saturated
	type kind = preprocesstest.Type
	for name, c := range map[string]struct {
		rule   preprocesstest.Rule
		values []int64
		pixels []int32
		want   knownFigures
	}{
		"a masked marker is masked": {
			preprocesstest.Rule{Type: kind{Bytes: 2}, Limit: 65535, Masked: append([]bool{true}, make([]bool, 1023)...)},
			[]int64{65535, 65535}, []int32{bad, bad}, knownFigures{Masked: 1, Error: 1},
		},
		"the limit is saturated": {
			preprocesstest.Rule{Type: kind{Bytes: 2}, Limit: 100},
			[]int64{99, 100, 101}, []int32{99, saturated, saturated}, knownFigures{Saturated: 2, Max: 99, Sum: 99},
		},
		"2^31 is never negative": {
			preprocesstest.Rule{Type: kind{Bytes: 4}, Limit: math.MaxInt32},
			[]int64{1 << 31}, []int32{saturated}, knownFigures{Saturated: 1},
		},
		"255 is a count in 16 bits": {
			preprocesstest.Rule{Type: kind{Bytes: 2}, Limit: 65535},
			[]int64{255}, []int32{255}, knownFigures{Max: 255, Sum: 255},
		},
		"-1 is valid": {
			preprocesstest.Rule{Type: kind{Bytes: 1, Signed: true}, Limit: 127},
			[]int64{-1, -128}, []int32{-1, bad}, knownFigures{Error: 1, Min: -1, Sum: -1},
		},
		"negative pixels can be masked": {
			preprocesstest.Rule{Type: kind{Bytes: 4, Signed: true}, Limit: 1000, MaskNegative: true},
			[]int64{-1, -2, math.MinInt32, 7}, []int32{bad, bad, bad, 7}, knownFigures{Masked: 3, Max: 7, Sum: 7},
		},
	} {
		t.Run(name, func(t *testing.T) {
			batch := bothForms(c.rule, append(c.values, make([]int64, 1024-len(c.values))...), 1024)
			kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
				call := guardedCall(t, batch)
				checkHost(t, set, batch, call)
				for i, record := range kernels.View[preprocess.Record](call.Buffers[preprocess.BufferRecords]) {
					pixels := kernels.View[int32](call.Buffers[preprocess.BufferPixels])[1024*i:][:len(c.pixels)]
					if got := figuresOf(record); got != c.want || !slices.Equal(pixels, c.pixels) {
						t.Errorf("frame %d: got %v and %+v, want %v and %+v", i, pixels, got, c.pixels, c.want)
					}
				}
			})
		})
	}
}

func TestHostSizesAtTheEdgesOfBlocks(t *testing.T) {
	kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
		random := rand.New(rand.NewPCG(1, 0))
		for _, kind := range preprocesstest.Types {
			block := 8192 / kind.Bytes
			rule := preprocesstest.Rule{Type: kind, Limit: kind.NoLimit()}
			for _, pixels := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, block - 1, block, block + 1, block + 8} {
				batch := bothForms(rule, preprocesstest.Values(random, rule, pixels), block)
				checkHost(t, set, batch, guardedCall(t, batch))
				slices.Reverse(batch.Frames) // so that each form meets the guard page
				checkHost(t, set, batch, guardedCall(t, batch))
			}
		}
	})
}

func TestHostSumsDoNotOverflow(t *testing.T) {
	kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
		for _, kind := range preprocesstest.Types {
			for _, value := range []int64{int64(kind.NoLimit()) - 1, kind.Min() + 1} {
				batch := bothForms(preprocesstest.Rule{Type: kind, Limit: kind.NoLimit()}, slices.Repeat([]int64{value}, 100_000), 1<<17)
				call := guardedCall(t, batch)
				call.Parallel = kernels.Serial
				checkHost(t, set, batch, call)
			}
		}
	})
}

func TestHostDamageSparesTheOtherFrames(t *testing.T) {
	rule := preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 2}, Limit: 3000}
	values := preprocesstest.Values(rand.New(rand.NewPCG(1, 0)), rule, 3*4096)
	sound := bothForms(rule, values, 4096).Frames[1]
	for _, damage := range preprocesstest.Damages {
		t.Run(damage.Name, func(t *testing.T) {
			for block := range 3 {
				chunk := preprocesstest.Chunk(rule.Type.Store(values), 2, 4096, damage.In(block, preprocesstest.Ordinary))
				damaged := preprocesstest.Frame{Values: values, Chunk: chunk, BadBlocks: []uint32{uint32(block) + 1}}
				batch := &preprocesstest.Batch{Rule: rule, Pixels: len(values), Frames: []preprocesstest.Frame{sound, damaged, sound, damaged}}
				for _, set := range isa.Available() {
					checkHost(t, set, batch, guardedCall(t, batch))
				}
			}
		})
	}
}

// Blocks of 4104 pixels start in turn on and off a cache line, and only those on one can stream.
func TestHostStreamsLargeOutput(t *testing.T) {
	rule := preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 2}, Limit: 3000}
	batch := bothForms(rule, preprocesstest.Values(rand.New(rand.NewPCG(1, 0)), rule, preprocess.StreamBytes/8+5), 4104)
	kerneltest.EachSet(t, func(t *testing.T, set isa.Set) { checkHost(t, set, batch, guardedCall(t, batch)) })
}

func TestHostAllocatesNothing(t *testing.T) {
	rule := preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 4}, Limit: 3000}
	call := guardedCall(t, bothForms(rule, preprocesstest.Values(rand.New(rand.NewPCG(1, 0)), rule, 40_003), 2048))
	call.Parallel = kernels.Serial
	// Pools drop items at random under the race detector, so the best of many launches counts.
	fewest := math.Inf(1)
	for range 50 {
		fewest = min(fewest, testing.AllocsPerRun(1, func() {
			if err := preprocess.Kernel.Go(call); err != nil {
				t.Fatal(err)
			}
		}))
	}
	if fewest != 0 {
		t.Errorf("a launch allocates %v times", fewest)
	}
}

func TestHostRefusesShortBuffers(t *testing.T) {
	batch := bothForms(preprocesstest.Rule{Type: preprocesstest.Type{Bytes: 1}, Limit: 255}, make([]int64, 1024), 1024)
	for _, buffer := range []int{preprocess.BufferMask, preprocess.BufferPixels} {
		call := guardedCall(t, batch)
		call.Buffers[buffer] = call.Buffers[buffer][:64]
		if preprocess.Kernel.Go(call) == nil {
			t.Errorf("buffer %d was too short, but accepted", buffer)
		}
	}
}
