package h5data

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

// pitch is the distance between rows in the decoded chunk, in bytes.
func (c *piece) pitch() int { return int(c.source.chunk[len(c.source.chunk)-1]) * c.source.Type.Bytes }

func (c *piece) rowBytes() int { return int(c.width) * c.source.Type.Bytes }

func (c *piece) wholeChunk() bool { return c.height*c.width == volume(c.source.chunk...) }

// Chunk returns the stored size of a plane that is one bitshuffle-LZ4 chunk of little-endian pixels,
// which devices decode themselves.
func (p *Plan) Chunk() (size int, ok bool) {
	if len(p.pieces) != 1 {
		return 0, false
	}
	c := &p.pieces[0]
	if c.source == nil || c.byLibrary() || !c.wholeChunk() || c.source.Type.BigEndian || ElementOf(p.Type).Converted() || !c.isBitshuffleLZ4() {
		return 0, false
	}
	return int(c.chunk.Size), true
}

func (c *piece) isBitshuffleLZ4() bool {
	filter, only := c.onlyFilter()
	if !only || filter.ID != hdf5.FilterBitshuffle {
		return false
	}
	settings := bitshuffleSettings(filter.Values, c.source.Type.Bytes)
	return settings.codec == bitshuffle.LZ4 && settings.elementBytes == c.source.Type.Bytes
}

// ViewChunk is [input.Cached.View] for the chunk of a plan for which Chunk is true.
func (p *Plan) ViewChunk(see func(chunk []byte)) (seen bool) {
	c := &p.pieces[0]
	return c.source.cached.View(c.source.file, c.chunk.Offset, int(c.chunk.Size), see)
}

// ReadChunk reads, from an offset, the chunk of a plan for which Chunk is true.
func (p *Plan) ReadChunk(dst []byte, offset int) error {
	c := &p.pieces[0]
	if err := c.read(dst, offset); err != nil {
		return input.Damaged(p.File, err)
	}
	return nil
}

func (c *piece) read(dst []byte, offset int) error {
	_, err := c.source.file.ReadAt(dst, c.chunk.Offset+int64(offset))
	if errors.Is(err, io.EOF) {
		return errors.New("the file is cut short")
	}
	return err
}

// Decode writes the plane to dst as little-endian elements.
func (p *Plan) Decode(dst []byte) error {
	pitch := p.Width * p.Type.Bytes
	for i := range p.pieces {
		c := &p.pieces[i]
		window := dst[int(c.y)*pitch+int(c.x)*p.Type.Bytes:]
		if err := c.decode(window, pitch, p.Type); err != nil {
			return blame(c.source.File, err)
		}
	}
	return nil
}

// fillWindow writes a fill value. One that the stored type cannot hold becomes the error marker.
func (c *piece) fillWindow(window []byte, pitch int, t hdf5.Type) {
	value, unused := c.fill, 64-8*t.Bytes
	if t.Signed && value<<unused>>unused != value {
		value = math.MinInt64 >> unused
	} else if !t.Signed && uint64(value)<<unused>>unused != uint64(value) {
		value = -1
	}
	first := window[:int(c.width)*t.Bytes]
	element := binary.LittleEndian.AppendUint64(nil, uint64(value))[:t.Bytes]
	for filled := copy(first, element); filled < len(first); {
		filled += copy(first[filled:], first[:filled])
	}
	copyRows(window, pitch, first, 0, len(first), int(c.height))
}

func copyRows(dst []byte, dstPitch int, src []byte, srcPitch, rowBytes, count int) {
	for row := range count {
		copy(dst[row*dstPitch:][:rowBytes], src[row*srcPitch:])
	}
}

// decode writes the piece to a window whose rows lie a pitch apart.
func (c *piece) decode(window []byte, pitch int, element hdf5.Type) (err error) {
	if c.source == nil {
		c.fillWindow(window, pitch, element)
		return nil
	}
	height, rowBytes := int(c.height), c.rowBytes()
	switch {
	case c.byLibrary():
		return c.decodeByLibrary(window, pitch)
	case c.unfiltered():
		err = c.readRows(window, pitch)
	case c.wholeChunk() && pitch == rowBytes:
		err = c.decodeChunk(window[:height*rowBytes])
	default:
		err = c.decodePart(window, pitch)
	}
	if t := c.source.Type; err == nil && t.BigEndian {
		for row := range height {
			ElementOf(t).Swap(window[row*pitch:][:rowBytes])
		}
	}
	return err
}

func (c *piece) readRows(window []byte, pitch int) error {
	height, rowBytes := int(c.height), c.rowBytes()
	if pitch == rowBytes && c.pitch() == rowBytes {
		return c.read(window[:height*rowBytes], c.start)
	}
	stored := input.Borrow((height-1)*c.pitch() + rowBytes)
	defer input.Recycle(stored)
	err := c.read(*stored, c.start)
	copyRows(window, pitch, *stored, c.pitch(), rowBytes, height)
	return err
}

func (c *piece) decodePart(window []byte, pitch int) error {
	shared := c.shared
	if shared == nil {
		shared = &sharedChunk{}
		shared.holders.Store(1)
		defer shared.release()
	}
	shared.once.Do(func() {
		shared.data = input.Borrow(int(c.source.chunkBytes()))
		shared.err = c.decodeChunk(*shared.data)
	})
	if shared.err == nil {
		copyRows(window, pitch, (*shared.data)[c.start:], c.pitch(), c.rowBytes(), int(c.height))
	}
	return shared.err
}

// decodeByLibrary is the slow way, under the library's lock, for what this package cannot decode.
func (c *piece) decodeByLibrary(window []byte, pitch int) error {
	s := c.source
	if info, err := os.Stat(s.File); err == nil && !os.SameFile(info, s.info) { // the library opens it by name
		return errReplaced
	}
	file, err := hdf5.Open(s.File, hdf5.ReadMode{SWMR: s.SWMR})
	if err != nil {
		return err
	}
	box := input.Borrow(int(c.height) * c.rowBytes())
	defer input.Recycle(box)
	start := append(s.coordinates(c.plane, new([hdf5.MaxRank]uint64)), c.top, c.left)
	err = file.ReadBox(s.Path, start, append(slices.Repeat([]uint64{1}, len(start)-2), c.height, c.width), *box)
	copyRows(window, pitch, *box, c.rowBytes(), c.rowBytes(), int(c.height))
	return errors.Join(err, file.Close())
}
