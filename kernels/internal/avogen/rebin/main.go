// Rebin writes the assembly of package rebin, in AVX2. Each routine takes eight pixels or entries at a time.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// As in package rebin.
const (
	shareStep = 1.0 / math.MaxUint16
	tileBytes = 128 * 4 // of one row
)

// The predicates of VCMPPS, which are all false for NaN.
const less, lessOrEqual = 0x11, 0x12

func main() {
	ConstraintExpr("!noasm")
	record("recordCountsAVX2", false)
	record("recordFloatsAVX2", true)
	sumPlainly()
	sumBounded()
	Generate()
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

func everywhere(bits uint32) VecVirtual {
	scalar, vector := GP32(), YMM()
	MOVL(U32(bits), scalar)
	VMOVD(scalar, vector.AsX())
	VPBROADCASTD(vector.AsX(), vector)
	return vector
}

// of returns a new register that holds a op b.
func of(op func(...Op), a VecVirtual, b Op) VecVirtual {
	result := YMM()
	op(b, a, result)
	return result
}

func compare(a VecVirtual, predicate uint8, b VecVirtual) VecVirtual {
	return of(func(operands ...Op) { VCMPPS(append([]Op{U8(predicate)}, operands...)...) }, a, b)
}

// transpose turns each half of four registers, as a matrix of 4 × 4. It overwrites them.
func transpose(r [4]VecVirtual) [4]VecVirtual {
	spare := of(VUNPCKLPS, r[0], r[1])
	VUNPCKHPS(r[1], r[0], r[0])
	VUNPCKLPS(r[3], r[2], r[1])
	VUNPCKHPS(r[3], r[2], r[2])
	VUNPCKLPD(r[1], spare, r[3])
	VUNPCKHPD(r[1], spare, spare)
	VUNPCKLPD(r[2], r[0], r[1])
	VUNPCKHPD(r[2], r[0], r[0])
	return [4]VecVirtual{r[3], spare, r[1], r[0]}
}

func record(name string, floats bool) {
	TEXT(name, NOSPLIT, "func(groups int, records *float32, pixels *int32, dark, weights *float32, darks float32)")
	Pragma("noescape")
	groups, records, pixels, dark, weights := Load(Param("groups"), GP64()), pointer("records"), pointer("pixels"), pointer("dark"), pointer("weights")
	darks := YMM()
	VBROADCASTSS(Load(Param("darks"), XMM()), darks)
	zero, one, largest := everywhere(0), everywhere(math.Float32bits(1)), everywhere(math.MaxInt32)

	Label("group")
	bits, weight := YMM(), YMM()
	VMOVUPS(pixels, bits)
	VMOVUPS(weights, weight)
	x, valid := bits, compare(zero, less, weight)
	if !floats {
		// With their sign bits set apart, the bad and the saturated value both become the largest.
		x = YMM()
		VCVTDQ2PS(bits, x)
		folded := YMM()
		VPSRAD(U8(31), bits, folded)
		VPXOR(bits, folded, folded)
		VPCMPEQD(largest, folded, folded)
		VPANDN(valid, folded, valid)
	}
	signal := of(VSUBPS, x, of(VMULPS, darks, dark))
	valid = of(VANDPS, valid, compare(of(VSUBPS, signal, signal), lessOrEqual, zero))
	turned := transpose([4]VecVirtual{of(VANDPS, valid, signal), of(VANDPS, valid, of(VMAXPS, x, one)), of(VANDPS, valid, weight), of(VANDPS, valid, one)})
	for i := range 4 {
		pair := YMM()
		VPERM2F128(U8(0x20+i/2*0x11), turned[i%2*2+1], turned[i%2*2], pair)
		VMOVUPS(pair, records.Offset(32*i))
	}
	// A tile's rows are too short for the processor to see what comes next, which is the next tile.
	for _, row := range []Mem{pixels, dark, weights} {
		PREFETCHT1(row.Offset(tileBytes))
		ADDQ(U8(32), row.Base)
	}
	ADDQ(U32(128), records.Base)
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}

// pairOf returns the records of two of eight entries: one of the first four, and that four places on.
func pairOf(first int, entries, records Mem) VecVirtual {
	at := func(lane int) Mem {
		twicePlace := GP64()
		MOVWLZX(entries.Offset(4*lane), twicePlace.As32())
		return records.Idx(twicePlace, 8)
	}
	pair := YMM()
	VMOVUPS(at(first), pair.AsX())
	VINSERTF128(U8(1), at(first+4), pair, pair)
	return pair
}

func sharesOf(entries Mem, step VecVirtual) VecVirtual {
	c := YMM()
	VMOVDQU(entries, c)
	VPSRLD(U8(16), c, c)
	VCVTDQ2PS(c, c)
	VMULPS(step, c, c)
	VMULPS(c, c, c)
	return c
}

func zeros(count int) (sums []VecVirtual) {
	for i := range count {
		sums = append(sums, YMM())
		VXORPS(sums[i], sums[i], sums[i])
	}
	return sums
}

func nextEntries(entries Mem, groups Register) {
	ADDQ(U8(32), entries.Base)
	DECQ(groups)
	JNZ(LabelRef("group"))
}

func addHalves(both VecVirtual) Register {
	high := XMM()
	VEXTRACTF128(U8(1), both, high)
	VADDPS(high, both.AsX(), high)
	return high
}

// sumPlainly leaves out the squares. A lane's other four sums then lie in half a register, as a record does.
func sumPlainly() {
	TEXT("sumPlainlyAVX2", NOSPLIT, "func(groups int, sum *float32, entries *uint16, records *float32)")
	Pragma("noescape")
	groups, entries, records := Load(Param("groups"), GP64()), pointer("entries"), pointer("records")
	step, sums := everywhere(math.Float32bits(shareStep)), zeros(4)

	Label("group")
	c := sharesOf(entries, step)
	squared := of(VMULPS, c, c)
	both := [2]VecVirtual{of(VUNPCKLPS, c, squared), of(VUNPCKHPS, c, squared)}
	for i, sum := range sums {
		factors := YMM() // c, c², c, c
		VSHUFPS(U8([]int{0b00_00_01_00, 0b10_10_11_10}[i%2]), both[i/2], both[i/2], factors)
		VADDPS(of(VMULPS, factors, pairOf(i, entries, records)), sum, sum)
	}
	nextEntries(entries, groups)

	VMOVUPS(addHalves(of(VADDPS, of(VADDPS, sums[0], sums[1]), of(VADDPS, sums[2], sums[3]))), pointer("sum"))
	VZEROUPPER()
	RET()
}

func sumBounded() {
	TEXT("sumBoundedAVX2", NOSPLIT, "func(groups int, sum *float32, entries *uint16, records, limits *float32)")
	Pragma("noescape")
	groups, entries, records, limits := Load(Param("groups"), GP64()), pointer("entries"), pointer("records"), pointer("limits")
	step, sums := everywhere(math.Float32bits(shareStep)), zeros(5)

	Label("group")
	var p [4]VecVirtual
	for i := range p {
		p[i] = pairOf(i, entries, records)
	}
	p = transpose(p)
	signal, variance, weight, pixels, c := p[0], p[1], p[2], p[3], sharesOf(entries, step)
	weighted := func(limit int) VecVirtual {
		value := YMM()
		VBROADCASTSS(limits.Offset(4*limit), value)
		return of(VMULPS, value, weight)
	}
	VANDPS(of(VANDPS, compare(weighted(0), lessOrEqual, signal), compare(signal, lessOrEqual, weighted(1))), c, c)
	add := func(i int, a, b VecVirtual) { VADDPS(of(VMULPS, a, b), sums[i], sums[i]) }
	add(0, c, signal)
	add(1, of(VMULPS, c, c), variance)
	w := of(VMULPS, c, weight)
	VADDPS(w, sums[2], sums[2])
	add(3, c, pixels)
	add(4, w, w)
	nextEntries(entries, groups)

	inPairs := func(a, b, c, d VecVirtual) Register {
		ab, cd := YMM(), YMM()
		VHADDPS(b, a, ab)
		VHADDPS(d, c, cd)
		VHADDPS(cd, ab, ab)
		return addHalves(ab)
	}
	out := pointer("sum")
	VMOVUPS(inPairs(sums[0], sums[1], sums[2], sums[3]), out)
	VMOVSS(inPairs(sums[4], sums[4], sums[4], sums[4]), out.Offset(16))
	VZEROUPPER()
	RET()
}
