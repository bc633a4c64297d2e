package preprocess

import (
	"fmt"
	"sync"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels"
)

//go:generate go run -C ../internal/avogen . -pkg preprocess -out ../../preprocess/host_generated_amd64.s -stubs ../../preprocess/host_generated_amd64.go preprocess

// piecePixels is the unit of work that cores share. A block belongs to the piece it starts in.
const piecePixels = 1 << 15

// streamBytes is the output size from which pixels bypass the cache, where they would not stay.
const streamBytes = 2 << 20

// A hostLaunch is one launch on the CPU. Launches are pooled, so that a steady run allocates nothing.
type hostLaunch struct {
	hostBatch
	mutex sync.Mutex         // guards records
	work  func(from, to int) // runPieces, bound once
}

// A hostBatch is the buffers and settings of a launch.
type hostBatch struct {
	rule                rule
	framePixels, stride int
	framePieces         int
	frames              []Frame
	words               []uint32
	data, mask          []byte
	pixels              []int32
	records             []Record
}

var hostLaunches = sync.Pool{New: func() any {
	launch := new(hostLaunch)
	launch.work = launch.runPieces
	return launch
}}

// runOnHost is the kernel's Go form. An empty mask masks nothing, and with an empty pixel buffer
// it gives statistics only.
func runOnHost(call kernels.Call) error {
	return runOnHostWith(isa.Best(), call)
}

func runOnHostWith(set isa.Set, call kernels.Call) error {
	params := call.Params.(*Params)
	if err := checkHostBuffers(params, call.Buffers); err != nil {
		return err
	}
	launch := hostLaunches.Get().(*hostLaunch)
	launch.hostBatch = newHostBatch(set, params, call.Buffers)
	call.Parallel(len(launch.frames)*launch.framePieces, launch.work)
	for frame, record := range launch.records {
		if record.BadBlock != 0 {
			launch.records[frame] = Record{BadBlock: record.BadBlock}
			fillBad(launch.span(frame, 0, launch.framePixels).pixels)
		}
	}
	launch.hostBatch = hostBatch{}
	hostLaunches.Put(launch)
	return nil
}

func checkHostBuffers(params *Params, buffers [][]byte) error {
	index := params.Index
	if size := index.PixelBytes; size != 1 && size != 2 && size != 4 {
		return fmt.Errorf("preprocess: pixels of %d bytes are not supported", size)
	}
	if have, need := len(buffers[BufferMask]), (index.Pixels+7)/8; have != 0 && have < need {
		return fmt.Errorf("preprocess: the mask has %d bytes, but needs %d", have, need)
	}
	if have, need := len(buffers[BufferPixels])/4, (index.Count-1)*params.Stride+index.Pixels; have != 0 && have < need {
		return fmt.Errorf("preprocess: the output has room for %d pixels, but needs %d", have, need)
	}
	return nil
}

func newHostBatch(set isa.Set, params *Params, buffers [][]byte) hostBatch {
	index := params.Index
	return hostBatch{
		rule:        newRule(set, params, len(buffers[BufferPixels]) >= streamBytes),
		framePixels: index.Pixels,
		stride:      params.Stride,
		framePieces: kernels.GroupsFor(index.Pixels, piecePixels),
		frames:      kernels.View[Frame](buffers[BufferIndex])[:index.Count],
		words:       kernels.View[uint32](buffers[BufferIndex]),
		data:        buffers[BufferData],
		mask:        buffers[BufferMask],
		pixels:      kernels.View[int32](buffers[BufferPixels]),
		records:     kernels.View[Record](buffers[BufferRecords])[:index.Count],
	}
}

// span returns the pixels of a frame in a range that starts at a multiple of 8.
func (b *hostBatch) span(frame, from, to int) span {
	whole := span{count: b.framePixels}
	if len(b.mask) > 0 {
		whole.mask = b.mask
	}
	if len(b.pixels) > 0 {
		whole.pixels = b.pixels[frame*b.stride:]
	}
	return whole.part(from, to)
}

// runPieces works on a range of the batch's pieces, which are numbered through all its frames.
func (l *hostLaunch) runPieces(from, to int) {
	worker := workers.Get().(*worker)
	for frame := from / l.framePieces; frame*l.framePieces < to; frame++ {
		first := max(from-frame*l.framePieces, 0) * piecePixels
		end := min((to-frame*l.framePieces)*piecePixels, l.framePixels)
		record := worker.run(&l.hostBatch, frame, first, end)
		l.mutex.Lock()
		l.records[frame].merge(record)
		l.mutex.Unlock()
	}
	l.rule.finish()
	workers.Put(worker)
}

// merge adds the record of other pixels. The result is the same in any order.
func (r *Record) merge(other Record) {
	r.Sum += other.Sum
	r.Masked += other.Masked
	r.Error += other.Error
	r.Saturated += other.Saturated
	r.NotMin, r.Max = max(r.NotMin, other.NotMin), max(r.Max, other.Max)
	r.BadBlock = min(r.BadBlock-1, other.BadBlock-1) + 1 // 0, for none, wraps to the greatest
}
