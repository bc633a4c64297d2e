package report

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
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

// group returns how many bins make a point.
func (m *meanProfile) group() int { return (len(m.sum) + maxProfilePoints - 1) / maxProfilePoints }

func (m *meanProfile) points() (points []point) {
	bins, group := len(m.sum), m.group()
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

// text gives the live page's script the profile as the API would, in few digits. It is empty if there is none.
func (m *meanProfile) text() string {
	if len(m.sum) == 0 {
		return ""
	}
	points := m.points()
	profile := viewer.Profile{Unit: m.unit, Min: m.min, Max: m.max, Mean: make([]*float64, len(points))}
	if covered := len(points) * m.group(); covered > len(m.sum) {
		profile.Max = m.min + (m.max-m.min)*float64(covered)/float64(len(m.sum))
	}
	for i, p := range points {
		if mean, err := strconv.ParseFloat(strconv.FormatFloat(p.y, 'g', 5, 64), 64); err == nil && math.Abs(mean) < maxDrawn {
			profile.Mean[i] = &mean
		}
	}
	text, _ := json.Marshal(profile) // all is finite
	return string(text)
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
