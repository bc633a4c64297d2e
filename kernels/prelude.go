package kernels

import _ "embed"

//go:generate ../scripts/generate-ptx

// Prelude defines the dialect in which one source serves CUDA and OpenCL.
// It is compiled in front of every [Program].
//
//go:embed prelude.h
var Prelude string
