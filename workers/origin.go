package workers

import (
	"bytes"
	"fmt"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// An origin is a [frame.Meta] without its mask and index.
type origin struct {
	_                            struct{} `cbor:",toarray"`
	File, Series, Channel        string
	MaskFrom, MaskReplaces       string
	LimitFrom, Unplaced          string
	Limit, Underload             int64
	MaskNegative                 bool
	Dummy                        frame.Dummy
	Wavelength, Distance         float64
	PixelX, PixelY, BeamX, BeamY float64
	Setup                        []byte
	Shots                        []frame.Shot
	Place                        frame.Place
}

// lastSetup spares encoding or decoding a setup again for each frame that has it.
type lastSetup struct {
	setup   *geometry.Setup
	encoded []byte
}

func (p packer) originOf(r *baton.Result, m *frame.Meta) (_ *origin, err error) {
	s, g := m.Series, m.Series.Geometry
	if last := p.setups; s.Setup != last.setup {
		last.setup = s.Setup
		if last.encoded, err = encoding.Marshal(s.Setup); err != nil {
			return nil, err
		}
	}
	shots := m.Shots
	if r.Reduced == 0 && r.Index < len(shots) {
		shots = shots[r.Index:][:1]
	}
	return &origin{
		File: m.File, Series: s.Name, Channel: s.Channel, MaskFrom: s.MaskFrom, MaskReplaces: s.MaskReplaces,
		LimitFrom: s.LimitFrom, Unplaced: s.Unplaced, Limit: s.Limit, Underload: s.Underload, MaskNegative: s.MaskNegative, Dummy: s.Dummy,
		Wavelength: g.Wavelength, Distance: g.Distance, PixelX: g.PixelX, PixelY: g.PixelY, BeamX: g.BeamX, BeamY: g.BeamY,
		Setup: p.setups.encoded, Shots: shots, Place: m.Place.After(r.Index),
	}, nil
}

func (u unpacker) metaOf(o *origin) (*frame.Meta, error) {
	if last := u.setups; !bytes.Equal(o.Setup, last.encoded) {
		if *last = (lastSetup{encoded: o.Setup}); len(o.Setup) > 0 {
			if err := decoding.Unmarshal(o.Setup, &last.setup); err != nil {
				return nil, fmt.Errorf("a worker's geometry cannot be read: %w", err)
			}
		}
	}
	o.Place.File = u.paths.local(o.Place.File)
	return &frame.Meta{File: u.paths.local(o.File), Place: o.Place, Shots: o.Shots, Series: &frame.Series{
		Name: u.paths.local(o.Series), Channel: o.Channel, MaskFrom: o.MaskFrom, MaskReplaces: o.MaskReplaces,
		LimitFrom: o.LimitFrom, Unplaced: u.paths.local(o.Unplaced), Limit: o.Limit, Underload: o.Underload, MaskNegative: o.MaskNegative, Dummy: o.Dummy,
		Geometry: frame.Geometry{Wavelength: o.Wavelength, Distance: o.Distance, PixelX: o.PixelX, PixelY: o.PixelY, BeamX: o.BeamX, BeamY: o.BeamY},
		Setup:    u.setups.setup,
	}}, nil
}
