package h5file

import (
	"cmp"
	"errors"
	"slices"
)

// A Snapshot is the state of a file at one moment, which is written but not yet shown to readers.
// Its methods may run while the writer is used, but must end before the next one is taken.
type Snapshot struct {
	writer    *Writer
	end, root uint64
	switches  []patch

	// Headers is how many bytes it took beyond the content.
	Headers int
}

// Snapshot writes all that has been added.
func (w *Writer) Snapshot() (*Snapshot, error) {
	for _, table := range w.tables {
		table.write()
	}
	root := w.objects["/"]
	w.writeFixed(root)
	w.strings.write(w)
	size := w.writeGrowing(root)
	w.writeTail()
	s := &Snapshot{writer: w, end: w.written, root: root.address, switches: w.switches, Headers: size}
	w.switches = nil
	return s, w.err
}

// Sync waits until the disk has the snapshot.
func (s *Snapshot) Sync() error {
	err := s.writer.file.Sync()
	return cmp.Or(errors.Unwrap(err), err)
}

// Publish switches the file to the snapshot. It needs no new room.
func (s *Snapshot) Publish() error {
	w, patches := s.writer, s.switches
	if w.root != 0 && patches != nil { // readers refuse an address beyond the end that the superblock gives
		patches = slices.Insert(patches, 0, patch{0, superblock(s.end, w.root)})
	}
	w.published = s.end
	for _, p := range append(patches, patch{0, superblock(s.end, s.root)}) {
		if err := writeAt(w.file, p.at, p.bytes); err != nil {
			return err
		}
	}
	w.root = s.root
	return nil
}

// writeFixed writes the headers that are new, of objects that do not grow.
func (w *Writer) writeFixed(o *object) {
	if o.address != 0 && !o.grows {
		return
	}
	for _, link := range o.links {
		if link.target != nil {
			w.writeFixed(link.target)
		}
	}
	if !o.grows {
		o.address = w.put(o.appendHeader(nil))
	}
}

// keptSlots is how many snapshots stay as they were, for readers that opened the file at one of them.
const keptSlots = 128

// slots are the places of the latest snapshots' headers. They are used in turn while each object's header
// keeps its place within them, so a reader that is very late finds a newer header, and never another object's.
type slots struct {
	addresses []uint64
	layout    []placed
}

type placed struct {
	*object
	end int
}

// writeGrowing writes the headers of the objects that grow and of the groups above them, and returns their size.
func (w *Writer) writeGrowing(root *object) int {
	s := &w.slots
	if len(s.addresses) == keptSlots {
		oldest := s.addresses[0]
		if b := headersAt(oldest, root); slices.Equal(b.layout, s.layout) {
			w.rewrite(oldest, b.bytes)
			s.addresses = append(s.addresses[1:], oldest)
			return len(b.bytes)
		}
	}
	b := headersAt(w.end(), root)
	if !slices.Equal(b.layout, s.layout) {
		*s = slots{layout: b.layout}
	}
	s.addresses = append(s.addresses, w.put(b.bytes))
	return len(b.bytes)
}

// A block is the headers of one snapshot.
type block struct {
	base   uint64
	bytes  []byte
	layout []placed
}

func headersAt(base uint64, root *object) *block {
	b := &block{base: base}
	b.add(root)
	return b
}

func (b *block) next() uint64 { return b.base + uint64(len(b.bytes)) }

func (b *block) add(o *object) {
	if !o.grows {
		return
	}
	for _, link := range o.links {
		if link.target != nil {
			b.add(link.target)
		}
	}
	if o.describe != nil {
		o.messages = o.describe(b)
	}
	o.address = b.next()
	b.bytes = o.appendHeader(b.bytes)
	b.layout = append(b.layout, placed{o, len(b.bytes)})
}
