package label

import (
	"cmp"
	"image"
	"slices"
)

// A Join makes a picture's objects of those in its tiles, which come row by row. It holds only those that
// may still grow, and those that it will list.
type Join struct {
	rule Rule

	// open holds the parts that touch a tile's side, until they can touch no later tile.
	open, spare []part

	// These have for each pixel 0, or 1 more than its part's position: along the bottom of the last row
	// of tiles, along that of the row in hand, and down the right of the last tile.
	above, below, left []int32

	count, listed int
	objects       []Object

	// labelling is nil unless the labels are wanted.
	labelling *labelling
}

// A part is a piece of an object. The one that is its own parent has the figures of all.
type part struct {
	Object
	parent int32
}

// A labelling gives each part a number, in its Label, which at the end leads to its object's label.
type labelling struct {
	tiles []Tile

	// joined has for each number 0, or another of the same object. firsts has the objects that are large enough.
	joined []int32
	firsts []first
}

type first struct{ y, x, number int32 }

// A Tile has the label of each of its own objects.
type Tile struct {
	Area   image.Rectangle
	Labels []int32
}

// NewJoin begins a picture of some width, which may have so many objects and still list them.
func (r Rule) NewJoin(width, listed int, labels bool) *Join {
	j := &Join{rule: r, listed: listed, above: make([]int32, width), below: make([]int32, width)}
	if labels {
		j.labelling = &labelling{joined: []int32{0}}
	}
	return j
}

// Add takes the next tile, and may change it.
func (j *Join) Add(found Found) {
	// This has 1 more than each object's position among the open parts, after a 0 for no object.
	parts := make([]int32, 1+len(found.Objects))
	for _, object := range found.Sides {
		parts[object] = min(object, 1)
	}
	j.labelling.number(found, func(i int) bool { return parts[i+1] > 0 || found.Objects[i].Area >= j.rule.LeastArea })
	for i := range found.Objects {
		if parts[i+1] == 0 {
			j.close(&found.Objects[i])
			continue
		}
		j.open = append(j.open, part{found.Objects[i], int32(len(j.open))})
		parts[i+1] = int32(len(j.open))
	}
	sides, x, width, height := found.Sides, found.Area.Min.X, found.Area.Dx(), found.Area.Dy()
	for i, object := range sides {
		sides[i] = parts[object]
	}
	j.stitch(sides[:width], j.above, x)
	j.stitch(sides[2*width:][:height], j.left, 0)
	copy(j.below[x:], sides[width:2*width])
	if j.left = sides[2*width+height:]; x+width == len(j.below) {
		j.endRow()
	}
}

// number gives a tile's objects theirs, unless they cannot matter.
func (l *labelling) number(found Found, matters func(object int) bool) {
	if l == nil {
		return
	}
	numbers := make([]int32, len(found.Objects))
	for i := range numbers {
		if matters(i) {
			numbers[i], l.joined = int32(len(l.joined)), append(l.joined, 0)
		}
		found.Objects[i].Label = numbers[i]
	}
	l.tiles = append(l.tiles, Tile{found.Area, numbers})
}

// stitch unites the parts along a side with those beside it, among which it starts at an offset.
func (j *Join) stitch(side, beside []int32, offset int) {
	reach := 0
	if j.rule.Corners {
		reach = 1
	}
	for i, own := range side {
		for at := max(offset+i-reach, 0); own > 0 && at < min(offset+i+reach+1, len(beside)); at++ {
			if beside[at] > 0 {
				j.unite(j.root(own-1), j.root(beside[at]-1))
			}
		}
	}
}

func (j *Join) root(i int32) int32 {
	for p := &j.open[i]; p.parent != i; p = &j.open[i] {
		p.parent = j.open[p.parent].parent
		i = p.parent
	}
	return i
}

// unite keeps the lower number, so that each leads only to lower ones.
func (j *Join) unite(a, b int32) {
	kept, joined := &j.open[a], &j.open[b]
	if a == b {
		return
	} else if joined.Label < kept.Label {
		kept, joined = joined, kept
	}
	kept.add(&joined.Object)
	if joined.parent = kept.parent; j.labelling != nil {
		j.labelling.joined[joined.Label] = kept.Label
	}
}

// endRow closes the objects that do not reach the bottom of a row of tiles.
func (j *Join) endRow() {
	still, moved := j.spare[:0], make([]int32, len(j.open))
	for x, own := range j.below {
		if own == 0 {
			continue
		}
		root := j.root(own - 1)
		if moved[root] == 0 {
			still = append(still, part{j.open[root].Object, int32(len(still))})
			moved[root] = int32(len(still))
		}
		j.below[x] = moved[root]
	}
	for i := range j.open {
		if int(j.open[i].parent) == i && moved[i] == 0 {
			j.close(&j.open[i].Object)
		}
	}
	j.open, j.spare, j.above, j.below, j.left = still, j.open, j.below, j.above, nil
}

func (j *Join) close(o *Object) {
	if o.Area < j.rule.LeastArea {
		return
	}
	if j.count++; j.count <= j.listed {
		j.objects = append(j.objects, *o)
	} else {
		j.objects = nil
	}
	if l := j.labelling; l != nil {
		l.firsts = append(l.firsts, first{o.Top, o.First, o.Label})
	}
}

// Finish returns how many objects there are, and those in order unless they are too many. If the labels
// are wanted, it returns the tiles too.
func (j *Join) Finish() (count int, objects []Object, tiles []Tile) {
	clear(j.below)
	j.endRow()
	slices.SortFunc(j.objects, func(a, b Object) int { return cmp.Or(cmp.Compare(a.Top, b.Top), cmp.Compare(a.First, b.First)) })
	for i := range j.objects {
		j.objects[i].Label = int32(i + 1)
	}
	return j.count, j.objects, j.labelling.finish()
}

func (l *labelling) finish() []Tile {
	if l == nil {
		return nil
	}
	slices.SortFunc(l.firsts, func(a, b first) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.x, b.x)) })
	labels := make([]int32, len(l.joined))
	for i, object := range l.firsts {
		labels[object.number] = int32(i + 1)
	}
	for number, lower := range l.joined {
		if lower > 0 {
			labels[number] = labels[lower]
		}
	}
	for _, tile := range l.tiles {
		for i, number := range tile.Labels {
			tile.Labels[i] = labels[number]
		}
	}
	return l.tiles
}
