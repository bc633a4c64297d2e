package nexus

import (
	"cmp"
	"slices"

	"github.com/pixelbaton/baton/internal/h5file"
)

// The elements in a chunk of a column, and the rows and the most columns in one of a matrix. A chunk
// takes its whole room however little of it is used, so those of peaks, whose number varies, are narrow.
const (
	columnChunk               = 1024
	matrixRows, matrixColumns = 32, 64
	peakColumns               = 8
)

// A row is a frame that waits for the next flush.
type row struct {
	Frame
	image   []byte
	cake    packedCake
	version int // of the settings
}

func newRow(f Frame, image []byte, version int) row {
	f.Pixels, f.FloatPixels, f.Results, f.Regions = nil, nil, Results{}, slices.Clone(f.Regions)
	if f.Stats != nil {
		f.Stats = new(*f.Stats)
	}
	if f.Spots != nil {
		f.Spots = new(*f.Spots)
		f.Spots.List = slices.Clone(f.Spots.List)
	}
	r := row{Frame: f, image: image, version: version}
	r.keepProfile()
	return r
}

func (r *row) spots() Spots     { return orZero(r.Spots) }
func (r *row) profile() Profile { return orZero(r.Profile) }

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// bytes is about the memory that the row takes.
func (r *row) bytes() int {
	return 1024 + len(r.Cause) + len(r.image) + 40*len(r.spots().List) + r.profileBytes() + 64*len(r.Regions)
}

// chunkColumns parts a matrix's width evenly.
func chunkColumns(width int) int {
	chunks := (width-1)/matrixColumns + 1
	return max((width+chunks-1)/chunks, 1)
}

type table struct {
	*h5file.Table
	rows int
}

// A section is a group whose data sets have a row for each of its items.
type section[Item any] struct {
	*contents
	group string
	items []Item

	// before counts the rows that come before the items.
	before int
}

// open returns a table with the rows that come before the items, and makes it if it is new.
func (s section[Item]) open(name, units string, shape h5file.Shape) *table {
	path := s.group + "/" + name
	t := s.tables[path]
	if t == nil {
		t = &table{Table: s.file.Table(path, shape)}
		s.tables[path] = t
		if units != "" {
			s.file.Attribute(path, "units", units)
		}
	}
	if t.rows < s.before {
		t.Append(s.before-t.rows, []byte(nil))
	}
	t.rows = s.before + len(s.items)
	return t
}

// needsFloats reports whether some data sets hold floats, or must from now on since an item has them.
// The whole numbers that they have so far then become floats.
func (s section[Item]) needsFloats(has func(Item) bool, names ...string) bool {
	if t := s.tables[s.group+"/"+names[0]]; t != nil && t.IsFloat() {
		return true
	}
	if !slices.ContainsFunc(s.items, has) {
		return false
	}
	for _, name := range names {
		if t := s.tables[s.group+"/"+name]; t != nil {
			t.Table = t.AsFloats(s.group + "/" + name)
		}
	}
	return true
}

// column appends a value for each item. Rows from before its first use hold the blank.
func column[Item, T any](s section[Item], name, units string, blank T, get func(*Item) T) {
	values := make([]T, len(s.items))
	for i := range s.items {
		values[i] = get(&s.items[i])
	}
	s.open(name, units, h5file.Shape{Element: blank, ChunkRows: columnChunk}).Append(len(values), values)
}

// matrix appends a list for each item, padded with the blank to the longest in the file.
func matrix[Item, Element, T any](s section[Item], name, units string, blank T, list func(*Item) []Element, get func(Element) T) {
	widest := func(items []Item) (width int) {
		for i := range items {
			width = max(width, len(list(&items[i])))
		}
		return width
	}
	columns := peakColumns
	if _, peaks := any(new(Element)).(*Spot); !peaks {
		columns = chunkColumns(cmp.Or(widest(s.items), matrixColumns))
	}
	t := s.open(name, units, h5file.Shape{Element: blank, Row: []uint64{uint64(columns)}, ChunkRows: matrixRows, Ragged: true})
	var values []T
	for group := range slices.Chunk(s.items, matrixRows) {
		width := widest(group)
		values = slices.Grow(values[:0], len(group)*width)
		for i := range group {
			for _, element := range list(&group[i]) {
				values = append(values, get(element))
			}
			for len(values) < (i+1)*width {
				values = append(values, blank)
			}
		}
		t.Append(len(group), values)
	}
}
