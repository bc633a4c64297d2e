package hdf5

import (
	"reflect"
	"strings"

	"github.com/ebitengine/purego"
)

// A Writer makes a file in the oldest format, which every reader opens and which marks no file as
// being written. After its first failure it does nothing, and Flush and Close return that failure.
//
// A value is a string, a number of a fixed size, or a slice of either.
type Writer struct {
	file   File
	tables []*Table
	err    error
}

// Create makes a file, replacing any of that name.
func Create(path string) (*Writer, error) {
	const truncate = 2
	w := &Writer{}
	w.do(func(s *session) {
		access := s.unlockedAccess()
		s.shrinkChunkCache(access)
		w.file.handle = s.long("H5Fcreate", path, truncate, defaults, access)
	})
	if w.err != nil {
		return nil, w.err
	}
	return w, nil
}

// shrinkChunkCache leaves each table room for the chunks that are being filled. By default the
// library would keep up to 8 MB of finished ones for each.
func (s *session) shrinkChunkCache(access id) {
	const slots, bytes, finishedFirst = 101, 128 << 10, 1.0
	var setCache func(access id, _ int32, slots, bytes uintptr, preference float64) int32
	purego.RegisterFunc(&setCache, s.symbol("H5Pset_cache")) // a session passes no floats
	s.check("H5Pset_cache", int64(setCache(access, 0, slots, bytes, finishedFirst)))
}

func (w *Writer) do(calls func(s *session)) {
	if w.err == nil {
		w.err = locked(calls)
	}
}

// Group makes a group of a NeXus class.
func (w *Writer) Group(path, class string) {
	w.do(func(s *session) { s.open("H5Gcreate2", w.file.handle, path, defaults, defaults, defaults) })
	w.Attribute(path, "NX_class", class)
}

// Value makes a small data set.
func (w *Writer) Value(path string, value any) {
	w.do(func(s *session) {
		element, space, data := s.encode(value)
		handle := s.open("H5Dcreate2", w.file.handle, path, element, space, defaults, defaults, defaults)
		s.call("H5Dwrite", handle, element, defaults, defaults, defaults, data)
	})
}

// Quantity makes a small data set with a units attribute.
func (w *Writer) Quantity(path string, value any, units string) {
	w.Value(path, value)
	w.Attribute(path, "units", units)
}

// Attribute gives a group or data set an attribute.
func (w *Writer) Attribute(path, name string, value any) {
	w.do(func(s *session) {
		element, space, data := s.encode(value)
		handle := s.open("H5Acreate_by_name", w.file.handle, path, name, element, space, defaults, defaults, defaults)
		s.call("H5Awrite", handle, element, data)
	})
}

// Link makes a soft link to a path, or an external link if a file is named.
func (w *Writer) Link(path, file, target string) {
	w.do(func(s *session) {
		if file == "" {
			s.call("H5Lcreate_soft", target, w.file.handle, path, defaults, defaults)
		} else {
			s.call("H5Lcreate_external", file, target, w.file.handle, path, defaults, defaults)
		}
	})
}

// Flush makes the file on disk whole, and returns the first failure so far.
func (w *Writer) Flush() error {
	const local = 0
	w.do(func(s *session) { s.call("H5Fflush", w.file.handle, local) })
	return w.err
}

// Close finishes the file, and returns the first failure.
func (w *Writer) Close() error {
	// A file that cannot be flushed stays open: some versions of the library crash in closing it.
	if w.file.handle < 0 || w.Flush() != nil {
		return w.err
	}
	for _, table := range w.tables {
		w.do(func(s *session) { s.call("H5Dclose", table.handle) })
	}
	if w.err == nil {
		w.err = w.file.Close()
	}
	return w.err
}

// encode returns the type, the data space and the memory of a value.
func (s *session) encode(value any) (element, space id, data any) {
	const scalar = 0
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return s.elementType(v.Type()), s.open("H5Screate", scalar), cStrings([]string{v.String()})
	case reflect.Slice:
		if texts, ok := value.([]string); ok {
			value = cStrings(texts)
		}
		return s.elementType(v.Type().Elem()), s.open("H5Screate_simple", 1, []uint64{uint64(v.Len())}, 0), value
	default:
		pointer := reflect.New(v.Type())
		pointer.Elem().Set(v)
		return s.elementType(v.Type()), s.open("H5Screate", scalar), pointer.Interface()
	}
}

func cStrings(texts []string) []*byte {
	pointers := make([]*byte, len(texts))
	for i, text := range texts {
		pointers[i] = &append([]byte(strings.ToValidUTF8(text, "\uFFFD")), 0)[0]
	}
	return pointers
}

func (s *session) elementType(t reflect.Type) id {
	const utf8 = 1
	switch t.Kind() {
	case reflect.String:
		element := s.open("H5Tcopy", s.constant("H5T_C_S1"))
		s.call("H5Tset_size", element, uint64(Unlimited))
		s.call("H5Tset_cset", element, utf8)
		return element
	case reflect.Float32:
		return s.constant("H5T_NATIVE_FLOAT")
	case reflect.Float64:
		return s.constant("H5T_NATIVE_DOUBLE")
	default:
		return s.constant("H5T_NATIVE_" + strings.ToUpper(t.Kind().String()))
	}
}
