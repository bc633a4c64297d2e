package opencl

import (
	"fmt"
	"runtime"
	"time"
	"unsafe"
)

var (
	clCreateCommandQueue     = declare("clCreateCommandQueue")
	clReleaseCommandQueue    = declare("clReleaseCommandQueue")
	clEnqueueFillBuffer      = declare("clEnqueueFillBuffer")
	clEnqueueWriteBuffer     = declare("clEnqueueWriteBuffer")
	clEnqueueWriteBufferRect = declare("clEnqueueWriteBufferRect")
	clEnqueueReadBuffer      = declare("clEnqueueReadBuffer")
	clEnqueueReadBufferRect  = declare("clEnqueueReadBufferRect")
	clEnqueueCopyBuffer      = declare("clEnqueueCopyBuffer")
	clEnqueueCopyBufferRect  = declare("clEnqueueCopyBufferRect")
	clEnqueueNDRangeKernel   = declare("clEnqueueNDRangeKernel")
	clFinish                 = declare("clFinish")
	clGetEventInfo           = declare("clGetEventInfo")
	clGetEventProfilingInfo  = declare("clGetEventProfilingInfo")
	clReleaseEvent           = declare("clReleaseEvent")
)

const (
	queueProfiling       = 1 << 1
	eventExecutionStatus = 0x11D3
	complete             = 0
	profilingStart       = 0x1282
	profilingEnd         = 0x1283
)

// A Queue runs commands in order and times them. A command returns at once, with an event that
// the caller releases. Host memory that it names must stay in place until it has finished.
type Queue uintptr

// NewQueue makes a queue.
func (c Context) NewQueue() (Queue, error) {
	handle, err := clCreateCommandQueue.create(c.handle, c.device, queueProfiling)
	return Queue(handle), err
}

// Release gives up the queue.
func (q Queue) Release() error { return clReleaseCommandQueue.call(uintptr(q)) }

// Finish waits for every command.
func (q Queue) Finish() error { return clFinish.call(uintptr(q)) }

// enqueue adds the arguments that all commands end with: an empty wait list, and the event.
//
//go:uintptrescapes
func enqueue(f *function, args ...uintptr) (Event, error) {
	var event Event
	err := f.callWith(args, 0, 0, uintptr(unsafe.Pointer(&event)))
	return event, err
}

// Zero clears the start of a buffer.
func (q Queue) Zero(buffer Buffer, size int64) (Event, error) {
	var pattern uint32
	width := unsafe.Sizeof(pattern)
	if uintptr(size)%width != 0 {
		width = 1
	}
	return enqueue(clEnqueueFillBuffer, uintptr(q), uintptr(buffer), uintptr(unsafe.Pointer(&pattern)), width, 0, uintptr(size))
}

// A Shape is the extent of a copy.
type Shape struct {
	RowBytes, Rows int64
}

// A Place says where in a buffer the rows of a copy lie.
type Place struct {
	Buffer        Buffer
	Offset, Pitch int64
}

// origin counts whole rows as such, since some platforms check the column against the pitch.
func (p Place) origin() *[3]int64 { return &[3]int64{p.Offset % p.Pitch, p.Offset / p.Pitch, 0} }

func (s Shape) region() *[3]int64 { return &[3]int64{s.RowBytes, s.Rows, 1} }

// Write copies rows from the host.
func (q Queue) Write(to Place, host []byte, hostPitch int64, shape Shape) (Event, error) {
	return q.exchange(clEnqueueWriteBuffer, clEnqueueWriteBufferRect, to, host, hostPitch, shape)
}

// Read copies rows to the host.
func (q Queue) Read(from Place, host []byte, hostPitch int64, shape Shape) (Event, error) {
	return q.exchange(clEnqueueReadBuffer, clEnqueueReadBufferRect, from, host, hostPitch, shape)
}

func (q Queue) exchange(row, rectangle *function, place Place, host []byte, hostPitch int64, shape Shape) (Event, error) {
	if shape.Rows == 1 {
		return enqueue(row, uintptr(q), uintptr(place.Buffer), 0, uintptr(place.Offset), uintptr(shape.RowBytes),
			uintptr(unsafe.Pointer(&host[0])))
	}
	return enqueue(rectangle, uintptr(q), uintptr(place.Buffer), 0,
		uintptr(unsafe.Pointer(place.origin())), uintptr(unsafe.Pointer(new([3]int64))), uintptr(unsafe.Pointer(shape.region())),
		uintptr(place.Pitch), 0, uintptr(hostPitch), 0, uintptr(unsafe.Pointer(&host[0])))
}

// Copy copies rows within the device.
func (q Queue) Copy(from, to Place, shape Shape) (Event, error) {
	if shape.Rows == 1 {
		return enqueue(clEnqueueCopyBuffer, uintptr(q), uintptr(from.Buffer), uintptr(to.Buffer),
			uintptr(from.Offset), uintptr(to.Offset), uintptr(shape.RowBytes))
	}
	return enqueue(clEnqueueCopyBufferRect, uintptr(q), uintptr(from.Buffer), uintptr(to.Buffer),
		uintptr(unsafe.Pointer(from.origin())), uintptr(unsafe.Pointer(to.origin())), uintptr(unsafe.Pointer(shape.region())),
		uintptr(from.Pitch), 0, uintptr(to.Pitch), 0)
}

// Launch runs a kernel, with the arguments that it has now, on a grid of global items in all.
func (q Queue) Launch(kernel Kernel, global, local [3]int) (Event, error) {
	return enqueue(clEnqueueNDRangeKernel, uintptr(q), kernel.handle, 3, 0,
		uintptr(unsafe.Pointer(&global)), uintptr(unsafe.Pointer(&local)))
}

// An Event is the record of one command.
type Event uintptr

// Outcome returns the error with which a command ended. It follows a Finish that succeeded.
//
// With several queues busy, NVIDIA's Finish can return while another thread has yet to mark the
// events complete and give them their times. Outcome waits for that.
func (e Event) Outcome() error {
	for {
		switch status, err := query[Status](clGetEventInfo, uintptr(e), eventExecutionStatus); {
		case err != nil || status == complete:
			return err
		case status < complete:
			return fmt.Errorf("a command failed: %w", status)
		}
		runtime.Gosched()
	}
}

// Span returns the time from the start of one finished command to the end of another, or 0 if
// the device does not tell.
func Span(first, last Event) time.Duration {
	start, startErr := query[int64](clGetEventProfilingInfo, uintptr(first), profilingStart)
	end, endErr := query[int64](clGetEventProfilingInfo, uintptr(last), profilingEnd)
	if startErr != nil || endErr != nil {
		return 0
	}
	return time.Duration(max(end-start, 0))
}

// Release gives up the event.
func (e Event) Release() error { return clReleaseEvent.call(uintptr(e)) }
