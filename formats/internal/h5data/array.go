package h5data

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/chunkindex"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
)

// maxChunkBytes bounds a decoded chunk.
const maxChunkBytes = 1 << 30

// volume returns the product of the dimensions, or the greatest uint64 if that is too small.
func volume(dims ...uint64) uint64 {
	product := uint64(1)
	for _, dim := range dims {
		high, low := bits.Mul64(product, dim)
		if product = low; high != 0 {
			product = math.MaxUint64
		}
	}
	return product
}

// An Array describes a data set of two or more dimensions, of which the last two are a plane.
// It holds no file open and never changes.
type Array struct {
	File, Path string
	*hdf5.Dataset

	// SWMR is set if a writer held the file in that mode.
	SWMR bool

	info    fs.FileInfo
	writing bool

	// layout is nil if only the library can read the data.
	layout *chunkindex.Layout
	chunk  []uint64

	mappings []mapping

	// checksums has one for each plane of a kept data file.
	checksums []float64
}

// Width returns the number of columns.
func (a *Array) Width() int { return int(a.Dims[len(a.Dims)-1]) }

// Height returns the number of rows.
func (a *Array) Height() int { return int(a.Dims[len(a.Dims)-2]) }

// ElementOf returns a type of numbers as the other readers know it.
func ElementOf(t hdf5.Type) input.Element {
	return input.Element{Bytes: t.Bytes, Signed: t.Signed, Float: t.Class == hdf5.Float}
}

// SampleOf returns the type in which stored pixels reach a pipeline, or refuses one that cannot be processed.
func SampleOf(t hdf5.Type) (messages.Sample, error) {
	if t.Class == hdf5.Float && t.Padded && t.Bytes < 4 { // the library converts wider ones
		return 0, fmt.Errorf("the pixels are %v, but not IEEE's", t)
	}
	return ElementOf(t).Sample()
}

// Planes returns the product of the leading dimensions.
func (a *Array) Planes() uint64 { return volume(leading(a.Dims)...) }

// MayGrow reports whether a writer could add planes.
func (a *Array) MayGrow() bool { return !slices.Equal(leading(a.MaxDims), leading(a.Dims)) }

// leading returns what belongs to the dimensions before the rows.
func leading[S ~[]E, E any](dims S) S { return dims[:len(dims)-2] }

// lastTwo returns what belongs to the rows and to the columns.
func lastTwo[S ~[]E, E any](dims S) (rows, columns E) { return dims[len(dims)-2], dims[len(dims)-1] }

// coordinates returns where a plane lies along the leading dimensions, in room.
func (a *Array) coordinates(plane uint64, room *[hdf5.MaxRank]uint64) []uint64 {
	for i, dim := range slices.Backward(leading(a.Dims)) {
		room[i], plane = plane%dim, plane/dim
	}
	return leading(room[:len(a.Dims)])
}

// Shape spells the dimensions as NumPy does.
func (a *Array) Shape() string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Dims), "[]"), " ", ", ") + ")"
}

func (a *Array) String() string { return a.File + ":" + a.Path }

var errFewDimensions = errors.New("an image has 2 dimensions")

// unfit returns the error for a data set that is sound, but of no use as images.
func (a *Array) unfit(format string, args ...any) error {
	return input.Unsupported(a.File, fmt.Errorf("%s cannot be read as images: %w", a.Path, fmt.Errorf(format, args...)))
}

// Array describes the data set at a reference.
func (t *Tree) Array(ref Ref) (*Array, error) {
	node, err := t.Find(ref)
	if err != nil {
		return nil, err
	}
	return node.Array()
}

// Array describes the data set.
func (n Node) Array() (*Array, error) {
	f := n.file
	a := &Array{File: f.name, Path: n.Path, SWMR: f.super.SWMR, info: f.info, writing: f.super.Writing}
	var err error
	if a.Dataset, err = f.dataset(n.Path); err != nil {
		return nil, f.fault(fmt.Errorf("%s: %w", n.Path, err))
	}
	if len(a.Dims) < 2 {
		return nil, a.unfit("its shape is %s, and %w", a.Shape(), errFewDimensions)
	}
	switch pixels := volume(lastTwo(a.Dims)); {
	case pixels == 0 || pixels > frame.MaxPixels:
		return nil, a.unfit("its shape is %s, and an image must have 1 to %d pixels", a.Shape(), frame.MaxPixels)
	case a.Type.Class != hdf5.Integer && a.Type.Class != hdf5.Float || a.Type.Bytes > 8 || a.Type.Bytes < 1:
		return nil, a.unfit("its elements are %v", a.Type)
	case a.External:
		return nil, a.unfit("it keeps its elements in external raw files")
	case a.Virtual:
		err = a.setMappings(n)
	default:
		if err = a.setLayout(f); err == nil {
			err = a.readChecksums(n)
		}
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// dataset describes a data set, by its header if that is too new for the library.
func (f *treeFile) dataset(path string) (*hdf5.Dataset, error) {
	d, refusal := f.Dataset(path)
	if !errors.Is(refusal, hdf5.ErrTooOld) {
		return d, refusal
	}
	header, err := f.Header(path)
	if err == nil {
		d, err = chunkindex.ReadDataset(f.raw, f.super, header)
	}
	if errors.Is(err, chunkindex.ErrUnsupported) {
		return nil, refusal
	}
	return d, err
}

func (a *Array) setLayout(f *treeFile) error {
	layout, err := chunkindex.ReadLayout(f.raw, f.super, a.Header, a.Dims, a.MaxDims)
	if errors.Is(err, chunkindex.ErrUnsupported) && !f.truncated() {
		a.chunk = append(slices.Repeat([]uint64{1}, len(a.Dims)-2), a.Dims[len(a.Dims)-2:]...)
		return nil
	}
	if err != nil {
		return f.fault(err)
	}
	a.layout, a.chunk = layout, layout.Chunk
	if size := a.chunkBytes(); len(a.Filters) > 0 && size > maxChunkBytes {
		return a.unfit("its chunks decode to %d bytes, and the limit is %d", size, maxChunkBytes)
	}
	return nil
}

func (a *Array) chunkBytes() uint64 {
	return volume(volume(a.chunk...), uint64(a.Type.Bytes))
}
