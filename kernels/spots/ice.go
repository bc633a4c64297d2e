package spots

import "math"

// The cell of hexagonal ice, P6₃/mmc, in ångström, as DIALS has it.
const (
	iceA = 4.498
	iceC = 7.338
)

// iceLimit, in 1/d², is 0.1 Å. It bounds the search: ice scatters nothing there.
const iceLimit = 100

// onIceRing reports whether a reflection of ice has a 1/d² within margin of the given one.
func onIceRing(inverseSquare, margin float64) bool {
	low, high := inverseSquare-margin, min(inverseSquare+margin, iceLimit)
	basal := func(h, k int) float64 { return float64(h*h+h*k+k*k) / (0.75 * iceA * iceA) }
	for h := 0; basal(h, 0) <= high; h++ {
		for k := 0; k <= h && basal(h, k) <= high; k++ {
			l := int(math.Ceil(iceC * math.Sqrt(max(low-basal(h, k), 0))))
			if h == 0 {
				l = max(l, 1)
			}
			if h == k {
				l += l % 2 // the glide plane extinguishes odd l
			}
			if basal(h, k)+float64(l*l)/(iceC*iceC) <= high {
				return true
			}
		}
	}
	return false
}
