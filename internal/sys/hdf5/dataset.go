package hdf5

import (
	"errors"
	"fmt"
	"math"

	"golang.org/x/sys/unix"
)

// MaxRank is the most dimensions that a data set can have.
const MaxRank = 32

// Unlimited is an extent or count with no bound.
const Unlimited = math.MaxUint64

// A Class is a family of element types.
type Class int

// The classes that callers tell apart. Enumerations, h5py's booleans among them, are integers.
const (
	Other Class = iota
	Integer
	Float
	Text
)

// A Type is the type of an element as stored.
type Type struct {
	Class             Class
	Bytes             int
	Signed, BigEndian bool

	// Padded is set for an integer that leaves some of its bits unused, and a float that is not laid out as IEEE's.
	Padded bool

	// Family names a type of the class Other.
	Family string
}

// families names HDF5's classes of type, by their numbers.
var families = map[int]string{
	2: "times", 4: "bit fields", 5: "opaque", 6: "compound", 7: "references", 9: "sequences", 10: "arrays", 11: "complex numbers",
}

func (t Type) String() string {
	switch {
	case t.Class == Integer && t.Signed:
		return fmt.Sprintf("int%d", 8*t.Bytes)
	case t.Class == Integer:
		return fmt.Sprintf("uint%d", 8*t.Bytes)
	case t.Class == Float:
		return fmt.Sprintf("float%d", 8*t.Bytes)
	case t.Class == Text:
		return "text"
	}
	return t.Family
}

// A Filter is one stage of the pipeline that chunks were written through.
type Filter struct {
	ID     int
	Name   string // as the file has it, which may be not at all
	Values []uint32
}

// A Dataset describes a data set. It holds no handle.
type Dataset struct {
	Type          Type
	Dims, MaxDims []uint64
	Filters       []Filter

	// Fill is the value of elements never written. For floats, it is their bits as a signed integer.
	Fill int64

	// Preallocated is set unless each chunk is given its room when it is first written.
	Preallocated bool

	// Header is the address of the object header, counted from the superblock.
	Header uint64

	// External is set if the elements lie in raw files of their own.
	External bool

	// A virtual data set has Mappings. Its Dims are those stored, which an unlimited mapping outgrows.
	Virtual  bool
	Mappings []Mapping
}

// Dataset describes the data set at a path. It opens no other file.
func (f *File) Dataset(path string) (*Dataset, error) {
	const virtualLayout, incremental = 3, 3
	d := &Dataset{}
	err := locked(func(s *session) {
		handle := s.open("H5Dopen2", f.handle, path, defaults)
		properties := s.open("H5Dget_create_plist", handle)
		d.Type = s.describeType(s.open("H5Dget_type", handle))
		d.Header = s.objectInfo(handle, ".").address
		d.External = s.call("H5Pget_external_count", properties) > 0
		d.Filters = s.filters(properties)
		d.Fill = s.fillValue(properties, s.open("H5Dget_type", handle), d.Type)
		var allocation int32
		s.call("H5Pget_alloc_time", properties, &allocation)
		d.Preallocated = allocation != incremental
		if d.Virtual = s.call("H5Pget_layout", properties) == virtualLayout; d.Virtual {
			d.Mappings = s.mappings(properties)
		}
		if len(d.Mappings) > 0 { // H5Dget_space would open the sources
			d.Dims, d.MaxDims = s.extent(s.open("H5Pget_virtual_vspace", properties, 0))
		} else {
			d.Dims, d.MaxDims = s.extent(s.open("H5Dget_space", handle))
		}
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (s *session) describeType(handle id) Type {
	const integer, float, text, enum, bigEndian = 0, 1, 3, 8, 1
	t := Type{Bytes: int(s.long("H5Tget_size", handle))}
	switch class := s.call("H5Tget_class", handle); class {
	case enum:
		return s.describeType(s.open("H5Tget_super", handle))
	case integer:
		t.Class, t.Signed = Integer, s.call("H5Tget_sign", handle) != 0
		bits, offset := s.long("H5Tget_precision", handle), int64(s.call("H5Tget_offset", handle))
		t.Padded = bits != int64(8*t.Bytes)
		s.checkBits(t, offset, bits)
	case float:
		t.Class, t.Signed = Float, true
		bits, order := s.long("H5Tget_precision", handle), s.call("H5Tget_order", handle)
		t.Padded = order > bigEndian || !IsIEEE(t.Bytes, uint64(bits), uint64(s.long("H5Tget_ebias", handle)))
		s.checkBits(t, int64(s.call("H5Tget_offset", handle)), bits)
	case text:
		t.Class = Text
		return t
	default:
		t.Family = families[class]
		return t
	}
	t.BigEndian = t.Bytes > 1 && s.call("H5Tget_order", handle) == bigEndian
	return t
}

// IsIEEE reports whether a float of so many bytes has the bits and the exponent's bias of IEEE 754.
func IsIEEE(bytes int, bits, bias uint64) bool {
	return bits == uint64(8*bytes) && bias != 0 && bias == map[int]uint64{2: 15, 4: 127, 8: 1023}[bytes]
}

// checkBits refuses a number whose bits overhang its bytes. Release 1.10 would convert it, past the end of its buffers.
func (s *session) checkBits(t Type, offset, bits int64) {
	if bits < 1 || offset+bits > int64(8*t.Bytes) {
		s.fail(fmt.Errorf("a type of %d bytes claims %d bits from bit %d", t.Bytes, bits, offset))
	}
}

func (s *session) extent(space id) (dims, maxDims []uint64) {
	dims, maxDims = make([]uint64, MaxRank), make([]uint64, MaxRank)
	rank := max(s.call("H5Sget_simple_extent_dims", space, dims, maxDims), 0)
	return dims[:rank:rank], maxDims[:rank:rank]
}

func (s *session) filters(properties id) (filters []Filter) {
	for i := range s.call("H5Pget_nfilters", properties) {
		values, name := make([]uint32, 16), make([]byte, 64)
		count := uint64(len(values))
		filter := s.call("H5Pget_filter2", properties, i, new(uint32), &count, values, len(name), name, 0)
		filters = append(filters, Filter{ID: filter, Name: unix.ByteSliceToString(name), Values: values[:min(count, uint64(len(values)))]})
	}
	return filters
}

func (s *session) fillValue(properties, element id, t Type) (value int64) {
	const userDefined = 2
	var status int32
	switch s.call("H5Pfill_value_defined", properties, &status); {
	case status != userDefined:
	case t.Class == Integer:
		s.call("H5Pget_fill_value", properties, s.constant("H5T_NATIVE_INT64"), &value)
	case t.Class == Float && t.Bytes <= 8:
		s.call("H5Pget_fill_value", properties, s.plainType(element), &value)
		value = value << (64 - 8*t.Bytes) >> (64 - 8*t.Bytes)
	}
	return value
}

// plainType returns a type of the same size that is little-endian and, if there is such a one, not padded.
func (s *session) plainType(stored id) id {
	const littleEndian = 0
	t := s.describeType(stored)
	if t.Class == Float && (t.Bytes == 4 || t.Bytes == 8) {
		return s.constant(fmt.Sprintf("H5T_IEEE_F%dLE", 8*t.Bytes))
	}
	element := s.open("H5Tcopy", stored)
	if t.Padded && t.Class == Integer {
		s.call("H5Tset_offset", element, 0)
		s.call("H5Tset_precision", element, 8*t.Bytes)
	}
	if t.BigEndian {
		s.call("H5Tset_order", element, littleEndian)
	}
	return element
}

// ReadBox has the library decode a box of a stored data set into dst, little-endian.
// It serves the filters that only the library or its plug-ins know.
func (f *File) ReadBox(path string, start, count []uint64, dst []byte) error {
	const set = 0
	return locked(func(s *session) {
		handle := s.open("H5Dopen2", f.handle, path, defaults)
		element := s.plainType(s.open("H5Dget_type", handle))
		t := s.describeType(element)
		space := s.open("H5Dget_space", handle)
		if s.call("H5Sget_simple_extent_ndims", space) != len(start) {
			s.fail(errors.New("the data set has changed"))
		}
		s.call("H5Sselect_hyperslab", space, set, start, 0, count, 0)
		if s.long("H5Sget_select_npoints", space)*int64(t.Bytes) != int64(len(dst)) {
			s.fail(errors.New("the data set has changed"))
		}
		s.call("H5Dread", handle, element, s.open("H5Screate_simple", len(count), count, 0), space, defaults, dst)
	})
}

// FilterAvailable reports whether the library, or a plug-in that it finds, has a filter.
func FilterAvailable(filter int) (available bool) {
	_ = locked(func(s *session) { available = s.call("H5Zfilter_avail", filter) > 0 })
	return available
}

// A Mapping fills part of a virtual data set from part of another data set.
type Mapping struct {
	File, Path string

	// Each selection has a Span for each dimension. Source is nil if it is the whole data set.
	Virtual, Source []Span
}

// ErrIrregular is the error for a mapping that no spans describe.
var ErrIrregular = Unsupported(errors.New("a virtual data set must map evenly spaced blocks, and this one maps an irregular selection"))

// A Span selects Count blocks along one dimension. Count or Block may be [Unlimited].
type Span struct {
	Start, Stride, Count, Block uint64
}

func (s *session) mappings(properties id) (mappings []Mapping) {
	var count uint64
	s.call("H5Pget_virtual_count", properties, &count)
	for i, kept := uint64(0), len(s.owned); i < count && s.err == nil; i++ {
		s.closeFrom(kept)
		m := Mapping{
			File: s.mappingName("H5Pget_virtual_filename", properties, i),
			Path: s.mappingName("H5Pget_virtual_dsetname", properties, i),
		}
		virtual := s.open("H5Pget_virtual_vspace", properties, i)
		if s.call("H5Sget_select_type", virtual) == 0 { // selects nothing
			continue
		}
		if m.Virtual = s.selection(virtual); m.Virtual == nil {
			dims, _ := s.extent(virtual)
			m.Virtual = SelectAll(dims)
		}
		m.Source = s.selection(s.open("H5Pget_virtual_srcspace", properties, i))
		mappings = append(mappings, m)
	}
	return mappings
}

// SelectAll returns the selection of a whole data set.
func SelectAll(dims []uint64) []Span {
	spans := make([]Span, len(dims))
	for i, dim := range dims {
		spans[i] = Span{Stride: 1, Count: 1, Block: dim}
	}
	return spans
}

func (s *session) mappingName(function string, properties id, index uint64) string {
	name := make([]byte, max(s.long(function, properties, index, 0, 0), 0)+1)
	s.long(function, properties, index, name, len(name))
	return unix.ByteSliceToString(name)
}

func (s *session) selection(space id) []Span {
	const hyperslabs, all = 2, 3
	kind := s.call("H5Sget_select_type", space)
	if kind == all {
		return nil
	}
	if kind != hyperslabs || s.call("H5Sis_regular_hyperslab", space) <= 0 {
		s.fail(ErrIrregular)
	}
	var start, stride, count, block [MaxRank]uint64
	s.call("H5Sget_regular_hyperslab", space, &start, &stride, &count, &block)
	spans := make([]Span, max(s.call("H5Sget_simple_extent_ndims", space), 0))
	for i := range spans {
		spans[i] = Span{start[i], stride[i], count[i], block[i]}
	}
	return spans
}
