package h5file

import "slices"

// The children in a node of a version 1 B-tree, by the format's default, and the size of its header.
const fanOut, nodeHeader = 64, 24

// An index finds a data set's chunks, which are added in the order of their positions.
type index struct {
	// last has the last node of each level, from the leaves up to the root.
	last []*node

	// bound is a key past every chunk.
	bound []byte

	spares spares
}

type node struct {
	address, left, right uint64
	level                byte

	// entries holds so many pairs of a key and a child, of which the file has the first few.
	entries      []byte
	count, saved int
}

// appendKey describes a chunk of a size, whose first element is at a position.
func appendKey(to []byte, size int, position []uint64, element uint64) []byte {
	return appendWords(appendWords(appendWords(to, uint64(size)), position...), element)
}

func (x *index) root() uint64 {
	if x.last == nil {
		return undefined
	}
	return x.last[len(x.last)-1].address
}

func (x *index) add(w *Writer, level int, key []byte, child uint64) {
	if level == len(x.last) {
		x.last = append(x.last, x.newNode(w, level, len(key), undefined))
	}
	n := x.last[level]
	if n.count == fanOut {
		full := n
		n = x.newNode(w, level, len(key), full.address)
		full.right, x.last[level] = n.address, n
		full.write(w, key)
		if level+1 == len(x.last) {
			x.add(w, level+1, full.entries[:len(key)], full.address)
		}
		x.add(w, level+1, key, n.address)
	}
	n.entries, n.count = appendWords(append(n.entries, key...), child), n.count+1
}

func nodeBytes(keyBytes int) int { return nodeHeader + fanOut*(keyBytes+8) + keyBytes }

func (x *index) newNode(w *Writer, level, keyBytes int, left uint64) *node {
	room := make([]byte, nodeBytes(keyBytes))
	return &node{address: x.spares.put(w, room), left: left, right: undefined, level: byte(level), entries: room[:0]}
}

// claim takes room for the nodes that so many more chunks would add.
func (x *index) claim(w *Writer, chunks int) {
	nodes := 0
	for level, added := 0, chunks; added > 0; level++ {
		if level < len(x.last) {
			added = (x.last[level].count + added - 1) / fanOut
		} else { // a new level, which lists the old root too
			nodes, added = nodes+1, added/fanOut
		}
		nodes += added
	}
	x.spares.claim(w, nodes, nodeBytes(len(x.bound)))
}

func (x *index) write(w *Writer) {
	if x.last != nil && x.last[0].saved < x.last[0].count {
		for _, n := range x.last {
			n.write(w, x.bound)
		}
	}
}

// write leaves the header, which counts the entries, to a switch if readers may know the node.
func (n *node) write(w *Writer, bound []byte) {
	const ofChunks = 1
	header := appendWords(le.AppendUint16([]byte{'T', 'R', 'E', 'E', ofChunks, n.level}, uint16(n.count)), n.left, n.right)
	if from := n.saved * (len(bound) + 8); from == 0 {
		w.rewrite(n.address, slices.Concat(header, n.entries, bound))
	} else {
		w.rewrite(n.address+nodeHeader+uint64(from), slices.Concat(n.entries[from:], bound))
		w.switches = append(w.switches, patch{n.address, header})
	}
	n.saved = n.count
}
