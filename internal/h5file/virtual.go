package h5file

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// A Virtual is a data set whose rows lie in other files.
type Virtual struct {
	writer  *Writer
	path    string
	element reflect.Type
	blank   []byte
	dims    []uint64
	ended   bool

	// The first so many runs are parts.
	runs  []run
	parts int
}

// partRuns is how many runs become a virtual data set of their own, in the group NAME.parts. A snapshot
// writes every run again, and would otherwise take ever longer where sources take turns.
const partRuns = 256

// A run is consecutive rows of one source.
type run struct {
	file, path  string
	first, rows uint64
}

// Virtual makes one with no rows. Readers get the value of element in place of a file that is absent.
func (w *Writer) Virtual(path string, element any, row ...uint64) *Virtual {
	v := &Virtual{writer: w, path: path, element: reflect.TypeOf(element), dims: append([]uint64{0}, row...)}
	_, _, v.blank = w.encode(element)
	w.attach(path, link{target: &object{describe: v.describe}})
	return v
}

// Append adds a row of a data set in a file, whose name starts from this file's folder.
func (v *Virtual) Append(file, path string, row int) {
	v.dims[0]++
	if last := len(v.runs) - 1; last >= 0 {
		if r := &v.runs[last]; r.file == file && r.path == path && r.first+r.rows == uint64(row) {
			r.rows++
			return
		}
	}
	if len(v.runs) == v.parts+partRuns {
		v.makePart()
	}
	v.runs = append(v.runs, run{file, path, uint64(row), 1})
}

func (v *Virtual) makePart() {
	w, group := v.writer, v.path+".parts"
	if v.parts == 0 {
		w.Group(group, "NXcollection")
	}
	part := Virtual{element: v.element, blank: v.blank, dims: append([]uint64{0}, v.dims[1:]...), runs: v.runs[v.parts:], ended: true}
	for _, r := range part.runs {
		part.dims[0] += r.rows
	}
	heap, name := &block{base: w.end()}, fmt.Sprintf("%s/%06d", group, v.parts+1)
	w.attach(name, link{target: &object{messages: part.describe(heap)}})
	w.put(heap.bytes)
	v.runs, v.parts = append(v.runs[:v.parts], run{".", name, 0, part.dims[0]}), v.parts+1
}

// End tells readers that no more rows will come.
func (v *Virtual) End() { v.ended = true }

// describe puts the mappings before the header.
func (v *Virtual) describe(b *block) []message {
	const version, virtual = 4, 3
	maxDims, address, index := slices.Clone(v.dims), uint64(undefined), uint32(0)
	if !v.ended {
		maxDims[0] = hdf5.Unlimited
	}
	if v.runs != nil {
		mappings := v.mappings()
		c := newCollection(heapHeader + objectBytes(len(mappings)))
		address, index = b.next(), c.add(mappings)
		b.bytes = append(b.bytes, c.whole()...)
	}
	return []message{
		{spaceMessage, dataSpace(v.dims, maxDims)}, {typeMessage, elementType(v.element)}, {fillMessage, fill(allocatedByChunk, v.blank)},
		{layoutMessage, le.AppendUint32(appendWords([]byte{version, virtual}, address), index)},
	}
}

func (v *Virtual) mappings() []byte {
	content, row := appendWords([]byte{0}, uint64(len(v.runs))), uint64(0)
	for _, r := range v.runs {
		content = append(content, strings.ReplaceAll(r.file+"\x00"+r.path+"\x00", "%", "%%")...) // %b would count blocks
		content = v.appendSelection(v.appendSelection(content, r.first, r.rows), row, r.rows)
		row += r.rows
	}
	return checked(content)
}

// appendSelection selects whole rows as one block, by its first and last element.
func (v *Virtual) appendSelection(to []byte, first, rows uint64) []byte {
	const hyperslab, version, blocks = 2, 1, 1
	rank := uint64(len(v.dims))
	words := append([]uint64{hyperslab, version, 0, 8 + 8*rank, rank, blocks, first}, make([]uint64, rank-1)...)
	words = append(words, first+rows-1)
	for _, length := range v.dims[1:] {
		words = append(words, length-1)
	}
	for _, word := range words {
		to = le.AppendUint32(to, uint32(word))
	}
	return to
}
