package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// escapes has the byte that announces a wide difference in every place.
const escapes = 0x80808080

func sumShort() {
	function("sumShortAVX2", "func(src *byte, count int) (done int, sum uint32)",
		"adds up to count differences, 32 at a time, until it meets a wide one.")
	s, src, count := avx2, argument("src"), argument("count")
	done, escape, zero, sums := zeroed(), s.filled(escapes), s.zero(), s.zero()
	ANDQ(I8(-32), count)
	JZ(LabelRef("end"))

	Label("vector")
	PREFETCHT0(at(src).Idx(done, 1).Offset(2048))
	raised := s.do(s.xor, escape, at(src).Idx(done, 1)) // by 128, so that an escape is 0
	s.jumpIfAny(s.do(VPCMPEQB, raised, zero), "end")
	VPADDQ(s.do(fixed(VPSADBW), raised, zero), sums, sums)
	ADDQ(U8(32), done)
	CMPQ(done, count)
	JB(LabelRef("vector"))

	Label("end")
	Store(done, Return("done"))
	sum := s.fold(VPADDQ, sums, 8)
	SHLQ(U8(7), done)
	SUBQ(done, sum)
	Store(sum.As32(), Return("sum"))
	finish()
}

func addShort() {
	function("addShortAVX2", "func(pixels *uint32, src *byte, count int, before uint32) (done int)",
		"decodes up to count pixels, 16 at a time, until it meets a wide difference.")
	s, pixels, src, count := avx2, argument("pixels"), argument("src"), argument("count")
	done, escape, before, last := zeroed(), s.filled(escapes), s.spread(argument32("before")), s.filled(7)
	fourth := YMM() // copies the fourth word of eight to those after it
	VBROADCASTI128(dwords("fourthWord", escapes, escapes, 0x07060706, 0x07060706), fourth)
	ANDQ(I8(-16), count)
	JZ(LabelRef("end"))

	Label("vector")
	found := XMM()
	VPCMPEQB(at(src).Idx(done, 1), escape.AsX(), found)
	s.jumpIfAny(found, "end")
	sums := s.from(VPMOVSXBW, at(src).Idx(done, 1))
	VPADDW(s.do(VPSLLQ, sums, U8(16)), sums, sums)
	VPADDW(s.do(VPSLLQ, sums, U8(32)), sums, sums)
	VPADDW(s.do(VPSHUFB, sums, fourth), sums, sums)
	upper := XMM()
	VEXTRACTI128(U8(1), sums, upper)
	for i, half := range []Op{sums.AsX(), upper} {
		wide := s.from(VPMOVSXWD, half)
		VMOVDQU(s.do(VPADDD, wide, before), at(pixels).Idx(done, 4).Offset(32*i))
		VPADDD(s.do(VPERMD, last, wide), before, before)
	}
	ADDQ(U8(16), done)
	CMPQ(done, count)
	JB(LabelRef("vector"))

	Label("end")
	Store(done, Return("done"))
	finish()
}
