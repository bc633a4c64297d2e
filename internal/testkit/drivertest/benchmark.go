package drivertest

import (
	"fmt"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/messages"
)

// Benchmark times a driver with one queue, which gives the round trip, and with all of them, which
// gives the throughput. The small works have the shape of one small frame's: a clear, an upload of
// 90 kB pinned and one of 18 kB unpinned, some launches and a readback of 64 bytes.
func Benchmark(b *testing.B, open func(testing.TB) devices.Driver) {
	r := newRig(b, open)
	const large = 5 << 20
	for _, shape := range []struct {
		name  string
		bytes int64
		make  func() *messages.Work
	}{
		{"small-1-launch", 0, func() *messages.Work { return r.smallWork(1) }},
		{"small-3-launches", 0, func() *messages.Work { return r.smallWork(3) }},
		{"upload-pinned", large, func() *messages.Work { return &messages.Work{Uploads: upload(r.pinned(large), r.alloc(large))} }},
		{"upload-unpinned", large, func() *messages.Work { return &messages.Work{Uploads: upload(r.unpinned(large), r.alloc(large))} }},
		{"readback-pinned", large, func() *messages.Work { return &messages.Work{Readbacks: readback(r.alloc(large), r.pinned(large))} }},
	} {
		works := make([]*messages.Work, r.info.Queues)
		for queue := range works {
			works[queue] = shape.make()
			r.must(await(r, start(r.driver, queue, works[queue])).err)
		}
		for _, queues := range []int{1, len(works)} {
			b.Run(fmt.Sprintf("%s/queues=%d", shape.name, queues), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(shape.bytes)
				keepBusy(b, r.driver, works[:queues])
			})
		}
	}
}

func (r *rig) smallWork(launches int) *messages.Work {
	chunk, index, result := r.alloc(90_000), r.alloc(18_000), r.alloc(64)
	work := &messages.Work{
		Clears:    []messages.Memory{result},
		Uploads:   append(upload(r.pinned(90_000), chunk), upload(r.unpinned(18_000), index)...),
		Readbacks: readback(result, r.unpinned(64)),
	}
	for range launches {
		work.Launches = append(work.Launches, launching(affine, &affineParams{count: 8, factor: 3}, index, result)...)
	}
	return work
}

// keepBusy submits each queue's work again as soon as it is done, from one goroutine, as the device actor does.
func keepBusy(b *testing.B, driver devices.Driver, works []*messages.Work) {
	idle := make(chan int, len(works))
	reports := make([]func(messages.Timings, error), len(works))
	for queue := range works {
		reports[queue] = func(_ messages.Timings, err error) {
			if err != nil {
				b.Error(err)
			}
			idle <- queue
		}
		idle <- queue
	}
	for range b.N {
		queue := <-idle
		driver.Submit(queue, works[queue], reports[queue])
	}
	for range works {
		<-idle
	}
}
