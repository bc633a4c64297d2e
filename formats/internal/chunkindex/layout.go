package chunkindex

import (
	"errors"
	"io"
)

// The ways to find a chunk. The values from single on are those of the layout message.
const (
	btree1 = iota
	single
	implicit
	fixedArray
	extensibleArray
	btree2
)

// A Layout says how a data set is stored. One that is not chunked is presented as a single chunk.
type Layout struct {
	// Chunk gives the dimensions of a chunk.
	Chunk []uint64

	// PlainEdges is set if chunks that reach past the data set skip the filters.
	PlainEdges bool

	super      Superblock
	kind       int
	address    uint64
	maxDims    []uint64
	chunkBytes uint64
	only       Chunk // the size and skipped filters of a single chunk
}

// ReadLayout reads the layout of the data set whose object header lies at an address.
func ReadLayout(r io.ReaderAt, super Superblock, header uint64, dims, maxDims []uint64) (*Layout, error) {
	const compact, contiguous, chunked = 0, 1, 2
	l := &Layout{Chunk: dims, super: super, kind: single, maxDims: maxDims}
	f := file{r, &l.super}
	message, at, err := f.layoutMessage(header)
	if err != nil {
		return nil, err
	}
	c := f.cursor(message)
	version, class := c.uint(1), c.uint(1)
	switch {
	case version < 3 || version > 5 || class > chunked:
		return nil, ErrUnsupported
	case class == compact:
		l.address, l.only.Size = at+4, int64(c.uint(2))
	case class == contiguous:
		l.address, l.only.Size = c.address(), int64(c.length())
	case version == 3:
		rank := int(c.uint(1))
		l.kind, l.address = btree1, c.address()
		l.readChunkDims(&c, rank, 4)
	default:
		if err := l.readIndexed(&c); err != nil {
			return nil, err
		}
	}
	if c.short || len(l.Chunk) != len(dims) || class == chunked && l.chunkBytes == 0 {
		return nil, errors.New("the layout message is broken")
	}
	return l, nil
}

// readChunkDims reads the dimensions of a chunk, of which the last is the size of an element.
func (l *Layout) readChunkDims(c *cursor, count, width int) {
	l.Chunk, l.chunkBytes = nil, 1
	for i := range count {
		dim := c.uint(width)
		if l.chunkBytes *= dim; i < count-1 {
			l.Chunk = append(l.Chunk, dim)
		}
	}
}

func (l *Layout) readIndexed(c *cursor) error {
	const plainEdges, filteredSingle = 1, 2
	flags, rank, width := c.uint(1), int(c.uint(1)), int(c.uint(1))
	l.PlainEdges = flags&plainEdges != 0
	l.readChunkDims(c, rank, width)
	l.only.Size = int64(l.chunkBytes)
	// The settings of an index are skipped, since its own header repeats them.
	switch l.kind = int(c.uint(1)); l.kind {
	case single:
		if flags&filteredSingle != 0 {
			l.only = Chunk{Size: int64(c.length()), Skipped: uint32(c.uint(4))}
		}
	case implicit:
	case fixedArray:
		c.skip(1)
	case extensibleArray:
		c.skip(5)
	case btree2:
		c.skip(6)
	default:
		return ErrUnsupported
	}
	l.address = c.address()
	return nil
}

// A headerBlock is a run of messages and its address.
type headerBlock struct {
	address  uint64
	messages []byte
}

// A headerFormat gives the sizes of the fields before a message's content.
type headerFormat struct {
	checked             bool
	typeBytes, padBytes int
}

// layoutMessage returns the content of an object's layout message, and its address.
func (f file) layoutMessage(header uint64) ([]byte, uint64, error) {
	const layoutType, continuationType, maxBlocks = 0x08, 0x10, 4096
	first, format, err := f.firstHeaderBlock(header)
	blocks := []headerBlock{first}
	for i := 0; err == nil && i < min(len(blocks), maxBlocks); i++ {
		for c := f.cursor(blocks[i].messages); err == nil; {
			kind, size := c.uint(format.typeBytes), c.uint(2)
			c.skip(format.padBytes)
			at := blocks[i].address + uint64(len(blocks[i].messages)-len(c.data))
			content := c.bytes(int(size))
			if c.short {
				break
			}
			if kind == layoutType {
				return content, at, nil
			}
			if kind == continuationType && len(blocks) < maxBlocks {
				var next headerBlock
				next, err = f.continuation(content, format)
				blocks = append(blocks, next)
			}
		}
	}
	if err == nil {
		err = errors.New("the data set has no layout message")
	}
	return nil, 0, err
}

func (f file) firstHeaderBlock(header uint64) (headerBlock, headerFormat, error) {
	const ordered, limits, times = 1 << 2, 1 << 4, 1 << 5
	prefix, err := f.read(header, 40)
	if err != nil {
		return headerBlock{}, headerFormat{}, err
	}
	c := f.cursor(prefix)
	if string(c.bytes(4)) != "OHDR" {
		c.skip(4)
		messages, err := f.read(header+16, c.uint(4))
		return headerBlock{header + 16, messages}, headerFormat{typeBytes: 2, padBytes: 4}, err
	}
	format := headerFormat{checked: true, typeBytes: 1, padBytes: 1}
	flags := c.uint(2) >> 8
	if flags&ordered != 0 {
		format.padBytes += 2
	}
	if flags&times != 0 {
		c.skip(16)
	}
	if flags&limits != 0 {
		c.skip(4)
	}
	size := c.uint(1 << (flags & 3))
	start := uint64(len(prefix) - len(c.data))
	block, err := f.readChecked(header, start+min(size, maxBlock), "OHDR")
	if err != nil {
		return headerBlock{}, format, err
	}
	return headerBlock{header + start, block[start:]}, format, nil
}

func (f file) continuation(message []byte, format headerFormat) (headerBlock, error) {
	c := f.cursor(message)
	address, size := c.address(), c.length()
	if !format.checked {
		messages, err := f.read(address, size)
		return headerBlock{address, messages}, err
	}
	block, err := f.readChecked(address, size-4, "OCHK")
	if err != nil {
		return headerBlock{}, err
	}
	return headerBlock{address + 4, block[4:]}, nil
}
