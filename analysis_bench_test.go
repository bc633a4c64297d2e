package baton_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// A rack holds stand-in GPUs. Each is busy for a set time with the kernels of a batch, one after another,
// and copies in no time. Once the first batch has been computed, they only play back what it read back.
type rack struct {
	took time.Duration
	jobs chan rackJob

	mutex    sync.Mutex
	memories [][]byte
	recorded map[int64][]byte // by size
	replays  atomic.Bool
}

type rackJob struct {
	due  time.Time
	work *messages.Work
	done func(messages.Timings, error)
}

type standIn struct {
	instant
	rack *rack
	free time.Time
}

func (d *standIn) Info() messages.DeviceInfo {
	info := d.instant.Info()
	info.Units, info.MaxThreads, info.MaxSharedBytes, info.UnitSharedBytes, info.NVIDIA = 132, 1024, 227<<10, 228<<10, true
	return info
}

func (d *standIn) Alloc(size int64, done func(messages.Memory, error)) {
	d.rack.mutex.Lock()
	defer d.rack.mutex.Unlock()
	var memory []byte
	if !d.rack.replays.Load() {
		memory = kernels.AsBytes(make([]uint64, size/8))
	}
	d.rack.memories = append(d.rack.memories, memory)
	done(messages.Memory{Handle: uintptr(len(d.rack.memories)), Size: size}, nil)
}

func (d *standIn) Submit(_ int, work *messages.Work, done func(messages.Timings, error)) {
	job := rackJob{work: work, done: done}
	if slices.ContainsFunc(work.Launches, func(l messages.Launch) bool { return l.Kernel.Name == "preprocess" }) {
		if now := time.Now(); d.free.Before(now) {
			d.free = now
		}
		d.free = d.free.Add(d.rack.took)
	}
	if len(work.Launches) > 0 {
		job.due = d.free
	}
	d.rack.jobs <- job
}

// poll spins, as the CUDA driver does.
func (r *rack) poll(ctx context.Context) {
	var running []rackJob
	for ; ctx.Err() == nil; runtime.Gosched() {
		for len(r.jobs) > 0 {
			running = append(running, <-r.jobs)
		}
		now := time.Now()
		running = slices.DeleteFunc(running, func(job rackJob) bool {
			if job.due.After(now) {
				return false
			}
			job.done(messages.Timings{}, r.execute(job.work))
			return true
		})
	}
}

func (r *rack) execute(work *messages.Work) error {
	if r.replays.Load() {
		for _, t := range work.Readbacks {
			copy(t.To.Bytes(), r.recorded[t.RowBytes])
		}
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	bytes := func(m messages.Memory) []byte {
		if m.OnHost() {
			return m.Bytes()
		}
		return r.memories[m.Handle-1][:m.Size]
	}
	for _, m := range work.Clears {
		clear(bytes(m))
	}
	for _, t := range work.Uploads {
		copy(bytes(t.To), bytes(t.From))
	}
	for _, launch := range work.Launches {
		call := kernels.Call{Params: launch.Params, Parallel: kernels.Serial}
		for _, m := range launch.Buffers {
			call.Buffers = append(call.Buffers, bytes(m))
		}
		if err := launch.Kernel.Go(call); err != nil {
			return err
		}
	}
	for _, t := range work.Readbacks {
		r.recorded[t.RowBytes] = slices.Clone(bytes(t.From)[:t.RowBytes])
		copy(t.To.Bytes(), r.recorded[t.RowBytes])
	}
	return nil
}

// spottedFrame returns a compressed frame with so many spots, and its format.
func spottedFrame(spots int) (*frame.Format, []byte) {
	const side = 512
	random, pixels := rand.New(rand.NewPCG(1, 2)), make([]uint16, side*side)
	for i := range pixels {
		pixels[i] = uint16(random.IntN(50) / 49)
	}
	for i := range spots {
		for _, offset := range []int{0, 1, side, side + 1} {
			pixels[(20+i/20*24)*side+20+i%20*24+offset] = 200
		}
	}
	return &frame.Format{Width: side, Height: side, Sample: messages.Uint16, Compressed: true, Series: frame.Series{
		Name: "spotted", Mask: frame.NewMask(side, side, make([]bool, side*side)),
		Geometry: frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 75e-6, PixelY: 75e-6, BeamX: 250, BeamY: 260},
	}}, bitshuffle.Encode(kernels.AsBytes(pixels), 2, bitshuffle.LZ4, 0)
}

// BenchmarkAnalysisOnStandIns times the engine's own work on batches that are preprocessed, searched for
// spots and made into a profile, and says how busy it keeps GPUs that take 200 µs for each.
func BenchmarkAnalysisOnStandIns(b *testing.B) {
	const spots, warmUp = 200, 2000
	format, chunk := spottedFrame(spots)
	for _, gpus := range []int{1, 2, 4, 8} {
		b.Run(fmt.Sprint("gpus=", gpus), func(b *testing.B) {
			r := &rack{took: 200 * time.Microsecond, jobs: make(chan rackJob, 8*gpus), recorded: map[int64][]byte{}}
			ctx, stop := context.WithCancel(context.Background())
			b.Cleanup(stop)
			go r.poll(ctx)
			var options []baton.Option
			for range gpus {
				options = append(options, baton.WithDriver(&standIn{rack: r}))
			}
			system := start(b, options...)
			pipe := pipeline(b, system, detector.Preprocess{}, detector.Spots{}, detector.Profile{})
			stream := func(batches int) {
				read := 0
				for result, err := range pipe.Stream(b.Context(), sourceFunc(func(context.Context) (*messages.Batch, error) {
					if read++; read > batches {
						return nil, io.EOF
					}
					return format.Batch(read, chunk), nil
				})) {
					if err != nil {
						b.Fatal(err)
					}
					if found, _ := baton.Value[detector.SpotList](result); len(found.Spots) != spots || result.Device == "cpu" {
						b.Fatalf("%d spots on %s: %v", len(found.Spots), result.Device, result.Err)
					}
				}
			}
			stream(1)
			r.replays.Store(true)
			stream(warmUp)
			actors, planner := system.BusyTimes()
			b.ReportAllocs()
			b.ResetTimer()
			stream(b.N)
			b.StopTimer()
			actorsAfter, plannerAfter := system.BusyTimes()
			var all, busiest time.Duration
			for i := range actors {
				all, busiest = all+actorsAfter[i]-actors[i], max(busiest, actorsAfter[i]-actors[i])
			}
			b.ReportMetric(all.Seconds()*1e6/float64(b.N), "actors-µs/batch")
			b.ReportMetric(busiest.Seconds()*1e6/float64(b.N), "busiest-µs/batch")
			b.ReportMetric((plannerAfter-planner).Seconds()*1e6/float64(b.N), "planner-µs/batch")
			b.ReportMetric(100*float64(b.N)*r.took.Seconds()/float64(gpus)/b.Elapsed().Seconds(), "%busy")
		})
	}
}
