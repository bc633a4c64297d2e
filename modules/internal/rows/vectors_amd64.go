//go:build !noasm

package rows

import "github.com/pixelbaton/baton/internal/isa"

// Each function here returns how much it has done.

func sharpen(blurs, samples []float32, amount, threshold float32) int {
	n := isa.Groups(len(blurs), 8)
	if n > 0 {
		sharpenAVX2(n, &blurs[0], &samples[0], amount, -threshold, threshold)
	}
	return 8 * n
}

func extreme(keys, others []int32, greatest bool) int {
	n := isa.Groups(len(keys), 8)
	if n > 0 && greatest {
		greatestAVX2(n, &keys[0], &others[0])
	} else if n > 0 {
		leastAVX2(n, &keys[0], &others[0])
	}
	return 8 * n
}

func above(out []float32, keys []int32, level int32, value float32) int {
	n := isa.Groups(len(out), 8)
	if n > 0 {
		aboveAVX2(n, &out[0], &keys[0], level, value)
	}
	return 8 * n
}

func sorted(wires []Wire, pairs [][2]uint16) int {
	if isa.Groups(len(pairs), 1) == 0 {
		return 0
	}
	return sortAVX2(len(pairs), &wires[0][0], &pairs[0][0], len(wires))
}
