// Package isa names the instruction sets for which kernels have assembly.
// Routines take a [Set] as an argument, so that tests cover each on one machine.
package isa

// A Set is a level of vector instructions. Each includes those before it.
type Set int

// The sets.
const (
	Portable Set = iota // plain Go
	AVX2
	AVX512 // with GFNI, as from Ice Lake and Zen 4 on
)

func (s Set) String() string {
	return [...]string{"portable", "avx2", "avx512"}[s]
}

// VectorBytes returns the size of a register, or 0 for [Portable].
func (s Set) VectorBytes() int {
	return 32 * int(s)
}

// Available lists the sets that run here, the best last.
func Available() []Set {
	return []Set{Portable, AVX2, AVX512}[:Best()+1]
}

// Groups returns how many whole groups of a size assembly takes, which is none where it does not run.
func Groups(count, size int) int {
	if Best() == Portable {
		return 0
	}
	return count / size
}
