package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// These are the constants of packages denoise and blur.
const (
	pedestal  = 1.0 / 256
	haloLimit = 12
)

func detailRoutines() {
	routine("splitChroma", []int{triples, plane, plane, plane}, func(o []Mem) {
		c := loadColour(o[0]).each(func(light floats) floats { return unary(VSQRTPS, positive(offset(light, pedestal))) })
		ends := scale(add(c[0], c[2]), 0.5)
		store(o[1], scale(add(ends, c[1]), 0.5))
		store(o[2], scale(sub(c[0], c[2]), 0.5))
		store(o[3], scale(sub(ends, c[1]), 0.5))
	})
	routine("joinChroma", []int{triples, plane, plane, plane}, func(o []Mem) {
		ends := add(o[1], o[3])
		colour{add(ends, o[2]), sub(o[1], o[3]), sub(ends, o[2])}.each(func(root floats) floats {
			return offset(square(root), -pedestal)
		}).store(o[0])
	})
	routine("binomial", []int{plane, plane, settings}, func(o []Mem) {
		across, down, top := word(o[2], 0), word(o[2], 1), Mem{Base: GP64()}
		binomial := func(a, b, c floats) floats { return add(add(a, c), add(b, b)) }
		var columns [3]floats
		MOVQ(o[1].Base, top.Base)
		for i := range columns {
			columns[i] = binomial(top, loaded(top.Idx(down, 4)), top.Idx(down, 8))
			LEAQ(top.Idx(across, 4), top.Base)
		}
		store(o[0], scale(binomial(columns[0], columns[1], columns[2]), 1.0/16))
	})
	routine("removeNoise", []int{plane, plane, plane, settings}, func(o []Mem) {
		detail, energy := sub(o[1], o[2]), setting(o[3], 0)
		store(o[0], sub(o[0], div(mul(detail, energy), most(square(detail), energy))))
	})
	routine("takeLightness", []int{plane, triples}, func(o []Mem) {
		store(o[0], loadColour(o[1])[0])
	})
	routine("sharpen", []int{triples, triples, plane, settings}, func(o []Mem) {
		c, threshold := loadColour(o[1]), setting(o[3], 1)
		detail := sub(c[0], o[2])
		c[0] = add(c[0], mul(setting(o[3], 0), sub(detail, clamp(detail, negative(threshold), threshold))))
		c.store(o[0])
	})
	routine("localContrast", []int{triples, triples, plane, settings}, func(o []Mem) {
		c := loadColour(o[1])
		detail, level := bound(sub(c[0], o[2])), clamp(scale(c[0], 0.01), number(0), number(1))
		strength := mul(setting(o[3], 0), mul(scale(level, 4), sub(number(1), level)))
		c[0] = add(c[0], div(mul(strength, detail), offset(scale(square(detail), 1.0/(haloLimit*haloLimit)), 1)))
		c.store(o[0])
	})
}
