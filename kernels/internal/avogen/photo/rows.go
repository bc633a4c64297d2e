package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func rowRoutines() {
	routine("clamp", []int{plane, plane, settings}, func(o []Mem) {
		store(o[0], clamp(o[1], setting(o[2], 0), setting(o[2], 1)))
	})
	routine("mix", []int{plane, plane, plane, settings}, func(o []Mem) {
		store(o[0], mix(o[1], o[2], setting(o[3], 0)))
	})
	routine("convolve", []int{plane, plane, settings, settings}, func(o []Mem) {
		sum, sample, weight := loaded(number(0)), GP64(), GP64()
		MOVQ(o[1].Base, sample)
		MOVQ(o[2].Base, weight)
		taps := word(o[3], 0)
		Label("tap")
		VADDPS(mul(setting(Mem{Base: weight}, 0), Mem{Base: sample}), sum, sum)
		ADDQ(o[3].Offset(8), sample)
		ADDQ(U8(4), weight)
		DECQ(taps)
		JNZ(LabelRef("tap"))
		store(o[0], sum)
	})
}
