package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

type pixelType struct {
	name   string
	bytes  int
	signed bool
	widen  instruction // nil for 32 bits
}

var pixelTypes = []pixelType{
	{"Uint8", 1, false, VPMOVZXBD}, {"Int8", 1, true, VPMOVSXBD},
	{"Uint16", 2, false, VPMOVZXWD}, {"Int16", 2, true, VPMOVSXWD},
	{"Uint32", 4, false, nil}, {"Int32", 4, true, nil},
}

// ruleRegisters holds the settings of the rule and its running totals, a 32-bit element a pixel.
type ruleRegisters struct {
	set
	pixelType
	marker, limit, saturated VecVirtual
	masked, bad, valid       VecVirtual
	least, notGreatest       VecVirtual
	sum, sumHigh             VecVirtual // the sum wraps; that of the high 16 bits recovers it
}

// rule emits the pixel rule for stored pixels of any value.
func rule(s set, t pixelType) {
	count := s.bytes / 4
	function("rule"+t.name+s.name,
		"func(stored *byte, vectors int, mask *byte, pixels *int32, stream bool, marker, limit int32) "+
			"(masked, bad, valid, sum uint32, sumHigh, least, notGreatest int32)",
		fmt.Sprintf("preprocesses vectors of %d stored pixels.", count))
	stored, vectors, mask, pixels := argument("stored"), argument("vectors"), argument("mask"), argument("pixels")
	stream := Load(Param("stream"), GP8())
	r := ruleRegisters{
		s, t, s.spread(argument32("marker")), s.spread(argument32("limit")), s.filled(0x7fffffff),
		s.zero(), s.zero(), s.zero(), s.filled(0x7fffffff), s.filled(0x7fffffff), s.zero(), s.zero(),
	}
	apply, widen := r.withVectorMasks, t.widen
	if s.wide() {
		apply = r.withMaskRegisters()
	}
	if widen == nil {
		widen = s.move
	}

	Label("vector")
	result := apply(s.from(widen, at(stored)), at(mask))
	TESTQ(pixels, pixels)
	JZ(LabelRef("next"))
	ADDQ(U8(s.bytes), pixels)
	TESTB(stream, stream)
	JZ(LabelRef("cached"))
	VMOVNTDQ(result, at(pixels).Offset(-s.bytes))
	JMP(LabelRef("next"))
	Label("cached")
	s.move(result, at(pixels).Offset(-s.bytes))
	Label("next")
	ADDQ(U8(count*t.bytes), stored)
	ADDQ(U8(count/8), mask)
	DECQ(vectors)
	JNZ(LabelRef("vector"))

	for i, total := range []VecVirtual{r.masked, r.bad, r.valid, r.sum, r.sumHigh} {
		Store(s.fold(VPADDD, total, 4).As32(), ReturnIndex(i))
	}
	Store(s.fold(VPMINSD, r.least, 4).As32(), Return("least"))
	Store(s.fold(VPMINSD, r.notGreatest, 4).As32(), Return("notGreatest"))
	finish()
}

// clip brings unsigned values into the signed range. Those that change are saturated either way.
func (r ruleRegisters) clip(v VecVirtual) {
	if !r.signed && r.pixelType.bytes == 4 {
		VPMINUD(r.saturated, v, v)
	}
}

func (r ruleRegisters) add(validOrZero VecVirtual) {
	VPADDD(validOrZero, r.sum, r.sum)
	VPADDD(r.do(VPSRAD, validOrZero, U8(16)), r.sumHigh, r.sumHigh)
}

// withVectorMasks is the rule for AVX2, where true is -1. A signed value is an error if it is
// below the marker argument, which lets the caller make all negative values so.
func (r ruleRegisters) withVectorMasks(v VecVirtual, mask Mem) VecVirtual {
	bits := dwords("maskBits", 1, 2, 4, 8, 16, 32, 64, 128)
	bad := r.do(VPCMPEQD, r.do(r.and, r.from(VPBROADCASTB, mask), bits), bits)
	VPSUBD(bad, r.masked, r.masked)
	if r.signed {
		r.or(r.do(VPCMPGTD, r.marker, v), bad, bad)
	} else {
		r.or(r.do(VPCMPEQD, r.marker, v), bad, bad)
	}
	VPSUBD(bad, r.bad, r.bad)
	r.clip(v)
	valid := r.do(r.andNot, bad, r.do(VPCMPGTD, r.limit, v))
	VPSUBD(valid, r.valid, r.valid)
	r.and(valid, v, v)
	r.add(v)

	// All but the valid pixels become Saturated, which no minimum takes and whose inverse is Bad.
	r.or(r.do(r.andNot, valid, r.saturated), v, v)
	VPMINSD(v, r.least, r.least)
	VPMINSD(r.do(r.xor, v, valid), r.notGreatest, r.notGreatest)
	return r.do(r.xor, v, bad)
}

// withMaskRegisters returns the same rule for AVX-512.
func (r ruleRegisters) withMaskRegisters() func(v VecVirtual, mask Mem) VecVirtual {
	ones := r.filled(0xffffffff)
	return func(v VecVirtual, mask Mem) VecVirtual {
		bad, marked, valid := K(), K(), K()
		KMOVW(mask, bad)
		VPSUBD(ones, r.masked, bad, r.masked)
		if r.signed {
			VPCMPGTD(v, r.marker, marked)
		} else {
			VPCMPEQD(v, r.marker, marked)
		}
		KORW(marked, bad, bad)
		VPSUBD(ones, r.bad, bad, r.bad)
		r.clip(v)
		VPCMPGTD(v, r.limit, valid)
		KANDNW(valid, bad, valid)
		VPSUBD(ones, r.valid, valid, r.valid)
		VMOVDQA32_Z(v, valid, v)
		r.add(v)
		VPMINSD(v, r.least, valid, r.least)
		VPMINSD(r.do(r.xor, v, ones), r.notGreatest, valid, r.notGreatest)
		VPBLENDMD(v, r.saturated, valid, v)
		VPXORD(ones, v, bad, v)
		return v
	}
}
