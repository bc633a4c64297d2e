package search

import (
	"unsafe"

	"github.com/pixelbaton/baton/internal/isa"
)

//go:generate go run -C ../../../../kernels/internal/avogen ./search -pkg search -out ../../../modules/crystal/internal/search/generated_amd64.s -stubs ../../../modules/crystal/internal/search/generated_amd64.go

const (
	turnBits = 16 // of a phase
	turn     = 1 << turnBits
	lanes    = 16

	// scoreShift keeps the score of maxTerms within 15 bits.
	scoreShift, maxTerms = 7, 128
)

// A block has the x, y and z of as many vectors as assembly takes at a time.
type block [3][lanes]int16

func at(blocks []block, i int) (x, y, z int32) {
	b, lane := &blocks[i/lanes], i%lanes
	return int32(b[0][lane]), int32(b[1][lane]), int32(b[2][lane])
}

// A term is a spot's x, y, z and reach. Each is there twice, since a pair is the cheaper to broadcast.
type term [4][2]int16

func termOf(x, y, z int16, reach int32) term {
	return term{{x, x}, {y, y}, {z, z}, {int16(reach), int16(reach)}}
}

// miss returns how far the phase of a vector is from a whole turn.
func (t *term) miss(x, y, z int16) int32 {
	phase := int32(t[0][0]*x + t[1][0]*y + t[2][0]*z)
	return max(phase, -phase)
}

var instructions = isa.Best()

// best returns the highest score among some vectors, and the first that has it.
func best(vectors []block, terms []term) (score, position uint16) {
	var tops [2][lanes]uint16 // each lane's score and block
	if instructions >= isa.AVX2 && len(terms) > 0 {
		topsAVX2(&vectors[0][0][0], len(vectors), (*int16)(unsafe.Pointer(&terms[0])), len(terms), &tops[0][0])
	} else {
		topsOf(vectors, terms, &tops)
	}
	var key uint32
	for lane := range uint16(lanes) {
		key = max(key, uint32(tops[0][lane])<<16|uint32(^(tops[1][lane]*lanes+lane)))
	}
	return uint16(key >> 16), ^uint16(key)
}

func topsOf(vectors []block, terms []term, tops *[2][lanes]uint16) {
	for i := range vectors {
		b := &vectors[i]
		for lane := range lanes {
			x, y, z, score := b[0][lane], b[1][lane], b[2][lane], int32(0)
			for j := range terms {
				score += max(int32(terms[j][3][0])-terms[j].miss(x, y, z), 0) >> scoreShift
			}
			if uint16(score) > tops[0][lane] {
				tops[0][lane], tops[1][lane] = uint16(score), uint16(i)
			}
		}
	}
}
