package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/detector"
)

type geometryFlags struct {
	Poni       string   `xor:"calibration" placeholder:"FILE" help:"A pyFAI calibration, in place of the input's geometry."`
	Geometry   string   `xor:"calibration" placeholder:"FILE" help:"A CrystFEL .geom or a DIALS .expt, in its place. The flags below override all three."`
	Wavelength positive `xor:"photons" placeholder:"Å" help:"The wavelength, in ångström."`
	Energy     energy   `xor:"photons" placeholder:"ENERGY" help:"The photons' energy, such as 12.4keV or 12400eV."`
	Distance   length   `placeholder:"LENGTH" help:"From the sample to the detector, such as 150mm or 0.15m."`
	PixelSize  length   `placeholder:"LENGTH" help:"The side of a pixel, such as 75um."`
	Beam       *pair    `placeholder:"X,Y" help:"The direct beam, in pixels from the outer corner of the first one."`
}

func (f geometryFlags) geometry(env *environment, inputs []string) (g detector.Geometry, err error) {
	switch {
	case f.Distance > settings.Farthest:
		return g, usagef("--distance is %g metres: give a unit, as in %[1]gmm", f.Distance)
	case f.PixelSize > settings.WidestPixel:
		return g, usagef("--pixel-size is %g metres: give a unit, as in 75um", f.PixelSize)
	case f.Wavelength != 0 && f.Wavelength < settings.ShortestWavelength:
		return g, usagef("--wavelength is %g: give it in ångström", f.Wavelength)
	}
	var unused []string
	if f.Poni != "" {
		g.Poni, err = poni.ReadFile(f.Poni)
	} else if f.Geometry != "" {
		g, unused, err = settings.ReadGeometry(f.Geometry, func(place string) (float64, error) { return frames.NumberIn(inputs, place) })
	}
	if unused != nil {
		env.notef("%s: these are not applied: %s; --add-mask masks pixels", f.Geometry, strings.Join(unused, ", "))
	}
	g.Wavelength, g.Distance, g.PixelX, g.PixelY = float64(f.Wavelength), float64(f.Distance), float64(f.PixelSize), float64(f.PixelSize)
	if f.Energy != 0 {
		g.Wavelength = geometry.WavelengthOf(float64(f.Energy))
	}
	if f.Beam != nil {
		g.BeamX, g.BeamY = cmp.Or(f.Beam[0], settings.Edge), cmp.Or(f.Beam[1], settings.Edge)
	}
	return g, err
}

// An energy is in electronvolts. A number with no unit is in the one that makes it an X-ray's.
type energy float64

func (e *energy) UnmarshalText(text []byte) error {
	whole := strings.ToLower(strings.TrimSpace(string(text)))
	number := strings.TrimRight(whole, "kev")
	value, ok := parseFinite(number)
	unit := map[string]float64{"ev": 1, "kev": 1e3}[whole[len(number):]]
	switch bare := number == whole; {
	case bare && value < 100:
		unit = 1e3
	case bare && value >= 1000:
		unit = 1
	}
	if !ok || value <= 0 || unit == 0 || value*unit > 1e7 {
		return fmt.Errorf("%q is not an energy with its unit, such as 12.4keV or 12400eV", text)
	}
	*e = energy(value * unit)
	return nil
}
