//go:build !amd64 || noasm

package bitplanes

import "github.com/pixelbaton/baton/internal/isa"

func joinVectors(_ isa.Set, _, _ []byte, _, _ int) int  { return 0 }
func splitVectors(_ isa.Set, _, _ []byte, _, _ int) int { return 0 }
