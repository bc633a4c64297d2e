// Package series opens any list of detector files as one source: HDF5 data sets, and CBF, TIFF,
// EDF and SMV files, which it takes in natural order.
// Users need it to read frames from files.
package series

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
)

// DefaultFollow is a timeout for [Options.Follow] that outlasts the pause between data files.
const DefaultFollow = time.Minute

// Options say what to read. The zero value reads every frame, as the files describe it.
type Options struct {
	// First and End select the frames from First up to, but without, End. An End of 0 is the last.
	// Frames are numbered from 0 through all inputs.
	First, End int

	// Mask replaces the files' masks. MaskFrom says where it came from.
	Mask     *frame.Mask
	MaskFrom string

	// Storage is that of a geometry which replaces the files'. It counts for HDF5 files.
	Storage geometry.Storage

	// Monitors, if set, lists the readings that each frame's [frame.Shot] should have: data sets of HDF5 files, or
	// header keys of the others. An input that lacks one from the start is refused. It is a pointer so that
	// Options can be compared.
	Monitors *[]string

	// DecodeOnDevice leaves CBF frames as [preprocess.ByteOffsets], which detector.Preprocess decodes on its
	// device. That is much faster. Without it, a batch's Fill gives plain pixels.
	DecodeOnDevice bool

	// Follow is how long to wait for a frame that is not there yet, in the last input.
	Follow time.Duration

	// Root, if set, is the folder that every file must lie under, once symbolic links and those
	// inside HDF5 files are followed. An input outside it is refused, and a data file outside it
	// gives missing frames; both errors wrap fs.ErrPermission. Relative names still start from the
	// current folder.
	Root string
}

// A part is an HDF5 data set or a run of image files.
type part interface {
	// total counts the frames that are known of, and channels the results that each gives.
	total() int
	channels() int

	// open returns the frames from first up to end, or to the last if end is 0.
	open(first, end int) (formats.Source, func(), error)
}

// A Source is a formats.Source of the frames of several files. Next and Close belong to one
// goroutine; the other methods to any.
type Source struct {
	*inputs
	first, end int

	// The part that is being read, and the number of its first frame.
	index, offset int
	current       formats.Source
	closeCurrent  func()
}

// inputs is what Open learns. It never changes, so ranges share it.
type inputs struct {
	options  Options
	parts    []part
	names    []string
	datasets []*nxmx.Dataset
	warnings []string
}

// Open opens inputs: files, folders, and patterns with * and ? or a # for each digit. An HDF5 file
// may be given as FILE:/path. Among several files, one that cannot be read counts as a lost frame.
// A stack that several files of a folder or pattern lead to is read once.
// The context stops the wait for the first frame under Options.Follow.
func Open(ctx context.Context, names []string, options Options) (*Source, error) {
	in := &inputs{options: options}
	if err := in.expand(ctx, names); err != nil {
		return nil, err
	}
	if err := in.openParts(ctx, names); err != nil {
		return nil, err
	}
	return in.open(options.First, options.End)
}

func (in *inputs) open(first, end int) (*Source, error) {
	if first < 0 || end < 0 || end != 0 && end <= first {
		return nil, fmt.Errorf("the range of frames %d:%d is empty", first, end)
	}
	if total := in.Total(); total == 0 && in.options.Follow == 0 {
		return nil, fmt.Errorf("%s holds no frames", in.Title())
	} else if first >= total && in.options.Follow == 0 {
		return nil, fmt.Errorf("%s has %d frames, counted from 0, so none from %d on", in.Title(), total, first)
	}
	return &Source{inputs: in, first: first, end: end}, nil
}

// Range returns another source, of the frames from first up to end of all inputs. It reads no file,
// and is used and closed on its own, even after s is closed.
func (s *Source) Range(first, end int) (*Source, error) {
	return s.open(first, end)
}

// Total returns the number of frames in all inputs, missing ones included, as known at Open.
func (in *inputs) Total() (total int) {
	for _, p := range in.parts {
		total += p.total()
	}
	return total
}

// Frames returns the number of results in the range, as known at Open: one for each frame and channel.
func (s *Source) Frames() (results int) {
	offset := 0
	for _, p := range s.parts {
		end := offset + p.total()
		if s.end != 0 {
			end = min(end, s.end)
		}
		results += max(end-max(offset, s.first), 0) * p.channels()
		offset += p.total()
	}
	return results
}

// Names lists the input files, in the order in which they are read.
func (in *inputs) Names() []string { return slices.Clone(in.names) }

// Title names the inputs in a few words.
func (in *inputs) Title() string {
	if len(in.names) == 1 {
		return in.names[0]
	}
	return fmt.Sprintf("%s and %d more", in.names[0], len(in.names)-1)
}

// HasChannels reports whether any frame comes once for each of several channels.
func (in *inputs) HasChannels() bool {
	return slices.ContainsFunc(in.parts, func(p part) bool { return p.channels() > 1 })
}

// Files lists the inputs and the files that they refer to, none of which an output may replace.
func (in *inputs) Files() []string {
	files := in.Names()
	for _, dataset := range in.datasets {
		files = append(files, dataset.Files()...)
	}
	return files
}

// Warnings says what Open left out or could not use.
func (in *inputs) Warnings() []string { return slices.Clone(in.warnings) }

// Next implements formats.Source.
func (s *Source) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	for ; s.index < len(s.parts) && (s.end == 0 || s.offset < s.end); s.advance() {
		p, first := s.parts[s.index], max(s.first-s.offset, 0)
		if first >= p.total() && (s.options.Follow == 0 || s.index < len(s.parts)-1) {
			continue
		}
		if s.current == nil {
			var err error
			if s.current, s.closeCurrent, err = p.open(first, max(s.end-s.offset, 0)); err != nil {
				return nil, err
			}
		}
		batch, err := s.current.Next(ctx, pixels)
		if errors.Is(err, io.EOF) {
			continue
		}
		if err == nil {
			batch.First += s.offset
		}
		return batch, err
	}
	return nil, io.EOF
}

func (s *Source) advance() {
	if s.current != nil {
		s.closeCurrent()
	}
	s.current, s.offset, s.index = nil, s.offset+s.parts[s.index].total(), s.index+1
}

// Close closes each file once the batches that need it are done.
func (s *Source) Close() error {
	for s.index < len(s.parts) {
		s.advance()
	}
	return nil
}
