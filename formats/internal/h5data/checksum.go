package h5data

import (
	"errors"
	"hash/crc32"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/h5file"
)

// readChecksums reads those that lie beside the frames of a kept data file.
func (a *Array) readChecksums(n Node) error {
	name := n.Attribute(h5file.ChecksumsAttribute).Text()
	if name == "" {
		return nil
	}
	list, err := n.Find(name)
	if errors.Is(err, ErrNoSuchName) { // the frames were copied without it
		return nil
	} else if err != nil {
		return err
	}
	value, err := list.Value()
	a.checksums = value.Numbers
	return err
}

// Verify checks the chunk of a plan for which Chunk is true, if it has a checksum.
func (p *Plan) Verify(chunk []byte) error {
	if err := p.pieces[0].verify(chunk); err != nil {
		return input.Damaged(p.File, err)
	}
	return nil
}

// verify passes over chunks that a tool such as h5repack has stored another way.
func (c *piece) verify(chunk []byte) error {
	switch s, sums := c.source, c.source.checksums; {
	case c.plane >= uint64(len(sums)) || !c.isBitshuffleLZ4() || !slices.Equal(s.chunk, []uint64{1, uint64(s.Height()), uint64(s.Width())}):
	case sums[c.plane] < 0:
		return errors.New("the frame was damaged when it was kept")
	case sums[c.plane] != float64(crc32.ChecksumIEEE(chunk)):
		return errors.New("the chunk fails its checksum")
	}
	return nil
}
