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
}

// windows are the widths in bins at which peaks are looked for.
var windows = []int{3, 4, 6, 9, 13, 20, 30, 45, 68}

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

// rise compares a window with the one on each side. The noise is the scatter within the bins, so it needs no
// gain, and one bright pixel is no stronger than its own scatter.
func (s runningSums) rise(start, window int) (height, strength float64) {
	const fewest, rounding = 3, 1e-4
	inner, innerCount := s.mean(start-window, start)
	middle, count := s.mean(start, start+window)
	outer, outerCount := s.mean(start+window, start+2*window)
	height = middle - (inner+outer)/2
	first, last := s[start-window], s[start+2*window]
	// The edge of a shadow is above one side alone.
	if min(innerCount, count, outerCount, last.freedom-first.freedom) < fewest || middle-max(inner, outer) <= height/4 || height <= 0 {
		return 0, 0
	}
	variance := (last.scatter-first.scatter)/(last.freedom-first.freedom) + square(rounding*middle)
	return height, height / math.Sqrt(variance*(1/count+(1/innerCount+1/outerCount)/4))
}

// peaksOf returns those of at least a strength, highest first. Each has the window in which it is highest.
func (c *cake) peaksOf(profile []cell, weakest float64) (peaks []peak) {
	type rise struct {
		start, window    int
		height, strength float64
	}
	var rises []rise
	sums := newRunningSums(profile)
	for _, window := range windows {
		var before, here rise
		for start := window; start+2*window <= len(profile); start += 1 + window/8 {
			next := rise{start: start, window: window}
			next.height, next.strength = sums.rise(start, window)
			if here.strength >= weakest && here.height >= before.height && here.height > next.height {
				rises = append(rises, here)
			}
			before, here = here, next
		}
	}
	slices.SortStableFunc(rises, func(a, b rise) int { return cmp.Compare(b.height, a.height) })
	taken := make([]bool, len(profile))
	for _, r := range rises {
		if slices.Contains(taken[r.start:][:r.window], true) {
			continue
		}
		middle, _ := sums.mean(r.start, r.start+r.window)
		var weights, angle, azimuth float64
		for i := r.start - 1; i <= r.start+r.window; i++ {
			if bin := profile[i]; bin.count > 0 {
				weight := max(bin.sum/bin.count-middle+0.7*r.height, 0)
				weights, angle, azimuth = weights+weight, angle+weight*bin.angles/bin.count, azimuth+weight*bin.azimuths/bin.count
			}
			taken[i] = true
		}
		peaks = append(peaks, peak{angle / weights, azimuth / weights, float64(r.window) * c.step, r.height, r.strength})
	}
	return peaks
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
			for rank, p := range c.peaksOf(c.profile(first, joined, 0, end+2*slices.Max(windows)), weakest) {
				if found, ok := c.pointAt(p.angle, p.azimuth, p.width/6); ok && c.joinedFor(p.angle, arc, mostJoined) == joined {
					found.sigma = max(found.sigma, 0.5)
					all = append(all, crossing{found, rank})
				}
			}
		}
	}
	return all
}
