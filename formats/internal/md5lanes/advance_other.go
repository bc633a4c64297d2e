//go:build !amd64 || noasm

package md5lanes

import "github.com/pixelbaton/baton/internal/isa"

func advance(_ isa.Set, streams []*stream, bytes int) {
	for _, s := range streams {
		s.advanceAlone(bytes)
	}
}
