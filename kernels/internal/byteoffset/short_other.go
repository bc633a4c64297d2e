//go:build !amd64 || noasm

package byteoffset

import "github.com/pixelbaton/baton/internal/isa"

func skipShort(_ isa.Set, src []byte, most int) (read, passed int, sum uint32) {
	return skipWords(src, most)
}

func addShort([]uint32, []byte, uint32) (done int) { return 0 }
