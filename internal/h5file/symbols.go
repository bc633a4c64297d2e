package h5file

import (
	"slices"
	"strings"
)

// A group of more than manyLinks has a symbol table, if it can. With its links in its header, each one more
// would write them all again, and a reader would search them one by one.
const manyLinks = 128

// The format's default for the entries in a leaf and in a node above, and the size of a leaf's entry.
const leafSymbols, branchChildren, symbolBytes = 8, 32, 40

// A symbolTable is a version 1 B-tree of hard links, with their names in a local heap. A node that has changed
// is written anew, so that earlier snapshots keep theirs. No node names its siblings, which would all change with it.
type symbolTable struct {
	root *symbolNode

	// message is the content of the group's, as of the last write.
	message []byte

	// The heap has room for so many bytes of names at an address, of which the file has the first few.
	names       []byte
	room, saved int
	address     uint64
}

// A symbolNode has children, or else is a symbol and has a target. Its name is the greatest in it.
type symbolNode struct {
	name   string
	offset uint64 // of the name in the heap

	target   *object
	children []*symbolNode

	// level is that of the format, so -1 for a leaf. address is 0 until the node is written.
	level   int
	address uint64
}

// newSymbolTable returns nil for links that are few, or not all hard.
func newSymbolTable(links []link) *symbolTable {
	if len(links) <= manyLinks || slices.ContainsFunc(links, func(l link) bool { return l.target == nil }) {
		return nil
	}
	const emptyName = 8 // bytes at the heap's start, which are the key before all others
	t := &symbolTable{root: &symbolNode{level: -1}, names: make([]byte, emptyName)}
	for _, l := range links {
		t.put(l.target)
	}
	return t
}

// put adds an object, or notes that it has changed.
func (t *symbolTable) put(target *object) {
	if upper := t.putIn(t.root, target); upper != nil {
		t.root = (&symbolNode{level: t.root.level + 1}).with([]*symbolNode{t.root, upper})
	}
}

// putIn returns the upper half of a node that it had to split.
func (t *symbolTable) putIn(n *symbolNode, target *object) (upper *symbolNode) {
	at, found := slices.BinarySearchFunc(n.children, target.name, func(child *symbolNode, name string) int { return strings.Compare(child.name, name) })
	children, most := n.children, leafSymbols
	if n.level >= 0 {
		at, most = min(at, len(children)-1), branchChildren
		if half := t.putIn(children[at], target); half != nil {
			children = slices.Insert(children, at+1, half)
		}
	} else if !found {
		children = slices.Insert(children, at, &symbolNode{name: target.name, offset: uint64(len(t.names)), target: target})
		t.names = append(append(t.names, target.name...), make([]byte, 8-len(target.name)%8)...)
	}
	if half := len(children) / 2; len(children) > most {
		children, upper = children[:half], (&symbolNode{level: n.level}).with(slices.Clone(children[half:]))
	}
	n.with(children)
	return upper
}

func (n *symbolNode) with(children []*symbolNode) *symbolNode {
	last := children[len(children)-1]
	n.name, n.offset, n.children, n.address = last.name, last.offset, children, 0
	return n
}

// write writes what has changed, the objects too.
func (t *symbolTable) write(w *Writer) {
	const noFreeBlock = 1
	if len(t.names) > t.room {
		t.room, t.saved = 2*len(t.names), 0
		t.address = w.put(make([]byte, t.room))
	}
	if t.saved < len(t.names) {
		w.rewrite(t.address+uint64(t.saved), t.names[t.saved:])
		t.saved = len(t.names)
	}
	heap := w.put(appendWords([]byte("HEAP\x00\x00\x00\x00"), uint64(len(t.names)), noFreeBlock, t.address))
	t.message = appendWords(nil, t.root.write(w), heap)
}

// write gives each node the empty name for its first key. The last name of its neighbour would go stale if
// libhdf5 deleted that link, since it could not find this node from there.
func (n *symbolNode) write(w *Writer) uint64 {
	if n.address != 0 {
		return n.address
	}
	count := uint16(len(n.children))
	if n.level < 0 {
		leaf := le.AppendUint16([]byte("SNOD\x01\x00"), count)
		for _, symbol := range n.children {
			w.writeFixed(symbol.target)
			leaf = appendWords(leaf, symbol.offset, symbol.target.address, 0, 0, 0)
		}
		n.address = w.put(append(leaf, make([]byte, (leafSymbols-len(n.children))*symbolBytes)...))
		return n.address
	}
	const ofGroups = 0
	branch := appendWords(le.AppendUint16([]byte{'T', 'R', 'E', 'E', ofGroups, byte(n.level)}, count), undefined, undefined, 0)
	for _, child := range n.children {
		branch = appendWords(branch, child.write(w), child.offset)
	}
	n.address = w.put(append(branch, make([]byte, (branchChildren-len(n.children))*16)...))
	return n.address
}
