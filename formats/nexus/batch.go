package nexus

import (
	"slices"
	"sync"
)

// A batch is the frames that wait for one flush, with copies of their lists. Its memory serves again for a later one.
type batch struct {
	rows  []row
	bytes int // about what the rows and their results take

	spots   spotColumns
	filling sync.WaitGroup

	// These hold the profiles' bins.
	floats   []float64
	integers []int64
}

// spotColumns have spots as the file has them, so that copying them is all the work.
type spotColumns struct {
	x, y, resolution []float64
	intensity        []int64
	pixels, peak     []int32
}

// add gives a row its own copies of what the caller lent it.
func (b *batch) add(r row) {
	b.bytes += r.bytes()
	if r.Stats != nil {
		r.Stats = new(*r.Stats)
	}
	if r.Spots != nil {
		r.spotColumns = b.addSpots(r.Spots)
		r.Spots = &Spots{Strong: r.Spots.Strong, Hit: r.Spots.Hit, Resolution: r.Spots.Resolution}
	}
	if r.Profile != nil {
		p := *r.Profile
		p.Sum, p.Count = copyTo(&b.integers, p.Sum), copyTo(&b.integers, p.Count)
		p.Mean, p.Errors = copyTo(&b.floats, p.Mean), copyTo(&b.floats, p.Errors)
		p.Signal, p.Pixels = copyTo(&b.floats, p.Signal), copyTo(&b.floats, p.Pixels)
		r.Profile = &p
	}
	b.rows = append(b.rows, r)
}

// So many spots take longer to copy than to give to another core.
const manySpots = 512

// usualSpots is room for a flush that is a little late.
const usualSpots = 3 * flushBytes / 2 / spotBytes

const spotBytes = 40

// addSpots returns the part of the columns that they take. That may be filled only once filling is over.
func (b *batch) addSpots(spots *Spots) spotColumns {
	c, list := &b.spots, spots.List
	if need := len(c.x) + len(list); need > cap(c.x) {
		b.filling.Wait()
		if len(list) >= manySpots { // growing in steps would hold up the first frames
			need = max(need, usualSpots)
		}
		c.move(max(need, 2*cap(c.x)))
	}
	part := spotColumns{
		extend(&c.x, len(list)), extend(&c.y, len(list)), extend(&c.resolution, len(list)),
		extend(&c.intensity, len(list)), extend(&c.pixels, len(list)), extend(&c.peak, len(list)),
	}
	if spots.Lasting && len(list) >= manySpots {
		b.filling.Go(func() { part.fill(list) })
	} else {
		part.fill(list)
	}
	return part
}

// move gives each column room for so many spots.
func (c *spotColumns) move(room int) {
	*c = spotColumns{moved(c.x, room), moved(c.y, room), moved(c.resolution, room), moved(c.intensity, room), moved(c.pixels, room), moved(c.peak, room)}
}

func moved[T any](list []T, room int) []T { return append(make([]T, 0, room), list...) }

func (c *spotColumns) fill(spots []Spot) {
	x, y, resolution, intensity, pixels, peak := c.x, c.y, c.resolution, c.intensity, c.pixels, c.peak
	for i := range spots {
		s := &spots[i]
		x[i], y[i], resolution[i], intensity[i], pixels[i], peak[i] = s.X, s.Y, known(s.Resolution), s.Intensity, s.Pixels, s.Peak
	}
}

// extend returns so many new elements of a list, which have any content.
func extend[T any](list *[]T, count int) []T {
	from := len(*list)
	if from+count > cap(*list) {
		*list = slices.Grow(*list, max(count, from)) // rows keep the earlier memory alive, so it must grow in few steps
	}
	*list = (*list)[:from+count]
	return (*list)[from:][:count]
}

// copyTo leaves nil as it is.
func copyTo[T any](list *[]T, values []T) []T {
	if len(values) == 0 {
		return slices.Clone(values)
	}
	own := extend(list, len(values))
	copy(own, values)
	return own
}

func (b *batch) reset() {
	s := &b.spots
	*b = batch{
		rows: slices.Delete(b.rows, 0, len(b.rows)), floats: b.floats[:0], integers: b.integers[:0],
		spots: spotColumns{s.x[:0], s.y[:0], s.resolution[:0], s.intensity[:0], s.pixels[:0], s.peak[:0]},
	}
}
