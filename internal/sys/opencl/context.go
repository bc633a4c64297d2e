package opencl

import "unsafe"

var (
	clCreateContext       = declare("clCreateContext")
	clReleaseContext      = declare("clReleaseContext")
	clCreateBuffer        = declare("clCreateBuffer")
	clReleaseMemObject    = declare("clReleaseMemObject")
	clCreateProgram       = declare("clCreateProgramWithSource")
	clBuildProgram        = declare("clBuildProgram")
	clGetProgramBuildInfo = declare("clGetProgramBuildInfo")
	clReleaseProgram      = declare("clReleaseProgram")
	clCreateKernel        = declare("clCreateKernel")
	clGetKernelInfo       = declare("clGetKernelInfo")
	clSetKernelArg        = declare("clSetKernelArg")
	clReleaseKernel       = declare("clReleaseKernel")
)

const (
	memReadWrite    = 1 << 0
	memUseHostPtr   = 1 << 3
	programBuildLog = 0x1183
	kernelNumArgs   = 0x1191
)

// A Context holds the buffers, programs and queues of one device.
type Context struct {
	handle, device uintptr
}

// NewContext makes a context on the device.
func (d Device) NewContext() (c Context, err error) {
	c.device = d.id
	keepSignals(func() { c.handle, err = clCreateContext.create(0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0) })
	return c, err
}

// Release gives up the context.
func (c Context) Release() error { return clReleaseContext.call(c.handle) }

// A Buffer is a memory object.
type Buffer uintptr

// NewBuffer makes a buffer on the device. A platform may put off finding the memory until first use.
func (c Context) NewBuffer(size int64) (Buffer, error) {
	handle, err := clCreateBuffer.create(c.handle, memReadWrite, uintptr(size), 0)
	return Buffer(handle), err
}

// WrapHost makes a buffer of the caller's memory, which must stay in place until its release.
func (c Context) WrapHost(host []byte) (Buffer, error) {
	handle, err := clCreateBuffer.create(c.handle, memReadWrite|memUseHostPtr, uintptr(len(host)), uintptr(unsafe.Pointer(&host[0])))
	return Buffer(handle), err
}

// Release gives up the buffer.
func (b Buffer) Release() error { return clReleaseMemObject.call(uintptr(b)) }

// A Program is compiled source.
type Program uintptr

// Build compiles source. With an error comes the compiler's log.
func (c Context) Build(source, options string) (built Program, log string, err error) {
	start := cString(source)
	length := uintptr(len(source))
	handle, err := clCreateProgram.create(c.handle, 1, uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&length)))
	if err != nil {
		return 0, "", err
	}
	keepSignals(func() { err = clBuildProgram.call(handle, 0, 0, uintptr(unsafe.Pointer(cString(options))), 0, 0) })
	if err != nil {
		log = text(clGetProgramBuildInfo, handle, c.device, programBuildLog)
		_ = Program(handle).Release() // the build's error says more
		return 0, log, err
	}
	return Program(handle), "", nil
}

// Release gives up the program.
func (p Program) Release() error { return clReleaseProgram.call(uintptr(p)) }

// A Kernel is an entry point and its arguments. Only one thread may use it at a time.
type Kernel struct {
	handle    uintptr
	Arguments int
}

// NewKernel returns an entry point of the program.
func (p Program) NewKernel(entry string) (Kernel, error) {
	handle, err := clCreateKernel.create(uintptr(p), uintptr(unsafe.Pointer(cString(entry))))
	if err != nil {
		return Kernel{}, err
	}
	arguments, _ := query[uint32](clGetKernelInfo, handle, kernelNumArgs) // cannot fail for a valid kernel
	return Kernel{handle: handle, Arguments: int(arguments)}, nil
}

// SetBuffer sets an argument to a buffer, or with 0 to a null pointer.
func (k Kernel) SetBuffer(index int, buffer Buffer) error {
	return clSetKernelArg.call(k.handle, uintptr(index), unsafe.Sizeof(buffer), uintptr(unsafe.Pointer(&buffer)))
}

// SetValue sets an argument that is passed by value.
func (k Kernel) SetValue(index int, value []byte) error {
	return clSetKernelArg.call(k.handle, uintptr(index), uintptr(len(value)), uintptr(unsafe.Pointer(&value[0])))
}

// SetLocal sizes an argument in local memory.
func (k Kernel) SetLocal(index, size int) error {
	return clSetKernelArg.call(k.handle, uintptr(index), uintptr(size), 0)
}

// Release gives up the kernel.
func (k Kernel) Release() error { return clReleaseKernel.call(k.handle) }
