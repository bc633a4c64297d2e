package h5data

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/formats/internal/chunkindex"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
)

// maxPieces bounds the chunks and mapped blocks that make up one plane.
const maxPieces = 1 << 18

// A Plan says where the parts of one plane are stored. It holds their files open until Release.
type Plan struct {
	// Type is that of the stored elements, which a virtual data set may not share.
	Type          hdf5.Type
	Width, Height int

	// File holds the plane, or its first piece.
	File string

	pieces []piece
	steps  int
}

// An area is a rectangle in one plane of an array, and its place in the plane being read.
type area struct {
	origin        point
	height, width uint64
	x, y          uint64
}

// A piece is an area within one chunk. One with no source is filled with a value. Later pieces
// cover earlier ones.
type piece struct {
	area
	source *source
	chunk  chunkindex.Chunk
	shared *sharedChunk
	fill   int64
}

// Plan locates a plane, counted through the leading dimensions of an array.
func (r *Reader) Plan(a *Array, plane uint64) (Plan, error) {
	return r.plan(r.source(sourceKey{array: a}), plane)
}

// PlanRef is Plan for a data set that has not been described yet.
func (r *Reader) PlanRef(ref Ref, plane uint64) (Plan, error) {
	return r.plan(r.source(sourceKey{ref: ref}), plane)
}

func (r *Reader) plan(s *source, plane uint64) (Plan, error) {
	r.clock++
	if s.err != nil {
		return Plan{}, s.err
	}
	if plane >= s.Planes() {
		return Plan{}, s.missing(fmt.Sprintf("%s ends after %d frames", s.Path, s.Planes()))
	}
	p := Plan{Width: s.Width(), Height: s.Height()}
	whole := area{origin: point{plane / s.dims[1], plane % s.dims[1]}, height: s.dims[rows], width: s.dims[columns]}
	err := r.add(&p, s, whole, 0)
	if err == nil && p.File == "" {
		if p.File, p.Type = s.File, s.Type; !r.Sparse {
			err = s.missing("no source is mapped to this frame of " + s.Path)
		}
	}
	if err != nil {
		p.Release()
		return Plan{}, err
	}
	return p, nil
}

func (a *Array) missing(cause string) error {
	if a.writing {
		cause += " (" + stillWritten + ")"
	}
	return fmt.Errorf("%w: %s: %s", messages.ErrMissing, a.File, cause)
}

func (r *Reader) add(p *Plan, s *source, want area, depth int) error {
	if depth > maxLinks {
		return input.Damaged(s.File, errors.New("its virtual data sets form a loop"))
	}
	if s.Virtual {
		return r.addVirtual(p, s.Array, want, depth)
	}
	if p.File == "" {
		p.File, p.Type = s.File, s.Type
	}
	if s.Type.Bytes != p.Type.Bytes || s.Type.Signed != p.Type.Signed || s.Type.Class != p.Type.Class {
		return s.unfit("it holds %v, and another part of the same image %v", s.Type, p.Type)
	}
	top, left := want.origin[rows], want.origin[columns]
	for y := top; y < top+want.height; y += s.chunk[rows] - y%s.chunk[rows] {
		for x := left; x < left+want.width; x += s.chunk[columns] - x%s.chunk[columns] {
			part := area{
				origin: point{want.origin[0], want.origin[1], y, x},
				height: min(top+want.height-y, s.chunk[rows]-y%s.chunk[rows]),
				width:  min(left+want.width-x, s.chunk[columns]-x%s.chunk[columns]),
				x:      want.x + x - left, y: want.y + y - top,
			}
			if err := r.addPiece(p, s, part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Plan) step(a *Array) error {
	if p.steps++; p.steps > maxPieces {
		return a.unfit("one image lies in over %d pieces", maxPieces)
	}
	return nil
}

func (r *Reader) addPiece(p *Plan, s *source, part area) (err error) {
	if err := p.step(s.Array); err != nil {
		return err
	}
	c := piece{area: part, source: s}
	if s.layout != nil {
		origin := part.origin
		for i := range origin {
			origin[i] -= origin[i] % s.chunk[i]
		}
		if c.chunk, err = s.find(origin); err != nil {
			return err
		}
		if c.chunk.Size == 0 || c.chunk.Offset == 0 {
			if !r.Sparse {
				return s.missing("the frame was never written")
			}
			p.pieces = append(p.pieces, piece{area: part, fill: s.Fill})
			return nil
		}
		if err := c.checkExtent(); err != nil {
			return err
		}
		c.shared = s.share(&c)
	}
	s.holders.Add(1)
	p.pieces = append(p.pieces, c)
	return nil
}

// checkExtent verifies that the bytes which the piece needs are in its chunk and in the file.
func (c *piece) checkExtent() error {
	needed := c.chunk.Size
	if s := c.source; c.unfiltered() {
		if uint64(c.chunk.Size) < s.chunkBytes() {
			return input.Damaged(s.File, fmt.Errorf("the chunk is cut short, at %d of %d bytes", c.chunk.Size, s.chunkBytes()))
		}
		needed = int64(c.start() + (int(c.height)-1)*c.pitch() + c.rowBytes())
	}
	return c.source.checkEnd(c.chunk.Offset + needed)
}

// addVirtual adds what each mapping puts in an area, over the fill value unless one covers it all.
func (r *Reader) addVirtual(p *Plan, a *Array, want area, depth int) error {
	mappings := a.mappingsNear([2]uint64(want.origin[:2]))
	covered := false
	for i := range mappings {
		covered = covered || mappings[i].fills(want) == want.height*want.width
	}
	if !covered {
		p.pieces = append(p.pieces, piece{area: want, fill: a.Fill})
	}
	for i := range mappings {
		if mappings[i].fills(want) == 0 {
			continue
		}
		if err := r.addMapped(p, a, &mappings[i], want, depth); err != nil {
			return err
		}
	}
	return nil
}

// fills counts the pixels of an area that the mapping selects.
func (m *mapping) fills(want area) uint64 {
	v, o := &m.virtual, want.origin
	if !v[0].contains(o[0]) || !v[1].contains(o[1]) {
		return 0
	}
	return (v[rows].before(o[rows]+want.height) - v[rows].before(o[rows])) *
		(v[columns].before(o[columns]+want.width) - v[columns].before(o[columns]))
}

func (r *Reader) addMapped(p *Plan, a *Array, m *mapping, want area, depth int) error {
	s := r.source(sourceKey{ref: m.ref})
	if s.err != nil {
		return s.err
	}
	to, from := &m.virtual, m.source
	if m.whole {
		for i, dim := range s.dims {
			from[i] = span{Stride: 1, Count: 1, Block: max(dim, 1)}
		}
	}
	if to[rows].size() != from[rows].size() || to[columns].size() != from[columns].size() ||
		from[rows].last() >= s.dims[rows] || from[columns].last() >= s.dims[columns] {
		return s.unfit("its shape, %s, does not fit the images of %d × %d pixels that %v maps from it",
			s.Shape(), to[columns].size(), to[rows].size(), a)
	}
	rank := to[0].before(want.origin[0])*to[1].size() + to[1].before(want.origin[1])
	outer, inner := from[0].at(rank/from[1].size()), from[1].at(rank%from[1].size())
	if rank/from[1].size() >= from[0].size() || outer >= s.dims[0] || inner >= s.dims[1] {
		return s.missing(fmt.Sprintf("%s ends after %d frames", s.Path, s.Planes()))
	}
	top, left := want.origin[rows], want.origin[columns]
	for down := range runs(to[rows], from[rows], top, top+want.height) {
		for across := range runs(to[columns], from[columns], left, left+want.width) {
			part := area{
				origin: point{outer, inner, down.source, across.source}, height: down.length, width: across.length,
				x: want.x + across.virtual - left, y: want.y + down.virtual - top,
			}
			if err := p.step(a); err != nil {
				return err
			}
			if err := r.add(p, s, part, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// Release lets go of the plan's files and chunks.
func (p *Plan) Release() {
	for _, c := range p.pieces {
		if c.shared != nil {
			c.shared.release()
		}
		if c.source != nil {
			c.source.release()
		}
	}
	p.pieces = nil
}
