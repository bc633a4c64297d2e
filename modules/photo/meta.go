package photo

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels/colour"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Profile says which red, green and blue an RGB picture is made of. All are linear, with D65 white.
type Profile string

// The profiles.
const (
	SRGB    Profile = "srgb"
	Rec2020 Profile = "rec2020"
	P3      Profile = "p3" // Display P3
	Camera  Profile = "camera"
)

// Meta is the Meta of the pictures that these modules make. Give the zero Meta to a float32 picture
// of your own in linear sRGB.
type Meta struct {
	// Profile is that of an RGB picture, or the one that a Lab picture returns to.
	Profile Profile

	// Camera describes the raw file, if there was one.
	Camera *raw.Meta

	// balance is what [Levels] multiplied each colour by, and so the level of the sensor's white.
	balance [3]float32

	// sensor is the size of the picture that [Levels] took.
	sensor image.Point

	// upright says that [Orient] has turned the picture.
	upright bool

	// notices has a line for each, which keeps Meta comparable.
	notices string
}

// Notices says which corrections were left out of the picture, and why. They name no file.
func (m Meta) Notices() []string {
	return strings.FieldsFunc(m.notices, func(r rune) bool { return r == '\n' })
}

// noting adds the notices that it lacks.
func (m Meta) noting(notices ...string) Meta {
	for _, notice := range notices {
		if notice != "" && !slices.Contains(m.Notices(), notice) {
			m.notices += notice + "\n"
		}
	}
	return m
}

func (m Meta) corrections() *raw.Corrections {
	if m.Camera == nil {
		return new(raw.Corrections)
	}
	return &m.Camera.Corrections
}

// correcting is the Meta of a module that does what the file asks, and so must say what is left out.
func (m Meta) correcting() Meta { return m.noting(m.corrections().Faults...) }

func metaOf(picture modules.Image) Meta {
	switch meta := picture.Meta.(type) {
	case Meta:
		return meta
	case *Meta:
		return *meta
	case *raw.Meta:
		return Meta{Profile: Camera, Camera: meta, balance: [3]float32{1, 1, 1}}
	}
	return Meta{}
}

func (m Meta) check() error {
	switch m.Profile {
	case "", SRGB, Rec2020, P3:
		return nil
	case Camera:
		if m.Camera == nil || !m.toXYZ().invertible() {
			return errors.New("its input is in camera colours, and has no usable camera matrix")
		}
		return nil
	}
	return fmt.Errorf("its input has the unknown profile %q", m.Profile)
}

// Convert makes Meta a [modules.Converter] between RGB and Lab.
func (m Meta) Convert(step *modules.Step, from, to modules.Buffer) error {
	if err := colours.check(from.Image); err != nil {
		return err
	}
	relative := diagonal(1/d65[0], 1/d65[1], 1/d65[2]).times(m.toXYZ())
	if to.Space == messages.Lab {
		step.Launch(colour.ToLab, &colour.Params{Geometry: geometry(from, to), Matrix: relative.single()}, from, to, step.Table(labRoot))
	} else {
		step.Launch(colour.FromLab, &colour.Params{Geometry: geometry(from, to), Matrix: relative.inverse().single()}, from, to)
	}
	return nil
}

var (
	labRoot = curveTable("Lab", colour.LabRoot)

	// The chromaticities are those of ITU-R BT.709 and BT.2020, and SMPTE EG 432-1.
	d65          = chromaticity(0.3127, 0.3290)
	srgbToXYZ    = primaries(chromaticity(0.64, 0.33), chromaticity(0.30, 0.60), chromaticity(0.15, 0.06))
	rec2020ToXYZ = primaries(chromaticity(0.708, 0.292), chromaticity(0.170, 0.797), chromaticity(0.131, 0.046))
	p3ToXYZ      = primaries(chromaticity(0.680, 0.320), chromaticity(0.265, 0.690), chromaticity(0.150, 0.060))
)

// chromaticity returns the XYZ of a colour with a luminance of 1.
func chromaticity(x, y float64) [3]float64 {
	return [3]float64{x / y, 1, (1 - x - y) / y}
}

func primaries(red, green, blue [3]float64) linearMap {
	columns := linearMap{{red[0], green[0], blue[0]}, {1, 1, 1}, {red[2], green[2], blue[2]}}
	shares := columns.inverse().apply(d65)
	return columns.times(diagonal(shares[0], shares[1], shares[2]))
}

func (m Meta) toXYZ() linearMap {
	switch m.Profile {
	case Rec2020:
		return rec2020ToXYZ
	case P3:
		return p3ToXYZ
	case Camera:
		var toSRGB linearMap
		for i := range 9 {
			toSRGB[i/3][i%3] = float64(m.Camera.ToSRGB[i/3][i%3])
		}
		return srgbToXYZ.times(toSRGB)
	default:
		return srgbToXYZ
	}
}

// to returns the matrix into another profile.
func (m Meta) to(profile Profile) linearMap {
	return Meta{Profile: profile}.toXYZ().inverse().times(m.toXYZ())
}

func (m Meta) luminance() pixel.RGB {
	return m.toXYZ().single().G
}

func (m Meta) filter() pixel.Filter {
	if m.Camera == nil || m.Camera.Pattern.Width == 0 {
		return pixel.Filter{}
	}
	return pixel.FilterOf(m.Camera.Pattern.At)
}
