package spots

import (
	"cmp"
	"slices"
)

// A Blob sums up strong pixels that share faces, within a frame or from one frame to the next.
type Blob struct {
	Intensity, Pixels int64

	// x, y, z and angle are sums that are weighted by counts. All but the last are exact.
	x, y, z, angle float64

	// peak is the first of the brightest pixels.
	First, peak Voxel
}

// A Voxel is a pixel of one frame.
type Voxel struct {
	Pixel
	z int
}

// Compare orders voxels by frame, and then as a frame lists them.
func (v Voxel) Compare(other Voxel) int {
	return cmp.Or(cmp.Compare(v.z, other.z), cmp.Compare(v.Order, other.Order))
}

// Centroid is weighted by counts. The first pixel of frame 0 has its centre at (0.5, 0.5, 0.5).
func (b *Blob) Centroid() (x, y, z float64) {
	weight := float64(b.Intensity)
	return b.x/weight + 0.5, b.y/weight + 0.5, b.z/weight + 0.5
}

// Angle is the mean of its frames' angles, weighted by counts.
func (b *Blob) Angle() float64 { return b.angle / float64(b.Intensity) }

// Peak returns the first of the brightest pixels, and the square of its distance from the centroid.
func (b *Blob) Peak() (peak Pixel, squared float64) {
	x, y, z := b.Centroid()
	x, y, z = x-0.5-float64(b.peak.X), y-0.5-float64(b.peak.Y), z-0.5-float64(b.peak.z)
	return b.peak.Pixel, float64(x*x) + float64(y*y) + float64(z*z)
}

func (b *Blob) absorb(other *Blob) {
	if other.First.Compare(b.First) < 0 {
		b.First = other.First
	}
	if cmp.Or(cmp.Compare(b.peak.Value, other.peak.Value), other.peak.Compare(b.peak)) < 0 {
		b.peak = other.peak
	}
	b.Intensity, b.Pixels = b.Intensity+other.Intensity, b.Pixels+other.Pixels
	b.x, b.y, b.z, b.angle = b.x+other.x, b.y+other.y, b.z+other.z, b.angle+other.angle
}

// A Front holds the blobs that reach the latest frame of a sweep, and that frame's pixels. It never changes,
// so a step that is tried again finds it as it was. The zero value is empty.
type Front struct {
	// Each pixel's Group is a position among the blobs.
	pixels []Pixel
	blobs  []Blob
}

// Next returns the front after one more frame, which has a number and an angle, and gives done each blob that
// does not reach into that frame. With no pixels it ends them all.
func (f Front) Next(pixels []Pixel, z int, angle float64, done func(*Blob)) Front {
	// The frame's own groups come first, so the least of a set is one of those unless its blob has ended.
	blobs := blobsOf(pixels, z, angle)
	own := len(blobs)
	blobs = append(blobs, f.blobs...)
	sets := newForest(len(blobs))
	before := f.pixels
	for _, pixel := range pixels {
		for len(before) > 0 && before[0].Order < pixel.Order {
			before = before[1:]
		}
		if len(before) > 0 && before[0].Order == pixel.Order {
			sets.unite(pixel.Group, int32(own)+before[0].Group)
		}
	}
	next, places := Front{pixels: slices.Clone(pixels), blobs: blobs[:0]}, make([]int32, own)
	for i := range blobs {
		switch root := int(sets.root(int32(i))); {
		case root >= own:
			done(&blobs[i])
		case root == i:
			places[i], next.blobs = int32(len(next.blobs)), append(next.blobs, blobs[i])
		default:
			next.blobs[places[root]].absorb(&blobs[i])
		}
	}
	for i, pixel := range pixels {
		next.pixels[i].Group = places[sets.root(pixel.Group)]
	}
	return next
}

// blobsOf returns one for each group of a frame.
func blobsOf(pixels []Pixel, z int, angle float64) (blobs []Blob) {
	for _, pixel := range pixels {
		if int(pixel.Group) == len(blobs) {
			blobs = append(blobs, Blob{First: Voxel{pixel, z}, peak: Voxel{pixel, z}})
		}
		b, value := &blobs[pixel.Group], int64(pixel.Value)
		b.Intensity, b.Pixels = b.Intensity+value, b.Pixels+1
		b.x, b.y = b.x+float64(value*int64(pixel.X)), b.y+float64(value*int64(pixel.Y))
		if pixel.Value > b.peak.Value {
			b.peak.Pixel = pixel
		}
	}
	for i := range blobs {
		weight := float64(blobs[i].Intensity)
		blobs[i].z, blobs[i].angle = weight*float64(z), weight*angle
	}
	return blobs
}

// A forest holds disjoint sets. Each member points to an earlier one of its set, or to itself.
type forest []int32

func newForest(members int) forest {
	f := make(forest, members)
	for i := range f {
		f[i] = int32(i)
	}
	return f
}

func (f forest) root(i int32) int32 {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

func (f forest) unite(a, b int32) {
	a, b = f.root(a), f.root(b)
	f[max(a, b)] = min(a, b)
}
