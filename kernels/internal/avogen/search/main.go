// Search writes the assembly of package search, in AVX2. It scores sixteen vectors at a time.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// As in package search.
const scoreShift, termBytes = 7, 16

func main() {
	ConstraintExpr("!noasm")
	TEXT("topsAVX2", NOSPLIT, "func(vectors *int16, blocks int, terms *int16, count int, tops *uint16)")
	Pragma("noescape")
	vectors, blocks := Mem{Base: Load(Param("vectors"), GP64())}, Load(Param("blocks"), GP64())
	terms, count := Load(Param("terms"), GP64()), Load(Param("count"), GP64())
	top, topBlock, block, minusOne := zero(), zero(), zero(), zero()
	VPCMPEQW(minusOne, minusOne, minusOne)

	Label("block")
	components := [3]VecVirtual{YMM(), YMM(), YMM()}
	for axis, component := range components {
		VMOVDQU(vectors.Offset(32*axis), component)
	}
	score, term, left := zero(), Mem{Base: GP64()}, GP64()
	MOVQ(terms, term.Base)
	MOVQ(count, left)

	Label("term")
	phase, reach := YMM(), YMM()
	for axis, component := range components {
		product := phase
		if axis > 0 {
			product = YMM()
		}
		VPBROADCASTD(term.Offset(4*axis), product)
		VPMULLW(component, product, product)
		if axis > 0 {
			VPADDW(product, phase, phase)
		}
	}
	VPBROADCASTD(term.Offset(12), reach)
	VPABSW(phase, phase)
	VPSUBUSW(phase, reach, reach)
	VPSRLW(U8(scoreShift), reach, reach)
	VPADDW(reach, score, score)
	ADDQ(U8(termBytes), term.Base)
	DECQ(left)
	JNZ(LabelRef("term"))

	higher := YMM()
	VPCMPGTW(top, score, higher)
	VPMAXSW(score, top, top)
	VPBLENDVB(higher, block, topBlock, topBlock)
	VPSUBW(minusOne, block, block)
	ADDQ(U8(3*32), vectors.Base)
	DECQ(blocks)
	JNZ(LabelRef("block"))

	tops := Mem{Base: Load(Param("tops"), GP64())}
	VMOVDQU(top, tops)
	VMOVDQU(topBlock, tops.Offset(32))
	VZEROUPPER()
	RET()
	Generate()
}

func zero() VecVirtual {
	register := YMM()
	VPXOR(register, register, register)
	return register
}
