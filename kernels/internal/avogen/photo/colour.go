package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The constants of CIE Lab.
const (
	knee      = 6.0 / 29
	slope     = 1 / (3 * knee * knee)
	intercept = 4.0 / 29
)

func colourRoutines() {
	pointwise := []int{triples, triples, settings, settings}
	routine("transform", pointwise[:3], func(o []Mem) {
		loadColour(o[1]).transformed(o[2]).each(bound).store(o[0])
	})
	routine("toLab", pointwise, func(o []Mem) {
		f := loadColour(o[1]).transformed(o[2]).each(func(t floats) floats {
			return add(lookUp(o[3], t), scale(clamp(t, number(-limit), number(0)), slope))
		})
		colour{offset(scale(f[1], 116), -16), scale(sub(f[0], f[1]), 500), scale(sub(f[1], f[2]), 200)}.store(o[0])
	})
	routine("fromLab", pointwise[:3], func(o []Mem) {
		lab := loadColour(o[1])
		fy := scale(offset(lab[0], 16), 1.0/116)
		colour{add(fy, scale(lab[1], 1.0/500)), fy, sub(fy, scale(lab[2], 1.0/200))}.each(bound).each(func(f floats) floats {
			return ifLess(f, number(knee), scale(offset(f, -intercept), 1/slope), mul(f, f, f))
		}).transformed(o[2]).store(o[0])
	})
	routine("tone", pointwise, func(o []Mem) {
		c := loadColour(o[1])
		grey := c.dot(o[2])
		c = c.each(func(v floats) floats { return positive(mix(grey, v, setting(o[2], 3))) })
		low, high := least(c[0], c[1], c[2]), most(c[0], c[1], c[2])
		c.stretched(low, high, lookUp(o[3], low), lookUp(o[3], high)).store(o[0])
	})
	routine("toneKeeping", pointwise, func(o []Mem) {
		const back, fading = 36, 72
		c := loadColour(o[1]).transformed(o[2]).each(bound)
		low, high := least(c[0], c[1], c[2]), most(c[0], c[1], c[2], number(0))
		top, faded := lookUp(o[3], high), lookUp(o[3], low)
		kept := mix(setting(o[3], 0), top, most(div(low, offset(high, noSpread)), number(-1)))
		fade := clamp(sub(c.dot(o[2].Offset(fading)), setting(o[2].Offset(fading), 3)), number(0), number(1))
		fade = mul(fade, fade, sub(number(3), add(fade, fade)))
		c = c.stretched(low, high, mix(least(kept, faded), faded, fade), top).transformed(o[2].Offset(back)).each(bound)
		low, high = least(c[0], c[1], c[2]), most(c[0], c[1], c[2], number(0))
		c.stretched(low, high, most(low, number(0)), high).store(o[0])
	})
	encoder("toUint8", 1)
	encoder("toUint16", 2)
}

// noSpread is tone.tiny.
const noSpread = 1e-20

func (c colour) stretched(low, high, floor, top floats) colour {
	gain := div(sub(top, floor), offset(sub(high, low), noSpread))
	return c.each(func(v floats) floats { return add(floor, mul(sub(v, low), gain)) })
}

func encoder(name string, sampleBytes int) {
	routine(name, []int{3 * sampleBytes, triples, settings, settings}, func(o []Mem) {
		codes := loadColour(o[1]).transformed(o[2]).each(func(light floats) floats {
			code := scale(lookUp(o[3], clamp(light, number(0), number(1))), float32(int(1)<<(8*sampleBytes)-1))
			return unary(VCVTTPS2DQ, offset(code, 0.5))
		}).interleaved()
		// Each half of the vectors holds twelve codes: eight in head, and four in tail.
		head, tail := unary(VPACKUSDW, codes[1], codes[0]), unary(VPACKUSDW, codes[2], codes[2])
		for half := range 2 {
			to, first, second := o[0].Offset(12*sampleBytes*half), XMM(), XMM()
			VEXTRACTI128(U8(half), head, first)
			VEXTRACTI128(U8(half), tail, second)
			if sampleBytes == 2 {
				VMOVDQU(first, to)
				VMOVQ(second, to.Offset(16))
				continue
			}
			VPACKUSWB(second, first, first)
			VMOVQ(first, to)
			VPEXTRD(U8(2), first, to.Offset(8))
		}
	})
}
