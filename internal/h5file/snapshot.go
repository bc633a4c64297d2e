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
	err       error
	published bool

	// Headers is how many bytes it took beyond the content.
	Headers int
}

// Snapshot writes all that has been added. It takes the place of one that was not published.
func (w *Writer) Snapshot() (*Snapshot, error) {
	if w.latest != nil && !w.latest.published {
		w.switches = append(w.latest.switches, w.switches...)
		w.slots.giveBack()
	}
	for _, table := range w.tables {
		table.write()
	}
	root := w.objects["/"]
	w.writeFixed(root)
	w.strings.write(w)
	size := w.writeGrowing(root)
	w.writeTail()
	w.pad()
	w.latest = &Snapshot{writer: w, end: w.written, root: root.address, switches: w.switches, err: w.err, Headers: size}
	w.switches = nil
	return w.latest, w.err
}

// Sync waits until the disk has the snapshot.
func (s *Snapshot) Sync() error {
	err := s.writer.file.Sync()
	return cmp.Or(errors.Unwrap(err), err)
}

// Publish switches the file to the snapshot, unless that failed. It needs no new room.
func (s *Snapshot) Publish() error {
	if s.err != nil {
		return s.err
	}
	w := s.writer
	w.published = s.end
	for _, p := range s.patches() {
		if err := writeAt(w.file, p.at, p.bytes); err != nil {
			return err
		}
	}
	w.root, s.published = s.root, true
	return nil
}

// patches returns the writes that publish the snapshot. The file is whole after each.
func (s *Snapshot) patches() (patches []patch) {
	if shown := s.writer.root; shown != 0 && s.switches != nil { // readers refuse an address beyond the superblock's end
		patches = append(patches, patch{0, superblock(s.end, shown)})
	}
	return append(append(patches, s.switches...), patch{0, superblock(s.end, s.root)})
}

// writeFixed writes the headers that are new, of objects that do not grow.
func (w *Writer) writeFixed(o *object) {
	if o.address != 0 && !o.grows {
		return
	}
	if o.symbols == nil && !o.grows {
		o.symbols = newSymbolTable(o.links)
	}
	if o.symbols != nil {
		o.symbols.write(w)
	} else {
		for _, link := range o.links {
			if link.target != nil {
				w.writeFixed(link.target)
			}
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

// giveBack makes the latest slot the first to be used again, so that the turn never comes to the one that readers see.
func (s *slots) giveBack() {
	last := len(s.addresses) - 1
	s.addresses = slices.Concat(s.addresses[last:], s.addresses[:last])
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
