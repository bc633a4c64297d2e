package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// As in package strong.
const bright, narrowShift, maxRadius = 46341, 24, 7

// The places in its bounds.
const (
	boundSlope = 4 * iota
	boundOffset
	boundSure
	boundHigh
	boundFull
)

func slideNarrow() {
	TEXT("slideNarrowAVX2", NOSPLIT, "func(groups int, entering, leaving *int32, ms, q *uint32)")
	Pragma("noescape")
	groups, entering, leaving, ms, q := argument("groups"), pointer("entering"), pointer("leaving"), pointer("ms"), pointer("q")
	zero, limit, unusual := filled(0), filled(bright), filled(0xffff8000)
	add := func(sums Mem, change VecVirtual) { VMOVDQU(do(VPADDD, change, sums), sums) }

	Label("group")
	in, out := from(load, entering), from(load, leaving)
	VPTEST(unusual, do(or, in, out))
	JNZ(LabelRef("unusual"))
	Label("add")
	difference := do(VPSUBD, in, out)
	add(ms, difference)
	add(q, do(VPMULLD, difference, do(VPADDD, in, out))) // in² - out²
	advance(entering, leaving, ms, q)
	repeat(groups)

	Label("unusual")
	inCounted, outCounted := counts(in, zero), counts(out, zero)
	add(ms, do(VPSLLD, do(VPSUBD, outCounted, inCounted), U8(narrowShift)))
	VPAND(inCounted, do(VPMINUD, in, limit), in)
	VPAND(outCounted, do(VPMINUD, out, limit), out)
	JMP(LabelRef("add"))
}

// boxes is what both screens know of eight. All but the masks are float32.
type boxes struct{ m, s, d, mayPass, bright VecVirtual }

// screenNarrow writes a routine that marks the boxes which are bright or which a test lets pass. prepare
// loads what that test needs, from the bounds and the last argument. Meanwhile the next row is fetched.
func screenNarrow(name, last string, prepare func(bounds Mem) (test func(boxes) VecVirtual)) {
	TEXT(name, NOSPLIT, "func(groups int, marks *uint64, ms, q *uint32, radius int, bounds *[5]float32, next *int32, "+last+")")
	Pragma("noescape")
	groups, marks, ms, q, radius, bounds := argument("groups"), pointer("marks"), pointer("ms"), pointer("q"), argument("radius"), pointer("bounds")
	slope, offset := from(VPBROADCASTD, bounds.Offset(boundSlope)), from(VPBROADCASTD, bounds.Offset(boundOffset))
	next, sBits, dim, test := pointer("next"), filled(1<<narrowShift-1), filled(bright-1), prepare(bounds)

	Label("group")
	PREFETCHT0(next)
	boxMS, boxQ := from(load, ms), from(load, q)
	for column := 1; column <= 2*maxRadius; column++ {
		VPADDD(ms.Offset(4*column), boxMS, boxMS)
		VPADDD(q.Offset(4*column), boxQ, boxQ)
		if column%2 == 0 && column < 2*maxRadius {
			CMPQ(radius, U8(column/2))
			JEQ(LabelRef("summed"))
		}
	}
	Label("summed")
	count, sum := do(VPSRLD, boxMS, U8(narrowShift)), do(and, boxMS, sBits)
	b := boxes{m: from(VCVTDQ2PS, count), s: from(VCVTDQ2PS, sum), bright: do(VPCMPGTD, sum, dim)}
	b.d = do(VSUBPS, do(VMULPS, b.m, from(VCVTDQ2PS, boxQ)), do(VMULPS, b.s, b.s))
	b.mayPass = exceeds(b.d, do(VMULPS, b.s, do(VSUBPS, do(VMULPS, b.m, slope), offset)))
	appendBits(marks, do(or, test(b), b.bright))
	advance(ms, q, next)
	repeat(groups)
}

// screenExtended also says which of its marks need no exact test.
func screenExtended() {
	screenNarrow("screenExtendedAVX2", "sure *uint64", func(bounds Mem) func(boxes) VecVirtual {
		sure, bound, full := pointer("sure"), from(VPBROADCASTD, bounds.Offset(boundSure)), from(VPBROADCASTD, bounds.Offset(boundFull))
		return func(b boxes) VecVirtual {
			appendBits(sure, do(and, exceeds(b.d, do(VMULPS, b.s, bound)), do(andNot, b.bright, do(VPCMPEQD, b.m, full))))
			return b.mayPass
		}
	})
}

// screenPlain also wants the pixel to be high above the mean.
func screenPlain() {
	screenNarrow("screenPlainAVX2", "pixels *int32", func(bounds Mem) func(boxes) VecVirtual {
		pixels, high, zero := pointer("pixels"), from(VPBROADCASTD, bounds.Offset(boundHigh)), filled(0)
		return func(b boxes) VecVirtual {
			above := do(VMAXPS, do(VSUBPS, do(VMULPS, b.m, from(VCVTDQ2PS, pixels)), b.s), zero)
			advance(pixels)
			return do(and, b.mayPass, exceeds(do(VMULPS, above, above), do(VMULPS, do(VMULPS, b.s, b.m), high)))
		}
	})
}

func advance(rows ...Mem) {
	for _, row := range rows {
		ADDQ(U8(32), row.Base)
	}
}

func exceeds(a, b VecVirtual) VecVirtual {
	const less = 1
	mask := YMM()
	VCMPPS(U8(less), a, b, mask)
	return mask
}

func appendBits(to Mem, mask VecVirtual) {
	bits := GP32()
	VMOVMSKPS(mask, bits)
	MOVB(bits.As8(), to)
	INCQ(to.Base)
}
