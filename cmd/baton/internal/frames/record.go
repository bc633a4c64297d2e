// Package frames is the frames command, in two halves that meet in a [Record]: [Produce] passes a
// source through a graph, and [Consume] makes lines, files, a report and a summary of the records.
package frames

import (
	"image"
	"strings"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// A Record is a frame's result, with what the command knows besides. It serves until the next record.
type Record struct {
	*baton.Result
	Origin Origin

	Status sinks.Status
	Cause  string

	// Decoding is the frame's share of the time that a device spent on its batch's first step, and
	// Reading of the time that its source took.
	Decoding, Reading time.Duration

	// Fallbacks says why steps ran on the CPU.
	Fallbacks []string

	// Arrived is zero unless the frame came from a live stream.
	Arrived time.Time

	treatment *treatment

	// [Consume] sets these: the id of its series, any name that its files have, and whether it is its best so far.
	SeriesID int
	Named    string
	Best     bool
}

// reset makes the record that of a result, with nothing else known yet.
func (r *Record) reset(result *baton.Result) *Record {
	*r = Record{Result: result}
	r.Status, r.Cause = sinks.StatusOf(result.Err)
	return r
}

func (r *Record) frames() int { return max(r.Reduced, 1) }

// sharedCause leaves out the frame that it names, since those of an absent file spoil many sums for one cause.
func (r *Record) sharedCause() string {
	cause, _, _ := strings.Cut(r.Cause, " (frame ")
	return cause
}

func (r *Record) arrival() viewer.Arrival {
	place := viewer.Place{Ref: viewer.Ref{Series: r.SeriesID, Frame: r.Frame}, Channel: r.Origin.Channel, Frames: r.frames(), Analysis: &r.treatment.Analysis}
	if r.Status != sinks.OK {
		place.Status, place.Cause = string(r.Status), r.Cause
	}
	return viewer.Arrival{Place: place, Result: r.Result, Hit: isHit(r), Best: r.Best}
}

// An Origin says where a frame came from and how it was treated.
type Origin struct {
	// Series is a stream's number for it. It is empty for a file.
	Series, Channel, File string

	Size   image.Point
	Sample messages.Sample

	// These are the series' own, before any override.
	Geometry frame.Geometry
	Setup    *geometry.Setup
	Unplaced string

	// MaskFrom is empty if there is no mask. Limit is the least saturated value.
	MaskFrom, LimitFrom string
	Limit               int64

	// Floored says that pixels below some value are masked.
	Floored bool

	// Overrides are the settings' own geometry.
	Overrides detector.Geometry
}

// place returns the frame's setup with the overrides applied, or nil if it is unknown.
func (o *Origin) place() *geometry.Setup {
	setup, _ := o.Overrides.Place(&frame.Series{Geometry: o.Geometry, Setup: o.Setup}, o.Size.X, o.Size.Y)
	return setup
}
