// Package kernels describes arithmetic in a form that every device can run.
// Each folder below it holds one kernel: its Go form, assembly, GPU source and generated PTX.
// Users need it to write a kernel of their own, and to view bytes as samples.
package kernels

// A Kernel is one computation in all its forms. Every form has the same effect on the output
// buffers of a launch, though each may use scratch buffers in its own way.
type Kernel struct {
	Name string

	// Go is the form for the CPU and for simulated devices. Every kernel has it.
	Go func(call Call) error

	// Program is the GPU code, or nil if the kernel runs on the CPU only.
	Program *Program

	// Passes says which entry points of Program to dispatch, in order, and in what shape.
	Passes func(params any, target Target) []Pass
}

// RunsOn reports whether the kernel has a form for the back end.
func (k *Kernel) RunsOn(backend Backend) bool {
	switch {
	case backend == CPU:
		return true
	case k.Program == nil:
		return false
	case backend == CUDA:
		return k.Program.PTX != "" || k.Program.Source != ""
	default:
		return k.Program.Source != ""
	}
}

// A Program is one unit of GPU code. A driver compiles it on first use and knows it by its address.
type Program struct {
	Name string

	// Source is written in the dialect of [Prelude]. OpenCL compiles it at run time, and so does
	// CUDA, by NVRTC, if there is no PTX. The compiler's messages give Name and the line in Source.
	// Where it does not compile, as with doubles on a device that has none, its steps run on the CPU.
	Source string

	// PTX spares CUDA the need for NVRTC. It is optional.
	PTX string
}

// A Pass is one dispatch on a GPU. Its entry point takes the buffers and then, by value, Params.
type Pass struct {
	Entry string

	// Groups and Threads give the grid. A dimension of 0 counts as 1.
	Groups, Threads [3]int

	// SharedBytes sizes the memory that the entry point declares with SHARED_PARAM.
	SharedBytes int

	// Buffers picks among the launch's buffers by position. Nil passes them all.
	Buffers []int

	// Params is one struct of 32- and 64-bit fields, as [BytesOf] gives it. It may be empty.
	Params []byte
}

// A Call hands a launch to a kernel's Go form.
type Call struct {
	Params  any
	Buffers [][]byte

	// Parallel splits [0, n) into ranges, works on them on every free core, and returns when all
	// are done. Once the run is aborted it skips the ranges not yet begun; what the kernel then
	// writes or returns is discarded.
	Parallel func(n int, work func(from, to int))
}

// Serial is a [Call.Parallel] that does all the work on the calling goroutine.
func Serial(n int, work func(from, to int)) {
	if n > 0 {
		work(0, n)
	}
}

// A Backend is a way to run kernels.
type Backend string

// The back ends.
const (
	CPU    Backend = "cpu"
	CUDA   Backend = "cuda"
	OpenCL Backend = "opencl"
)

// A Target holds the properties of a device from which kernels choose their shapes.
type Target struct {
	Backend Backend

	// Units counts multiprocessors, compute units or cores.
	Units int

	// MaxThreads and MaxSharedBytes are the limits of one group.
	MaxThreads, MaxSharedBytes int

	// UnitSharedBytes is the shared memory that the groups on one unit divide between them.
	UnitSharedBytes int

	// NVIDIA is set where a warp is 32 threads and inline PTX compiles, also under OpenCL.
	NVIDIA bool
}

// GroupsFor returns how many groups of the given size cover n items.
func GroupsFor(n, size int) int {
	return (n + size - 1) / size
}
