package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// An Exposure is a picture of a calibrant, with its rough geometry.
type Exposure struct {
	Picture
	Rough poni.Calibration

	// Lost is how many frames could not be read, and are left out.
	Lost int

	setup *geometry.Setup
}

// Read adds up the preprocessed frames of a job. A pixel that is bad or saturated in any is masked.
// The error wraps [detector.ErrNoGeometry] if a part of the rough geometry is unknown.
func Read(ctx context.Context, system *baton.System, job frames.Job) (*Exposure, error) {
	e := &Exposure{}
	var lost error
	job.Pixels = true
	for record, err := range frames.Produce(ctx, system, job) {
		switch {
		case err != nil:
			return nil, err
		case record.Err == nil:
			if err := e.add(record, job.Geometry); err != nil {
				return nil, fmt.Errorf("%s: %w", record.Origin.File, err)
			}
		case errors.Is(record.Err, baton.ErrDamaged) || errors.Is(record.Err, baton.ErrMissing):
			e.Lost, lost = e.Lost+1, cmp.Or(lost, fmt.Errorf("frame %d: %w", record.Frame, record.Err))
		default:
			return nil, fmt.Errorf("frame %d: %w", record.Frame, record.Err)
		}
	}
	if e.Frames == 0 {
		return nil, cmp.Or(lost, errors.New("the input has no frames"))
	} else if lost != nil {
		job.Notify(fmt.Sprintf("%s left out, the first being %v", spell.Count(e.Lost, "frame"), lost))
	}
	for i := range e.Values {
		if !image.Pt(i%e.Width, i/e.Width).In(e.setup.Panels[0].Bounds()) {
			e.Values[i] = masked
		}
	}
	return e, nil
}

func (e *Exposure) add(record *frames.Record, overrides detector.Geometry) (err error) {
	in := record.Output.Image
	setup, err := overrides.SetupOf(record.Input)
	switch {
	case err != nil:
		return err
	case e.Frames == 0:
		e.Width, e.Height, e.Values, e.setup = in.Width, in.Height, make([]float32, in.Width*in.Height), setup
		if e.Rough, err = calibrationOf(setup, overrides.Poni, in.Width, in.Height); err != nil {
			return err
		}
	case in.Width != e.Width || in.Height != e.Height:
		return fmt.Errorf("frame %d has %d rows and %d columns, and the first has %d rows and %d columns", record.Frame, in.Height, in.Width, e.Height, e.Width)
	case !sameGeometry(setup, e.setup):
		return fmt.Errorf("frame %d has another geometry than the first, and cannot be added to it: choose some with --frames", record.Frame)
	}
	if e.Frames++; in.Sample == messages.Float32 {
		for i, value := range kernels.View[float32](record.Output.Bytes)[:len(e.Values)] {
			e.Values[i] = finiteOrMasked(e.Values[i] + value)
		}
		return nil
	}
	for i, value := range kernels.View[int32](record.Output.Bytes)[:len(e.Values)] {
		if e.Values[i] += float32(value); value == detector.BadPixel || value == detector.SaturatedPixel {
			e.Values[i] = masked
		}
	}
	return nil
}

func finiteOrMasked(value float32) float32 {
	if math.IsInf(float64(value), 0) {
		return masked
	}
	return value
}

// sameGeometry allows for the jitter of a motor's encoder, and of a free-electron laser's wavelength.
func sameGeometry(a, b *geometry.Setup) bool {
	one, other := a.Panels[0], b.Panels[0]
	return one.Origin.Plus(-1, other.Origin).Length() < one.Fast.Length()/4 && math.Abs(a.Beam.Wavelength/b.Beam.Wavelength-1) < 0.005
}

// Correct subtracts a dark for each frame, and divides by a flat. Either may be nil.
func (p *Picture) Correct(dark, flat *pixelmap.Map) error {
	for i, given := range []*pixelmap.Map{dark, flat} {
		if given == nil {
			continue
		}
		if width, height := given.Size(); width != p.Width || height != p.Height {
			return fmt.Errorf("the %s %s has %d rows and %d columns, and the frames have %d rows and %d columns",
				[]string{"dark", "flat"}[i], given.Name(), height, width, p.Height, p.Width)
		}
		for j, value := range kernels.View[float32](given.Table().Bytes())[:len(p.Values)] {
			switch value = finiteOrMasked(value); {
			case i == 0:
				p.Values[j] -= float32(p.Frames) * value
			case value > 0:
				p.Values[j] = finiteOrMasked(p.Values[j] / value)
			default:
				p.Values[j] = masked
			}
		}
	}
	return nil
}
