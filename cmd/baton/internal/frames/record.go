// Package frames is the frames command, in two halves that meet in a [Record]: [Produce] passes a
// source through a graph, and [Consume] makes lines, files, a report and a summary of the records.
package frames

import (
	"context"
	"image"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Status is the fate of a frame.
type Status string

// The statuses. Failed means that the fault was not the input's.
const (
	OK      Status = "ok"
	Damaged Status = "damaged"
	Missing Status = "missing"
	Failed  Status = "failed"
)

// A Record is all that is known of one frame. It is plain data, but for Pixels and Recall, which
// serve only until the next record.
type Record struct {
	Frame  int
	Origin Origin

	// Summed is 0, or how many frames from Frame on were added up to this one.
	Summed int

	// Shot may be nil. A sum's is its first frame's, with the exposure and turn of them all.
	Shot *frame.Shot

	// A frame that is not OK has a Cause, and nothing that follows here but Arrived and Fallbacks.
	Status Status
	Cause  string

	Device string
	Stats  *detector.Stats

	// CRC32 is in hexadecimal, or empty.
	CRC32   string
	Spots   *detector.SpotList
	Profile *Profile
	Regions detector.RegionSums

	// Decoding is the frame's share of the time that a device spent on its batch's first step, and
	// Reading of the time that its source took.
	Decoding, Reading time.Duration

	// Fallbacks says why steps ran on the CPU.
	Fallbacks []string

	// Arrived is zero unless the frame came from a live stream.
	Arrived time.Time

	// Pixels are the preprocessed ones, if the job asked for them.
	Pixels []int32

	// Recall, if set, keeps the frame's input, so that its pixels can be computed again.
	Recall func() Recalled
}

func (r *Record) frames() int { return max(r.Summed, 1) }

// A Profile is a radial profile.
type Profile = report.Profile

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
}

// place returns the frame's setup with overrides applied, or nil if it is unknown.
func (o *Origin) place(overrides detector.Geometry) *geometry.Setup {
	setup, _ := overrides.Place(&frame.Series{Geometry: o.Geometry, Setup: o.Setup}, o.Size.X, o.Size.Y)
	return setup
}

// A Recalled frame holds memory until Release.
type Recalled interface {
	// Pixels lends the frame's preprocessed pixels to use.
	Pixels(ctx context.Context, use func(pixels []int32) error) error
	Release()
}
