package stream

import (
	"bytes"
	"fmt"
	"image"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// The keys that a Sender adds to Stream V2, for what a file knows and the protocol has no field for.
const (
	keyNegative = "negative_is_masked" // of a start
	keySeries   = "baton_series"       // a description: of a start, and of an image that differs from it
	keyMask     = "baton_mask"         // an array or null: of an image whose mask is not the start's
	keyShot     = "baton_shot"         // a frame.Shot or null: of an image
)

// A description is a frame.Series without its own name, its channel and its mask. Its fields' names are sent.
type description struct {
	Size             image.Point
	Limit, Underload int64
	StrictLimit      bool
	MaskNegative     bool
	Names            frame.Names
	Geometry         frame.Geometry
	Setup            *geometry.Setup
	Unplaced         string
	Dummy            frame.Dummy `cbor:",omitzero"`

	// SamePanels says that Setup leaves out the panels, which are those of the start message.
	SamePanels bool
}

func descriptionOf(s *frame.Series, size image.Point) description {
	return description{
		Size: size, Limit: s.Limit, Underload: s.Underload, MaskNegative: s.MaskNegative,
		Geometry: s.Geometry, Setup: s.Setup, Unplaced: s.Unplaced, StrictLimit: s.StrictLimit, Names: s.Names, Dummy: s.Dummy,
	}
}

func (d *description) applyTo(s *frame.Series) {
	s.Limit, s.Underload, s.MaskNegative = d.Limit, d.Underload, d.MaskNegative
	s.Geometry, s.Setup, s.Unplaced = d.Geometry, d.Setup, d.Unplaced
	s.StrictLimit, s.Names, s.Dummy = d.StrictLimit && d.Limit > 0, d.Names, d.Dummy
}

func (d *description) panels() []geometry.FlatPanel {
	if d.Setup == nil {
		return nil
	}
	return d.Setup.Panels
}

// checked leaves out what cannot be true.
func (d description) checked() description {
	if len(d.panels()) > 0 {
		if err := d.Setup.Check(d.Size.X, d.Size.Y); err != nil {
			d.Setup.Panels, d.Unplaced = nil, "the stream's geometry is impossible: "+err.Error()
		}
	}
	g := d.Geometry
	d.Geometry = frame.Geometry{
		Wavelength: length(g.Wavelength), Distance: length(g.Distance), PixelX: length(g.PixelX), PixelY: length(g.PixelY),
		BeamX: finite(g.BeamX), BeamY: finite(g.BeamY),
	}
	if d.Unplaced != "" {
		d.Geometry.Distance = 0
	}
	d.Limit = max(d.Limit, 0)
	if d.Dummy.Value != finite(d.Dummy.Value) || d.Dummy.Tolerance != length(d.Dummy.Tolerance) {
		d.Dummy = frame.Dummy{}
	}
	return d
}

// A departure is how a frame differs from its start message. The next frame often differs alike.
type departure struct {
	sentSeries, sentMask item
	from, series         *frame.Series
	size                 image.Point
}

// depart returns the series and size of a frame whose message has a description or a mask of its own.
func (s *series) depart(from *frame.Series, a arrival) (departure, error) {
	last := s.departure
	sameMask := last.from == from && bytes.Equal(last.sentMask, a.ownMask)
	if sameMask && bytes.Equal(last.sentSeries, a.ownSeries) {
		return last, nil
	}
	own, size := *from, s.Size
	if a.ownSeries != nil {
		var d description
		if err := cbor.Unmarshal(a.ownSeries, &d); err != nil {
			return departure{}, fmt.Errorf("its %s cannot be read: %w", keySeries, err)
		}
		if d = d.checked(); d.SamePanels && d.Setup != nil && d.Size == s.Size {
			d.Setup.Panels = s.panels()
		}
		d.applyTo(&own)
		if size = d.Size; own.Limit != from.Limit {
			own.LimitFrom = "the image message"
		}
	}
	switch {
	case sameMask:
		own.Mask, own.MaskFrom = last.series.Mask, last.series.MaskFrom
	case a.ownMask != nil && a.ownMask.null():
		own.Mask, own.MaskFrom = nil, ""
	case a.ownMask != nil:
		flags := newPicture(arrayV2(a.ownMask))
		err := flags.fits(size)
		if err == nil {
			own.Mask, err = flags.mask()
		}
		if err != nil {
			return departure{}, fmt.Errorf("its %s cannot be read: %w", keyMask, err)
		}
		own.MaskFrom = "the image message"
		a.parcel.charge(own.Mask.Table().Size())
	}
	s.departure = departure{sentSeries: bytes.Clone(a.ownSeries), sentMask: bytes.Clone(a.ownMask), from: from, series: &own, size: size}
	return s.departure, nil
}
