package chunkindex

import (
	"cmp"
	"encoding/binary"
	"sort"
)

const maxDepth = 16

// comparePosition orders the coordinates stored in key against a position times a scale, if any.
func comparePosition(key []byte, position, scale []uint64) int {
	for i, want := range position {
		if scale != nil {
			want *= scale[i]
		}
		if order := cmp.Compare(binary.LittleEndian.Uint64(key[8*i:]), want); order != 0 {
			return order
		}
	}
	return 0
}

// findInBTree1 descends a tree whose nodes alternate keys and children. A key is a size, a filter
// mask and the coordinates of the first element under its child.
func (x *Index) findInBTree1(position []uint64) (Chunk, error) {
	const chunkNode = "TREE\x01"
	keyBytes := 8 + 8*(len(position)+1)
	pairBytes, headBytes := keyBytes+x.super.offsetBytes, uint64(8+2*x.super.offsetBytes)
	address := x.layout.address
	for range maxDepth {
		head, err := x.plainBlock(address, headBytes)
		if err != nil {
			return Chunk{}, err
		}
		if string(head[:len(chunkNode)]) != chunkNode {
			return Chunk{}, errBroken
		}
		level, count := head[5], int(binary.LittleEndian.Uint16(head[6:]))
		pairs, err := x.plainBlock(address+headBytes, uint64(count*pairBytes))
		if err != nil {
			return Chunk{}, err
		}
		order := func(i int) int { return comparePosition(pairs[i*pairBytes+8:], position, x.layout.Chunk) }
		i := sort.Search(count, func(i int) bool { return order(i) > 0 }) - 1
		if i < 0 || level == 0 && order(i) != 0 {
			return Chunk{}, nil
		}
		c := x.cursor(pairs[i*pairBytes:])
		size, skipped := c.uint(4), c.uint(4)
		c.skip(keyBytes - 8)
		if address = c.address(); level == 0 {
			return Chunk{Offset: x.offset(address), Size: int64(size), Skipped: uint32(skipped)}, nil
		}
	}
	return Chunk{}, errBroken
}

// findInBTree2 descends a tree whose nodes hold records and then pointers. A record is an entry
// and its position; a pointer is an address, the records in that child, and those under it.
func (x *Index) findInBTree2(position []uint64) (Chunk, error) {
	const prefix = 6
	offsetBytes := uint64(x.super.offsetBytes)
	header, err := x.block(x.layout.address, prefix+12+offsetBytes+uint64(x.super.lengthBytes), "BTHD")
	if err != nil {
		return Chunk{}, err
	}
	c := x.cursor(header[prefix:])
	nodeBytes, recordBytes, depth := c.uint(4), c.uint(2), c.uint(2)
	c.skip(2)
	address, count := c.address(), c.uint(2)
	positionBytes := uint64(8 * len(position))
	if depth >= maxDepth || recordBytes < positionBytes+offsetBytes {
		return Chunk{}, errBroken
	}
	entryBytes := recordBytes - positionBytes
	countBytes, pointerBytes := btree2Pointers(nodeBytes, recordBytes, offsetBytes)
	for ; address != undefined && count > 0; depth-- {
		magic, pointersAt := "BTIN", prefix+count*recordBytes
		if depth == 0 {
			magic = "BTLF"
		}
		node, err := x.block(address, pointersAt+(count+1)*pointerBytes[depth], magic)
		if err != nil {
			return Chunk{}, err
		}
		i, found := sort.Find(int(count), func(i int) int {
			return -comparePosition(node[prefix+uint64(i)*recordBytes+entryBytes:], position, nil)
		})
		if found {
			return x.entry(node, prefix+uint64(i)*recordBytes, entryBytes)
		}
		if depth == 0 {
			break
		}
		c = x.cursor(node[pointersAt+uint64(i)*pointerBytes[depth]:])
		address, count = c.address(), c.uint(int(countBytes))
	}
	return Chunk{}, nil
}

// btree2Pointers returns the size of a child's count, and that of a whole pointer at each depth.
// Counts are as wide as the most records that could fit.
func btree2Pointers(nodeBytes, recordBytes, offsetBytes uint64) (countBytes uint64, pointerBytes [maxDepth]uint64) {
	const overhead = 10
	under := (nodeBytes - overhead) / recordBytes
	countBytes = log2(under)/8 + 1
	var totalBytes uint64
	for depth := 1; depth < maxDepth; depth++ {
		pointerBytes[depth] = offsetBytes + countBytes + totalBytes
		records := (nodeBytes - overhead - pointerBytes[depth]) / (recordBytes + pointerBytes[depth])
		under = (records+1)*under + records
		totalBytes = log2(under)/8 + 1
	}
	return countBytes, pointerBytes
}
