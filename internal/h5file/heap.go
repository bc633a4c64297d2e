package h5file

import (
	"slices"
	"strings"
)

// The size of a collection's header and of an object's, and the least that a collection may have.
const heapHeader, leastCollection = 16, 4096

// A collection is a block of the global heap, as far as it is used.
type collection struct {
	bytes       []byte
	size, count int
}

func newCollection(size int) collection {
	size = max(size, leastCollection)
	return collection{bytes: appendWords([]byte("GCOL\x01\x00\x00\x00"), uint64(size)), size: size}
}

func objectBytes(content int) int { return heapHeader + (content+7)&^7 }

// add returns the object's index. The first word of its header also has a count of references, which is 0.
func (c *collection) add(content []byte) uint32 {
	c.count++
	c.bytes = append(appendWords(c.bytes, uint64(c.count), uint64(len(content))), content...)
	c.bytes = append(c.bytes, make([]byte, -len(content)&7)...)
	return uint32(c.count)
}

// ended returns the collection with the header of its free space, if there is room for one.
func (c *collection) ended() []byte {
	if free := c.size - len(c.bytes); free >= heapHeader {
		return appendWords(c.bytes, 0, uint64(free))
	}
	return c.bytes
}

func (c *collection) whole() []byte {
	bytes := c.ended()
	return append(bytes, make([]byte, c.size-len(bytes))...)
}

// A heap holds strings. Its last collection grows in place, and readers know so many bytes of it.
type heap struct {
	collection
	address uint64
	shown   int
}

func (h *heap) appendReference(w *Writer, to []byte, text string) []byte {
	const usualCollection = 64 << 10
	text, _, _ = strings.Cut(strings.ToValidUTF8(text, "\uFFFD"), "\x00")
	if need := objectBytes(len(text)); len(h.bytes)+need > h.size {
		h.write(w)
		h.collection, h.shown = newCollection(max(min(2*h.size, usualCollection), heapHeader+need)), 0
		h.address = w.put(make([]byte, h.size))
	}
	return le.AppendUint32(appendWords(le.AppendUint32(to, uint32(len(text))), h.address), h.add([]byte(text)))
}

// write leaves the header that readers take for that of the free space to a switch. That comes before the
// others, which may show references to the strings.
func (h *heap) write(w *Writer) {
	bytes, from := h.ended(), h.shown
	if from == len(h.bytes) {
		return
	}
	if from > 0 {
		w.switches = slices.Insert(w.switches, 0, patch{h.address + uint64(from), slices.Clone(bytes[from:][:heapHeader])})
		from += heapHeader
	}
	w.rewrite(h.address+uint64(from), bytes[from:])
	h.shown = len(h.bytes)
}
