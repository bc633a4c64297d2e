package label

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
)

// A run is the pixels of a row from one up to another, counted within the area. Its parent is an earlier
// run of its object, or itself, until that becomes the object's position.
type run struct{ from, to, parent int32 }

// A finder searches one frame on the CPU.
type finder struct {
	*arguments
	*raster.Block
	buffers [][]byte

	runs   []run
	starts []int32 // of each row's runs, and the end of the last
}

func search(call kernels.Call) error {
	a := call.Params.(*arguments)
	if a.tooLarge() {
		return errors.New("a picture of 2³¹ pixels or more can be labelled only in tiles")
	}
	area, words := a.area.Rectangle(), a.scratchWords()
	raster.Blocks(call, area, int(a.frames), area.Size(), func(b *raster.Block) {
		scratch := kernels.View[int32](call.Buffers[bufferScratch])[b.Frame*words:][:words]
		f := finder{a, b, call.Buffers, kernels.View[run](kernels.AsBytes(scratch[b.Dy()+1:]))[:0], scratch[:b.Dy()+1]}
		f.connect()
		labels, count := kernels.View[int32](call.Buffers[bufferLabels]), f.number()
		if a.resultBytes == 0 {
			f.paint(func(object int32) int32 { return labels[object] })
			return
		}
		counted, objects, sides := a.found(call.Buffers[bufferResult], b.Frame)
		if *counted = count; count <= a.capacity {
			f.measure(objects[:count], sides)
			f.paint(func(object int32) int32 { return objects[object].Label })
		}
	})
	return nil
}

func (f *finder) row(y int) []run { return f.runs[f.starts[y]:f.starts[y+1]] }

func (f *finder) connect() {
	floats := raster.Row[float32](f.Block, f.Dx())
	f.starts[0] = 0
	for y := range f.Dy() {
		mask := f.mask.From(f.buffers[bufferMask], f.Frame, f.Min.X, f.Min.Y+y)
		if f.mask.Sample != raster.Uint8 {
			raster.Read(floats, mask, f.mask.Sample)
			mask = kernels.AsBytes(floats)
			for i, value := range floats {
				if mask[i] = 0; value < 0 || value > 0 {
					mask[i] = 1
				}
			}
		}
		f.addRuns(mask[:f.Dx()])
		if f.starts[y+1] = int32(len(f.runs)); y == 0 {
			continue
		}
		for above, own := f.starts[y-1], f.starts[y]; above < f.starts[y] && own < f.starts[y+1]; {
			a, b := f.runs[above], f.runs[own]
			if a.from < b.to+f.corners && b.from < a.to+f.corners {
				first, second := f.root(above), f.root(own)
				f.runs[max(first, second)].parent = min(first, second)
			}
			if a.to < b.to {
				above++
			} else {
				own++
			}
		}
	}
}

func (f *finder) addRuns(mask []byte) {
	for x := 0; x < len(mask); x++ {
		for x+8 < len(mask) && binary.NativeEndian.Uint64(mask[x:]) == 0 {
			x += 8
		}
		if mask[x] == 0 {
			continue
		}
		length := bytes.IndexByte(mask[x:], 0)
		if length < 0 {
			length = len(mask) - x
		}
		f.runs = append(f.runs, run{int32(x), int32(x + length), int32(len(f.runs))})
		x += length
	}
}

func (f *finder) root(i int32) int32 {
	for r := &f.runs[i]; r.parent != i; r = &f.runs[i] {
		r.parent = f.runs[r.parent].parent
		i = r.parent
	}
	return i
}

func (f *finder) number() (count int32) {
	for i := range f.runs {
		if r := &f.runs[i]; int(r.parent) == i {
			r.parent, count = count, count+1
		} else {
			r.parent = f.runs[r.parent].parent
		}
	}
	return count
}

func (f *finder) measure(objects []Object, sides []int32) {
	keys := raster.Row[int32](f.Block, f.Dx())
	values := kernels.View[float64](kernels.AsBytes(raster.Row[int32](f.Block, 2*f.Dx())))
	width, height := f.area.Width, f.area.Height
	for row := range height {
		for _, r := range f.row(int(row)) {
			x, y, length := f.area.X+r.from, f.area.Y+row, int64(r.to-r.from)
			own := keys[:length]
			raster.Read(own, f.intensity.From(f.buffers[bufferIntensity], f.Frame, int(x), int(y)), f.intensity.Sample)
			f.intensity.Sample.Values(values, own)
			part := Object{
				Area: length, SumX: length*int64(x) + length*(length-1)/2, SumY: length * int64(y),
				Left: x, Top: y, Right: x + int32(length) - 1, Bottom: y, First: x, Least: math.MaxInt32, Greatest: math.MinInt32,
			}
			for i, key := range own {
				part.Sum, part.Least, part.Greatest = part.Sum+values[i], min(part.Least, key), max(part.Greatest, key)
			}
			if o := &objects[r.parent]; o.Area == 0 {
				*o = part
			} else {
				o.add(&part)
			}
			if row == 0 {
				fill(sides[r.from:r.to], r.parent+1)
			}
			if row == height-1 {
				fill(sides[width:][r.from:r.to], r.parent+1)
			}
			if r.from == 0 {
				sides[2*width+row] = r.parent + 1
			}
			if r.to == width {
				sides[2*width+height+row] = r.parent + 1
			}
		}
	}
	var kept int32
	for i := range objects {
		if objects[i].Area >= f.leastArea {
			kept++
			objects[i].Label = kept
		}
	}
}

func (f *finder) paint(labelOf func(object int32) int32) {
	area := f.Intersect(f.out.Region())
	left := int32(area.Min.X - f.Min.X)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		out := kernels.View[int32](f.out.From(f.buffers[bufferOut], f.Frame, area.Min.X, y))[:area.Dx()]
		clear(out)
		for _, r := range f.row(y - f.Min.Y) {
			if from, to := max(r.from-left, 0), min(r.to-left, int32(len(out))); from < to {
				fill(out[from:to], labelOf(r.parent))
			}
		}
	}
}

func fill(row []int32, value int32) {
	for i := range row {
		row[i] = value
	}
}
