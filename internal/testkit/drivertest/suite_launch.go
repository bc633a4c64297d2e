package drivertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// longChurn takes 20 ms on a CPU and 200 ms on a GPU.
const longChurn uint32 = 10_000_000

func launching(kernel *kernels.Kernel, params any, buffers ...messages.Memory) []messages.Launch {
	return []messages.Launch{{Kernel: kernel, Params: params, Buffers: buffers}}
}

func testArguments(r *rig) {
	params := &affineParams{count: 3, factor: 10, offset: 1 << 40}
	in, out := []uint64{5, 6, 7}, make([]uint64, 3)
	r.must(Launch(r.driver, affine, params, kernels.AsBytes(in), kernels.AsBytes(out)))
	same(r, "one pass", out, []uint64{1<<40 + 50, 1<<40 + 60, 1<<40 + 70})

	r.must(Launch(r.driver, affineTwice, params, kernels.AsBytes(out), kernels.AsBytes(in), make([]byte, 24)))
	same(r, "two passes", out, []uint64{11<<40 + 500, 11<<40 + 600, 11<<40 + 700})

	unused, result := r.holding(kernels.AsBytes(in)), r.alloc(24)
	unused.Size = 0
	r.do(&messages.Work{Launches: launching(affine, params, unused, result)})
	same(r, "a null buffer", kernels.View[uint64](r.content(result)), []uint64{1 << 40, 1<<40 + 10, 1<<40 + 20})
}

func testGrid(r *rig) {
	var want []uint32
	for z := range uint32(4) {
		for y := range uint32(6) {
			for x := range uint32(16) {
				want = append(want, z<<16|y<<8|x)
			}
		}
	}
	got := make([]uint32, len(want))
	r.must(Launch(r.driver, locate, nil, kernels.AsBytes(got)))
	same(r, "positions", got, want)
}

func testSharedMemory(r *rig) {
	for _, size := range []int{0, 400, r.info.MaxSharedBytes} {
		got := kernels.View[uint32](r.unpinned(size + 4))
		want := slices.Clone(got)
		slices.Reverse(want[:size/4])
		r.must(Launch(r.driver, reverse, uint32(size/4), kernels.AsBytes(got)))
		same(r, fmt.Sprint(size, " bytes"), got, want)
	}
}

// Division and square root are rounded correctly, and a product is rounded before a sum.
func testFloats(r *rig) { checkFloats(r, arithmetic) }

func checkFloats(r *rig, arithmetic *kernels.Kernel) {
	random := rand.New(r.random)
	got := make([][3]float32, 10_000)
	for i := range got {
		got[i] = [3]float32{random.Float32() * 1000, random.Float32() + 0.01, -random.Float32()}
	}
	want := slices.Clone(got)
	r.must(arithmetic.Go(kernels.Call{Params: uint32(len(want)), Buffers: [][]byte{kernels.AsBytes(want)}}))
	r.must(Launch(r.driver, arithmetic, uint32(len(got)), kernels.AsBytes(got)))
	same(r, "quotient, root and sum", got, want)
}

func testTimings(r *rig) {
	data, memory := r.pinned(4<<20), r.alloc(4<<20)
	began := time.Now()
	all := r.do(&messages.Work{
		Uploads: upload(data, memory), Launches: launching(churn, longChurn/10, memory), Readbacks: readback(memory, data),
	})
	wall := time.Since(began)
	// The device's clock is not the host's, hence the factor.
	if all.Upload <= 0 || all.Kernels <= 0 || all.Readback <= 0 || all.Upload+all.Kernels+all.Readback > 2*wall {
		r.Errorf("timings %+v of work that took %v", all, wall)
	}
	if only := r.do(&messages.Work{Launches: launching(churn, longChurn/10, memory)}); only.Kernels <= 0 {
		r.Errorf("timings %+v of a launch alone", only)
	}
}

// Each part has its own launches' time, also on a queue that has timed other parts before.
func testParts(r *rig) {
	const short, long = 1, longChurn / 2
	memory := r.holding(kernels.AsBytes([]uint32{1}))
	r.do(&messages.Work{Launches: launching(churn, uint32(short), memory)}) // compiles it
	steps := uint32(short)
	for _, parts := range [][][]uint32{{{long}}, {{}, {short}, {short, long}, {}, {short}, {}}, {{long}, {short}}, {{}, {}}} {
		work := &messages.Work{Clears: []messages.Memory{r.alloc(4)}}
		for _, counts := range parts {
			work.Parts = append(work.Parts, messages.Part{Launches: len(counts), Kernels: time.Hour})
			for _, count := range counts {
				work.Launches, steps = append(work.Launches, launching(churn, count, memory)...), steps+count
			}
		}
		all, sum := r.do(work).Kernels, time.Duration(0)
		for i, part := range work.Parts {
			// No core goes through the long one in under a millisecond.
			if sum += part.Kernels; part.Kernels < 0 || part.Launches == 0 && part.Kernels != 0 ||
				slices.Contains(parts[i], long) && part.Kernels < time.Millisecond {
				r.Errorf("part %d of %v took %v", i, parts, part.Kernels)
			}
		}
		if sum > all+10*time.Microsecond {
			r.Errorf("the parts %v took %v, and all kernels %v", parts, sum, all)
		}
	}
	for _, bad := range [][]messages.Part{{{Launches: 2}}, {{Launches: 0}}, {{Launches: -1}, {Launches: 2}}} {
		if r.try(&messages.Work{Launches: launching(churn, uint32(short), memory), Parts: bad}) == nil {
			r.Errorf("one launch was divided into %v", bad)
		}
	}
	same(r, "the state", kernels.View[uint32](r.content(memory)), []uint32{xorshift(1, steps)})
}

// Every queue runs many works of its own at once, each is timed, and none sees another's data.
func testEveryQueue(r *rig) {
	const count, rounds = 2000, 50
	type slot struct {
		in, out []byte
		memory  [2]messages.Memory
		done    <-chan outcome
	}
	slots := make([]slot, r.info.Queues)
	for i := range slots {
		slots[i] = slot{in: r.unpinned(8 * count), out: r.unpinned(8 * count), memory: [2]messages.Memory{r.alloc(8 * count), r.alloc(8 * count)}}
	}
	for round := range rounds + 1 {
		for queue := range slots {
			s := &slots[queue]
			if round > 0 {
				result := await(r, s.done)
				if r.must(result.err); result.timings.Kernels <= 0 {
					r.Fatalf("queue %d, round %d: timings %+v", queue, round, result.timings)
				}
				want := slices.Clone(kernels.View[uint64](s.in))
				for i := range want {
					want[i] = want[i]*uint64(round-1) + uint64(queue)
				}
				same(r, fmt.Sprint("queue ", queue, ", round ", round), kernels.View[uint64](s.out), want)
			}
			if round < rounds {
				s.done = start(r.driver, queue, &messages.Work{
					Uploads:   upload(r.fill(s.in), s.memory[0]),
					Launches:  launching(affine, &affineParams{count, uint32(round), uint64(queue)}, s.memory[:]...),
					Readbacks: readback(s.memory[1], s.out),
				})
			}
		}
	}
}

// stall submits work that waits in a table's code until release is called, and then launches churn
// on state.
func (r *rig) stall(queue int, state messages.Memory) (done <-chan outcome, release func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	done = start(r.driver, queue, &messages.Work{
		Uploads: uploadTable(func() []byte {
			close(entered)
			<-gate
			return make([]byte, 4)
		}, r.alloc(4)),
		Launches: launching(churn, uint32(1), state),
	})
	await(r, entered)
	return done, func() { close(gate) }
}

func testSlowWorkStallsNoOther(r *rig) {
	if r.info.Queues < 2 {
		r.Skip("the device has one queue")
	}
	done, release := r.stall(1, r.alloc(4))
	defer func() {
		release()
		r.must(await(r, done).err)
	}()
	testArguments(r)
	if err := await(r, start(r.driver, 1, &messages.Work{})).err; err == nil {
		r.Error("a busy queue took more work")
	}
}
