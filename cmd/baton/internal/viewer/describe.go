package viewer

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// A frame with more keeps its brightest spots, and its predictions of the lowest indices.
const (
	maxSpots       = 10_000
	maxPredictions = 20_000
)

// Describe returns a result's frame, all but its series. The setup may be nil, or lack a wavelength.
func Describe(result *baton.Result, setup *geometry.Setup) Frame {
	status, cause := sinks.StatusOf(result.Err)
	frame := Frame{
		Ref: Ref{Frame: result.Frame}, Summed: result.Reduced, Settings: result.Settings.Version, Status: string(status), Cause: cause,
		Spots: []Spot{}, Predictions: []Prediction{}, Rings: []Ring{}, Regions: []Region{},
	}
	if result.Err != nil {
		return frame
	}
	size := image.Pt(result.Input.Width, result.Input.Height)
	frame.Width, frame.Height = size.X, size.Y
	frame.Rings, frame.Beam = Rings(setup, size), beamOf(setup)

	list, _ := baton.Value[detector.SpotList](result)
	frame.Hit = list.Hit
	for _, spot := range first(maxSpots, list.Spots, func(a, b detector.Spot) int { return cmp.Compare(b.Intensity, a.Intensity) }) {
		if finite(spot.X, spot.Y, spot.Resolution) {
			frame.Spots = append(frame.Spots, Spot{X: rounded(spot.X), Y: rounded(spot.Y), Intensity: spot.Intensity, Resolution: spot.Resolution})
		}
	}
	for _, r := range first(maxPredictions, reflectionsOf(result, setup), func(a, b crystal.Reflection) int { return order(a) - order(b) }) {
		if x, y := float64(r.X), float64(r.Y); finite(x, y) {
			frame.Predictions = append(frame.Predictions, Prediction{X: rounded(x), Y: rounded(y), HKL: indices(r), Lattice: int(r.Lattice)})
		}
	}
	if profile, ok := baton.Value[detector.RadialProfile](result); ok {
		frame.Profile = profileOf(profile)
	}
	sums, _ := baton.Value[detector.RegionSums](result)
	for _, sum := range sums {
		if total, _ := sum.Figures(); finite(total) {
			frame.Regions = append(frame.Regions, Region{Name: sum.Region.Label(), Sum: total, Paths: outline(sum.Region, setup, size)})
		}
	}
	return frame
}

// first returns at most so many of a list, which it sorts only if there are more, and never changes.
func first[T any](most int, all []T, compare func(a, b T) int) []T {
	if len(all) <= most {
		return all
	}
	all = slices.Clone(all)
	slices.SortFunc(all, compare)
	return all[:most]
}

func reflectionsOf(result *baton.Result, setup *geometry.Setup) []crystal.Reflection {
	if integration, ok := baton.Value[crystal.Integration](result); ok {
		return integration.Reflections
	}
	indexing, _ := baton.Value[crystal.Indexing](result)
	reflections, _ := crystal.Integrate{}.Predict(indexing.Lattices, setup) // the rest of the frame is still worth showing
	return reflections
}

func indices(r crystal.Reflection) [3]int {
	return [3]int{int(r.HKL[0]), int(r.HKL[1]), int(r.HKL[2])}
}

func order(r crystal.Reflection) (squares int) {
	for _, index := range indices(r) {
		squares += index * index
	}
	return squares
}

func beamOf(setup *geometry.Setup) *[2]float64 {
	if setup == nil || len(setup.Panels) == 0 {
		return nil
	}
	const farthest = 1 << 24 // pixels; a panel that lies along the beam meets it only by rounding
	if x, y, ok := setup.Central().Meets(geometry.Vector{Z: 1}); ok && math.Hypot(x, y) < farthest {
		return &[2]float64{rounded(x), rounded(y)}
	}
	return nil
}

func profileOf(profile detector.RadialProfile) *Profile {
	described := &Profile{Unit: profile.Unit, Min: profile.Min, Max: profile.Max, Log: profile.Log}
	for bin := range profile.Len() {
		measured := profile.At(bin)
		described.Axis, described.Mean = append(described.Axis, profile.Centre(bin)), append(described.Mean, ifFinite(measured.Intensity))
		if profile.HasErrors {
			described.Error = append(described.Error, ifFinite(measured.Error))
		}
	}
	if sectors := profile.Sectors(); sectors > 0 {
		described.Cake = &Cake{Sectors: sectors}
		described.Cake.Min, _ = profile.SectorRange(0)
		_, described.Cake.Max = profile.SectorRange(sectors - 1)
	}
	return described
}

func ifFinite(value float64) *float64 {
	if !finite(value) {
		return nil
	}
	return &value
}

// outline returns the edges of a region, as far as it lies in the frame.
func outline(region detector.Region, setup *geometry.Setup, size image.Point) []path {
	paths, v := []path{}, region.Values
	switch region.Shape {
	case "box":
		x := func(v float64) float64 { return rounded(min(max(v, 0), float64(size.X))) }
		y := func(v float64) float64 { return rounded(min(max(v, 0), float64(size.Y))) }
		if left, top, right, bottom := x(v[0]), y(v[1]), x(v[2]), y(v[3]); left < right && top < bottom {
			paths = append(paths, path{{left, top}, {right, top}, {right, bottom}, {left, bottom}, {left, top}})
		}
	case "circle":
		paths = append(paths, trace(image.Rectangle{Max: size}, func(angle float64) (x, y float64, ok bool) {
			sin, cos := math.Sincos(angle)
			return v[0] + v[2]*cos, v[1] + v[2]*sin, true
		})...)
	case "ring":
		panels := panelsOf(setup)
		paths = append(append(paths, panels.ring(v[0])...), panels.ring(v[1])...)
	}
	return paths
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// rounded keeps a position short as text.
func rounded(position float64) float64 { return math.Round(position*100) / 100 }
