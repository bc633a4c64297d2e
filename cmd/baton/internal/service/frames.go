package service

import (
	"context"
	"errors"
	"image"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/kernels"
)

// FramePath names a frame. Huma passes over a struct that is embedded and not exported.
type FramePath struct {
	Frame  int `path:"frame" minimum:"0"`
	Series int `query:"series" minimum:"1" doc:"The id of one. The default is the one that has the frame, of files, and the latest of a stream."`
}

func (p FramePath) ref() viewer.Ref { return viewer.Ref{Series: p.Series, Frame: p.Frame} }

type pixelQuery struct {
	FramePath
	X int `query:"x" minimum:"0" maximum:"268435456" required:"true" doc:"Its column, from 0."`
	Y int `query:"y" minimum:"0" maximum:"268435456" required:"true"`
}

type windowQuery struct {
	FramePath
	X      int `query:"x" minimum:"0" maximum:"268435456" doc:"The first column."`
	Y      int `query:"y" minimum:"0" maximum:"268435456"`
	Width  int `query:"width" minimum:"1" maximum:"268435456" default:"268435456" doc:"The window ends with the frame."`
	Height int `query:"height" minimum:"1" maximum:"268435456" default:"268435456"`
	Bin    int `query:"bin" minimum:"1" maximum:"65536" default:"1" doc:"Give the greatest of each square with so many pixels to a side."`
}

type window struct {
	ContentType string `header:"Content-Type"`
	Width       int    `header:"Baton-Width" doc:"Values in a row."`
	Height      int    `header:"Baton-Height"`
	Body        func(huma.Context)
}

func (s *Server) serveFrames() {
	handle(s, get("/frames", "The latest frames and hits"), func(context.Context, *struct{}) (viewer.Recent, error) { return s.Frames.Recent(), nil })
	handle(s, s.getLarge("/frames/{frame}", "A frame's spots, predictions, rings and profile"), func(ctx context.Context, p *FramePath) (viewer.Frame, error) {
		frame, err := s.Frames.Frame(ctx, p.ref())
		return frame, frameError(err)
	})
	handle(s, s.getLarge("/frames/{frame}/pixel", "The value and resolution of a pixel"), func(ctx context.Context, q *pixelQuery) (viewer.Pixel, error) {
		pixel, err := s.Frames.Pixel(ctx, q.ref(), image.Pt(q.X, q.Y))
		return pixel, frameError(err)
	})
	const binary = "application/octet-stream"
	sending := semaphore.NewWeighted(maxPixelBytes)
	op := s.getLarge("/frames/{frame}/pixels", "A window of a preprocessed frame")
	op.Description = "Little-endian int32, row by row. -2³¹ is masked or in error, and 2³¹ - 1 saturated."
	op.Responses = content(binary, &huma.Schema{Type: huma.TypeString, Format: "binary"})
	huma.Register(s.api, op, func(ctx context.Context, q *windowQuery) (*window, error) {
		pixels, size, err := s.Frames.Window(ctx, q.ref(), image.Rect(q.X, q.Y, q.X+q.Width, q.Y+q.Height), q.Bin)
		bytes := min(4*int64(len(pixels)), maxPixelBytes)
		if err != nil {
			return nil, frameError(err)
		} else if !sending.TryAcquire(bytes) {
			return nil, refusal(http.StatusTooManyRequests, "%d MiB of pixels wait for their clients, which is the limit", maxPixelBytes>>20)
		}
		return &window{binary, size.X, size.Y, func(ctx huma.Context) {
			defer sending.Release(bytes)
			_, _ = ctx.BodyWriter().Write(kernels.AsBytes(pixels)) // a client that has gone is no fault
		}}, nil
	})
}

func frameError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, viewer.ErrNoFrame):
		return refusal(http.StatusNotFound, "%v", err)
	case errors.Is(err, viewer.ErrOutside):
		return refusal(http.StatusUnprocessableEntity, "%v", err)
	}
	return refusal(http.StatusGone, "%v", err)
}
