package messages

import (
	"context"
	"errors"
	"image"
)

// Errors that give a frame its status. A source or module wraps them with the cause.
var (
	ErrMissing = errors.New("missing")
	ErrDamaged = errors.New("damaged")
)

// A Batch announces the input of one run: one frame or photo, or several small frames of one format.
type Batch struct {
	// Name and Sequence identify the content: an editor reuses what it computed from the same pair.
	// The same name with a new sequence number replaces the old content.
	Name     string
	Sequence int64

	// First is the number of the first frame. The others follow on.
	First int

	// Image describes the input buffer. Fill may complete what Image.Meta points to.
	Image Image

	// Err, if set, is the fate of every frame: nothing is allocated, filled or computed. A source
	// that has the frames all the same may give a Fill, for a sink that keeps them.
	Err error

	// Data is the caller's own memory, to be used as the input buffer. If it is nil, Baton leases
	// a pinned buffer.
	Data []byte

	// OnDevice is the caller's own memory on a GPU, to be used as the input buffer in place of Data.
	// Its content is ready, so Fill is nil. If that GPU is lost, so are the batch's frames.
	OnDevice *DeviceBuffer

	// Fill writes the input buffer, and may be nil if Data is ready. Several batches are filled at
	// once. It returns nil, or for each frame nil or an error that wraps ErrMissing or ErrDamaged.
	// Until Done it may be called again, to write the same content.
	Fill func(buffer []byte) []error

	// FillContext, if set, stands for Fill. Its context ends when the batch's stream is aborted, which
	// waits for it to return.
	FillContext func(ctx context.Context, buffer []byte) []error

	// FillRegion, if set beside a Fill, writes one rectangle of a single picture, in rows with no padding.
	// A stream may then take the picture in tiles, so it need not fit in memory. Several are filled at once.
	FillRegion func(ctx context.Context, region image.Rectangle, buffer []byte) error

	// FillsShare says that the Fill mostly waits for work that it shares with other fills. From such a batch on,
	// a stream with the default window has twice as many under way.
	FillsShare bool

	// Done, if set, is called once, when Baton has finished with the batch and with its memory.
	Done func()

	// Resident keeps the input cached, on devices too, for later batches of this name and sequence.
	// Their Fill is then not called. It does nothing without a Name.
	Resident bool

	// Others holds the same frames of the graph's further sources, by name. This batch's Done stands for theirs.
	Others map[string]*Batch

	// Tile is set by Baton, in each of the batches that it makes of a picture with a FillRegion.
	Tile Tile

	// Parts is set by Baton, to the source's batches that it has joined for a module that reduces frames.
	Parts []*Batch
}

// A Tile is one cell of a grid, which is laid over each picture of a graph whatever its size.
// The zero Tile stands for no grid.
type Tile struct{ Column, Row, Columns, Rows int }

// Of returns the tile's share of a picture.
func (t Tile) Of(picture Image) image.Rectangle {
	return image.Rect(picture.Width*t.Column/t.Columns, picture.Height*t.Row/t.Rows,
		picture.Width*(t.Column+1)/t.Columns, picture.Height*(t.Row+1)/t.Rows)
}

// Filler returns the batch's FillContext, or else its Fill in that form, or else nil.
func (b *Batch) Filler() func(ctx context.Context, buffer []byte) []error {
	if fill := b.Fill; b.FillContext == nil && fill != nil {
		return func(_ context.Context, buffer []byte) []error { return fill(buffer) }
	}
	return b.FillContext
}

// A Shaper is a Meta that lets plans be reused from batch to batch, as a nil Meta does.
type Shaper interface {
	// Shape returns a comparable value that stands for all that a reusable plan may take from the Meta.
	// It may be called from several goroutines at once.
	Shape() any
}

// An Indexer is the Meta of packed batches whose frames are found by an index, which differs from one to the next.
type Indexer interface {
	// Locate returns the index as kernels read it, and a comparable outline that stands for its length
	// and for all else that a reusable plan may take from it and from the Meta.
	Locate() (index []byte, outline any)
}

// A Marker is a Meta whose int32 pictures have the least int32 where a pixel is bad, and the greatest
// where it is saturated.
type Marker interface{ MarksPixels() }

// A Member is the Meta of batches that belong to series. A series ends where the name changes.
type Member interface {
	// SeriesName names the series, and the channel of it, if several take turns. ok is false if it is unknown.
	SeriesName() (series, channel string, ok bool)
}

// A Joiner is the Meta of batches that can be gathered into one, for a module that reduces frames.
// Packed batches need it; others are laid frame after frame, and keep the first one's Meta.
type Joiner interface {
	// Continues reports whether a batch with the other Meta belongs to the same sequence of frames.
	Continues(other any) bool

	// Join returns the Meta of parts that lie at the given offsets in one buffer, and the function
	// that completes it once they are filled.
	Join(parts []Image, offsets []int64) (meta any, complete func(), err error)
}

// A DeviceBuffer is memory on a GPU that starts at a multiple of 256 bytes, and is readable up to the
// next multiple beyond its content.
type DeviceBuffer struct {
	// Device is the name that the system knows the GPU by, such as "cuda:0".
	Device string

	// Handle is a CUDA device address or an OpenCL memory object, of that device's context.
	Handle uintptr
}
