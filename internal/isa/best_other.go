//go:build !amd64 || noasm

package isa

// Best returns the fastest set that runs here.
func Best() Set {
	return Portable
}
