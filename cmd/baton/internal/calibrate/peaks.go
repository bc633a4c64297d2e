package calibrate

import (
	"cmp"
	"math"
	"slices"
)

// A peak is a rise of a profile over both its sides. Its angles are in radians.
type peak struct {
	angle, azimuth, width float64

	// height is over the sides, and strength is that in standard errors.
	height, strength float64

	// spread is the share of its pixels that are in profiles which show it.
	spread float64
}

// windows are the widths in bins at which peaks are looked for.
var windows = []int{3, 4, 6, 9, 13, 20, 30, 45, 68, 100, 150}

// runningSums give the sum over any bins of a profile.
type runningSums []running

type running struct{ count, sum, scatter, freedom float64 }

func newRunningSums(profile []cell) runningSums {
	sums := make(runningSums, len(profile)+1)
	for i, c := range profile {
		s := sums[i]
		sums[i+1] = running{s.count + c.count, s.sum + c.sum, s.scatter + c.scatter(), s.freedom + max(c.count-1, 0)}
	}
	return sums
}

func (s runningSums) mean(from, to int) (mean, count float64) {
	count = s[to].count - s[from].count
	return (s[to].sum - s[from].sum) / count, count
}

// A rise is of a window of bins over the one on each side.
type rise struct {
	start, window    int
	height, strength float64
}

// over returns a profile's rise in the window over each side, and its weight, which is 0 if a part has no pixel.
func (r rise) over(s runningSums) (inner, outer, level, weight float64) {
	inner, innerCount := s.mean(r.start-r.window, r.start)
	level, count := s.mean(r.start, r.start+r.window)
	outer, outerCount := s.mean(r.start+r.window, r.start+2*r.window)
	if innerCount == 0 || count == 0 || outerCount == 0 {
		return 0, 0, 0, 0
	}
	return level - inner, level - outer, level, 1 / (1/count + (1/innerCount+1/outerCount)/4)
}

// measure gives each profile a background of its own. The noise is the scatter within the bins, so it needs no
// gain, and one bright pixel is no stronger than its own scatter.
func (r *rise) measure(profiles []runningSums) {
	const fewest, rounding = 3, 1e-4
	var inner, outer, level, weights, scatter, freedom float64
	for _, s := range profiles {
		if in, out, here, weight := r.over(s); weight > 0 {
			first, last := &s[r.start-r.window], &s[r.start+2*r.window]
			inner, outer, level, weights = inner+weight*in, outer+weight*out, level+weight*here, weights+weight
			scatter, freedom = scatter+last.scatter-first.scatter, freedom+last.freedom-first.freedom
		}
	}
	// The edge of a shadow is above one side alone.
	if freedom >= fewest && min(inner, outer) > max(inner+outer, 0)/8 {
		r.height = (inner + outer) / 2 / weights
		r.strength = r.height / math.Sqrt((scatter/freedom+square(rounding*level/weights))/weights)
	}
}

// peaksOf returns those of at least a strength in some profiles together, highest first. Each has the window
// in which it is highest.
func (c *cake) peaksOf(profiles [][]cell, weakest float64) (peaks []peak) {
	sums, taken := make([]runningSums, len(profiles)), make([]bool, len(profiles[0]))
	for i, profile := range profiles {
		sums[i] = newRunningSums(profile)
	}
	var rises []rise
	for _, window := range windows {
		var before, here rise
		for start := window; start+2*window <= len(taken); start += 1 + window/8 {
			next := rise{start: start, window: window}
			if next.measure(sums); here.strength >= weakest && here.height >= before.height && here.height > next.height {
				rises = append(rises, here)
			}
			before, here = here, next
		}
	}
	slices.SortStableFunc(rises, func(a, b rise) int { return cmp.Compare(b.height, a.height) })
	for _, r := range rises {
		if !slices.Contains(taken[r.start:][:r.window], true) {
			copy(taken[r.start-1:], slices.Repeat([]bool{true}, r.window+2))
			angle, azimuth := r.centre(profiles, sums)
			peaks = append(peaks, peak{angle, azimuth, float64(r.window) * c.step, r.height, r.strength, r.spread(sums)})
		}
	}
	return peaks
}

func (r rise) spread(profiles []runningSums) float64 {
	var shown, all float64
	for _, s := range profiles {
		inner, outer, _, weight := r.over(s)
		if all += weight; min(inner, outer) > r.height/20 {
			shown += weight
		}
	}
	return shown / all
}

// centre returns the centroid of a rise's upper part.
func (r rise) centre(profiles [][]cell, sums []runningSums) (angle, azimuth float64) {
	upper := make([]cell, r.window+2)
	for i, profile := range profiles {
		inner, outer, level, weight := r.over(sums[i])
		for j, bin := range profile[r.start-1:][:len(upper)] {
			if bin.sum -= bin.count * (level - (inner+outer)/2 + 0.3*r.height); weight > 0 {
				upper[j].add(bin)
			}
		}
	}
	var weights float64
	for _, bin := range upper {
		if bin.count > 0 {
			weight := max(bin.sum/bin.count, r.height/1000)
			weights, angle, azimuth = weights+weight, angle+weight*bin.angles/bin.count, azimuth+weight*bin.azimuths/bin.count
		}
	}
	return angle / weights, azimuth / weights
}

// wholePeaks returns the peaks of all sectors together.
func (c *cake) wholePeaks() []peak {
	const weakest, joined = 6, 4
	var profiles [][]cell
	for first := 0; first < sectors; first += joined {
		profiles = append(profiles, c.profile(first, joined, 0, c.bins))
	}
	return c.peaksOf(profiles, weakest)
}

// A crossing is a peak of one sector. Its rank there is 0 for the highest.
type crossing struct {
	point
	rank int
}

// crossings returns the peaks of sectors that are joined to arcs of about so many pixels.
func (c *cake) crossings(arc float64) (all []crossing) {
	const weakest, mostJoined = 4, 8
	for joined := 1; joined <= mostJoined; joined *= 2 {
		end := c.bins
		for joined > 1 && end > 0 && c.joinedFor(c.least+float64(end)*c.step, arc, mostJoined) < joined {
			end--
		}
		for first := 0; first < sectors; first += joined {
			for rank, p := range c.peaksOf([][]cell{c.profile(first, joined, 0, end+2*slices.Max(windows))}, weakest) {
				if found, ok := c.pointAt(p.angle, p.azimuth, p.width/6); ok && c.joinedFor(p.angle, arc, mostJoined) == joined {
					found.sigma = max(found.sigma, 0.5)
					all = append(all, crossing{found, rank})
				}
			}
		}
	}
	return all
}
