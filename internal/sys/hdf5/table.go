package hdf5

import (
	"fmt"
	"reflect"
)

// The filters that Baton knows by number.
const (
	FilterDeflate    = 1
	FilterShuffle    = 2
	FilterFletcher32 = 3
	FilterLZF        = 32000
	FilterLZ4        = 32004
	FilterBitshuffle = 32008
	FilterZstd       = 32015
)

// A Table is a chunked data set that grows along its first dimension.
type Table struct {
	writer  *Writer
	handle  id
	element reflect.Type
	dims    []uint64
	chunk   []uint64
	ragged  bool
}

// A Shape describes a table.
type Shape struct {
	// Element has the type of its elements, and the value of those that are never written.
	Element any

	// Row gives the dimensions after the first, and ChunkRows the rows in one chunk.
	Row       []uint64
	ChunkRows uint64

	// Ragged lets a table of two dimensions widen to its longest row. Row is then that of a chunk.
	Ragged bool

	// Filters are applied in order. Bitshuffle, with LZ4, serves only [Table.AppendChunk].
	Filters []int
}

// Table makes a table with no rows.
func (w *Writer) Table(path string, shape Shape) *Table {
	t := &Table{
		writer: w, element: reflect.TypeOf(shape.Element), ragged: shape.Ragged,
		dims: append([]uint64{0}, shape.Row...), chunk: append([]uint64{shape.ChunkRows}, shape.Row...),
	}
	w.do(func(s *session) {
		properties := s.open("H5Pcreate", s.constant("H5P_CLS_DATASET_CREATE_ID"))
		s.call("H5Pset_chunk", properties, len(t.chunk), t.chunk)
		for _, filter := range shape.Filters {
			s.addFilter(properties, filter, uint32(t.element.Size()))
		}
		if t.element.Kind() != reflect.String {
			element, _, fill := s.encode(shape.Element)
			s.call("H5Pset_fill_value", properties, element, fill)
		}
		maxDims := append([]uint64{Unlimited}, shape.Row...)
		if shape.Ragged {
			t.dims[1], maxDims[1] = 1, Unlimited
		}
		space := s.open("H5Screate_simple", len(t.dims), t.dims, maxDims)
		t.handle = s.long("H5Dcreate2", w.file.handle, path, s.elementType(t.element), space, defaults, properties, defaults)
		w.tables = append(w.tables, t)
	})
	return t
}

func (s *session) addFilter(properties id, filter int, elementBytes uint32) {
	const optional, level, lz4 = 1, 1, 2
	var values []uint32
	switch filter {
	case FilterDeflate:
		values = []uint32{level}
	case FilterBitshuffle:
		values = []uint32{0, 4, elementBytes, 0, lz4}
		if s.call("H5Zfilter_avail", filter) > 0 { // the plug-in puts the first three in front itself
			values = values[3:]
		}
	}
	s.call("H5Pset_filter", properties, filter, optional, len(values), values)
}

// grow adds rows and returns the coordinates of the first.
func (t *Table) grow(s *session, rows uint64) []uint64 {
	start := make([]uint64, len(t.dims))
	start[0] = t.dims[0]
	t.dims[0] += rows
	s.call("H5Dset_extent", t.handle, t.dims)
	return start
}

// Append adds rows from a slice of the table's elements. In a ragged table they may be of any one
// length. An empty slice leaves them unwritten.
func (t *Table) Append(rows int, values any) {
	const set = 0
	t.writer.do(func(s *session) {
		v, count := reflect.ValueOf(values), append([]uint64{uint64(rows)}, t.dims[1:]...)
		if t.ragged && rows > 0 {
			count[1] = uint64(v.Len() / rows)
			t.dims[1] = max(t.dims[1], count[1])
		}
		start := t.grow(s, count[0])
		if v.Len() == 0 {
			return
		}
		memory := s.open("H5Screate_simple", len(count), count, 0)
		if v.Type().Elem() != t.element || s.long("H5Sget_simple_extent_npoints", memory) != int64(v.Len()) {
			s.fail(fmt.Errorf("%d values of %v are not %v of %v", v.Len(), v.Type().Elem(), count, t.element))
		}
		if texts, ok := values.([]string); ok {
			values = cStrings(texts)
		}
		space := s.open("H5Dget_space", t.handle)
		s.call("H5Sselect_hyperslab", space, set, start, 0, count, 0)
		s.call("H5Dwrite", t.handle, s.elementType(t.element), memory, space, defaults, values)
	})
}

// AppendChunk adds the rows of one chunk, which has already been through the filters.
func (t *Table) AppendChunk(chunk []byte) {
	t.writer.do(func(s *session) {
		s.call("H5Dwrite_chunk", t.handle, defaults, 0, t.grow(s, t.chunk[0]), len(chunk), chunk)
	})
}
