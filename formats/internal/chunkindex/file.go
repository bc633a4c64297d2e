// Package chunkindex finds where the chunks of an HDF5 data set lie, so that they can be read
// without libhdf5 and its lock.
//
// The library cannot say so quickly: H5Dget_chunk_info_by_coord walks the whole index for each
// chunk, and H5Dchunk_iter is absent from 1.10.8. This package reads the superblock, the layout
// message and the six kinds of chunk index of the HDF5 File Format Specification, and the rest of a
// data set's header where that is newer than the library. It verifies every checksum that they carry.
package chunkindex

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// Errors of a file as a whole, and of a layout that is left to the library.
var (
	ErrNotHDF5     = errors.New("not an HDF5 file")
	ErrHDF4        = hdf5.Unsupported(errors.New("it is an HDF4 file, which h4toh5 converts to HDF5"))
	ErrUnsupported = errors.New("unknown storage layout")
)

const (
	signature     = "\x89HDF\r\n\x1a\n"
	hdf4Signature = "\x0e\x03\x13\x01"
	undefined     = math.MaxUint64

	// maxBlock bounds one read of metadata. The library's own blocks are a few kilobytes.
	maxBlock = 16 << 20
)

// A Superblock is the header of a file.
type Superblock struct {
	// Base is the size of the user block, which addresses leave out. End is the size of the whole file.
	Base, End int64

	// Writing is set while a writer has the file open, or if it never closed it. libhdf5 then opens
	// a file of the newest format, for which Guarded is set, only in SWMR mode.
	Writing, SWMR, Guarded bool

	offsetBytes, lengthBytes int
}

// ReadSuperblock finds and reads the superblock of a file of the given size.
func ReadSuperblock(r io.ReaderAt, size int64) (Superblock, error) {
	var head [128]byte
	for at := int64(0); at < size; at = max(2*at, 512) {
		n, err := r.ReadAt(head[:], at)
		if err != nil && !errors.Is(err, io.EOF) {
			return Superblock{}, err
		}
		if n > len(signature) && string(head[:len(signature)]) == signature {
			return parseSuperblock(head[len(signature):n], at)
		}
		if at == 0 && string(head[:len(hdf4Signature)]) == hdf4Signature {
			return Superblock{}, ErrHDF4
		}
	}
	return Superblock{}, ErrNotHDF5
}

func parseSuperblock(data []byte, at int64) (Superblock, error) {
	// Releases before 1.8 set the first two flags in every file, and never cleared them.
	const writeFlag, oldFlag, swmrFlag = 1, 2, 4
	s := Superblock{Base: at}
	c := cursor{data: data, super: &s}
	version := c.uint(1)
	if version < 2 {
		c.skip(4)
	}
	s.offsetBytes, s.lengthBytes = int(c.uint(1)), int(c.uint(1))
	var flags uint64
	if version < 2 {
		c.skip(5)
		flags = c.uint(4)
		c.skip(4 * int(version))
	} else {
		flags = c.uint(1)
	}
	if min(s.offsetBytes, s.lengthBytes) < 2 || max(s.offsetBytes, s.lengthBytes) > 8 {
		return s, errors.New("the superblock is broken")
	}
	base := c.address()
	c.address()
	s.End = at + int64(c.address()-base)
	s.Writing, s.Guarded = flags&writeFlag != 0 && (version >= 2 || flags&oldFlag == 0), version >= 3
	s.SWMR = s.Guarded && flags&swmrFlag != 0
	if c.short {
		return s, errors.New("the superblock is cut short")
	}
	return s, nil
}

// A file reads blocks of metadata.
type file struct {
	r     io.ReaderAt
	super *Superblock
}

func (f file) read(address, size uint64) ([]byte, error) {
	if size > maxBlock || address > math.MaxInt64/2 {
		return nil, fmt.Errorf("a block of %d bytes at address %d is impossible", size, address)
	}
	data := make([]byte, size)
	if _, err := f.r.ReadAt(data, f.super.Base+int64(address)); errors.Is(err, io.EOF) {
		return nil, errors.New("the file is cut short")
	} else if err != nil {
		return nil, err
	}
	return data, nil
}

// readChecked reads a block that starts with magic and is followed by its checksum.
func (f file) readChecked(address, size uint64, magic string) ([]byte, error) {
	data, err := f.read(address, min(size, maxBlock)+4)
	if err != nil {
		return nil, err
	}
	stored := cursor{data: data[size:]}
	if size < uint64(len(magic)) || string(data[:len(magic)]) != magic || uint64(hdf5.Checksum(data[:size])) != stored.uint(4) {
		return nil, fmt.Errorf("the block at address %d fails its checksum", address)
	}
	return data[:size], nil
}

func (f file) cursor(data []byte) cursor {
	return cursor{data: data, super: f.super}
}

// A cursor reads little-endian fields. Past the end it gives zeros and sets short.
type cursor struct {
	data  []byte
	super *Superblock
	short bool
}

func (c *cursor) bytes(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.data, c.short = nil, true
		return nil
	}
	field := c.data[:n]
	c.data = c.data[n:]
	return field
}

func (c *cursor) skip(n int) { c.bytes(n) }

func (c *cursor) uint(n int) (value uint64) {
	for i, b := range c.bytes(n) {
		value |= uint64(b) << (8 * i)
	}
	return value
}

func (c *cursor) length() uint64 { return c.uint(c.super.lengthBytes) }

func (c *cursor) address() uint64 { return c.bound(c.super.offsetBytes) }

// bound reads a field in which all ones, at any width, stand for undefined or unlimited.
func (c *cursor) bound(n int) uint64 {
	value := c.uint(n)
	if value == undefined>>(64-8*n) {
		return undefined
	}
	return value
}

// text reads up to and with a zero byte.
func (c *cursor) text() string {
	text := string(c.bytes(bytes.IndexByte(c.data, 0)))
	c.skip(1)
	return text
}
