package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
)

// A census compares the rings of a picture with those of a pattern.
type census struct {
	// found rings are in both, stray ones in the picture alone, and absent ones in the pattern alone.
	found, stray, absent int

	// extinct ones are absent between two so strong that a faint ring would have shown.
	extinct int

	// crowded ones are found where the pattern is so dense that any peak would be.
	crowded int
}

// faults takes a ring that is merely absent lightly, since it may be faint.
func (c census) faults() int { return 3*c.stray + c.absent + 2*c.extinct }

// contradicts allows for a few rings of a window or an impurity, where enough others are found.
func (c census) contradicts() bool {
	const mostStray, mostAbsent = 0.35, 0.45
	return c.stray > 0 && c.found < 3 ||
		float64(c.stray) > mostStray*float64(c.found+c.stray) || float64(c.absent) > mostAbsent*float64(c.found+c.absent)
}

// convinces is what it takes to name another calibrant.
func (c census) convinces() bool {
	return 4*c.stray < c.found && c.absent < c.found && 2*c.crowded < c.found
}

// A survey is the innermost rings of a picture, whatever they belong to.
type survey struct {
	*cake
	peaks []peak
	sums  runningSums
}

// survey leaves out what is no sharp ring: the halo of the beam stop, broad rings of glue or glass, faint ones and spots.
func (f *fit) survey(rings pattern) survey {
	const most, faint, leastSpread = 16, 0.03, 0.55
	s := survey{cake: f.cake, sums: newRunningSums(f.cake.profile(0, sectors, 0, f.cake.bins))}
	all := f.cake.wholePeaks()
	slices.SortFunc(all, func(a, b peak) int { return cmp.Compare(a.angle, b.angle) })
	for i, p := range all {
		nearest := slices.MinFunc(f.traces, func(a, b trace) int {
			return cmp.Compare(math.Abs(rings[a.ring]-p.angle), math.Abs(rings[b.ring]-p.angle))
		})
		highest := slices.MaxFunc(all[max(i-2, 0):min(i+3, len(all))], func(a, b peak) int { return cmp.Compare(a.height, b.height) })
		ring, _ := rings.nearest(p.angle)
		own := math.Abs(p.angle-rings[ring]) < s.tolerance(p)
		sharp := p.angle > 0.7*rings[0] && p.width < 3*nearest.width && p.height > faint*highest.height && p.spread > leastSpread
		if len(s.peaks) < most && (own || sharp) {
			s.peaks = append(s.peaks, p)
		}
	}
	return s
}

func (s survey) tolerance(p peak) float64 { return p.width/3 + s.step }

// pixelsAt returns how many lie within a pixel or so of an angle.
func (s survey) pixelsAt(angle float64) float64 {
	bin := s.binOf(angle)
	_, count := s.sums.mean(min(max(bin-3, 0), s.bins), min(max(bin+4, 0), s.bins))
	return count
}

// count takes a ring for absent only between two that are seen, and where the detector would have shown it.
func (s survey) count(rings pattern) (c census) {
	const strong = 60
	for i, p := range s.peaks {
		if ring, next := rings.nearest(p.angle); math.Abs(p.angle-rings[ring]) >= s.tolerance(p) {
			c.stray++
		} else if c.found++; next < 4*s.tolerance(p) {
			c.crowded++
		}
		if i == 0 {
			continue
		}
		before := s.peaks[i-1]
		for _, angle := range rings {
			if angle > before.angle+1.5*before.width && angle < p.angle-1.5*p.width &&
				s.pixelsAt(angle) > min(s.pixelsAt(before.angle), s.pixelsAt(p.angle))/3 {
				if c.absent++; min(before.strength, p.strength) > strong {
					c.extinct++
				}
			}
		}
	}
	return c
}

// better returns a calibrant with fewer faults than a census, at any distance that the search would try.
func (s survey) better(than census, wavelength float64) (name string) {
	const anchors = 3 // inner peaks, as any one may be a blend or a stray
	for _, other := range calibrants {
		rings := other.pattern(wavelength)
		for _, anchor := range s.peaks[:min(anchors, len(s.peaks))] {
			for _, ring := range rings {
				factor := math.Tan(anchor.angle) / math.Tan(ring)
				if factor > farthest || factor < 1/farthest {
					continue
				}
				if c := s.count(rings.seenAt(factor)); c.faults() < than.faults() && c.stray <= than.stray && c.convinces() {
					than, name = c, other.Name
				}
			}
		}
	}
	return name
}

// seenAt returns the angles that rings would seem to have on a detector that is so many times as far as is thought.
func (p pattern) seenAt(factor float64) pattern {
	seen := make(pattern, len(p))
	for i, angle := range p {
		seen[i] = math.Atan2(factor*math.Sin(angle), math.Cos(angle))
	}
	return seen
}

// judge returns an error if the rings may not be the calibrant's, and else any doubts.
func (m *mount) judge(f *fit, calibrant Calibrant, rings pattern) (warnings []string, err error) {
	const nearPercent = 15
	s := f.survey(rings)
	c := s.count(rings)
	if c.found == 0 {
		return nil, errNoRings
	}
	if name := s.better(c, m.given.Beam.Wavelength); name != "" && name != calibrant.Name {
		return nil, mismatch(fmt.Sprintf("the rings are not those of %s, and look like those of %s", calibrant.Name, name))
	} else if name != "" || c.contradicts() {
		return nil, mismatch(fmt.Sprintf("the rings are not those of %s: at best %d match, %d are not its own, and %d of its own are absent",
			calibrant.Name, c.found, c.stray, c.absent))
	}
	place := m.at(f.pose)
	// One or two rings would fit nearly any powder at some distance, and all would fit one with the same lattice.
	if moved := 100 * math.Abs(place.pivot.Length()/m.pivot.Length()-1); moved > nearPercent && len(f.traces) < 3 {
		return nil, mismatch(fmt.Sprintf("only %s of %s can be fitted, at a distance that is %.0f%% from the given one",
			spell.Count(len(f.traces), "ring"), calibrant.Name, moved))
	} else if moved > nearPercent {
		warnings = append(warnings, fmt.Sprintf("the distance is %.0f%% from the given one: a wrong wavelength, pixel size or calibrant would do that too", moved))
	}
	if only := f.traces[0].ring; len(f.traces) == 1 && c.found == 1 && (calibrant.allows != nil || only > 0) {
		if inner, outer := rings.neighbours(only); max(s.pixelsAt(inner), s.pixelsAt(outer)) > s.pixelsAt(rings[only])/2 {
			return nil, mismatch(fmt.Sprintf("only one ring is seen, where %s would show more", calibrant.Name))
		}
	}
	if c.stray > 0 {
		warnings = append(warnings, fmt.Sprintf("the fit leaves out %s that %s does not have, of the picture's first %d",
			spell.Count(c.stray, "ring"), calibrant.Name, c.found+c.stray))
	}
	misfit, err := f.misfit(place, rings, calibrant)
	return append(warnings, misfit...), err
}

// misfit looks at how far the rings lie off as wholes, and how far their points scatter.
func (f *fit) misfit(place *placement, rings pattern, calibrant Calibrant) (warnings []string, err error) {
	var points, offset, scatter, width float64
	for _, t := range f.traces {
		mean, rms := t.offsets(place, rings)
		n := float64(len(t.points))
		points, scatter = points+n, scatter+n*rms*rms
		offset += n*mean*mean - 4*(rms*rms-mean*mean) // less twice its standard error
		width += n * t.width / place.see(t.points[0].x, t.points[0].y).perPixel
	}
	offset, scatter, width = math.Sqrt(max(offset, 0)/points), math.Sqrt(scatter/points), width/points
	switch {
	case offset > 0.2+width/12 || scatter > 0.5+width/4:
		return nil, mismatch(fmt.Sprintf("the rings are not those of %s: at best they lie %.2f pixels off", calibrant.Name, scatter))
	case offset > 0.05+width/100:
		warnings = append(warnings, fmt.Sprintf("whole rings lie %.2f pixels off, so the errors are too small: "+
			"the wavelength may be wrong, or the sensor's parallax may matter", offset))
	}
	return warnings, nil
}
