package label

import (
	"cmp"
	"image"
	"slices"
)

// A Join makes a picture's objects of those in its tiles, which come row by row.
type Join struct {
	rule Rule

	// parts holds the tiles' objects, but for those that are sure to be too small. details has more of
	// each, until more objects are certain than will be listed.
	parts           []part
	details         []Object
	certain, listed int

	tiles []Tile

	// These have for each pixel 0, or 1 more than its part's position: along the bottom of the last row
	// of tiles, along that of the row in hand, and down the right of the last tile.
	above, below, left []int32
}

type part struct {
	area               int64
	top, first, parent int32
	label              int32
}

// A Tile has the label of each of its own objects.
type Tile struct {
	Area   image.Rectangle
	Labels []int32
}

// NewJoin begins a picture of some width, which may have so many objects and still list them.
func (r Rule) NewJoin(width, listed int) *Join {
	return &Join{rule: r, listed: listed, above: make([]int32, width), below: make([]int32, width)}
}

// Add takes the next tile.
func (j *Join) Add(found Found) {
	onSide := make([]bool, 1+len(found.Objects))
	for _, object := range found.Sides {
		onSide[object] = true
	}
	// Until the end, this has 1 more than each object's position among the parts, after a 0 for no object.
	parts := make([]int32, 1+len(found.Objects))
	for i, o := range found.Objects {
		if !onSide[i+1] && o.Area < j.rule.LeastArea {
			continue
		} else if !onSide[i+1] {
			j.certain++
		}
		j.parts = append(j.parts, part{area: o.Area, top: o.Top, first: o.First, parent: int32(len(j.parts))})
		if parts[i+1] = int32(len(j.parts)); j.certain > j.listed {
			j.details = nil
		} else {
			j.details = append(j.details, o)
		}
	}
	j.tiles = append(j.tiles, Tile{found.Area, parts[1:]})

	sides := make([]int32, len(found.Sides))
	for i, object := range found.Sides {
		sides[i] = parts[object]
	}
	x, width, height := found.Area.Min.X, found.Area.Dx(), found.Area.Dy()
	if x == 0 {
		j.above, j.below, j.left = j.below, j.above, nil
	}
	j.stitch(sides[:width], j.above, x)
	j.stitch(sides[2*width:][:height], j.left, 0)
	copy(j.below[x:], sides[width:2*width])
	j.left = sides[2*width+height:]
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
				a, b := j.root(own-1), j.root(beside[at]-1)
				j.parts[max(a, b)].parent = min(a, b)
			}
		}
	}
}

func (j *Join) root(i int32) int32 {
	for p := &j.parts[i]; p.parent != i; p = &j.parts[i] {
		p.parent = j.parts[p.parent].parent
		i = p.parent
	}
	return i
}

func (p *part) compare(other *part) int {
	return cmp.Or(cmp.Compare(p.top, other.top), cmp.Compare(p.first, other.first))
}

// Finish returns how many objects there are, and the tiles. It visits each in order, unless they are too many.
func (j *Join) Finish(visit func(count int, o *Object)) (count int, tiles []Tile) {
	var roots []int32
	for i := range j.parts {
		p := &j.parts[i]
		if p.parent = j.root(int32(i)); int(p.parent) == i {
			roots = append(roots, int32(i))
			continue
		}
		root := &j.parts[p.parent]
		if root.area += p.area; p.compare(root) < 0 {
			root.top, root.first = p.top, p.first
		}
		if j.details != nil {
			j.details[p.parent].add(&j.details[i])
		}
	}
	roots = slices.DeleteFunc(roots, func(root int32) bool { return j.parts[root].area < j.rule.LeastArea })
	slices.SortFunc(roots, func(a, b int32) int { return j.parts[a].compare(&j.parts[b]) })
	for i, root := range roots {
		if j.parts[root].label = int32(i + 1); len(roots) <= j.listed {
			j.details[root].Label = int32(i + 1)
			visit(len(roots), &j.details[root])
		}
	}
	for _, tile := range j.tiles {
		for i, part := range tile.Labels {
			if part > 0 {
				tile.Labels[i] = j.parts[j.parts[part-1].parent].label
			}
		}
	}
	return len(roots), j.tiles
}
