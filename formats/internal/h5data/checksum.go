package h5data

import (
	"errors"
	"hash/crc32"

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
	c := &p.pieces[0]
	switch sums := c.source.checksums; {
	case c.plane >= uint64(len(sums)):
	case sums[c.plane] < 0:
		return input.Damaged(p.File, errors.New("the frame was damaged when it was kept"))
	case sums[c.plane] != float64(crc32.ChecksumIEEE(chunk)):
		return input.Damaged(p.File, errors.New("the chunk fails its checksum"))
	}
	return nil
}
