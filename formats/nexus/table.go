package nexus

import (
	"cmp"
	"slices"

	"github.com/pixelbaton/baton/internal/h5file"
)

// The elements in a chunk of a column, and the rows and the most columns in one of a matrix.
const (
	columnChunk               = 1024
	matrixRows, matrixColumns = 32, 64
)

// A row is a frame that waits for the next flush. In a batch, spotColumns stand for its list of spots.
type row struct {
	Frame
	spotColumns spotColumns
	image       []byte
	cake        packedCake
	version     int // of the settings
}

// newRow borrows the frame's spots and bins.
func newRow(f Frame, image []byte, version int) row {
	f.Pixels, f.FloatPixels, f.Results, f.Regions = nil, nil, Results{}, slices.Clone(f.Regions)
	r := row{Frame: f, image: image, version: version}
	r.packCake()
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
	return 1024 + len(r.Cause) + len(r.image) + spotBytes*len(r.spots().List) + r.profileBytes() + 64*len(r.Regions)
}

// evenColumns parts a matrix's width evenly.
func evenColumns(width int) int {
	width = cmp.Or(width, matrixColumns)
	chunks := (width-1)/matrixColumns + 1
	return max((width+chunks-1)/chunks, 1)
}

// peakColumns is for lists whose lengths vary. A chunk takes its whole room however little of it is used,
// so it is a small part of the longest.
func peakColumns(width int) int { return min(max(width/8, 8), matrixColumns) }

type table struct {
	*h5file.Table
	rows int

	// spare is the memory in which a matrix's last rows were gathered.
	spare any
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
	appendColumn(section[T]{s.contents, s.group, values, s.before}, name, units, blank)
}

// appendColumn is column for items that are the values. They must stay as they are until the file's Wait.
func appendColumn[T any](s section[T], name, units string, blank T) {
	s.open(name, units, h5file.Shape{Element: blank, ChunkRows: columnChunk}).Lend(len(s.items), s.items)
}

// matrix appends a list for each item, padded with the blank to the longest in the file.
func matrix[Item, Element, T any](s section[Item], name, units string, blank T, list func(*Item) []Element, get func(Element) T) {
	chunkedMatrix(s, name, units, blank, evenColumns, list, func(row []T, elements []Element) {
		for i, element := range elements {
			row[i] = get(element)
		}
	})
}

// plainMatrix is matrix for lists that are the values.
func plainMatrix[Item, T any](s section[Item], name, units string, blank T, list func(*Item) []T) {
	chunkedMatrix(s, name, units, blank, evenColumns, list, func(row, elements []T) { copy(row, elements) })
}

// chunkedMatrix takes the columns of a new matrix's chunks from its longest list.
func chunkedMatrix[Item, Element, T any](s section[Item], name, units string, blank T, columns func(width int) int, list func(*Item) []Element, fill func([]T, []Element)) {
	widest := func(items []Item) (width int) {
		for i := range items {
			width = max(width, len(list(&items[i])))
		}
		return width
	}
	t := s.open(name, units, h5file.Shape{Element: blank, Row: []uint64{uint64(columns(widest(s.items)))}, ChunkRows: matrixRows, Ragged: true})
	values, _ := t.spare.([]T)
	for group := range slices.Chunk(s.items, matrixRows) {
		width := widest(group)
		values = values[:0]
		for i := range group {
			elements, row := list(&group[i]), extend(&values, width)
			fill(row, elements)
			for j := len(elements); j < width; j++ {
				row[j] = blank
			}
		}
		t.Append(len(group), values)
	}
	t.spare = values
}
