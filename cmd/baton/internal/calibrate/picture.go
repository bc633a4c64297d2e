package calibrate

import (
	"math"
	"slices"
)

// A Picture is the sum of some frames, row by row. A pixel that counts nowhere is NaN.
type Picture struct {
	Width, Height int
	Values        []float32

	// Frames is how many were added up.
	Frames int
}

var masked = float32(math.NaN())

func isMasked(value float32) bool { return math.IsNaN(float64(value)) }

// clean masks the gaps and hot pixels that no mask has. It returns false if the picture shows nothing.
func (p *Picture) clean() bool {
	grain := p.grain()
	for i := range p.Values {
		if p.isHot(i, grain) {
			p.Values[i] = masked
		}
	}
	for y := range p.Height {
		p.maskGap(y*p.Width, 1, p.Width)
	}
	for x := range p.Width {
		p.maskGap(x, p.Width, p.Height)
	}
	return p.grain() > 0
}

// maskGap masks a row or column that holds only what detectors put in their gaps.
func (p *Picture) maskGap(first, stride, length int) {
	for i := range length {
		if value := p.Values[first+i*stride]; value != 0 && value != -1 && value != -2 && !isMasked(value) {
			return
		}
	}
	for i := range length {
		p.Values[first+i*stride] = masked
	}
}

// grain returns the usual difference between neighbours that differ, which is one photon in a faint picture.
func (p *Picture) grain() float32 {
	const samples = 100_000
	var steps []float64
	for i := 1; i < len(p.Values); i += 1 + len(p.Values)/samples {
		if step := math.Abs(float64(p.Values[i] - p.Values[i-1])); step > 0 {
			steps = append(steps, step)
		}
	}
	return float32(median(steps))
}

// isHot reports whether a pixel stands far above all its neighbours but one. The thinnest ring has two that are bright.
func (p *Picture) isHot(i int, grain float32) bool {
	const factor = 8
	value := p.Values[i]
	if isMasked(value) || value-p.Values[max(i-1, 0)] < factor*grain && value-p.Values[min(i+1, len(p.Values)-1)] < factor*grain {
		return false
	}
	round, column, row := make([]float32, 0, 8), i%p.Width, i/p.Width
	for y := max(row-1, 0); y < min(row+2, p.Height); y++ {
		for x := max(column-1, 0); x < min(column+2, p.Width); x++ {
			if at := y*p.Width + x; at != i && !isMasked(p.Values[at]) {
				round = append(round, p.Values[at])
			}
		}
	}
	slices.Sort(round)
	return len(round) > 1 && value-round[0] > factor*(round[len(round)-2]-round[0]+grain)
}
