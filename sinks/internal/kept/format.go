package kept

import (
	"cmp"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
)

// A Format is what the frames of one master share.
type Format struct {
	Series        *frame.Series
	Width, Height int
	Sample        messages.Sample
}

// A layout is what those of one data file share.
type layout struct {
	width, height int
	sample        messages.Sample
}

func (f Format) layout() layout { return layout{f.Width, f.Height, f.Sample} }

func (l layout) dims() []uint64 { return []uint64{uint64(l.height), uint64(l.width)} }

// framesPerFile is the same for each file of a master, as XDS's plug-ins need.
func (l layout) framesPerFile() int {
	if l.width*l.height < 1<<18 {
		return 10_000
	}
	return 1000
}

// errorMarker is what other programs read in place of a data file that is absent.
func (l layout) errorMarker() any {
	return map[messages.Sample]any{
		messages.Uint8: uint8(math.MaxUint8), messages.Uint16: uint16(math.MaxUint16), messages.Uint32: uint32(math.MaxUint32),
		messages.Int8: int8(math.MinInt8), messages.Int16: int16(math.MinInt16), messages.Int32: int32(math.MinInt32),
		messages.Float32: float32(math.NaN()),
	}[l.sample]
}

// admits reports whether one master can describe another frame too. Only a wavelength that each shot has
// of its own may differ.
func (f Format) admits(other Format) bool {
	a, b := f.Series, other.Series
	if f.layout() != other.layout() || a == b {
		return f.layout() == other.layout()
	}
	p, q := f.setup(), other.setup()
	g, h := a.Geometry, b.Geometry
	if p.Beam.Nominal != 0 {
		q.Beam.Wavelength, h.Wavelength = p.Beam.Wavelength, g.Wavelength
	}
	return a.Mask.Equal(b.Mask) && a.Uncovered.Equal(b.Uncovered) && a.Limit == b.Limit && a.StrictLimit == b.StrictLimit && a.MaskNegative == b.MaskNegative && a.Underload == b.Underload &&
		a.Dummy == b.Dummy && (g == h || p.Panels != nil) && p.Beam == q.Beam && p.Sensor == q.Sensor && slices.Equal(p.Panels, q.Panels) && slices.Equal(p.Goniometer, q.Goniometer)
}

// setup joins what the series' Setup and its plain Geometry say. It has no panels if they are unknown.
func (f Format) setup() geometry.Setup {
	setup, g := *cmp.Or(f.Series.Setup, &geometry.Setup{}), f.Series.Geometry
	setup.Beam.Wavelength = cmp.Or(g.Wavelength, setup.Beam.Wavelength)
	if len(setup.Panels) > 0 {
		return setup
	}
	if setup.Panels = nil; min(g.Distance, g.PixelX, g.PixelY) > 0 && g.BeamX != 0 && g.BeamY != 0 {
		facing := geometry.Panel{
			Foot: geometry.Vector{Z: g.Distance}, FootX: g.BeamX, FootY: g.BeamY, StepX: geometry.Vector{X: g.PixelX}, StepY: geometry.Vector{Y: g.PixelY},
		}
		setup.Panels = facing.Setup(f.Width, f.Height).Panels
	}
	return setup
}

// mask returns all that the series masks, or nil. A mask of another shape made the frames fail, and is of no use.
func (f Format) mask() (all *frame.Mask) {
	for _, mask := range []*frame.Mask{f.Series.Mask, f.Series.Uncovered} {
		if mask == nil {
			continue
		}
		if width, height := mask.Size(); width == f.Width && height == f.Height {
			all = all.Union(mask)
		}
	}
	return all
}
