//go:build !amd64 || noasm

package byteoffset

import "github.com/pixelbaton/baton/internal/isa"

func sumShort(isa.Set, []byte) (done int, sum uint32) { return 0, 0 }

func addShort(isa.Set, []uint32, []byte, uint32) (done int) { return 0 }
