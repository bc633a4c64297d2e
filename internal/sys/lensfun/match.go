package lensfun

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A likeness says how well a name fits an entry's.
type likeness int

const (
	unlike      likeness = iota
	abridged             // it lacks words that only a person would leave out
	undescribed          // it lacks words that cameras leave out
	reworded             // it has the same parts
	identical
)

var (
	// descriptive holds the words that cameras leave out of a name.
	descriptive = strings.Fields("af dx x sp xr smc hd pro pancake macro micro fisheye ois ez vario elmar elmarit summilux sonnar planar distagon t zeiss minolta")
	// versions holds the words that make another lens of it, even for a person.
	versions = strings.Fields("ii iii iv +")
	// rangeOnly matches a description in place of a name, as Nikon's cameras write.
	rangeOnly = regexp.MustCompile(`(?i)^(vr )?[\d. -]+mm ?(f/?[\d. -]+[dge]?)?( vr)?$`)
)

func (n name) likeness(entry name) likeness {
	if n.squeezed == entry.squeezed {
		return identical
	}
	for _, brand := range entry.brands {
		if strings.TrimPrefix(n.squeezed, brand) == strings.TrimPrefix(entry.squeezed, brand) {
			return reworded
		}
	}
	if !n.focal.agrees(entry.focal) || !n.aperture.agrees(entry.aperture) || n.code != entry.code && n.code != "" && entry.code != "" {
		return unlike
	}
	own := without(n.words, entry.brands)
	if len(without(own, entry.words)) > 0 {
		return unlike
	}
	lacking := without(entry.words, own)
	switch {
	case len(without(lacking, versions)) < len(lacking):
		return unlike
	case n.focal != entry.focal || n.aperture != entry.aperture || len(without(lacking, descriptive)) > 0:
		return abridged
	case len(lacking) > 0:
		return undescribed
	}
	return reworded
}

// agrees reports whether a span is absent or the entry's.
func (s span) agrees(entry span) bool { return s == span{} || s == entry }

func (l *lens) likeness(n name) likeness {
	best := unlike
	for _, own := range l.names() {
		best = max(best, n.likeness(own))
	}
	return best
}

// same reports whether two entries are calibrations of one lens.
func (l *lens) same(other *lens) bool {
	return l == other || slices.ContainsFunc(l.names(), func(n name) bool {
		return slices.ContainsFunc(other.names(), func(m name) bool {
			return n.focal == m.focal && n.aperture == m.aperture && slices.Equal(n.words, m.words) && slices.Equal(n.brands, m.brands)
		})
	})
}

// search returns the entries of the one lens that a shot names. The camera is nil if it is unknown.
func (db *database) search(shot Shot, c *camera) ([]*lens, error) {
	n := parseName(shot.Lens)
	fitting := db.lenses
	if c != nil {
		fitting = filter(db.lenses, func(l *lens) bool { return db.fits(l, c) })
	}
	var found []*lens
	switch {
	case shot.Named && n.squeezed == "":
	case shot.Named:
		found = likest(n, abridged, fitting, db.lenses)
	case n.focal[0] == 0 && len(without(n.words, []string{"0", "n", "a", "unknown", "none"})) == 0:
		return nil, unknown("the file does not name its lens")
	case rangeOnly.MatchString(shot.Lens):
		found = withRange(n, fitting)
		if oneLens(found) && !n.tells(found[0]) {
			return nil, unknownf("the file says only %q of its lens, which may be %s or another", shot.Lens, titles(found))
		}
	default:
		found = likest(n, undescribed, fitting)
		if len(found) == 0 && len(n.words) > 1 { // on an adapter that passes the name on
			found = likest(n, reworded, db.lenses)
		}
	}
	switch {
	case len(found) == 0 && shot.Named:
		return nil, unknownf("Lensfun's database has no lens %q%s", shot.Lens, db.nearest(n))
	case len(found) == 0:
		return nil, unknownf("Lensfun's database has no lens %q", shot.Lens)
	case !oneLens(found):
		return nil, unknownf("the lens %q may be %s", shot.Lens, titles(found))
	}
	// The lens's other calibrations may be spelt otherwise, or be listed for another mount.
	return append(found, filter(db.lenses, func(l *lens) bool {
		return !slices.Contains(found, l) && slices.ContainsFunc(found, l.same)
	})...), nil
}

// likest returns the entries most like a name, if they are like enough. At a tie the earlier set has it.
func likest(n name, least likeness, sets ...[]*lens) []*lens {
	for _, level := range []likeness{identical, reworded, least} {
		for _, set := range sets {
			if found := filter(set, func(l *lens) bool { return l.likeness(n) >= level }); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// withRange returns the lenses of any maker that have a description's focal lengths and apertures.
func withRange(n name, lenses []*lens) []*lens {
	return filter(lenses, func(l *lens) bool {
		return slices.ContainsFunc(l.names(), func(entry name) bool {
			return n.focal == entry.focal && n.aperture.agrees(entry.aperture) && !slices.Contains(entry.words, "+") &&
				(len(n.words) == 0 || l.reports(entry, n.words))
		})
	})
}

// reports tells whether a lens may give a Nikon camera these letters, such as G and VR.
// Nikon's own have them in their names. Other makers' give any, but VR only if they are stabilised.
func (l *lens) reports(own name, letters []string) bool {
	stabilised := slices.ContainsFunc(own.words, func(word string) bool { return word == "vr" || word == "vc" || word == "os" })
	if stabilised != slices.Contains(letters, "vr") {
		return false
	}
	if slices.Contains(own.brands, "nikon") {
		return len(without(letters, own.words)) == 0
	}
	return slices.ContainsFunc(l.mounts, func(mount string) bool { return strings.HasPrefix(mount, "Nikon") })
}

// tells reports whether a description is enough to take the only lens that fits it. Many makers
// have a prime of each common length, and the database lacks most, so a prime needs its letters too.
func (n name) tells(l *lens) bool {
	return n.aperture != span{} && (n.focal[0] != n.focal[1] || len(n.words) > 0 && l.likeness(n) != unlike)
}

func oneLens(entries []*lens) bool {
	return slices.ContainsFunc(entries, func(l *lens) bool { return len(filter(entries, l.same)) == len(entries) })
}

const maxListed = 4

// titles lists the first few lenses.
func titles(entries []*lens) string {
	var listed []*lens
	var quoted []string
	for _, l := range entries {
		if slices.ContainsFunc(listed, l.same) {
			continue
		}
		if len(listed) == maxListed {
			quoted = append(quoted, "others")
			break
		}
		listed, quoted = append(listed, l), append(quoted, strconv.Quote(l.title))
	}
	if last := len(quoted) - 1; last > 0 {
		return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
	}
	return quoted[0]
}

// nearest words the suggestions for a name that was not found, if there are any.
func (db *database) nearest(n name) string {
	scores := map[*lens]float64{}
	for _, l := range db.lenses {
		for _, entry := range l.names() {
			scores[l] = max(scores[l], n.resemblance(entry))
		}
	}
	near := filter(db.lenses, func(l *lens) bool { return scores[l] > 0.3 })
	if len(near) == 0 {
		return ""
	}
	slices.SortStableFunc(near, func(a, b *lens) int { return cmp.Compare(scores[b], scores[a]) })
	return ": did you mean " + titles(near[:min(len(near), maxListed)]) + "?"
}

// resemblance is the share of pairs of letters that two names have in common, and more for the same focal lengths.
func (n name) resemblance(entry name) float64 {
	shared := 0
	for i := 2; i <= len(entry.squeezed); i++ {
		if strings.Contains(n.squeezed, entry.squeezed[i-2:i]) {
			shared += 2
		}
	}
	score := float64(shared) / float64(1+len(n.squeezed)+len(entry.squeezed))
	if n.focal == entry.focal && n.focal != (span{}) {
		score += 0.3
	}
	return score
}
