package strong

import "github.com/pixelbaton/baton/kernels"

// Portable is the Go form without its assembly.
var Portable = &kernels.Kernel{Name: "portable", Go: func(call kernels.Call) error { return run(call, false) }}
