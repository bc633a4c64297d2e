package raster

// Assembly does whole groups at the start of a row, and Go the rest, so the two must agree bit for bit.
// That is why Go has float32(a*b) + c, which no compiler may fuse.

//go:generate go run -C ../internal/avogen ./raster -pkg raster -out ../../raster/generated_amd64.s -stubs ../../raster/generated_amd64.go raster

// Weigh sets out[i] to the sum, in order, of rows[k][i] × weights[k].
func Weigh(out []float32, rows [][]float32, weights []float32) {
	for _, row := range rows[:len(weights)] {
		_ = row[:len(out)] // assembly checks nothing
	}
	done := weigh(out, rows, weights)
	out = out[done:]
	clear(out)
	for k := 0; k < len(weights) && len(out) > 0; k++ {
		for i, sample := range rows[k][done:][:len(out)] {
			out[i] += float32(sample * weights[k])
		}
	}
}
