package demosaic

import (
	"math"

	"github.com/pixelbaton/baton/kernels/pixel"
)

func (s *site) gap(a, b int) float32 {
	return math.Float32frombits(math.Float32bits(s[a]-s[b]) &^ (1 << 31))
}

// highPass gives the same response on both colours of a line of the mosaic.
func (s *site) highPass(step int) float32 {
	return s[raw-3*step] - s[raw-step] + (s[raw+3*step] - s[raw+step]) - float32(3*(s[raw-2*step]+s[raw+2*step])) + float32(6*s[raw])
}

// share returns the first energy's part of the two.
func (s *site) share(stepA, stepB int) float32 {
	a := s[energyA-stepA] + s[energyA+stepA] + s[energyA] + tinySquared
	return a / (a + (s[energyB-stepB] + s[energyB+stepB] + s[energyB] + tinySquared))
}

// decided returns a pixel's leaning, or that of its diagonal neighbours if theirs is the clearer.
func (s *site) decided(plane int) float32 {
	own, near := s[plane], 0.25*(s[plane+up+left]+s[plane+up+right]+(s[plane+down+left]+s[plane+down+right]))
	if (own-0.5)*(own-0.5) < (near-0.5)*(near-0.5) {
		return near
	}
	return own
}

// smoother averages two estimates, and gives more weight to that with the lesser gradient.
func smoother(a, gradientA, b, gradientB float32) float32 {
	return (float32(a*gradientB) + float32(b*gradientA)) / (gradientA + gradientB)
}

func (t *rcdTile) axisEnergies(first, count int) {
	for i := range count {
		s := t.site(first + i)
		a, b := s.highPass(down), s.highPass(right)
		s[energyA], s[energyB] = a*a, b*b
	}
}

func (t *rcdTile) axisLeanings(first, count int) {
	for i := range count {
		s := t.site(first + i)
		s[leaning] = s.share(down, right)
	}
}

func (t *rcdTile) brightnesses(first, count int) {
	for i := 0; i < count; i += 2 {
		s := t.site(first + i)
		sides := s[raw+up] + s[raw+down] + (s[raw+left] + s[raw+right])
		corners := s[raw+up+left] + s[raw+up+right] + (s[raw+down+left] + s[raw+down+right])
		s[brightness] = s[raw] + 0.5*sides + 0.25*corners
	}
}

func (t *rcdTile) greens(first, count int) {
	for i := 0; i < count; i += 2 {
		s := t.site(first + i)
		s[green] = pixel.Mix(s.greenAlong(down), s.greenAlong(right), s.decided(leaning))
	}
}

func (s *site) greenAlong(step int) float32 {
	across, own := tiny+s.gap(raw-step, raw+step), s[brightness]
	side := func(step int) (estimate, gradient float32) {
		return s[raw+step] * (own + own) / (tiny + own + s[brightness+2*step]),
			across + s.gap(raw, raw+2*step) + s.gap(raw+step, raw+3*step) + s.gap(raw+2*step, raw+4*step)
	}
	a, gradientA := side(-step)
	b, gradientB := side(step)
	return smoother(a, gradientA, b, gradientB)
}

func (t *rcdTile) diagonalEnergies(first, count int) {
	for i := 0; i < count; i += 2 {
		s := t.site(first + i)
		a, b := s.highPass(down+right), s.highPass(down+left)
		s[energyA], s[energyB] = a*a, b*b
	}
}

func (t *rcdTile) diagonalLeanings(first, count int) {
	for i := 0; i < count; i += 2 {
		s := t.site(first + i)
		s[diagonal] = s.share(down+right, down+left)
	}
}

func (t *rcdTile) opposites(first, count int) {
	for i := 0; i < count; i += 2 {
		s := t.site(first + i)
		falling, rising := s.differenceAlong(raw, green, down+right), s.differenceAlong(raw, green, down+left)
		s[opposite] = s[green] + pixel.Mix(falling, rising, s.decided(diagonal))
	}
}

// differenceAlong interpolates a colour's difference from green between two neighbours. ownGreen is
// the plane that holds green at this kind of site.
func (s *site) differenceAlong(colour, ownGreen, step int) float32 {
	across := tiny + s.gap(colour-step, colour+step)
	return smoother(
		s[colour-step]-s[green-step], across+s.gap(colour-step, colour-3*step)+s.gap(ownGreen, ownGreen-2*step),
		s[colour+step]-s[green+step], across+s.gap(colour+step, colour+3*step)+s.gap(ownGreen, ownGreen+2*step))
}

func (t *rcdTile) coloursAtGreen(first, count int) {
	for i := 0; i < count; i += 2 {
		s := t.site(first + i)
		lean := s.decided(leaning)
		s[ofRow] = s[raw] + pixel.Mix(s.differenceAlong(opposite, raw, down), s.differenceAlong(raw, raw, right), lean)
		s[ofColumn] = s[raw] + pixel.Mix(s.differenceAlong(raw, raw, down), s.differenceAlong(opposite, raw, right), lean)
	}
}
