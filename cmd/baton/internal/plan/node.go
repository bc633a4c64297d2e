package plan

import (
	"slices"
)

// These follow the engine and its CUDA driver.
const (
	batchPixels, mostBatchFrames = 36 << 20, 256
	hostWindow, gpuWindow        = 18, 8
)

// readers is about how many threads it takes to get all that the page cache gives.
const readers = 8

// A stage is a part of a machine that batches pass through, first come first served.
type stage struct {
	limit Limit

	// A batch takes perBatch and perFrame microseconds of one server. free has when each is free again.
	perBatch, perFrame float64
	free               []float64

	// ownGPU ties a batch to the server of its GPU. Otherwise it takes the first that is free.
	ownGPU bool
}

func (s *stage) pass(ready float64, frames, gpu int) (done float64) {
	server := gpu
	if !s.ownGPU {
		server = slices.Index(s.free, slices.Min(s.free))
	}
	s.free[server] = max(s.free[server], ready) + s.perBatch + s.perFrame*float64(frames)
	return s.free[server]
}

// capacity is in frames a second.
func (s *stage) capacity(batchFrames int) float64 {
	return 1e6 * float64(len(s.free)) / (s.perFrame + s.perBatch/float64(batchFrames))
}

// A node is one machine with its GPUs.
type node struct {
	stages            []stage
	gpus, batchFrames int

	// idle is the part of a frame's latency in which no stage is busy with it: wake-ups, and kernels
	// that leave most of the GPU to others.
	idle float64
}

func (m Model) node(gpus int) *node {
	w := m.Workload
	n := &node{gpus: gpus, batchFrames: w.batchFrames()}
	add := func(limit Limit, servers int, s stage) {
		if s.limit, s.free = limit, make([]float64, servers); s.perBatch+s.perFrame > 0 {
			n.stages = append(n.stages, s)
		}
	}
	add(Engine, 1, stage{perBatch: micros(m.BatchCost)})
	add(Pipeline, 1, stage{perBatch: micros(m.PipelineCost)})
	if m.From == File {
		add(PageCache, readers, stage{perFrame: readers * w.Read})
	}
	if m.HostBandwidth > 0 {
		add(HostMemory, 1, stage{perFrame: 1e6 * float64(w.Bytes) / m.HostBandwidth})
	}
	add(Bus, gpus, stage{perBatch: w.Gap, perFrame: w.Upload, ownGPU: true})
	add(Kernels, gpus, stage{perBatch: w.Gap, perFrame: w.Kernels, ownGPU: true})
	if w.Join > 0 {
		add(Cores, m.Cores, stage{perFrame: w.Join})
	}
	n.idle = max(w.Alone-w.Upload-w.Kernels-2*w.Gap-micros(m.BatchCost), 0)
	return n
}

// narrowest returns the stage that can take the fewest frames a second.
func (n *node) narrowest() (limit Limit, capacity float64) {
	for _, s := range n.stages {
		if rate := s.capacity(n.batchFrames); limit == "" || rate < capacity {
			limit, capacity = s.limit, rate
		}
	}
	return limit, capacity
}

// run offers the node a frame every so many microseconds, or all at once if that is 0. It returns the
// frames a second and their mean latency in microseconds, once the queues have settled.
func (n *node) run(interval float64) (rate, latency float64) {
	window := hostWindow + gpuWindow*n.gpus
	if n.gpus > 2 {
		window += gpuWindow / 2 * n.gpus
	}
	// It counts whole rounds of the GPUs and readers, which finish in bursts.
	warmUp, round := 8*window, n.gpus*readers
	batches := warmUp + (64*window/round+1)*round
	delivered := make([]float64, batches)
	var admitted, waited float64
	var frames, counted int
	for batch := range batches {
		// A batch needs a frame and a place in the window. It takes the frames that are there by then.
		if admitted = max(admitted, float64(frames)*interval); batch >= window {
			admitted = max(admitted, delivered[batch-window])
		}
		size := n.batchFrames
		if interval > 0 {
			size = min(max(int(admitted/interval)+1-frames, 1), size)
		}
		done := admitted
		for i := range n.stages {
			done = n.stages[i].pass(done, size, batch%n.gpus)
		}
		delivered[batch] = max(done+n.idle, delivered[max(batch-1, 0)]) // results keep their order
		if batch >= warmUp {
			arrived := admitted
			if interval > 0 {
				arrived = (float64(frames) + float64(size-1)/2) * interval
			}
			counted, waited = counted+size, waited+float64(size)*(delivered[batch]-arrived)
		}
		frames += size
	}
	return 1e6 * float64(counted) / (delivered[batches-1] - delivered[warmUp-1]), waited / float64(counted)
}
