//go:build !amd64 || noasm

package lz4block

import "github.com/pixelbaton/baton/internal/isa"

func decodeVectors(_ isa.Set, _ []byte, _ int, _ []byte, _ int) bool { return false }
