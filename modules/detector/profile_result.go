package detector

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/radial"
)

// A Bin holds the Sum and Count of its valid pixels. Its method Mean applies the solid angle and the
// polarisation, and gives NaN if the bin is empty.
type Bin = radial.Bin

// Sums are what the pixels give a bin or a cell, each by its share of it. Those of several frames add up.
type Sums[T float32 | float64] struct {
	// Signal is the counts less the dark, and Variance its own, if errors were asked for.
	Signal, Variance T

	// Weight is what Signal is divided by: the Pixels, each times all its corrections.
	Weight, Pixels T
}

// A RadialProfile is what [Profile] makes of one frame: bins of equal width from Min to Max or, with
// Log, of equal ratio. Its methods serve for all settings.
type RadialProfile struct {
	Unit     string
	Min, Max float64
	Log      bool

	// Bins is set where whole counts went whole into bins, with no correction but the solid angle and
	// the polarisation. Otherwise Sums is.
	Bins []Bin
	Sums []Sums[float64]

	// HasErrors says that the sums have a Variance.
	HasErrors bool

	// Background is nil, or has what is subtracted from each bin's intensity.
	Background []Measurement

	// Azimuth is the range that counts, in degrees. It is zero for the whole circle, from −180 to 180.
	Azimuth [2]float64

	// Cake is nil, or has the bins once more for each of its equal sectors of that range, in turn.
	Cake []Sums[float32]
}

// A Measurement is an intensity with its standard error.
type Measurement struct{ Intensity, Error float64 }

// Len returns the number of bins.
func (p RadialProfile) Len() int { return max(len(p.Bins), len(p.Sums)) }

// Centre returns the middle of a bin on the axis, which with Log is the geometric mean of its edges.
func (p RadialProfile) Centre(bin int) float64 { return p.centre(bin, p.Len()) }

func (p RadialProfile) centre(bin, bins int) float64 {
	if p.Log {
		return p.Min * math.Pow(p.Max/p.Min, (float64(bin)+0.5)/float64(bins))
	}
	return p.Min + (float64(bin)+0.5)*(p.Max-p.Min)/float64(bins)
}

// SumsOf returns a bin's sums.
func (p RadialProfile) SumsOf(bin int) Sums[float64] { return p.binSums(bin) }

// binSums and measure take a pointer, since copying the profile for each bin would cost more than they do.
func (p *RadialProfile) binSums(bin int) Sums[float64] {
	if p.Sums != nil {
		return p.Sums[bin]
	}
	return sumsOf(p.Bins[bin])
}

func sumsOf(b Bin) Sums[float64] {
	return Sums[float64]{Signal: float64(b.Sum), Weight: b.Weight(), Pixels: float64(b.Count)}
}

// At returns a bin's intensity, with every correction. It is NaN if the bin is empty, and so is an error
// that was not asked for.
func (p RadialProfile) At(bin int) Measurement { return p.measure(p.binSums(bin), bin) }

func (p *RadialProfile) measure(sums Sums[float64], bin int) Measurement {
	m := Measurement{math.NaN(), math.NaN()}
	if !(sums.Weight > 0) {
		return m
	}
	if m.Intensity = sums.Signal / sums.Weight; p.HasErrors {
		m.Error = math.Sqrt(sums.Variance) / sums.Weight
	}
	if p.Background != nil {
		m = Measurement{m.Intensity - p.Background[bin].Intensity, math.Hypot(m.Error, p.Background[bin].Error)}
	}
	return m
}

// Sectors returns the number of the cake's sectors, or 0 if there is no cake.
func (p RadialProfile) Sectors() int { return len(p.Cake) / max(p.Len(), 1) }

// SectorRange returns where one of the cake's sectors starts and ends, in degrees.
func (p RadialProfile) SectorRange(sector int) (from, to float64) {
	whole := p.Azimuth
	if whole == [2]float64{} {
		whole = [2]float64{-180, 180}
	}
	edge := func(i int) float64 { return whole[0] + (whole[1]-whole[0])*float64(i)/float64(p.Sectors()) }
	return edge(sector), edge(sector + 1)
}

// Cell is [RadialProfile.At] for a bin of one of the cake's sectors.
func (p RadialProfile) Cell(sector, bin int) Measurement {
	return p.measure(convertSums[float64](p.Cake[sector*p.Len()+bin]), bin)
}

func convertSums[To, From float32 | float64](s Sums[From]) Sums[To] {
	return Sums[To]{To(s.Signal), To(s.Variance), To(s.Weight), To(s.Pixels)}
}

// A ProfileMean pools the pixels of many frames, so that each frame counts by its monitor. The zero value has none.
type ProfileMean struct {
	// axes is the first profile without its figures.
	axes       RadialProfile
	sums, cake []Sums[float64]
	frames     int
}

// Frames returns how many have been added.
func (m *ProfileMean) Frames() int { return m.frames }

// Takes reports whether a profile has the bins, the sectors, the kind of errors and the background of those before it.
func (m *ProfileMean) Takes(p RadialProfile) bool {
	a := &m.axes
	return m.frames == 0 || p.Unit == a.Unit && p.Min == a.Min && p.Max == a.Max && p.Log == a.Log && p.Azimuth == a.Azimuth &&
		p.HasErrors == a.HasErrors && p.Len() == len(m.sums) && len(p.Cake) == len(m.cake) && slices.EqualFunc(p.Background, a.Background, sameBits)
}

func sameBits(a, b Measurement) bool {
	return math.Float64bits(a.Intensity) == math.Float64bits(b.Intensity) && math.Float64bits(a.Error) == math.Float64bits(b.Error)
}

// Add adds a frame's profile, or reports false if the mean does not take it.
func (m *ProfileMean) Add(p RadialProfile) bool {
	if !m.Takes(p) {
		return false
	}
	if m.frames == 0 {
		m.axes, m.sums, m.cake = p, make([]Sums[float64], p.Len()), make([]Sums[float64], len(p.Cake))
		m.axes.Bins, m.axes.Sums, m.axes.Cake = nil, nil, nil
	}
	// SumsOf would copy the profile for each bin.
	for i := range p.Sums {
		m.sums[i].add(p.Sums[i])
	}
	for i := range p.Bins {
		sums, bin := &m.sums[i], &p.Bins[i]
		sums.Signal += float64(bin.Sum)
		sums.Weight += bin.Weight()
		sums.Pixels += float64(bin.Count)
	}
	for i, cell := range p.Cake {
		m.cake[i].add(convertSums[float64](cell))
	}
	m.frames++
	return true
}

func (s *Sums[T]) add(other Sums[T]) {
	s.Signal += other.Signal
	s.Variance += other.Variance
	s.Weight += other.Weight
	s.Pixels += other.Pixels
}

// Profile returns the mean so far, which later frames leave as it is.
func (m *ProfileMean) Profile() RadialProfile {
	mean := m.axes
	if mean.Sums = slices.Clone(m.sums); len(m.cake) > 0 {
		mean.Cake = make([]Sums[float32], len(m.cake))
	}
	for i, cell := range m.cake {
		mean.Cake[i] = convertSums[float32](cell)
	}
	return mean
}
