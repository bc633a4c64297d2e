package overload

import (
	"fmt"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
)

// A pixel at nearLimit of the saturation limit draws a warning, which advises bringing it to safeShare.
const nearLimit, safeShare = 0.8, 0.5

const flagFinds = "--hot-pixels finds them"

// A peak is a valid pixel's value in a frame.
type peak struct {
	value, limit int64
	frame        int
}

func (p peak) share() float64 {
	if p.limit <= 0 {
		return 0
	}
	return float64(p.value) / float64(p.limit)
}

func (p peak) isNear() bool { return p.share() >= nearLimit }

// raise keeps the earlier of two that are as near to their limits.
func (p *peak) raise(later peak) {
	if later.share() > p.share() {
		*p = later
	}
}

// A Total sums up the overloads of some frames. The zero Total is that of none.
type Total struct {
	// Overloaded counts the frames, or the sums, with a saturated pixel that is not hot.
	Overloaded int

	frames      int
	least, most int // saturated pixels in an overloaded frame
	peak        peak

	// These say why some series may have hot pixels that were not left out.
	unsought, tooFew bool
}

// Merge adds the total of later frames.
func (t *Total) Merge(later Total) {
	if t.Overloaded == 0 {
		t.least = later.least
	} else if later.Overloaded > 0 {
		t.least = min(t.least, later.least)
	}
	t.Overloaded, t.frames, t.most = t.Overloaded+later.Overloaded, t.frames+later.frames, max(t.most, later.most)
	t.unsought, t.tooFew = t.unsought || later.unsought, t.tooFew || later.tooFew && later.Overloaded > 0
	t.peak.raise(later.peak)
}

// Advice returns the warning, or "" if none is due.
func (t Total) Advice(unit string) string {
	const hint = " (every frame has as many, so they may be hot pixels that the mask lacks: %s)"
	switch alike := t.Overloaded > 1 && t.Overloaded == t.frames && t.least == t.most; {
	case alike && t.unsought:
		return t.advice(unit) + fmt.Sprintf(hint, flagFinds)
	case alike && t.tooFew:
		return t.advice(unit) + fmt.Sprintf(hint, "--hot-pixels needs a series of "+spell.Count(LeastFrames, unit))
	}
	return t.advice(unit)
}

func (t Total) advice(unit string) string {
	switch p := t.peak; {
	case t.Overloaded > 0:
		return fmt.Sprintf("overload: up to %s saturated, in %s; attenuate by at least %.0f× and look again, since their true counts are unknown",
			spell.Count(t.most, "pixel"), spell.Count(t.Overloaded, unit), 1/safeShare)
	case p.isNear():
		return fmt.Sprintf("near overload: a pixel of frame %d has %d counts, %.0f%% of the limit of %d; attenuate by %.1f× to bring it to %.0f%%",
			p.frame, p.value, 100*p.share(), p.limit, p.share()/safeShare, 100*safeShare)
	}
	return ""
}
