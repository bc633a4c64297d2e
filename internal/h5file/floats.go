package h5file

import (
	"fmt"
	"math"
	"reflect"
	"slices"
)

// IsFloat reports whether the table's elements are floats.
func (t *Table) IsFloat() bool { return reflect.Zero(t.element).CanFloat() }

// AsFloats replaces a plain table of int32 or int64, which is at a path, by one of float64 with the same
// numbers and attributes. It reads a chunk at a time. Readers of earlier snapshots keep the old table.
func (t *Table) AsFloats(path string) *Table {
	w, shape, old := t.writer, t.shape, t.writer.objects[path]
	blank := reflect.ValueOf(shape.Element)
	if old == nil || !blank.CanInt() || len(t.blank) < 4 || len(shape.Filters) > 0 {
		w.fail(fmt.Errorf("%.200q is not a plain table of integers", path))
		return t
	}
	t.writeOpen()
	w.tables = slices.DeleteFunc(w.tables, func(other *Table) bool { return other == t })
	shape.Element = floatOf(blank.Int())
	floats := w.Table(path, shape)
	if w.err != nil {
		return floats
	}
	w.objects[path].attributes, floats.dims, floats.first = old.attributes, t.dims, t.first
	whole := make([]byte, int(shape.ChunkRows)*t.rowBytes)
	t.index.each(w, func(key []byte, address uint64) {
		w.read(address, whole)
		chunk := openChunk{bytes: floatsOf(whole, len(t.blank))}
		chunk.address = w.put(chunk.bytes)
		row, across := le.Uint64(key[8:]), 0
		if shape.Ragged {
			across = int(le.Uint64(key[16:]) / shape.Row[0])
		}
		if floats.list(row, across, chunk.address, len(chunk.bytes)); row == t.first {
			floats.open = append(floats.open, chunk)
		}
	})
	return floats
}

// floatOf takes the least int64 for an unknown number.
func floatOf(integer int64) float64 {
	if integer == math.MinInt64 {
		return math.NaN()
	}
	return float64(integer)
}

func floatsOf(integers []byte, size int) []byte {
	floats := make([]byte, 0, len(integers)/size*8)
	for word := range slices.Chunk(integers, size) {
		value := float64(int32(le.Uint32(word)))
		if size == 8 {
			value = floatOf(int64(le.Uint64(word)))
		}
		floats = le.AppendUint64(floats, math.Float64bits(value))
	}
	return floats
}

// each visits the chunks in their order. All leaves but the last are full, and only the file has them.
func (x *index) each(w *Writer, visit func(key []byte, address uint64)) {
	if x.last == nil {
		return
	}
	const leftAt = 8
	entryBytes := len(x.bound) + 8
	leaf := func(entries []byte) {
		for entry := range slices.Chunk(entries, entryBytes) {
			visit(entry[:len(x.bound)], le.Uint64(entry[len(x.bound):]))
		}
	}
	var full []uint64
	stored := make([]byte, nodeHeader+fanOut*entryBytes)
	for at := x.last[0].left; at != undefined && w.err == nil; at = le.Uint64(stored[leftAt:]) {
		full = append(full, at)
		w.read(at, stored[:nodeHeader])
	}
	for _, at := range slices.Backward(full) {
		if w.read(at, stored); w.err == nil {
			leaf(stored[nodeHeader:])
		}
	}
	leaf(x.last[0].entries)
}

// read gives bytes that one call of put has added.
func (w *Writer) read(at uint64, bytes []byte) {
	if at >= w.written {
		copy(bytes, w.tail[at-w.written:])
	} else if w.writeTail(); w.err == nil {
		_, w.err = w.file.ReadAt(bytes, int64(at))
	}
}
