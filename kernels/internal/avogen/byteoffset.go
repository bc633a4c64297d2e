package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// escapes has the byte that announces a wide difference in every place.
const escapes = 0x80808080

// skipShort takes every byte for a pixel, and then corrects that for each difference of two bytes.
func skipShort() {
	function("skipShortAVX2", "func(src *byte, size, most int) (read, passed int, sum uint32, beyond uint64)",
		"passes over vectors until a difference has more than two bytes. Beyond has a bit for each byte of the last that is not read.")
	s, src, size, most := avx2, argument("src"), argument("size"), argument("most")
	read, passed, correction, beyond := zeroed(), zeroed(), zeroed(), zeroed()
	escape, zero, sums, three := s.filled(escapes), s.zero(), s.zero(), GP64()
	MOVQ(U32(0b111), three)
	SUBQ(U8(32+2), size)
	SUBQ(U8(32), most)

	Label("vector")
	CMPQ(read, size)
	JG(LabelRef("end"))
	CMPQ(passed, most)
	JG(LabelRef("end"))
	here, found := at(GP64()), GP64()
	LEAQ(at(src).Idx(read, 1), here.Base)
	PREFETCHT0(here.Offset(2048))
	raised := s.do(s.xor, escape, here) // by 128, so that an escape is 0
	VPMOVMSKB(s.do(VPCMPEQB, raised, zero), found.As32())
	ANDNQ(found, beyond, found)
	taken, count, corrected := zeroed(), copyOf(passed), copyOf(correction)
	TESTQ(found, found)
	JZ(LabelRef("done"))

	Label("escape")
	place, part := GP64(), GP64()
	TZCNTQ(found, place)
	MOVWQSX(here.Idx(place, 1).Offset(1), part)
	CMPQ(part, I32(math.MinInt16))
	JE(LabelRef("end"))
	LEAQ(at(corrected).Idx(part, 1).Offset(128), corrected)
	for _, offset := range []int{1, 2} {
		MOVBQSX(here.Idx(place, 1).Offset(offset), part)
		SUBQ(part, corrected)
	}
	SUBQ(U8(2), count)
	SHLXQ(place, three, taken)
	ANDNQ(found, taken, found)
	JNZ(LabelRef("escape"))

	Label("done")
	VPADDQ(s.do(fixed(VPSADBW), raised, zero), sums, sums)
	SHRQ(U8(32), taken)
	MOVQ(taken, beyond)
	MOVQ(corrected, correction)
	LEAQ(at(count).Offset(32), passed)
	ADDQ(U8(32), read)
	JMP(LabelRef("vector"))

	Label("end")
	Store(read, Return("read"))
	Store(passed, Return("passed"))
	Store(beyond, Return("beyond"))
	ADDQ(s.fold(VPADDQ, sums, 8), correction)
	SHLQ(U8(7), read)
	SUBQ(read, correction)
	Store(correction.As32(), Return("sum"))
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
