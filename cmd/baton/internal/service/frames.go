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

type cakeQuery struct {
	FramePath
	Errors bool `query:"errors" doc:"Give the standard errors, in place of the intensities."`
}

type window struct {
	ContentType string `header:"Content-Type"`
	Width       int    `header:"Baton-Width" doc:"Values in a row."`
	Height      int    `header:"Baton-Height"`
	Type        string `header:"Baton-Type" enum:"int32,float32"`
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
	sending := semaphore.NewWeighted(maxPixelBytes)
	op := s.getValues("/frames/{frame}/pixels", "A window of a preprocessed frame")
	op.Description = "Little-endian, row by row. As int32, -2³¹ is masked or in error, and 2³¹ - 1 saturated. Frames of floats come as float32, with NaN and infinity for those."
	huma.Register(s.api, op, func(ctx context.Context, q *windowQuery) (*window, error) {
		part, err := s.Frames.Window(ctx, q.ref(), image.Rect(q.X, q.Y, q.X+q.Width, q.Y+q.Height), q.Bin)
		if err != nil {
			return nil, frameError(err)
		}
		return sendValues(sending, part.Size, part.Float, part.Bytes)
	})
	op = s.getValues("/frames/{frame}/cake", "A frame's cake")
	op.Description = "Little-endian float32, with a row of the profile's bins for each sector. An empty cell is NaN, and so is an error that was not asked for."
	huma.Register(s.api, op, func(ctx context.Context, q *cakeQuery) (*window, error) {
		profile, err := s.Frames.Cake(ctx, q.ref())
		if err != nil {
			return nil, frameError(err)
		}
		return sendValues(sending, image.Pt(profile.Len(), profile.Sectors()), true, func() []byte { return kernels.AsBytes(viewer.Cells(profile, q.Errors)) })
	})
}

const binary = "application/octet-stream"

func (s *Server) getValues(path, title string) huma.Operation {
	op := s.getLarge(path, title)
	op.Responses = content(binary, &huma.Schema{Type: huma.TypeString, Format: "binary"})
	return op
}

// sendValues answers with rows of four-byte numbers, unless too many wait for their clients.
func sendValues(sending *semaphore.Weighted, size image.Point, float bool, values func() []byte) (*window, error) {
	bytes := min(4*int64(size.X)*int64(size.Y), maxPixelBytes)
	if !sending.TryAcquire(bytes) {
		return nil, refusal(http.StatusTooManyRequests, "%d MiB of pixels wait for their clients, which is the limit", maxPixelBytes>>20)
	}
	answer := &window{binary, size.X, size.Y, "int32", func(ctx huma.Context) {
		defer sending.Release(bytes)
		_, _ = ctx.BodyWriter().Write(values()) // a client that has gone is no fault
	}}
	if float {
		answer.Type = "float32"
	}
	return answer, nil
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
