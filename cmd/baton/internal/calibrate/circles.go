package calibrate

import (
	"math"
	"slices"
)

// A circle is points that may be one ring, to within a tolerance in pixels.
type circle struct {
	points    []point
	tolerance float64
}

// A projected point is seen stereographically from the given detector. There every ring is nearly a circle,
// though the errors of the beam and the tilts give each a centre of its own.
type projected struct {
	point
	u, v float64
}

// circles returns the best few among some points, for centres near the given beam and ever farther from it.
func (m *mount) circles(points []point) (found []circle) {
	const each, finestStep = 3, 1.5
	given := m.at(pose{})
	all := make([]projected, len(points))
	for i, p := range points {
		ray := given.At(p.x, p.y)
		scale := 2 * m.distance / max(ray.Length()+ray.Z, ray.Length()/4)
		all[i] = projected{p, scale * ray.X, scale * ray.Y}
	}
	side := float64(max(given.Width, given.Height))
	for step := finestStep; step == finestStep || step*gridSteps < side/2; step *= 3 {
		left := slices.Clone(all)
		for range each {
			u, v, radius := bestCircle(left, step)
			next := circle{tolerance: step}
			left = slices.DeleteFunc(left, func(p projected) bool {
				on := math.Abs(math.Hypot(p.u-u, p.v-v)-radius) <= step
				if on {
					next.points = append(next.points, p.point)
				}
				return on
			})
			if len(next.points) >= fewestPoints {
				found = append(found, next)
			}
		}
	}
	return found
}

// gridSteps is how many centres are tried on each side of the given beam.
const gridSteps = 24

// bestCircle returns the one that has most points within a step, less those that crowd round it.
func bestCircle(points []projected, step float64) (u, v, radius float64) {
	const margin = 3
	farthest := 0.0
	for _, p := range points {
		farthest = max(farthest, math.Hypot(p.u, p.v))
	}
	counts, bins := make([]int32, int(farthest/step)+2*gridSteps+3*margin), make([]int, len(points))
	best := math.Inf(-1)
	for i := range (2*gridSteps + 1) * (2*gridSteps + 1) {
		column, row := float64(i%(2*gridSteps+1)-gridSteps), float64(i/(2*gridSteps+1)-gridSteps)
		for j, p := range points {
			bins[j] = margin + int(math.Sqrt(square(p.u/step-column)+square(p.v/step-row)))
			counts[bins[j]]++
		}
		remote := math.Hypot(column, row) / (4 * gridSteps) // which only breaks ties
		for _, bin := range bins {
			near := counts[bin-2:][:6]
			if merit := float64(near[2]+near[3]) - float64(near[0]+near[1]+near[4]+near[5])/2 - remote; merit > best {
				best, u, v, radius = merit, column*step, row*step, float64(bin+1-margin)*step
			}
		}
		for _, bin := range bins {
			counts[bin] = 0
		}
	}
	return u, v, radius
}
