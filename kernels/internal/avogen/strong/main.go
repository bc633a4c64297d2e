// Strong writes the assembly of package strong, in AVX2. Each routine takes eight pixels at a time.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// As in package strong.
const bigShift, countShift, backgroundShift = 24, 56, 40

func main() {
	ConstraintExpr("!noasm")
	slide()
	screen()
	slideNarrow()
	screenExtended()
	screenPlain()
	background()
	Generate()
}

func pointer(name string) Mem { return Mem{Base: argument(name)} }

// widen returns the low or the high four lanes as 64 bits each.
func widen(extend func(from, to Op), lanes VecVirtual, half int) VecVirtual {
	part, wide := lanes.AsX(), YMM()
	if half == 1 {
		part = XMM()
		VEXTRACTI128(U8(1), lanes, part)
	}
	extend(part, wide)
	return wide
}

func signed(from, to Op)   { VPMOVSXDQ(from, to) }
func unsigned(from, to Op) { VPMOVZXDQ(from, to) }

func argument(name string) Register { return Load(Param(name), GP64()) }

// do returns a new register that holds f(a, b).
func do(f func(...Op), a, b Op) VecVirtual {
	result := YMM()
	f(b, a, result)
	return result
}

// from returns a new register that holds f(a).
func from(f func(...Op), a Op) VecVirtual {
	result := YMM()
	f(a, result)
	return result
}

func load(o ...Op)   { VMOVDQU(o[0], o[1]) }
func and(o ...Op)    { VPAND(o[0], o[1], o[2]) }
func andNot(o ...Op) { VPANDN(o[0], o[1], o[2]) } // inverts a
func or(o ...Op)     { VPOR(o[0], o[1], o[2]) }

// filled returns a constant in every lane.
func filled(value uint32) VecVirtual {
	scalar, low := GP32(), XMM()
	MOVL(U32(value), scalar)
	VMOVD(scalar, low)
	return from(VPBROADCASTD, low)
}

// counts gives -1 where a pixel counts in a box, and otherwise 0.
func counts(values, zero VecVirtual) VecVirtual {
	return do(VPCMPEQD, do(VPSRLD, values, U8(bigShift)), zero)
}

func repeat(groups Register) {
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}

func slide() {
	TEXT("slideAVX2", NOSPLIT, "func(groups int, entering, leaving *int32, s *uint32, mq *uint64)")
	Pragma("noescape")
	groups, entering, leaving, s, mq := argument("groups"), pointer("entering"), pointer("leaving"), pointer("s"), pointer("mq")
	zero := filled(0)
	// fetch gives -1 in counted where a pixel counts, and 0 in both where it does not.
	fetch := func(row Mem) (values, counted VecVirtual) {
		values = from(load, row)
		counted = counts(values, zero)
		VPAND(counted, values, values)
		ADDQ(U8(32), row.Base)
		return values, counted
	}

	Label("group")
	in, inCounted := fetch(entering)
	out, outCounted := fetch(leaving)
	difference, sum, count := YMM(), YMM(), YMM()
	VPSUBD(out, in, difference)
	VPADDD(out, in, sum)
	VPSUBD(inCounted, outCounted, count)
	VPADDD(s, difference, in)
	VMOVDQU(in, s)
	for half := range 2 {
		squares, m := widen(signed, difference, half), widen(signed, count, half)
		VPMULDQ(widen(signed, sum, half), squares, squares) // in² - out²
		VPSLLQ(U8(countShift), m, m)
		VPADDQ(m, squares, squares)
		VPADDQ(mq.Offset(32*half), squares, squares)
		VMOVDQU(squares, mq.Offset(32*half))
	}
	ADDQ(U8(32), s.Base)
	ADDQ(U8(64), mq.Base)
	repeat(groups)
}

func screen() {
	TEXT("screenAVX2", NOSPLIT, "func(groups int, marks *uint64, s *uint32, mq *uint64, span int, slope uint64)")
	Pragma("noescape")
	groups, marks, s, mq := argument("groups"), pointer("marks"), pointer("s"), pointer("mq")
	span, slope, low := argument("span"), YMM(), XMM()
	VMOVQ(argument("slope"), low)
	VPBROADCASTQ(low, slope)

	Label("group")
	boxS, boxMQ, column := YMM(), [2]VecVirtual{YMM(), YMM()}, GP64()
	VMOVDQU(s, boxS)
	VMOVDQU(mq, boxMQ[0])
	VMOVDQU(mq.Offset(32), boxMQ[1])
	MOVQ(span, column)
	Label("column")
	VPADDD(s.Idx(column, 4), boxS, boxS)
	VPADDQ(mq.Idx(column, 8), boxMQ[0], boxMQ[0])
	VPADDQ(mq.Idx(column, 8).Offset(32), boxMQ[1], boxMQ[1])
	DECQ(column)
	JNZ(LabelRef("column"))

	first, second := mayBeDispersed(widen(unsigned, boxS, 0), boxMQ[0], slope), mayBeDispersed(widen(unsigned, boxS, 1), boxMQ[1], slope)
	SHLL(U8(4), second)
	ORL(second, first)
	MOVB(first.As8(), marks)
	INCQ(marks.Base)
	ADDQ(U8(32), s.Base)
	ADDQ(U8(64), mq.Base)
	repeat(groups)
}

// mayBeDispersed gives a bit for each of four boxes. The two sides differ by less than 2⁶³, so the
// sign of their difference compares them.
func mayBeDispersed(s, mq, slope VecVirtual) GPVirtual {
	m, left, upper, right, bits := YMM(), YMM(), YMM(), YMM(), GP32()
	VPSRLQ(U8(countShift), mq, m)
	VPMULUDQ(m, mq, left)
	VPSLLQ(U8(64-countShift), mq, upper)
	VPSRLQ(U8(64-countShift+32), upper, upper)
	VPMULUDQ(m, upper, upper)
	VPSLLQ(U8(32), upper, upper)
	VPADDQ(upper, left, left)

	VPMULUDQ(m, slope, right)
	VPSUBQ(slope, right, right)
	VPSRLQ(U8(8), right, right)
	VPADDQ(s, right, right)
	VPMULUDQ(s, right, right)
	VPSUBQ(left, right, right)
	VMOVMSKPD(right, bits)
	return bits
}

func background() {
	TEXT("backgroundAVX2", NOSPLIT, "func(groups int, columns *uint64, pixels *int32, eroded *byte, rows, width, pitch int)")
	Pragma("noescape")
	groups, columns, pixels, eroded := argument("groups"), pointer("columns"), argument("pixels"), argument("eroded")
	width, pitch, zero := argument("width"), argument("pitch"), filled(0)
	// Each lane's own bit of a byte, where it makes a pixel too big to count.
	scalar, low := GP64(), XMM()
	MOVQ(U64(0x8040201008040201), scalar)
	VMOVQ(scalar, low)
	ownBit := do(VPSLLD, from(VPMOVZXBD, low), U8(bigShift))

	Label("group")
	s, m, rows, row, bits := from(load, zero), from(load, zero), argument("rows"), GP64(), GP64()
	MOVQ(pixels, row)
	MOVQ(eroded, bits)
	Label("row")
	values := do(or, do(and, from(VPBROADCASTB, Mem{Base: bits}), ownBit), Mem{Base: row})
	counted := counts(values, zero)
	VPADDD(do(and, values, counted), s, s)
	VPSUBD(counted, m, m)
	LEAQ(Mem{Base: row, Index: width, Scale: 4}, row)
	ADDQ(pitch, bits)
	DECQ(rows)
	JNZ(LabelRef("row"))

	PREFETCHT0(Mem{Base: row, Index: width, Scale: 4}) // a spot is likely to go on below
	for half := range 2 {
		VMOVDQU(do(or, do(VPSLLQ, widen(unsigned, m, half), U8(backgroundShift)), widen(unsigned, s, half)), columns.Offset(32*half))
	}
	ADDQ(U8(64), columns.Base)
	ADDQ(U8(32), pixels)
	INCQ(eroded)
	repeat(groups)
}
