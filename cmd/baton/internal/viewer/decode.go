package viewer

import (
	"context"
	"fmt"
	"image"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// So many decoded frames are remembered, but only the last if they would have more pixels; and so many answers.
const pictures, picturePixels, answers = 3, 64 << 20, 8

// A decoder works for one viewer at a time, so that the others find the answer ready and the frames keep their cores.
type decoder struct {
	working chan struct{}
	took    atomic.Int64 // nanoseconds, for the last picture

	// Each is oldest first.
	pictures  []*picture
	described []Frame
	windows   []window
	cakes     []cake
	closed    bool
}

type picture struct {
	Ref
	Image
	setup *geometry.Setup
}

type window struct {
	Ref
	bounds image.Rectangle
	bin    int
	Image
}

func (d *decoder) close() {
	d.working <- struct{}{}
	d.closed, d.pictures, d.cakes = true, nil, nil
	<-d.working
}

// with waits for its turn to work on a frame.
func (s *Store) with(ctx context.Context, ref Ref, work func(*Held) error) error {
	select {
	case s.decoder.working <- struct{}{}:
		defer func() { <-s.decoder.working }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.decoder.closed {
		return ErrForgotten
	}
	h, err := s.find(ref)
	if err != nil {
		return err
	}
	defer h.Release()
	return work(h)
}

func remember[T any](list []T, value T) []T {
	return append(slices.Delete(list, 0, max(len(list)+1-answers, 0)), value)
}

// Frame returns all of a frame but its pixels.
func (s *Store) Frame(ctx context.Context, ref Ref) (found Frame, err error) {
	err = s.with(ctx, ref, func(h *Held) (err error) {
		d := &s.decoder
		if at := slices.IndexFunc(d.described, func(f Frame) bool { return f.Ref == h.Ref }); at >= 0 {
			found = d.described[at]
		} else if found, err = h.describe(ctx); err == nil {
			d.described = remember(d.described, found)
		}
		return err
	})
	return found, err
}

func (h *Held) describe(ctx context.Context) (found Frame, err error) {
	use := func(result *baton.Result) error {
		own := *result
		own.Settings = baton.Settings{Version: h.Analysis.Version, Graph: h.Analysis.Graph}
		found = Describe(&own, h.setupOf(result))
		h.store.rememberCake(h.Ref, result)
		return nil
	}
	switch result := h.result.Load(); {
	case h.Status != "":
		found = Describe(&baton.Result{Err: ErrForgotten}, nil)
		if found.Status, found.Cause = h.Status, h.Cause; h.Analysis != nil {
			found.Settings = h.Analysis.Version
		}
	case result != nil:
		err = use(result)
	case h.Analysis == nil:
		err = ErrForgotten
	default:
		err = h.run(ctx, h.Analysis.Graph, use)
	}
	found.Ref = h.Ref
	return found, err
}

func (h *Held) setupOf(result *baton.Result) *geometry.Setup {
	meta, ok := result.Input.Meta.(*frame.Meta)
	if !ok || meta.Series == nil {
		return nil
	}
	setup, _ := h.Analysis.Geometry.Place(meta.Series, result.Input.Width, result.Input.Height) // a frame can be shown without
	return setup
}

// Window returns the part of a frame within some bounds, as [Bin] does. The pixels must not be changed.
func (s *Store) Window(ctx context.Context, ref Ref, bounds image.Rectangle, bin int) (part Image, err error) {
	err = s.with(ctx, ref, func(h *Held) error {
		d := &s.decoder
		if at := slices.IndexFunc(d.windows, func(w window) bool { return w.Ref == h.Ref && w.bounds == bounds && w.bin == bin }); at >= 0 {
			part = d.windows[at].Image
			return nil
		}
		p, err := d.picture(ctx, h)
		if err != nil {
			return err
		}
		within := bounds.Intersect(image.Rectangle{Max: p.Size})
		if within.Empty() {
			return p.outside()
		}
		const screen = 4 << 20 // pixels
		if part = p.Bin(within, bin); len(part.Pixels) <= screen {
			d.windows = remember(d.windows, window{h.Ref, bounds, bin, part})
		}
		return nil
	})
	return part, err
}

// Pixel returns one of a frame.
func (s *Store) Pixel(ctx context.Context, ref Ref, at image.Point) (pixel Pixel, err error) {
	err = s.with(ctx, ref, func(h *Held) error {
		p, err := s.decoder.picture(ctx, h)
		if err != nil {
			return err
		} else if !at.In(image.Rectangle{Max: p.Size}) {
			return p.outside()
		}
		pixel = PixelAt(p.Image, at, p.setup)
		return nil
	})
	return pixel, err
}

func (p *picture) outside() error {
	return fmt.Errorf("%w, which has %d rows of %d", ErrOutside, p.Size.Y, p.Size.X)
}

func (d *decoder) picture(ctx context.Context, h *Held) (*picture, error) {
	if at := slices.IndexFunc(d.pictures, func(p *picture) bool { return p.Ref == h.Ref }); at >= 0 {
		p := d.pictures[at]
		d.pictures = append(slices.Delete(d.pictures, at, at+1), p)
		return p, nil
	}
	start, p := time.Now(), &picture{Ref: h.Ref}
	err := h.decode(ctx, func(result *baton.Result, lent Image) error {
		// Fresh memory would cost more than the decoding, so that of the oldest is used again.
		for len(d.pictures) >= pictures || len(d.pictures) > 0 && (len(d.pictures)+1)*len(lent.Pixels) > picturePixels {
			p.Pixels, d.pictures = d.pictures[0].Pixels, slices.Delete(d.pictures, 0, 1)
		}
		p.Image, p.setup = Image{append(p.Pixels[:0], lent.Pixels...), lent.Size, lent.Float}, h.setupOf(result)
		d.pictures = append(d.pictures, p)
		d.took.Store(int64(time.Since(start)))
		return nil
	})
	return p, err
}

// Pixels lends the frame's preprocessed pixels to use.
func (h *Held) Pixels(ctx context.Context, use func(Image) error) error {
	return h.decode(ctx, func(_ *baton.Result, lent Image) error { return use(lent) })
}

func (h *Held) decode(ctx context.Context, use func(*baton.Result, Image) error) error {
	if h.Status != "" {
		return h.lost()
	} else if h.Analysis == nil {
		return ErrForgotten
	}
	preprocess := h.Analysis.Preprocess
	preprocess.StatsOnly = false
	return h.run(ctx, []modules.Module{preprocess}, func(result *baton.Result) error {
		if result.Err != nil {
			return fmt.Errorf("the frame cannot be read again: %w", result.Err)
		}
		size := image.Pt(result.Input.Width, result.Input.Height)
		if result.Output.Image.Sample == messages.Float32 {
			return use(result, FloatImage(kernels.View[float32](result.Output.Bytes), size))
		}
		return use(result, Image{Pixels: kernels.View[int32](result.Output.Bytes), Size: size})
	}, baton.WithOutput())
}

func (h *Held) lost() error {
	return fmt.Errorf("%w to show, since it is %s: %s", ErrNoFrame, h.Status, h.Cause)
}

// run passes the frame through a pipeline of its own.
func (h *Held) run(ctx context.Context, graph []modules.Module, use func(*baton.Result) error, options ...baton.StreamOption) error {
	source, closeSource, err := h.open()
	if err != nil {
		return err
	}
	defer closeSource()
	pipeline, err := h.store.options.System.Pipeline(graph...)
	if err != nil {
		return err
	}
	defer pipeline.Close()
	for result, err := range pipeline.Stream(ctx, source, options...) {
		if err != nil {
			return err
		}
		meta, _ := result.Input.Meta.(*frame.Meta)
		if _, channel, known := meta.SeriesName(); result.Frame == h.Frame && (channel == h.Channel || !known) {
			return use(result)
		}
	}
	return ErrForgotten
}

func (h *Held) open() (source formats.Source, close func(), err error) {
	if files := h.store.options.Files; files != nil {
		again, err := files.Range(h.Frame, h.Frame+h.Frames)
		return again, func() { _ = again.Close() }, err // it was only read
	}
	var batches []*messages.Batch
	for _, batch := range h.batches {
		again := *batch
		again.Name, again.Done = "", nil
		batches = append(batches, &again)
	}
	return formats.Batches(batches...), func() {}, nil
}
