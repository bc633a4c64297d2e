package chunkindex

import (
	"errors"
	"io"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

var errBrokenHeader = errors.New("the data set's header is broken")

// ReadDataset describes a data set that release 1.12 or later wrote in its newest format, which an
// older library refuses. For any other, and for elements that are no numbers, its error is ErrUnsupported.
func ReadDataset(r io.ReaderAt, super Superblock, header uint64) (*hdf5.Dataset, error) {
	const none, virtual = -1, 3
	f := file{r, &super}
	found, err := f.messages(header, none)
	if err != nil {
		return nil, err
	}
	d := &hdf5.Dataset{Header: header}
	_, d.External = found[externalMessage]
	for _, part := range []struct {
		kind int
		read func(*cursor, *hdf5.Dataset) (known bool)
	}{{spaceMessage, readSpace}, {typeMessage, readType}, {fillMessage, readFill}, {filtersMessage, readFilters}} {
		m, present := found[part.kind]
		if !present && part.kind == filtersMessage {
			continue
		}
		c := f.cursor(m.content)
		if m.shared || !part.read(&c, d) {
			return nil, ErrUnsupported
		}
		if c.short {
			return nil, errBrokenHeader
		}
	}
	c := f.cursor(found[layoutMessage].content)
	c.skip(1)
	if d.Virtual = c.uint(1) == virtual; d.Virtual {
		d.Mappings, err = f.mappings(c.address(), c.uint(4), d.Dims)
	}
	return d, err
}

func readSpace(c *cursor, d *hdf5.Dataset) bool {
	const hasMaxDims = 1
	version, rank, flags := c.uint(1), c.uint(1), c.uint(1)
	c.skip(1)
	for range rank {
		d.Dims = append(d.Dims, c.length())
	}
	for _, dim := range d.Dims {
		if flags&hasMaxDims != 0 {
			dim = c.bound(c.super.lengthBytes)
		}
		d.MaxDims = append(d.MaxDims, dim)
	}
	return version == 2 && rank <= hdf5.MaxRank
}

func readType(c *cursor, d *hdf5.Dataset) bool {
	const integer, float, enum, bigEndian, signed, vax = 0, 1, 8, 1, 8, 64
	class, flags, size := c.uint(1)&15, c.uint(3), c.uint(4)
	if class == enum { // whose integer follows
		class, flags, size = c.uint(1)&15, c.uint(3), c.uint(4)
	}
	c.skip(2)
	bits := c.uint(2)
	d.Type = hdf5.Type{
		Class: hdf5.Integer, Bytes: int(size), Signed: flags&signed != 0, BigEndian: size > 1 && flags&bigEndian != 0, Padded: bits != 8*size,
	}
	if class == float {
		c.skip(4) // where the exponent and the mantissa lie
		d.Type.Class, d.Type.Signed, d.Type.Padded = hdf5.Float, true, flags&vax != 0 || !hdf5.IsIEEE(int(size), bits, c.uint(4))
	}
	return class == integer || class == float
}

func readFill(c *cursor, d *hdf5.Dataset) bool {
	const incremental, hasValue = 3, 1 << 5
	version, flags := c.uint(1), c.uint(1)
	d.Preallocated = flags&3 != incremental
	if t := d.Type; flags&hasValue != 0 && t.Bytes <= 8 && int(c.uint(4)) == t.Bytes {
		for i, b := range c.bytes(t.Bytes) {
			if t.BigEndian {
				i = t.Bytes - 1 - i
			}
			d.Fill |= int64(b) << (8 * i)
		}
		if unused := 64 - 8*t.Bytes; t.Signed {
			d.Fill = d.Fill << unused >> unused
		}
	}
	return version == 3
}

func readFilters(c *cursor, d *hdf5.Dataset) bool {
	const firstNamed = 256
	version := c.uint(1)
	for range c.uint(1) {
		filter, nameBytes := hdf5.Filter{ID: int(c.uint(2))}, 0
		if filter.ID >= firstNamed {
			nameBytes = int(c.uint(2))
		}
		c.skip(2)
		filter.Values = make([]uint32, min(int(c.uint(2)), len(c.data)))
		name := cursor{data: c.bytes(nameBytes)}
		filter.Name = name.text()
		for i := range filter.Values {
			filter.Values[i] = uint32(c.uint(4))
		}
		d.Filters = append(d.Filters, filter)
	}
	return version == 2
}
