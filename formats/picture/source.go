package picture

import (
	"context"
	"io"

	"github.com/pixelbaton/baton/messages"
)

// Meta says where a picture comes from.
type Meta struct {
	File string

	// Input is the file's position among the paths, and Page the picture's in the file. Both count from 0.
	Input, Page int
}

// Shape is the same for all, since no plan depends on where a picture comes from.
func (*Meta) Shape() any { return Meta{} }

// A Source gives one batch for each page of some files. It holds no file open, and so needs no Close.
type Source struct {
	paths  []string
	opened int
	file   *file
	given  int
}

// Open returns a source of PNG, JPEG, TIFF and .npy files, which are known by their content.
// A file or page that cannot be read gives a batch with an Err, and the source goes on.
func Open(paths ...string) *Source { return &Source{paths: paths} }

// Next reads the next page's header. Its batch can fill regions if the file is .npy, or TIFF with blocks of a bearable size.
func (s *Source) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	for ctx.Err() == nil {
		if s.file == nil {
			if s.opened == len(s.paths) {
				return nil, io.EOF
			}
			s.file = &file{path: s.paths[s.opened], input: s.opened}
			s.opened++
		}
		if page, err := s.file.next(); page != nil {
			s.given++
			return page.batch(s.given-1, err), nil
		}
		s.file = nil
	}
	return nil, ctx.Err()
}

func (p *page) batch(number int, err error) *messages.Batch {
	meta := p.image.Meta.(*Meta)
	// The pages of a file have one name, and must not be taken for each other.
	batch := &messages.Batch{Name: meta.File, Sequence: int64(meta.Page), First: number, Image: p.image, Err: err}
	if err != nil {
		return batch
	}
	batch.FillContext = func(ctx context.Context, buffer []byte) []error {
		if err := p.read(ctx, p.image.Region, buffer); err != nil {
			return []error{err}
		}
		return nil
	}
	if p.inParts {
		batch.FillRegion, batch.Done = p.read, p.release
	}
	return batch
}
