package report

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pixelbaton/baton/modules/detector"
)

// maxProfilePoints is the most points drawn of a profile.
const maxProfilePoints = 1000

// axisNames gives the symbol and the unit of each kind of axis. The live page's script repeats them.
var axisNames = map[string][2]string{
	detector.UnitQ: {"q", "Å⁻¹"}, detector.UnitQNm: {"q", "nm⁻¹"}, detector.UnitTwoTheta: {"2θ", "°"},
	detector.UnitD: {"d", "Å"}, detector.UnitR: {"r", "mm"},
}

func axisLabel(p *detector.RadialProfile) string {
	return fmt.Sprintf("%s (%s)", axisNames[p.Unit][0], axisNames[p.Unit][1])
}

// A pool is the mean of some bins or cells, each by its weight.
type pool struct{ sum, weight float64 }

func (p *pool) add(intensity, weight float64) {
	if weight > 0 && math.Abs(intensity) < maxDrawn {
		p.sum, p.weight = p.sum+intensity*weight, p.weight+weight
	}
}

// mean is NaN if the pool is empty.
func (p pool) mean() float64 { return p.sum / p.weight }

// groupOf returns how many of a count must be taken together to leave at most so many groups, and how many that leaves.
func groupOf(count, most int) (size, groups int) {
	size = max((count+most-1)/most, 1)
	return size, (count + size - 1) / size
}

// middleOf returns the place on the axis of a group of bins.
func middleOf(p *detector.RadialProfile, group, size int) float64 {
	first, last := p.Centre(group*size), p.Centre(min((group+1)*size, p.Len())-1)
	if p.Log {
		return math.Sqrt(first * last)
	}
	return (first + last) / 2
}

// A meanProfile adds up profiles, without their cakes. It starts again if they change in kind.
type meanProfile struct {
	mean detector.ProfileMean
	of   string // which frames, unless all

	// profile is set in a snapshot, in place of mean.
	profile detector.RadialProfile
}

func (m *meanProfile) add(frame *Frame) {
	if frame.Profile == nil {
		return
	}
	p := *frame.Profile
	if p.Cake = nil; !m.mean.Takes(p) {
		*m = meanProfile{of: since(frame.Number)}
	}
	m.mean.Add(p)
}

func since(frame int) string { return fmt.Sprint("the frames from ", frame) }

func (m *meanProfile) snapshot() meanProfile { return meanProfile{of: m.of, profile: m.mean.Profile()} }

// points have the range of one standard error, if that is known.
func (m *meanProfile) points() []point {
	p := &m.profile
	size, groups := groupOf(p.Len(), maxProfilePoints)
	points := make([]point, groups)
	for i := range points {
		var all pool
		var variance float64
		for bin := i * size; bin < min((i+1)*size, p.Len()); bin++ {
			measured, weight := p.At(bin), p.SumsOf(bin).Weight
			if all.add(measured.Intensity, weight); measured.Error < maxDrawn {
				variance += measured.Error * weight * measured.Error * weight
			}
		}
		mean, deviation := all.mean(), math.Sqrt(variance)/all.weight
		points[i] = point{x: middleOf(p, i, size), y: mean, low: mean - deviation, high: mean + deviation}
	}
	return points
}

// text gives the live page's script the profile as the API would, in few digits. It is empty if there is none.
func (m *meanProfile) text() string {
	p := &m.profile
	if p.Len() == 0 {
		return ""
	}
	points, end := m.points(), p.Max
	if size, groups := groupOf(p.Len(), maxProfilePoints); size*groups > p.Len() {
		end = axis{low: p.Min, high: p.Max, log: p.Log}.valueAt(float64(size*groups) / float64(p.Len()))
	}
	means := make([]*float64, len(points))
	for i, at := range points {
		if mean, err := strconv.ParseFloat(strconv.FormatFloat(at.y, 'g', 5, 64), 64); err == nil && math.Abs(mean) < maxDrawn {
			means[i] = &mean
		}
	}
	text, _ := json.Marshal(map[string]any{"unit": p.Unit, "min": p.Min, "max": end, "log": p.Log, "mean": means}) // all is finite
	return string(text)
}

// A profileView has a chart for each scale of intensity. Logarithmic is nil if none is above 0.
type profileView struct {
	Linear      chart
	Logarithmic *chart

	// LogFirst goes with logarithmic bins.
	LogFirst bool
}

// view returns nil if there is no profile.
func (m *meanProfile) view() *profileView {
	p := &m.profile
	if p.Len() == 0 {
		return nil
	}
	c := chart{Name: "profile", Title: "Radial profile", Note: "intensity, " + meanOf(m.of), XLabel: axisLabel(p)}
	if p.HasErrors {
		c.Note += ", ± its error"
	}
	points, how := m.points(), style{fromZero: true, anyScale: true, spread: p.HasErrors, logX: p.Log}
	view := &profileView{Linear: c.draw(points, how), LogFirst: p.Log}
	if how.logY = true; slices.ContainsFunc(points, func(at point) bool { return at.y > 0 }) {
		view.Logarithmic = new(c.draw(points, how))
	}
	return view
}

func meanOf(frames string) string {
	if frames == "" {
		return "mean of all frames"
	}
	return "mean of " + frames
}
