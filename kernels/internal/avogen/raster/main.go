// Raster writes the assembly of package raster or rows, as its argument says, in AVX2.
package main

import (
	"flag"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!noasm")
	if flag.Parse(); flag.Arg(0) == "raster" {
		widen("widenBytesAVX2", 1, VPMOVZXBD)
		widen("widenWordsAVX2", 2, VPMOVZXWD)
		narrow("narrowBytesAVX2", 1)
		narrow("narrowWordsAVX2", 2)
		weigh()
	} else {
		extreme("leastAVX2", VPMINSD)
		extreme("greatestAVX2", VPMAXSD)
		above()
		sharpen()
		sort()
	}
	Generate()
}

func declare(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

// eachGroup ends a routine with its loop, in which "to" and "from" advance by so many bytes.
func eachGroup(toBytes, fromBytes int, body func(to, from Mem)) {
	groups, to, from := Load(Param("groups"), GP64()), pointer("to"), pointer("from")
	Label("group")
	body(to, from)
	ADDQ(U32(toBytes), to.Base)
	ADDQ(U32(fromBytes), from.Base)
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}

func everywhere(scalar Op) VecVirtual {
	vector := YMM()
	VMOVD(scalar, vector.AsX())
	VPBROADCASTD(vector.AsX(), vector)
	return vector
}

// spread returns a parameter of 32 bits in every lane.
func spread(name string) VecVirtual {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	vector := YMM()
	VBROADCASTSS(parameter.Addr, vector)
	return vector
}

func widen(name string, bytes int, extend func(...Op)) {
	declare(name, "func(groups int, to *float32, from *byte)")
	eachGroup(32, 8*bytes, func(to, from Mem) {
		v := YMM()
		extend(from, v)
		VCVTDQ2PS(v, v)
		VMOVUPS(v, to)
	})
}

// narrow relies on the packing to turn what is negative into 0, and so NaN, which converts to the least int32.
func narrow(name string, bytes int) {
	declare(name, "func(groups int, to *byte, from *float32)")
	bits := GP32()
	MOVL(U32(math.Float32bits(float32(int(1)<<(8*bytes)-1))), bits)
	white := everywhere(bits)
	eachGroup(16*bytes, 64, func(to, from Mem) {
		halves := [2]VecVirtual{YMM(), YMM()}
		for i, half := range halves {
			VMINPS(from.Offset(32*i), white, half)
			VCVTPS2DQ(half, half)
		}
		words := halves[0]
		VPACKUSDW(halves[1], words, words)
		VPERMQ(U8(0b11_01_10_00), words, words)
		if bytes == 2 {
			VMOVDQU(words, to)
			return
		}
		VEXTRACTI128(U8(1), words, halves[1].AsX())
		VPACKUSWB(halves[1].AsX(), words.AsX(), words.AsX())
		VMOVDQU(words.AsX(), to)
	})
}

func extreme(name string, choose func(...Op)) {
	declare(name, "func(groups int, to, from *int32)")
	eachGroup(32, 32, func(to, from Mem) {
		v := YMM()
		VMOVDQU(to, v)
		choose(from, v, v)
		VMOVDQU(v, to)
	})
}

func above() {
	declare("aboveAVX2", "func(groups int, to *float32, from *int32, level int32, value float32)")
	level, value := spread("level"), spread("value")
	eachGroup(32, 32, func(to, from Mem) {
		v := YMM()
		VMOVDQU(from, v)
		VPCMPGTD(level, v, v)
		VPAND(value, v, v)
		VMOVDQU(v, to)
	})
}

func sharpen() {
	declare("sharpenAVX2", "func(groups int, to, from *float32, amount, low, high float32)")
	amount, low, high := spread("amount"), spread("low"), spread("high")
	eachGroup(32, 32, func(to, from Mem) {
		sample, detail, weak := YMM(), YMM(), YMM()
		VMOVUPS(from, sample)
		VSUBPS(to, sample, detail)
		VMAXPS(low, detail, weak)
		VMINPS(high, weak, weak)
		VSUBPS(weak, detail, detail)
		VMULPS(amount, detail, detail)
		VADDPS(detail, sample, sample)
		VMOVUPS(sample, to)
	})
}

// weigh takes 32 samples at a time, of at least so many.
func weigh() {
	const sliceBytes = 24
	declare("weighAVX2", "func(out []float32, rows [][]float32, weights []float32)")
	out, last, at := Load(Param("out").Base(), GP64()), Load(Param("out").Len(), GP64()), GP64()
	weights, taps := Load(Param("weights").Base(), GP64()), Load(Param("weights").Len(), GP64())
	SUBQ(U8(32), last)
	XORQ(at, at)

	Label("group")
	sums := [4]VecVirtual{YMM(), YMM(), YMM(), YMM()}
	for _, sum := range sums {
		VXORPS(sum, sum, sum)
	}
	rows, tap := Load(Param("rows").Base(), GP64()), GP64()
	XORQ(tap, tap)
	Label("tap")
	row, weight, product := GP64(), YMM(), YMM()
	MOVQ(Mem{Base: rows}, row)
	VBROADCASTSS(Mem{Base: weights, Index: tap, Scale: 4}, weight)
	for i, sum := range sums {
		VMULPS(Mem{Base: row, Index: at, Scale: 4, Disp: 32 * i}, weight, product)
		VADDPS(product, sum, sum)
	}
	ADDQ(U8(sliceBytes), rows)
	INCQ(tap)
	CMPQ(tap, taps)
	JLT(LabelRef("tap"))
	for i, sum := range sums {
		VMOVUPS(sum, Mem{Base: out, Index: at, Scale: 4, Disp: 32 * i})
	}

	CMPQ(at, last)
	JEQ(LabelRef("done"))
	ADDQ(U8(32), at)
	CMPQ(at, last)
	CMOVQGT(last, at)
	JMP(LabelRef("group"))
	Label("done")
	VZEROUPPER()
	RET()
}

// sort stops at a pair that names no wire, and returns how many it has done.
func sort() {
	const wireShift = 8
	declare("sortAVX2", "func(count int, wires *int32, pairs *uint16, limit int) int")
	count, wires, pairs, limit, done := Load(Param("count"), GP64()), pointer("wires"), pointer("pairs"), Load(Param("limit"), GP64()), GP64()
	XORQ(done, done)
	Label("pair")
	ends := [2]Register{GP64(), GP64()}
	for i, end := range ends {
		MOVWQZX(pairs.Idx(done, 4).Offset(2*i), end)
		CMPQ(end, limit)
		JGE(LabelRef("done"))
		SHLQ(U8(wireShift), end)
		ADDQ(wires.Base, end)
	}
	for at := 0; at < 1<<wireShift; at += 32 {
		a, b, lesser := YMM(), YMM(), YMM()
		VMOVDQU(Mem{Base: ends[0], Disp: at}, a)
		VMOVDQU(Mem{Base: ends[1], Disp: at}, b)
		VPMINSD(a, b, lesser)
		VPMAXSD(a, b, b)
		VMOVDQU(lesser, Mem{Base: ends[0], Disp: at})
		VMOVDQU(b, Mem{Base: ends[1], Disp: at})
	}
	INCQ(done)
	CMPQ(done, count)
	JLT(LabelRef("pair"))
	Label("done")
	Store(done, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
