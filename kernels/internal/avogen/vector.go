package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// An instruction takes its operands in Go's order: the second source, the first, the destination.
type instruction = func(...Op)

// A set hides how the two instruction sets differ, so that most routines are written once.
type set struct {
	name                 string
	bytes                int
	vector               func() VecVirtual
	move                 instruction
	and, andNot, or, xor instruction // andNot inverts its first source
}

var (
	avx2 = set{
		"AVX2", 32, YMM, func(o ...Op) { VMOVDQU(o[0], o[1]) },
		fixed(VPAND), fixed(VPANDN), fixed(VPOR), fixed(VPXOR),
	}
	avx512 = set{"AVX512", 64, ZMM, VMOVDQU64, VPANDD, VPANDND, VPORD, VPXORD}
)

func fixed(f func(a, b, c Op)) instruction {
	return func(o ...Op) { f(o[0], o[1], o[2]) }
}

func (s set) wide() bool { return s.bytes == 64 }

// do returns a new register that holds f(a, b).
func (s set) do(f instruction, a, b Op) VecVirtual {
	result := s.vector()
	f(b, a, result)
	return result
}

// from returns a new register that holds f(a).
func (s set) from(f instruction, a Op) VecVirtual {
	result := s.vector()
	f(a, result)
	return result
}

func (s set) zero() VecVirtual {
	v := s.vector()
	s.xor(v, v, v)
	return v
}

// spread returns a vector with a 32-bit register in every element.
func (s set) spread(value Register) VecVirtual {
	v := s.vector()
	VMOVD(value, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// filled returns a vector with a constant in every 32-bit element.
func (s set) filled(value uint32) VecVirtual {
	r := GP32()
	MOVL(U32(value), r)
	return s.spread(r)
}

func (s set) jumpIfAny(v VecVirtual, label string) {
	if s.wide() {
		k := K()
		VPTESTMD(v, v, k)
		KORTESTW(k, k)
	} else {
		VPTEST(v, v)
	}
	JNZ(LabelRef(label))
}

// fold combines the elements of a vector, which it destroys. The result is in the low bytes.
func (s set) fold(f instruction, v VecVirtual, elementBytes int) GPVirtual {
	half := YMM()
	if s.wide() {
		VEXTRACTI64X4(U8(1), v, half)
		f(half, v.AsY(), v.AsY())
	}
	VEXTRACTI128(U8(1), v.AsY(), half.AsX())
	f(half.AsX(), v.AsX(), v.AsX())
	for shift := 8; shift >= elementBytes; shift /= 2 {
		VPSRLDQ(U8(shift), v.AsX(), half.AsX())
		f(half.AsX(), v.AsX(), v.AsX())
	}
	result := GP64()
	VMOVQ(v.AsX(), result)
	return result
}

// local returns room for vectors on the stack, aligned to a cache line.
func (s set) local(vectors int) Mem {
	base := GP64()
	LEAQ(AllocLocal(vectors*s.bytes+64).Offset(63), base)
	ANDQ(I8(-64), base)
	return Mem{Base: base}
}

func argument(name string) GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func argument32(name string) Register {
	return Load(Param(name), GP32())
}

func copyOf(r Register) GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}

func zeroed() GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func at(base Register) Mem {
	return Mem{Base: base}
}

// function begins a routine whose pointer arguments do not escape.
func function(name, signature, doc string) {
	TEXT(name, 0, signature)
	Pragma("noescape")
	Doc(fmt.Sprint(name, " ", doc))
}

func finish() {
	VZEROUPPER()
	RET()
}

var constants = map[string]Mem{}

// dwords returns a table of 32-bit constants, which it declares on first use.
func dwords(name string, values ...uint32) Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for i, value := range values {
			DATA(4*i, U32(value))
		}
	}
	return constants[name]
}
