package orient

import (
	"github.com/pixelbaton/baton/kernels"
)

// Paste copies the start of the first buffer to a [Span] of the second, on the CPU.
var Paste = &kernels.Kernel{Name: "paste", Go: func(call kernels.Call) error {
	p := call.Params.(Span)
	from, to := call.Buffers[0][:p.Bytes], call.Buffers[1][p.Offset:]
	call.Parallel(len(from), func(first, end int) { copy(to[first:], from[first:end]) })
	return nil
}}

// A Span says how much to paste, and where.
type Span struct{ Offset, Bytes int64 }
