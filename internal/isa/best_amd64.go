//go:build !noasm

package isa

import "golang.org/x/sys/cpu"

// Best returns the fastest set that runs here. GODEBUG=cpu.avx512f=off and cpu.avx2=off lower it.
func Best() Set {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return Portable
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512GFNI:
		return AVX512
	default:
		return AVX2
	}
}
