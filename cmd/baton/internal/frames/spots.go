package frames

import (
	"cmp"
	"fmt"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules/detector"
)

func isHit(r *Record) bool {
	found, _ := baton.Value[detector.SpotList](r.Result)
	return found.Hit
}

// A spotTally is the part of the summary that is about spots.
type spotTally struct {
	searched, hits, spots int
	unplacedHits, flooded int
	latest                int

	// unplaced is why spots have no resolution, if the input says.
	unplaced string
}

func (t *spotTally) add(r *Record) {
	found, ok := baton.Value[detector.SpotList](r.Result)
	if !ok {
		return
	}
	t.latest = len(found.Spots)
	t.searched, t.spots = t.searched+1, t.spots+t.latest
	if found.Flooded {
		t.flooded++
	}
	if len(found.Spots) > 0 && found.Spots[0].Resolution == 0 {
		t.unplaced = cmp.Or(t.unplaced, r.Origin.Unplaced)
	}
	if found.Hit {
		t.hits++
		if found.Resolution == 0 {
			t.unplacedHits++
		}
	}
}

// facts and warnings speak of a unit, which is a frame or a sum.
func (t *spotTally) facts(unit string) []report.Fact {
	if t.searched == 0 {
		return nil
	}
	searched := float64(t.searched)
	return []report.Fact{{
		Name: "spots", Value: fmt.Sprintf("%.1f a %s; %s (%.1f%%)", float64(t.spots)/searched, unit, spell.Count(t.hits, "hit"), 100*float64(t.hits)/searched),
	}}
}

func (t *spotTally) warnings(unit string) (warnings []string) {
	if t.flooded > 0 {
		warnings = append(warnings, fmt.Sprintf("too many strong pixels to find spots, in %s: check --gain and the mask", spell.Count(t.flooded, unit)))
	}
	if t.unplaced != "" {
		warnings = append(warnings, fmt.Sprintf("the spots have no resolution, since %s; %s", t.unplaced, geometryAdvice))
	} else if t.unplacedHits > 0 {
		warnings = append(warnings, fmt.Sprintf("no resolution for %s, since the geometry is incomplete; %s", spell.Count(t.unplacedHits, "hit"), geometryAdvice))
	}
	return warnings
}

func (t *spotTally) metrics(send sender, anyFrame bool) {
	send(counter, "hits_total", "Frames that were hits.", float64(t.hits), nil)
	send(counter, "spots_total", "Spots in all frames.", float64(t.spots), nil)
	if anyFrame {
		send(gauge, "last_spots", "Spots in the last frame.", float64(t.latest), nil)
	}
}
