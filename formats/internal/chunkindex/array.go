package chunkindex

import "math/bits"

// Every block of an array starts with a signature, a version and a client's number.
const arrayPrefix = 6

// A dataBlock holds the entries of an array, in pages of their own if they are more than one page.
type dataBlock struct {
	magic                        string
	address, prefix              uint64
	entries, entryBytes, perPage uint64
}

func (b dataBlock) pages() uint64 {
	if b.entries <= b.perPage {
		return 0
	}
	return (b.entries + b.perPage - 1) / b.perPage
}

func (x *Index) findInDataBlock(b dataBlock, number uint64) (Chunk, error) {
	if b.pages() == 0 {
		data, err := x.block(b.address, b.prefix+b.entries*b.entryBytes, b.magic)
		if err != nil {
			return Chunk{}, err
		}
		return x.entry(data, b.prefix+number*b.entryBytes, b.entryBytes)
	}
	page := number / b.perPage
	address := b.address + b.prefix + 4 + page*(b.perPage*b.entryBytes+4)
	data, err := x.block(address, min(b.perPage, b.entries-page*b.perPage)*b.entryBytes, "")
	if err != nil {
		return Chunk{}, err
	}
	return x.entry(data, number%b.perPage*b.entryBytes, b.entryBytes)
}

// pageWritten tests a bitmap of pages, whose most significant bits come first.
func pageWritten(bitmap []byte, page uint64) bool {
	return page/8 < uint64(len(bitmap)) && bitmap[page/8]&(0x80>>(page%8)) != 0
}

func (x *Index) findInFixedArray(number uint64) (Chunk, error) {
	offsetBytes := uint64(x.super.offsetBytes)
	header, err := x.block(x.layout.address, arrayPrefix+2+uint64(x.super.lengthBytes)+offsetBytes, "FAHD")
	if err != nil {
		return Chunk{}, err
	}
	c := x.cursor(header[arrayPrefix:])
	b := dataBlock{magic: "FADB", prefix: arrayPrefix + offsetBytes}
	b.entryBytes, b.perPage, b.entries, b.address = c.uint(1), 1<<(c.uint(1)%32), c.length(), c.address()
	if b.address == undefined || number >= b.entries {
		return Chunk{}, nil
	}
	if b.pages() > 0 {
		bitmapAt := b.prefix
		b.prefix += (b.pages() + 7) / 8
		data, err := x.block(b.address, b.prefix, b.magic)
		if err != nil || !pageWritten(data[bitmapAt:], number/b.perPage) {
			return Chunk{}, err
		}
	}
	return x.findInDataBlock(b, number)
}

// An extensible array keeps its first entries in its index block. The rest lie in groups of data
// blocks, each group twice the size of the one before. The index block points to the blocks of the
// first groups itself, and to a super block for each later one.
type extensible struct {
	entryBytes, inIndex, leastEntries, perPage uint64
	blockPrefix                                uint64
	groups, directGroups, directBlocks         uint64
	set, indexAddress                          uint64
}

func (x *Index) extensibleHeader() (e extensible, err error) {
	offsetBytes, lengthBytes := x.super.offsetBytes, x.super.lengthBytes
	header, err := x.block(x.layout.address, uint64(arrayPrefix+6+6*lengthBytes+offsetBytes), "EAHD")
	if err != nil {
		return e, err
	}
	c := x.cursor(header[arrayPrefix:])
	e.entryBytes = c.uint(1)
	numberBits := c.uint(1)
	e.inIndex, e.leastEntries = c.uint(1), c.uint(1)
	leastBlocks := c.uint(1)
	e.perPage = 1 << (c.uint(1) % 32)
	c.skip(4 * lengthBytes)
	e.set = c.length()
	c.skip(lengthBytes)
	e.indexAddress = c.address()
	if e.leastEntries == 0 || leastBlocks == 0 || numberBits > 48 || 1+numberBits < log2(e.leastEntries)+2*log2(leastBlocks) {
		return e, errBroken
	}
	e.blockPrefix = arrayPrefix + uint64(offsetBytes) + (numberBits+7)/8
	e.groups, e.directGroups, e.directBlocks = 1+numberBits-log2(e.leastEntries), 2*log2(leastBlocks), 2*(leastBlocks-1)
	return e, nil
}

func log2(value uint64) uint64 {
	return uint64(bits.Len64(value|1) - 1)
}

func (x *Index) findInExtensibleArray(number uint64) (Chunk, error) {
	e, err := x.extensibleHeader()
	if err != nil || e.indexAddress == undefined || number >= e.set {
		return Chunk{}, err
	}
	offsetBytes := uint64(x.super.offsetBytes)
	entriesAt := arrayPrefix + offsetBytes
	pointersAt := entriesAt + e.inIndex*e.entryBytes
	index, err := x.block(e.indexAddress, pointersAt+(e.directBlocks+e.groups-e.directGroups)*offsetBytes, "EAIB")
	if err != nil {
		return Chunk{}, err
	}
	if number < e.inIndex {
		return x.entry(index, entriesAt+number*e.entryBytes, e.entryBytes)
	}
	number -= e.inIndex
	group := log2(number/e.leastEntries + 1)
	if group >= e.groups {
		return Chunk{}, errBroken
	}
	number -= (1<<group - 1) * e.leastEntries
	b := dataBlock{
		magic: "EADB", prefix: e.blockPrefix, entries: e.leastEntries << ((group + 1) / 2),
		entryBytes: e.entryBytes, perPage: e.perPage,
	}
	if group < e.directGroups {
		pointer := number / b.entries
		for earlier := range group {
			pointer += 1 << (earlier / 2)
		}
		b.address, err = x.addressAt(index, pointersAt+pointer*offsetBytes)
	} else if b.address, err = x.addressAt(index, pointersAt+(e.directBlocks+group-e.directGroups)*offsetBytes); err == nil && b.address != undefined {
		b.address, err = x.followSuperBlock(b, 1<<(group/2), number)
	}
	if err != nil || b.address == undefined {
		return Chunk{}, err
	}
	return x.findInDataBlock(b, number%b.entries)
}

// followSuperBlock reads the super block at b's address, which points to a number of blocks like b,
// and returns the address of the one that holds an entry, if that was written.
func (x *Index) followSuperBlock(b dataBlock, blocks, number uint64) (uint64, error) {
	offsetBytes := uint64(x.super.offsetBytes)
	pointersAt := b.prefix + blocks*((b.pages()+7)/8)
	data, err := x.block(b.address, pointersAt+blocks*offsetBytes, "EASB")
	if err != nil || b.pages() > 0 && !pageWritten(data[b.prefix:], number/b.perPage) {
		return undefined, err
	}
	return x.addressAt(data, pointersAt+number/b.entries*offsetBytes)
}
