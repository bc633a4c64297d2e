package preprocess_test

import (
	"bytes"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// BenchmarkGPU times the kernel alone, on resident frames, with every queue busy on buffers of its own.
// A launch holds as many frames as fit in 20 million pixels.
func BenchmarkGPU(b *testing.B) {
	for _, backend := range []kernels.Backend{kernels.OpenCL, kernels.CUDA} {
		b.Run(string(backend), func(b *testing.B) {
			driver := drivertest.Open(b, backend)
			kerneltest.EachWorkload(b, func(b *testing.B, name string) {
				frame := readHostWorkload(b, name)
				for _, mode := range []string{"fused", "statistics", "two-pass", "plain"} {
					b.Run(mode, func(b *testing.B) { timeGPU(b, driver, frame, mode) })
				}
			})
		})
	}
}

func timeGPU(b *testing.B, driver devices.Driver, frame *knownFrame, mode string) {
	const burst = 32 // launches in one piece of work, so that the host's share is small
	count := max(1, 20_000_000/frame.pixels)
	params, buffers := repeated(b, frame, count, mode == "plain")
	g := gpu{driver, driver.Info().Target}
	switch mode {
	case "statistics":
		buffers[preprocess.BufferPixels] = nil
	case "two-pass":
		g = g.withShared(0)
	}
	buffers[preprocess.BufferScratch] = make([]byte, preprocess.ScratchBytes(params, g.target))
	works := make([]messages.Work, driver.Info().Queues)
	for queue := range works {
		launch := messages.Launch{Kernel: g.kernel(), Params: params, Buffers: resident(b, driver, buffers)}
		for range burst {
			works[queue].Launches = append(works[queue].Launches, launch)
		}
	}
	checkResident(b, driver, frame, works[0].Launches[0])
	for b.Loop() {
		var group sync.WaitGroup
		for queue := range works {
			group.Add(1)
			driver.Submit(queue, &works[queue], func(_ messages.Timings, err error) {
				if err != nil {
					b.Error(err)
				}
				group.Done()
			})
		}
		group.Wait()
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*len(works)*burst*count), "µs/frame")
}

// repeated returns a launch on several copies of a frame.
func repeated(b *testing.B, frame *knownFrame, count int, plain bool) (*preprocess.Params, [][]byte) {
	call := frame.call(b, plain)
	params, data := call.Params.(*preprocess.Params), call.Buffers[preprocess.BufferData]
	params.Index.Reset(count, frame.pixels, frame.Type.Bytes)
	for i := range count {
		if plain {
			params.Index.SetPlain(i, i*len(data))
		} else if err := params.Index.SetChunk(i, i*len(data), data); err != nil {
			b.Fatal(err)
		}
	}
	return params, [][]byte{
		preprocess.BufferData:    bytes.Repeat(data, count),
		preprocess.BufferIndex:   params.Index.Bytes(),
		preprocess.BufferMask:    call.Buffers[preprocess.BufferMask],
		preprocess.BufferPixels:  make([]byte, 4*count*params.Stride),
		preprocess.BufferRecords: kernels.AsBytes(make([]preprocess.Record, count)),
		preprocess.BufferScratch: nil,
	}
}

// resident copies buffers to the device, for as long as the benchmark lasts.
func resident(b *testing.B, driver devices.Driver, buffers [][]byte) []messages.Memory {
	copies := make([]messages.Memory, len(buffers))
	var work messages.Work
	for i, buffer := range buffers {
		if len(buffer) == 0 {
			continue
		}
		memory, err := drivertest.Alloc(driver, int64(len(buffer)))
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { drivertest.Free(driver, memory) })
		copies[i] = memory
		if i != preprocess.BufferPixels && i != preprocess.BufferScratch {
			work.Uploads = append(work.Uploads, messages.TransferAll(messages.HostMemory(buffer), memory))
		}
	}
	if _, err := drivertest.Submit(driver, 0, &work); err != nil {
		b.Fatal(err)
	}
	return copies
}

// checkResident runs a launch once, and checks its first frame.
func checkResident(b *testing.B, driver devices.Driver, frame *knownFrame, launch messages.Launch) {
	work := messages.Work{Launches: []messages.Launch{launch}}
	results := make([][]byte, len(launch.Buffers))
	for _, i := range []int{preprocess.BufferPixels, preprocess.BufferRecords} {
		if memory := launch.Buffers[i]; memory.Size > 0 {
			memory.Size = min(memory.Size, 4*int64(frame.pixels))
			results[i] = make([]byte, memory.Size)
			work.Readbacks = append(work.Readbacks, messages.TransferAll(memory, messages.HostMemory(results[i])))
		}
	}
	if _, err := drivertest.Submit(driver, 0, &work); err != nil {
		b.Fatal(err)
	}
	frame.check(b, results)
}
