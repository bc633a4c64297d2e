package h5file

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// A Shape describes a table.
type Shape struct {
	// Element has the type of its elements, and the value of those that are never written. A string's is always empty.
	Element any

	// Row gives the dimensions after the first, and ChunkRows the rows in one chunk.
	Row       []uint64
	ChunkRows uint64

	// Ragged lets a table of two dimensions widen to its longest row. Row is then that of a chunk.
	Ragged bool

	// Filters are those that the chunks of [Table.AppendChunk] have been through. Bitshuffle is with LZ4.
	Filters []int
}

// A Table is a chunked data set that grows along its first dimension.
type Table struct {
	writer  *Writer
	shape   Shape
	element reflect.Type
	dims    []uint64
	index   index

	// blank is one element that was never written, and rowBytes the size of a row within a chunk.
	blank, blankChunk []byte
	rowBytes          int

	// open has the chunks that are being filled, side by side, from the row first on.
	open  []openChunk
	first uint64

	spares spares

	// key is the memory of the latest chunk's.
	key []byte
}

type openChunk struct {
	bytes   []byte
	address uint64
	changed bool
}

// Table makes a table with no rows.
func (w *Writer) Table(path string, shape Shape) *Table {
	t := &Table{writer: w, shape: shape, element: reflect.TypeOf(shape.Element), dims: append([]uint64{0}, shape.Row...)}
	if t.blank = make([]byte, referenceBytes); t.element.Kind() != reflect.String {
		_, _, t.blank = w.encode(shape.Element)
	}
	size := float64(len(t.blank)) // which cannot overflow
	for _, length := range shape.Row {
		size *= float64(length)
	}
	t.rowBytes = int(size)
	if size *= float64(shape.ChunkRows); size == 0 || size > math.MaxUint32 || shape.Ragged && len(shape.Row) != 1 {
		w.fail(fmt.Errorf("%.200q cannot have chunks of %v", path, t.chunkDims()))
		return t
	}
	if shape.Ragged {
		t.dims[1] = 1
	}
	w.tables = append(w.tables, t)
	w.attach(path, link{target: &object{describe: t.describe}})
	return t
}

const allocatedByChunk = 3

func (t *Table) describe(*block) []message {
	const version, chunked = 3, 2
	maxDims, blank := append([]uint64{hdf5.Unlimited}, t.shape.Row...), t.blank
	if t.shape.Ragged {
		maxDims[1] = hdf5.Unlimited
	}
	if t.element.Kind() == reflect.String {
		blank = nil
	}
	layout := appendWords([]byte{version, chunked, byte(len(t.dims) + 1)}, t.index.root())
	for _, length := range append(t.chunkDims(), uint64(len(t.blank))) {
		layout = le.AppendUint32(layout, uint32(length))
	}
	messages := []message{{spaceMessage, dataSpace(t.dims, maxDims)}, {typeMessage, elementType(t.element)}, {fillMessage, fill(allocatedByChunk, blank)}}
	if len(t.shape.Filters) > 0 {
		messages = append(messages, message{filtersMessage, filters(t.shape.Filters, uint32(len(t.blank)))})
	}
	return append(messages, message{layoutMessage, layout})
}

func (t *Table) chunkDims() []uint64 { return append([]uint64{t.shape.ChunkRows}, t.shape.Row...) }

func filters(ids []int, elementBytes uint32) []byte {
	const version, firstNamed, optional, level, lz4 = 2, 256, 1, 1, 2
	content := []byte{version, byte(len(ids))}
	for _, id := range ids {
		values := map[int][]uint32{
			hdf5.FilterDeflate: {level}, hdf5.FilterShuffle: {elementBytes}, hdf5.FilterBitshuffle: {0, 4, elementBytes, 0, lz4},
		}[id]
		if content = le.AppendUint16(content, uint16(id)); id >= firstNamed {
			content = append(content, 0, 0) // the length of its name
		}
		content = append(content, optional, 0, byte(len(values)), 0)
		for _, value := range values {
			content = le.AppendUint32(content, value)
		}
	}
	return content
}

// Fewer bytes than leastLent are copied faster than written on their own.
const leastLent = 128 << 10

// Append adds rows from a slice of the table's elements. In a ragged table they may be of any one
// length. An empty slice leaves them unwritten.
func (t *Table) Append(rows int, values any) { t.append(rows, values, false) }

// Lend is Append for values that stay as they are until [Writer.Wait]. Many are written with no copy.
func (t *Table) Lend(rows int, values any) { t.append(rows, values, true) }

func (t *Table) append(rows int, values any, lent bool) {
	v, row := reflect.ValueOf(values), t.dims[0]
	if t.dims[0] += uint64(rows); v.Len() == 0 || t.writer.err != nil {
		return
	}
	data, rowBytes := t.writer.bytesOf(v), t.rowBytes
	if t.shape.Ragged && rows > 0 {
		rowBytes, t.dims[1] = v.Len()/rows*len(t.blank), max(t.dims[1], uint64(v.Len()/rows))
	}
	if v.Type().Elem() != t.element || len(data) != rows*rowBytes || len(t.shape.Filters) > 0 {
		t.writer.fail(fmt.Errorf("%d values of %v are not %d plain rows of %v", v.Len(), v.Type().Elem(), rows, t.element))
		return
	}
	for len(data) > 0 {
		chunkRows, count := t.shape.ChunkRows, uint64(1)
		if row >= t.first+chunkRows {
			t.writeOpen()
			t.open, t.first = t.open[:0], row-row%chunkRows
		}
		if !t.shape.Ragged {
			count = min(t.first+chunkRows, t.dims[0]) - row
		}
		size := int(count) * rowBytes
		switch {
		case t.shape.Ragged || count < chunkRows:
			t.set(int(row-t.first)*t.rowBytes, int(count)*t.rowBytes, data[:size])
		case lent && len(data) >= leastLent:
			chunks := len(data) / size
			address := t.writer.lend(data[:chunks*size])
			for i := range uint64(chunks) {
				t.list(row+i*chunkRows, 0, address+i*uint64(size), size)
			}
			size, count = chunks*size, uint64(chunks)*chunkRows
			t.first = row + count - chunkRows
		default: // a whole chunk need never be open
			t.list(row, 0, t.spares.put(t.writer, data[:size]), size)
		}
		data, row = data[size:], row+count
	}
}

// set puts data at one place in the open chunks, so many bytes in each.
func (t *Table) set(at, size int, data []byte) {
	for i := 0; len(data) > 0; i++ {
		if i == len(t.open) {
			t.openChunk()
		}
		c := &t.open[i]
		data, c.changed = data[copy(c.bytes[at:][:size], data):], true
	}
}

// openChunk adds a blank one, in the memory of an earlier one if there was any.
func (t *Table) openChunk() {
	if t.blankChunk == nil {
		t.blankChunk = bytes.Repeat(t.blank, int(t.shape.ChunkRows)*t.rowBytes/len(t.blank))
	}
	t.open = slices.Grow(t.open, 1)[:len(t.open)+1]
	c := &t.open[len(t.open)-1]
	*c = openChunk{bytes: append(c.bytes[:0], t.blankChunk...)}
}

// writeOpen writes a chunk again in place, since the rows that readers know of stay as they are.
func (t *Table) writeOpen() {
	for i := range t.open {
		switch c := &t.open[i]; {
		case c.address == 0:
			c.address = t.spares.put(t.writer, c.bytes)
			t.list(t.first, i, c.address, len(c.bytes))
		case c.changed && t.element.Kind() == reflect.String: // a copy of the table follows the references of all rows in a chunk
			t.writer.switches = append(t.writer.switches, patch{c.address, slices.Clone(c.bytes)})
		case c.changed:
			t.writer.rewrite(c.address, c.bytes)
		}
		t.open[i].changed = false
	}
}

// list adds to the index the chunk that starts at a row, and has so many to its left.
func (t *Table) list(row uint64, across int, address uint64, size int) {
	var room [4]uint64
	position := append(room[:0], make([]uint64, len(t.dims))...)
	if position[0] = row; across > 0 {
		position[1] = uint64(across) * t.shape.Row[0]
	}
	t.key = appendKey(t.key[:0], size, position, 0)
	t.index.add(t.writer, 0, t.key, address)
	position[0] += t.shape.ChunkRows
	for i, length := range t.shape.Row {
		position[1+i] += length
	}
	t.index.bound = appendKey(t.index.bound[:0], 0, position, uint64(len(t.blank)))
}

func (t *Table) write() {
	t.writeOpen()
	t.index.write(t.writer)
	t.claim()
}

// claim takes room for the chunks that the last rows lack and the next may add. A reader of this snapshot
// will then find them in the index, and could not read them past its end of the file.
func (t *Table) claim() {
	if t.index.last == nil || t.dims[0]%t.shape.ChunkRows == 0 || len(t.shape.Filters) > 0 {
		return
	}
	lacking := 1
	if t.shape.Ragged {
		lacking = int((t.dims[1]-1)/t.shape.Row[0]) + 1
	}
	if t.dims[0] < t.first+t.shape.ChunkRows {
		lacking -= len(t.open)
	}
	t.spares.claim(t.writer, lacking, int(t.shape.ChunkRows)*t.rowBytes)
	t.index.claim(t.writer, lacking)
}

// AppendChunk adds the rows of one chunk, which has already been through the filters. It copies nothing.
func (t *Table) AppendChunk(chunk []byte) {
	w := t.writer
	if w.err != nil {
		return
	}
	if plain := len(t.shape.Filters) == 0; len(chunk) == 0 || t.dims[0]%t.shape.ChunkRows != 0 || plain && len(chunk) != int(t.shape.ChunkRows)*t.rowBytes {
		w.fail(fmt.Errorf("%d bytes are not a chunk of %v that starts at row %d", len(chunk), t.chunkDims(), t.dims[0]))
		return
	}
	t.writeOpen() // the index takes chunks in order
	w.writeTail()
	address := w.written
	if w.err == nil {
		w.err = writeAt(w.file, address, chunk)
	}
	w.written += uint64(len(chunk))
	t.list(t.dims[0], 0, address, len(chunk))
	t.dims[0] += t.shape.ChunkRows
}
