// Package rows has the inner loops that single imaging kernels need. Assembly does whole groups at the
// start of a row, and Go the rest, so the two must agree bit for bit.
package rows

//go:generate go run -C ../../../kernels/internal/avogen ./raster -pkg rows -out ../../../modules/internal/rows/generated_amd64.s -stubs ../../../modules/internal/rows/generated_amd64.go rows

// Sharpen turns a row of blurs into the samples plus an amount of their difference from those, as far as
// that exceeds a threshold.
func Sharpen(blurs, samples []float32, amount, threshold float32) {
	samples = samples[:len(blurs)]
	for i := sharpen(blurs, samples, amount, threshold); i < len(blurs); i++ {
		detail := samples[i] - blurs[i]
		blurs[i] = samples[i] + float32(amount*(detail-min(max(detail, -threshold), threshold)))
	}
}

// Least sets each key to the lesser of itself and that in another row.
func Least(keys, others []int32) {
	others = others[:len(keys)]
	for i := extreme(keys, others, false); i < len(keys); i++ {
		keys[i] = min(keys[i], others[i])
	}
}

// Greatest sets each key to the greater of itself and that in another row.
func Greatest(keys, others []int32) {
	others = others[:len(keys)]
	for i := extreme(keys, others, true); i < len(keys); i++ {
		keys[i] = max(keys[i], others[i])
	}
}

// Above sets each number to a value where its key is above a level, and else to 0. They may share memory.
func Above(out []float32, keys []int32, level int32, value float32) {
	keys = keys[:len(out)]
	for i := above(out, keys, level, value); i < len(out); i++ {
		if keys[i] > level {
			out[i] = value
		} else {
			out[i] = 0
		}
	}
}

// A Wire holds one input of so many sorting networks.
type Wire [64]int32

// Sort runs those networks. Each pair of wires in turn gets the lesser keys in its first, and the greater in its second.
func Sort(wires []Wire, pairs [][2]uint16) {
	for _, pair := range pairs[sorted(wires, pairs):] {
		a, b := &wires[pair[0]], &wires[pair[1]]
		for i := range a {
			a[i], b[i] = min(a[i], b[i]), max(a[i], b[i])
		}
	}
}
