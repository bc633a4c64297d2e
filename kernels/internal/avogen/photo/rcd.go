package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The layout of a tile in package demosaic, counted from the mosaic's plane.
const (
	stride    = 272
	planeSize = 117 * stride

	up, down, left, right = -stride, stride, -1, 1
)

const (
	raw = iota * planeSize
	green
	opposite
	leaning
	diagonal
	energyA
	energyB

	brightness, ofRow, ofColumn = opposite, energyA, energyB
	tiny, tinySquared           = 1e-5, 1e-10
)

// A site gives the neighbours of a group. Sweeps compute every pixel, also those that they could skip.
type site func(distance int) Mem

func sweep(name string, body func(s site)) {
	routine(name, []int{plane}, func(o []Mem) {
		body(func(distance int) Mem { return o[0].Offset(4 * distance) })
	})
}

func rcdRoutines() {
	sweep("axisEnergies", func(s site) { s.energies(down, right) })
	sweep("axisLeanings", func(s site) { store(s(leaning), s.share(down, right)) })
	sweep("brightnesses", func(s site) {
		sides := add(add(s(raw+up), s(raw+down)), add(s(raw+left), s(raw+right)))
		store(s(brightness), add(s(raw), scale(sides, 0.5), scale(s.corners(raw), 0.25)))
	})
	sweep("greens", func(s site) { store(s(green), mix(s.greenAlong(down), s.greenAlong(right), s.decided(leaning))) })
	sweep("diagonalEnergies", func(s site) { s.energies(down+right, down+left) })
	sweep("diagonalLeanings", func(s site) { store(s(diagonal), s.share(down+right, down+left)) })
	sweep("opposites", func(s site) {
		falling, rising := s.differenceAlong(raw, green, down+right), s.differenceAlong(raw, green, down+left)
		store(s(opposite), add(s(green), mix(falling, rising, s.decided(diagonal))))
	})
	sweep("coloursAtGreen", func(s site) {
		lean := s.decided(leaning)
		store(s(ofRow), add(s(raw), mix(s.differenceAlong(opposite, raw, down), s.differenceAlong(raw, raw, right), lean)))
		store(s(ofColumn), add(s(raw), mix(s.differenceAlong(raw, raw, down), s.differenceAlong(opposite, raw, right), lean)))
	})
	routine("alternate", []int{triples, plane, settings}, func(o []Mem) {
		const oddPixels = 0b10101010
		var c colour
		for i := range c {
			even, odd := loaded(o[1].Idx(word(o[2], i), 4)), YMM()
			VBLENDPS(U8(oddPixels), o[1].Idx(word(o[2], 3+i), 4), even, odd)
			c[i] = odd
		}
		c.store(o[0])
	})
}

func (s site) gap(a, b int) floats { return gap(s(a), s(b)) }

func (s site) corners(plane int) floats {
	return add(add(s(plane+up+left), s(plane+up+right)), add(s(plane+down+left), s(plane+down+right)))
}

func (s site) energies(stepA, stepB int) {
	highPass := func(step int) floats {
		odd := add(sub(s(raw-3*step), s(raw-step)), sub(s(raw+3*step), s(raw+step)))
		return add(sub(odd, scale(add(s(raw-2*step), s(raw+2*step)), 3)), scale(s(raw), 6))
	}
	store(s(energyA), square(highPass(stepA)))
	store(s(energyB), square(highPass(stepB)))
}

func (s site) share(stepA, stepB int) floats {
	a := add(s(energyA-stepA), s(energyA+stepA), s(energyA), number(tinySquared))
	return div(a, add(a, add(s(energyB-stepB), s(energyB+stepB), s(energyB), number(tinySquared))))
}

func (s site) decided(plane int) floats {
	own, near := s(plane), scale(s.corners(plane), 0.25)
	return ifLess(square(offset(own, -0.5)), square(offset(near, -0.5)), near, own)
}

// smoother averages the estimates from both sides of a pixel.
func smoother(step int, side func(step int) (estimate, gradient floats)) floats {
	a, gradientA := side(-step)
	b, gradientB := side(step)
	return div(add(mul(a, gradientB), mul(b, gradientA)), add(gradientA, gradientB))
}

func (s site) greenAlong(step int) floats {
	across, own := offset(s.gap(raw-step, raw+step), tiny), loaded(s(brightness))
	return smoother(step, func(step int) (floats, floats) {
		return div(mul(add(own, own), s(raw+step)), add(offset(own, tiny), s(brightness+2*step))),
			add(across, s.gap(raw, raw+2*step), s.gap(raw+step, raw+3*step), s.gap(raw+2*step, raw+4*step))
	})
}

func (s site) differenceAlong(colour, ownGreen, step int) floats {
	across := offset(s.gap(colour-step, colour+step), tiny)
	return smoother(step, func(step int) (floats, floats) {
		return sub(s(colour+step), s(green+step)), add(across, s.gap(colour+step, colour+3*step), s.gap(ownGreen, ownGreen+2*step))
	})
}
