package main

import (
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// warpPlane is the bytes of one plane of a line in package warp.
const warpPlane = 4 * 256

func warpRoutine() {
	routine("warp", []int{triples, plane, settings, settings}, func(o []Mem) {
		pitch, thrice := GP64(), GP64()
		MOVL(o[3], pitch.As32())
		IMUL3Q(U8(triples), pitch, pitch)
		LEAQ(Mem{Base: pitch, Index: pitch, Scale: 2}, thrice)
		indices, weights := AllocLocal(32), AllocLocal(4*32)
		var c colour
		for channel := range c {
			x, y := o[1].Offset(2*channel*warpPlane), o[1].Offset((2*channel+1)*warpPlane)
			left, top := floor(x), floor(y)
			index := binary(VPADDD)(binary(VPMULLD)(unary(VCVTTPS2DQ, top), setting(o[3], 0)), unary(VCVTTPS2DQ, left), setting(o[3], 1))
			store(indices, binary(VPMINUD)(index, setting(o[3], 2))) // so that no mesh can read outside the input
			for k, weight := range cubicWeights(sub(y, top)) {
				store(weights.Offset(32*k), weight)
			}
			// A pixel's four columns are summed down in one go, though the other channels lie between them.
			columnsOf := func(pixel int) VecVirtual {
				at := GP64()
				MOVL(indices.Offset(4*pixel), at.As32())
				LEAQ(Mem{Base: at, Index: at, Scale: 2}, at)
				LEAQ(o[2].Offset(4*channel).Idx(at, 4), at)
				first := Mem{Base: at}
				var sum floats
				for k, row := range []Mem{first, first.Idx(pitch, 1), first.Idx(pitch, 2), first.Idx(thrice, 1)} {
					taps := loaded(row)
					VBLENDPS(U8(1<<7), row.Offset(8), taps, taps)
					sum = accumulate(sum, mul(taps, setting(weights.Offset(32*k), pixel)))
				}
				return unary(VPERMPS, sum, loaded(columnLanes()))
			}
			var rows [4]floats
			for pixel := range rows {
				early, late := columnsOf(pixel), columnsOf(pixel+4)
				VINSERTF128(U8(1), late.AsX(), early, early)
				rows[pixel] = early
			}
			columns := transposed(rows)
			var sum floats
			for k, weight := range cubicWeights(sub(x, left)) {
				sum = accumulate(sum, mul(columns[k], weight))
			}
			c[channel] = bound(mul(sum, o[1].Offset(6*warpPlane)))
		}
		c.store(o[0])
	})
}

func floor(a floats) floats {
	const downwards = 9 // and with no exception for an inexact result
	result := YMM()
	VROUNDPS(U8(downwards), a, result)
	return result
}

func accumulate(sum, term floats) floats {
	if sum == nil {
		return term
	}
	return add(sum, term)
}

func cubicWeights(t floats) (weights [4]floats) {
	for k, terms := range [4][4]float32{{-0.5, 1, -0.5, 0}, {1.5, -2.5, 0, 1}, {-1.5, 2, 0.5, 0}, {0.5, -0.5, 0, 0}} {
		weights[k] = offset(mul(offset(mul(offset(scale(t, terms[0]), terms[1]), t), terms[2]), t), terms[3])
	}
	return weights
}

// columnLanes picks the four columns from eight floats of a row whose last has been replaced by the tenth.
var columnLanes = sync.OnceValue(func() Mem {
	table := GLOBL("columnLanes", RODATA|NOPTR)
	for i := range lanes {
		DATA(4*i, U32([]uint32{0, 3, 6, 7}[i%4]))
	}
	return table
})

// transposed swaps rows and columns in each half of four vectors.
func transposed(r [4]floats) [4]floats {
	a, b, c, d := pick(r[0], r[1], 0, 1, 0, 1), pick(r[2], r[3], 0, 1, 0, 1), pick(r[0], r[1], 2, 3, 2, 3), pick(r[2], r[3], 2, 3, 2, 3)
	return [4]floats{pick(a, b, 0, 2, 0, 2), pick(a, b, 1, 3, 1, 3), pick(c, d, 0, 2, 0, 2), pick(c, d, 1, 3, 1, 3)}
}
