package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A floats is one value for each pixel of a group, in a register or in memory.
type floats = Op

func loaded(a floats) VecVirtual {
	if register, ok := a.(VecVirtual); ok {
		return register
	}
	register := YMM()
	VMOVUPS(a, register)
	return register
}

func store(to Mem, a floats) { VMOVUPS(loaded(a), to) }

// binary returns the function that applies an instruction from left to right.
func binary(instruction func(...Op)) func(floats, ...floats) floats {
	return func(a floats, others ...floats) floats {
		for _, b := range others {
			result := YMM()
			instruction(b, loaded(a), result)
			a = result
		}
		return a
	}
}

var (
	add, sub, mul, div = binary(VADDPS), binary(VSUBPS), binary(VMULPS), binary(VDIVPS)
	least, most, and   = binary(VMINPS), binary(VMAXPS), binary(VANDPS)
)

func unary(instruction func(...Op), a ...Op) VecVirtual {
	result := YMM()
	instruction(append(a, result)...)
	return result
}

var constants = map[uint32]Mem{}

func bits(value uint32) floats {
	if _, ok := constants[value]; !ok {
		constants[value] = GLOBL(fmt.Sprintf("all%08x", value), RODATA|NOPTR)
		for i := range lanes / 2 {
			DATA(8*i, U64(uint64(value)<<32|uint64(value)))
		}
	}
	return constants[value]
}

func number(value float32) floats { return bits(math.Float32bits(value)) }

// setting spreads the ith float of some settings.
func setting(fields Mem, i int) floats { return unary(VBROADCASTSS, fields.Offset(4*i)) }

func square(a floats) floats             { return mul(a, a) }
func gap(a, b floats) floats             { return and(sub(a, b), bits(1<<31-1)) }
func negative(a floats) floats           { return binary(VXORPS)(a, bits(1<<31)) }
func clamp(a, low, high floats) floats   { return least(most(a, low), high) }
func mix(a, b, t floats) floats          { return add(a, mul(sub(b, a), t)) }
func bound(a floats) floats              { return clamp(a, number(-limit), number(limit)) }
func positive(a floats) floats           { return clamp(a, number(0), number(limit)) }
func scale(a floats, by float32) floats  { return mul(a, number(by)) }
func offset(a floats, by float32) floats { return add(a, number(by)) }

// limit is pixel.Limit.
const limit = 1e9

// ifLess chooses, pixel by pixel.
func ifLess(a, b, then, otherwise floats) floats {
	const lessThan = 1
	mask, result := unary(VCMPPS, U8(lessThan), b, loaded(a)), YMM()
	VBLENDVPS(mask, then, loaded(otherwise), result)
	return result
}

// A colour is the three channels of a group.
type colour [3]floats

func (c colour) each(change func(floats) floats) colour {
	return colour{change(c[0]), change(c[1]), change(c[2])}
}

func (c colour) dot(weights Mem) floats {
	return add(add(mul(c[0], setting(weights, 0)), mul(c[1], setting(weights, 1))), mul(c[2], setting(weights, 2)))
}

func (c colour) transformed(matrix Mem) colour {
	return colour{c.dot(matrix), c.dot(matrix.Offset(12)), c.dot(matrix.Offset(24))}
}

// pick takes, in each half of a vector, two elements of a and then two of b.
func pick(a, b floats, a0, a1, b0, b1 int) VecVirtual {
	return unary(VSHUFPS, U8(a0|a1<<2|b0<<4|b1<<6), b, loaded(a))
}

// loadColour separates interleaved channels. Each half of a vector takes four pixels.
func loadColour(from Mem) colour {
	var parts [3]VecVirtual
	for i := range parts {
		parts[i] = YMM()
		VMOVUPS(from.Offset(16*i), parts[i].AsX())
		VINSERTF128(U8(1), from.Offset(48+16*i), parts[i], parts[i])
	}
	late, early := pick(parts[1], parts[2], 2, 3, 1, 2), pick(parts[0], parts[1], 1, 2, 0, 1)
	return colour{pick(parts[0], late, 0, 3, 0, 2), pick(early, late, 0, 2, 1, 3), pick(early, parts[2], 1, 3, 0, 3)}
}

// interleaved is the inverse of loadColour's shuffles.
func (c colour) interleaved() [3]VecVirtual {
	rg, gb, br := pick(c[0], c[1], 0, 2, 0, 2), pick(c[1], c[2], 1, 3, 1, 3), pick(c[2], c[0], 0, 2, 1, 3)
	return [3]VecVirtual{pick(rg, br, 0, 2, 0, 2), pick(gb, rg, 0, 2, 1, 3), pick(br, gb, 1, 3, 1, 3)}
}

func (c colour) store(to Mem) {
	for i, part := range c.interleaved() {
		VMOVUPS(part.AsX(), to.Offset(16*i))
		VEXTRACTF128(U8(1), part, to.Offset(48+16*i))
	}
}

// lookUp is curve.Table.At.
func lookUp(table Mem, x floats) floats {
	const first, end = 117 << 23, 141 << 23
	position := binary(VPSUBD)(binary(VPMINSD)(binary(VPMAXSD)(offset(x, 0x1p-10), bits(first)), bits(end-1)), bits(first))
	index := unary(VPSRLD, U8(16), position)
	knot := func(displacement int) floats {
		result := loaded(number(0))
		VGATHERDPS(loaded(bits(1<<32-1)), table.Offset(displacement).Idx(index, 4), result)
		return result
	}
	return mix(knot(0), knot(4), scale(unary(VCVTDQ2PS, and(position, bits(0xffff))), 0x1p-16))
}
