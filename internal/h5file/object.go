package h5file

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// The types of a header's messages.
const (
	spaceMessage         = 0x01
	linkInfoMessage      = 0x02
	typeMessage          = 0x03
	fillMessage          = 0x05
	linkMessage          = 0x06
	layoutMessage        = 0x08
	groupInfoMessage     = 0x0A
	filtersMessage       = 0x0B
	attributeMessage     = 0x0C
	symbolTableMessage   = 0x11
	attributeInfoMessage = 0x15
)

// maxName bounds names, the targets of links and attributes, so that a message's size fits its 16 bits.
const maxName = math.MaxUint16 / 4

const utf8Names = 1

type message struct {
	kind    byte
	content []byte
}

// An object is a data set, which has messages, or else a group.
type object struct {
	parent     *object
	name       string
	messages   []message
	links      []link
	attributes []attribute

	// symbols, if set, holds the links of a group in place of its header. A group that grows has none.
	symbols *symbolTable

	// describe gives the present messages of a data set that grows.
	describe func(*block) []message

	// grows is set for such a data set and for the groups above it. Any other has no address until it is written.
	grows   bool
	address uint64
}

// A link has a target, or else the encoded path of a soft or external one.
type link struct {
	name   string
	kind   byte
	target *object
	path   []byte
}

type attribute struct {
	name    string
	content []byte
}

func (o *object) changed() {
	for ; o != nil; o = o.parent {
		if o.address = 0; o.parent != nil && o.parent.symbols != nil {
			o.parent.symbols.put(o)
		}
	}
}

func (o *object) appendHeader(to []byte) []byte {
	const version, wideSize = 2, 2
	start := len(to)
	to = append(to, 'O', 'H', 'D', 'R', version, wideSize, 0, 0, 0, 0)
	first := len(to)
	add := func(kind byte, content []byte) {
		to = append(append(le.AppendUint16(append(to, kind), uint16(len(content))), 0), content...)
	}
	// It says that links, or attributes, are all in the header and have no index.
	inHeader := appendWords([]byte{0, 0}, undefined, undefined)
	switch {
	case o.symbols != nil:
		add(symbolTableMessage, o.symbols.message)
	case o.messages == nil:
		add(linkInfoMessage, inHeader)
		add(groupInfoMessage, []byte{0, 0})
		for _, link := range o.links {
			add(linkMessage, link.encode())
		}
	}
	for _, m := range o.messages {
		add(m.kind, m.content)
	}
	if o.attributes != nil {
		add(attributeInfoMessage, inHeader)
	}
	for _, attribute := range o.attributes {
		add(attributeMessage, attribute.content)
	}
	le.PutUint32(to[first-4:], uint32(len(to)-first))
	return le.AppendUint32(to, hdf5.Checksum(to[start:]))
}

func (l link) encode() []byte {
	const version, wideName, hasKind, hasCharset = 1, 1, 8, 16
	content := le.AppendUint16([]byte{version, wideName | hasKind | hasCharset, l.kind, utf8Names}, uint16(len(l.name)))
	if content = append(content, l.name...); l.target != nil {
		return le.AppendUint64(content, l.target.address)
	}
	return append(le.AppendUint16(content, uint16(len(l.path))), l.path...)
}

func validName(name string) bool { return name != "" && !strings.Contains(name, "\x00") }

// attach puts a link at an absolute path, in a group that exists.
func (w *Writer) attach(at string, l link) {
	group := w.objects[path.Dir(at)]
	_, l.name = path.Split(at)
	if group == nil || group.messages != nil || group.describe != nil || path.Clean(at) != at || !validName(l.name) || len(l.name)+len(l.path) > maxName {
		w.fail(fmt.Errorf("%.200q cannot be made: it is in no group, is no name, or is too long", at))
		return
	}
	w.Remove(at)
	group.links, w.objects[at] = append(group.links, l), l.target
	if l.target == nil {
		group.symbols = nil
		group.changed()
		return
	}
	l.target.parent, l.target.name = group, l.name
	for o := l.target; o != nil && l.target.describe != nil; o = o.parent {
		o.grows, o.symbols = true, nil
	}
	l.target.changed()
}

// Remove takes away what is at a path below the root, if anything is.
func (w *Writer) Remove(at string) {
	o, exists := w.objects[at]
	if !exists || at == "/" {
		return
	}
	group, name := w.objects[path.Dir(at)], path.Base(at)
	group.links, group.symbols = slices.DeleteFunc(group.links, func(l link) bool { return l.name == name }), nil
	group.changed()
	if delete(w.objects, at); o != nil && o.links != nil {
		maps.DeleteFunc(w.objects, func(below string, _ *object) bool { return strings.HasPrefix(below, at+"/") })
	}
}

// Group makes a group of a NeXus class.
func (w *Writer) Group(path, class string) {
	w.attach(path, link{target: &object{}})
	w.Attribute(path, "NX_class", class)
}

// Link makes a soft link to a path, or an external link if a file is named.
func (w *Writer) Link(path, file, target string) {
	const soft, external = 1, 64
	switch {
	case !validName(target) || !validName(file+target):
		w.fail(fmt.Errorf("%.200q cannot be a link to %.200q", path, file+target))
	case file == "":
		w.attach(path, link{kind: soft, path: []byte(target)})
	default:
		w.attach(path, link{kind: external, path: []byte("\x00" + file + "\x00" + target + "\x00")})
	}
}

// Value makes a small data set.
func (w *Writer) Value(path string, value any) {
	const version, contiguous, allocatedLate = 3, 1, 2
	element, space, data := w.encode(value)
	address := uint64(undefined)
	if len(data) > 0 {
		address = w.put(data)
	}
	w.attach(path, link{target: &object{messages: []message{
		{spaceMessage, space}, {typeMessage, element}, {fillMessage, fill(allocatedLate, nil)},
		{layoutMessage, appendWords([]byte{version, contiguous}, address, uint64(len(data)))},
	}}})
}

// Quantity makes a small data set with a units attribute.
func (w *Writer) Quantity(path string, value any, units string) {
	w.Value(path, value)
	w.Attribute(path, "units", units)
}

// Attribute gives a group or data set an attribute.
func (w *Writer) Attribute(path, name string, value any) {
	const version = 3
	element, space, data := w.encode(value)
	o := w.objects[path]
	if o == nil || !validName(name) || len(name)+len(data) > maxName {
		w.fail(fmt.Errorf("%.200q cannot have the attribute %.200q", path, name))
		return
	}
	content := []byte{version, 0}
	for _, size := range []int{len(name) + 1, len(element), len(space)} {
		content = le.AppendUint16(content, uint16(size))
	}
	content = slices.Concat(content, []byte{utf8Names}, []byte(name), []byte{0}, element, space, data)
	o.attributes = append(slices.DeleteFunc(o.attributes, func(a attribute) bool { return a.name == name }), attribute{name, content})
	o.changed()
}
