package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// finest is the least spacing that is listed, in ångström.
const finest = 0.1

// A Calibrant is a powder of known spacings.
type Calibrant struct {
	Name string

	// aliases are in lower case, without separators.
	aliases []string

	// period is the side of the cubic cell, or the distance between layers, in ångström.
	period float64

	// allows is the extinction rule of a cubic lattice. Layers have none.
	allows func(h, k, l int) bool
}

func primitive(_, _, _ int) bool   { return true }
func faceCentred(h, k, l int) bool { return h%2 == k%2 && k%2 == l%2 }
func diamond(h, k, l int) bool     { return faceCentred(h, k, l) && (h+k+l)%4 != 2 }

// The cells are those of NIST's SRM 674b, 660c and 640c. They and silver behenate's period are also pyFAI's.
var calibrants = []Calibrant{
	{"CeO2", []string{"ceo2", "ceria", "ceriumoxide", "ceriumdioxide", "srm674b"}, 5.411651, faceCentred},
	{"LaB6", []string{"lab6", "lanthanumhexaboride", "srm660c", "lab6srm660c"}, 4.156826, primitive},
	{"Si", []string{"si", "silicon", "srm640c", "sisrm640c"}, 5.4311946, diamond},
	{"AgBh", []string{"agbh", "agbe", "agbeh", "agbehenate", "behenate", "silverbehenate"}, 58.380, nil},
}

// UnmarshalText takes a formula or a name, in any letter case.
func (c *Calibrant) UnmarshalText(text []byte) error {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r >= '₀' && r <= '₉':
			return r - '₀' + '0'
		case r == '_' || r == '-' || unicode.IsSpace(r):
			return -1
		}
		return unicode.ToLower(r)
	}, string(text))
	for _, known := range calibrants {
		if slices.Contains(known.aliases, plain) {
			*c = known
			return nil
		}
	}
	return fmt.Errorf("%.40q is not one of CeO2, LaB6, Si and AgBh, which is silver behenate", text)
}

// spacings returns them in ångström, widest first.
func (c Calibrant) spacings() (all []float64) {
	if c.allows == nil {
		const orders = 49
		for order := 1.0; order <= orders; order++ {
			all = append(all, c.period/order)
		}
		return all
	}
	most := c.period / finest
	present := make([]bool, int(most*most)+1)
	for h := 1; h*h < len(present); h++ {
		for k := 0; k <= h; k++ {
			for l := 0; l <= k; l++ {
				if sum := h*h + k*k + l*l; sum < len(present) && c.allows(h, k, l) {
					present[sum] = true
				}
			}
		}
	}
	for sum, is := range present {
		if is {
			all = append(all, c.period/math.Sqrt(float64(sum)))
		}
	}
	return all
}

// A pattern is the scattering angle 2θ of each ring, in radians and rising.
type pattern []float64

func (c Calibrant) pattern(wavelength float64) (angles pattern) {
	for _, spacing := range c.spacings() {
		if sin := wavelength / (2 * spacing); sin < 1 {
			angles = append(angles, 2*math.Asin(sin))
		}
	}
	return angles
}

// nearest returns the ring that is nearest to an angle, and how far off the next nearest is.
func (p pattern) nearest(angle float64) (ring int, next float64) {
	ring, _ = slices.BinarySearch(p, angle)
	if ring == len(p) || ring > 0 && angle-p[ring-1] < p[ring]-angle {
		ring--
	}
	inner, outer := p.neighbours(ring)
	return ring, min(math.Abs(angle-inner), math.Abs(outer-angle))
}

// neighbours returns the angles on either side of a ring. The first ring is its own neighbour across the beam.
func (p pattern) neighbours(ring int) (inner, outer float64) {
	inner, outer = -p[0], 2*math.Pi-p[ring]
	if ring > 0 {
		inner = p[ring-1]
	}
	if ring+1 < len(p) {
		outer = p[ring+1]
	}
	return inner, outer
}
