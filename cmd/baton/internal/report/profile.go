package report

import (
	"math"

	"github.com/pixelbaton/baton/modules/detector"
)

// maxProfilePoints is the most points drawn of a profile.
const maxProfilePoints = 1000

// A meanProfile adds up profiles. It starts again if their bins change.
type meanProfile struct {
	unit        string
	min, max    float64
	sum, weight []float64
}

func (m *meanProfile) add(p *detector.RadialProfile) {
	if p == nil {
		return
	}
	if p.Unit != m.unit || p.Min != m.min || p.Max != m.max || len(p.Bins) != len(m.sum) {
		*m = meanProfile{p.Unit, p.Min, p.Max, make([]float64, len(p.Bins)), make([]float64, len(p.Bins))}
	}
	for i, bin := range p.Bins {
		m.sum[i] += float64(bin.Sum)
		m.weight[i] += bin.Weight()
	}
}

func (m *meanProfile) points() (points []point) {
	bins := len(m.sum)
	group := (bins + maxProfilePoints - 1) / maxProfilePoints
	for first := 0; first < bins; first += group {
		end := min(first+group, bins)
		var sum, weight float64
		for bin := first; bin < end; bin++ {
			sum, weight = sum+m.sum[bin], weight+m.weight[bin]
		}
		mean := math.NaN()
		if weight > 0 {
			mean = sum / weight
		}
		x := m.min + (m.max-m.min)*float64(first+end)/2/float64(bins)
		points = append(points, point{x: x, y: mean, low: mean, high: mean})
	}
	return points
}

// chart returns nil if there is no profile.
func (m *meanProfile) chart() *chart {
	if len(m.sum) == 0 {
		return nil
	}
	axis := map[string]string{"q": "q (Å⁻¹)", "q_nm": "q (nm⁻¹)", "2theta": "2θ (°)"}[m.unit]
	c := chart{Name: "profile", Title: "Radial profile", Note: "counts a pixel, mean of all frames", XLabel: axis}
	return new(c.draw(m.points(), style{fromZero: true}))
}
