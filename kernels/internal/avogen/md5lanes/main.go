// Md5lanes writes the assembly of package md5lanes: the MD5 of RFC 1321, for a stream in each of eight lanes.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	lanes, vectorBytes = 8, 32
	blockBytes, steps  = 64, 64
	prefetchBytes      = 512
)

// A round takes the word first + stride × step, modulo 16.
type round struct {
	first, stride int
	rotations     [4]int
	mix           func(b, c, d uint8) uint8
}

var rounds = [4]round{
	{0, 1, [4]int{7, 12, 17, 22}, func(b, c, d uint8) uint8 { return b&c | ^b&d }},
	{1, 5, [4]int{5, 9, 14, 20}, func(b, c, d uint8) uint8 { return b&d | c&^d }},
	{5, 3, [4]int{4, 11, 16, 23}, func(b, c, d uint8) uint8 { return b ^ c ^ d }},
	{0, 7, [4]int{6, 10, 15, 21}, func(b, c, d uint8) uint8 { return c ^ (b | ^d) }},
}

func main() {
	ConstraintExpr("!noasm")
	sines := GLOBL("sines", RODATA|NOPTR)
	for step := range steps {
		DATA(4*step, U32(math.Abs(math.Sin(float64(step+1)))*(1<<32)))
	}
	blocks("blocksAVX2", sines, false)
	blocks("blocksAVX512", sines, true)
	Generate()
}

// blocks keeps to 256 bits with AVX-512 too: wider registers have fewer ports, and would slow each stream.
func blocks(name string, sines Mem, avx512 bool) {
	TEXT(name, 0, "func(state *[4][8]uint32, streams *[8]*byte, bytes int)")
	Pragma("noescape")
	state, list := Mem{Base: Load(Param("state"), GP64())}, Mem{Base: Load(Param("streams"), GP64())}
	size, at := Load(Param("bytes"), GP64()), GP64()
	XORQ(at, at)
	var streams [lanes]Mem
	for lane := range streams {
		streams[lane] = Mem{Base: GP64(), Index: at, Scale: 1}
		MOVQ(list.Offset(8*lane), streams[lane].Base)
	}
	words := Mem{Base: GP64()}
	LEAQ(AllocLocal(17*vectorBytes).Offset(vectorBytes-1), words.Base)
	ANDQ(I8(-vectorBytes), words.Base)
	v, ones := [4]VecVirtual{YMM(), YMM(), YMM(), YMM()}, YMM()
	VPCMPEQD(ones, ones, ones)
	for i := range v {
		VMOVDQU(state.Offset(i*vectorBytes), v[i])
	}

	Label("block")
	for step := range steps {
		if step < 16 && step%4 == 0 {
			transpose(streams, words, step)
		}
		if step >= 16 && step < 16+lanes {
			PREFETCHT0(streams[step-16].Offset(prefetchBytes))
		}
		r, a, b, c, d := rounds[step/16], v[-step&3], v[(1-step)&3], v[(2-step)&3], v[(3-step)&3]
		t, rotation := YMM(), r.rotations[step%4]
		VPBROADCASTD(sines.Offset(4*step), t)
		VPADDD(words.Offset((r.first+r.stride*step)%16*vectorBytes), t, t)
		VPADDD(t, a, a)
		if avx512 {
			VMOVDQA(d, t)
			VPTERNLOGD(U8(r.mix(0xCC, 0xAA, 0xF0)), c, b, t)
			VPADDD(t, a, a)
			VPROLD(U8(rotation), a, a)
		} else {
			mix(step/16, a, b, c, d, ones)
			VPSLLD(U8(rotation), a, t)
			VPSRLD(U8(32-rotation), a, a)
			VPOR(t, a, a)
		}
		VPADDD(b, a, a)
	}
	for i := range v {
		VPADDD(state.Offset(i*vectorBytes), v[i], v[i])
		VMOVDQU(v[i], state.Offset(i*vectorBytes))
	}
	ADDQ(U8(blockBytes), at)
	CMPQ(at, size)
	JB(LabelRef("block"))
	VZEROUPPER()
	RET()
}

// mix adds a round's function to a. It uses b, which the step before gives, as late as it can.
func mix(round int, a, b, c, d, ones VecVirtual) {
	t := YMM()
	switch round {
	case 0:
		VPXOR(c, d, t)
		VPAND(b, t, t)
		VPXOR(d, t, t)
	case 1: // the two terms share no bit
		VPANDN(c, d, t)
		VPADDD(t, a, a)
		VPAND(b, d, t)
	case 2:
		VPXOR(c, d, t)
		VPXOR(b, t, t)
	case 3:
		VPXOR(ones, d, t)
		VPOR(b, t, t)
		VPXOR(c, t, t)
	}
	VPADDD(t, a, a)
}

// transpose stores four words of the block, from the first on, each as a vector of all streams.
func transpose(streams [lanes]Mem, words Mem, first int) {
	var rows [4]VecVirtual
	for i := range rows {
		rows[i] = YMM()
		VBROADCASTI128(streams[i].Offset(4*first), rows[i])
		VINSERTI128(U8(1), streams[i+4].Offset(4*first), rows[i], rows[i])
	}
	for half, pair := range []func(...Op){VPUNPCKLDQ, VPUNPCKHDQ} {
		upper, lower := YMM(), YMM()
		pair(rows[1], rows[0], upper)
		pair(rows[3], rows[2], lower)
		for i, join := range []func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ} {
			word := YMM()
			join(lower, upper, word)
			VMOVDQA(word, words.Offset((first+2*half+i)*vectorBytes))
		}
	}
}
