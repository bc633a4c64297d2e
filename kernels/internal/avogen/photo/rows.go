package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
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
	routine("resample", []int{settings, settings, settings, settings}, func(o []Mem) {
		resampleFour(o[0], o[1], o[2], o[3], "early")
		resampleFour(o[0], o[1], o[2], o[3], "late")
	})
}

// resampleFour takes four floats for a pixel, whatever its channels. The next pixel overwrites those too many.
// It advances out and the table.
func resampleFour(out, in, table, fields Mem, label string) {
	var sums [4]VecVirtual
	var pixels [4]Register
	pitch, pixelBytes := word(fields, 0), fields.Offset(8)
	LEAQ(Mem{Base: pitch, Disp: 1}, pitch)
	SHLQ(U8(2), pitch)
	third := GP64()
	LEAQ(Mem{Base: table.Base, Index: pitch, Scale: 2}, third)
	entries := [4]Mem{table, table.Idx(pitch, 1), {Base: third}, {Base: third, Index: pitch, Scale: 1}}
	for i := range sums {
		sums[i], pixels[i] = XMM(), GP64()
		VXORPS(sums[i], sums[i], sums[i])
		MOVLQSX(entries[i], pixels[i])
		SUBQ(fields.Offset(16), pixels[i])
		IMULQ(pixelBytes, pixels[i])
		ADDQ(in.Base, pixels[i])
	}
	taps, along := word(fields, 0), GP64()
	XORQ(along, along)
	Label(label)
	ADDQ(U8(4), table.Base)
	ADDQ(U8(4), third)
	for i, sum := range sums {
		product := XMM()
		VBROADCASTSS(entries[i], product)
		VMULPS(Mem{Base: pixels[i], Index: along, Scale: 1}, product, product)
		VADDPS(product, sum, sum)
	}
	ADDQ(pixelBytes, along)
	DECQ(taps)
	JNZ(LabelRef(label))
	for _, sum := range sums {
		VMOVUPS(sum, out)
		ADDQ(pixelBytes, out.Base)
	}
	LEAQ(Mem{Base: third, Index: pitch, Scale: 1, Disp: 4}, table.Base)
}
