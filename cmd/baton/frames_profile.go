package main

import (
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/modules/detector"
)

type profileFlags struct {
	Profile      bool       `help:"Make a radial profile. Any flag of this group implies it."`
	Bins         aboveZero  `placeholder:"N" help:"The number of bins (1000)."`
	Unit         string     `placeholder:"UNIT" help:"q (per ångström, the default), q_nm, 2theta (degrees), d (ångström) or r (millimetres)."`
	Range        *axisRange `placeholder:"A:B" help:"The edges of the first and last bins. The default is the whole detector."`
	LogBins      bool       `help:"Give the bins equal ratios, and not equal widths."`
	SolidAngle   bool       `help:"Add means that are corrected for solid angle."`
	Polarisation *float64   `placeholder:"FACTOR" aliases:"polarization" help:"Add means that are corrected for polarisation: 1 horizontal, 0 none, -1 vertical. With --integrate it is the reflections', and implies no profile."`
	Split        string     `placeholder:"none|bbox|full" help:"Share each pixel between bins, as pyFAI does (none)."`
	Errors       string     `placeholder:"poisson|azimuthal|hybrid" help:"Add errors, from the counts or from the scatter round each ring. hybrid clips by the scatter, and gives the counts' errors."`
	Clip         positive   `placeholder:"SIGMAS" help:"Leave out pixels that lie so far from their bin's mean, such as Bragg spots."`
	Azimuth      *sector    `placeholder:"A:B" help:"Only this sector, in degrees of pyFAI's χ."`
	Cake         aboveZero  `placeholder:"SECTORS" help:"Also make the profile of each of so many equal sectors, such as 360."`
	Background   string     `placeholder:"FILE" help:"Subtract this profile: .xy, .xye, .chi or .dat."`
	Transmission positive   `placeholder:"X" help:"Divide by the sample's transmission, before the background is subtracted."`
	Scale        positive   `placeholder:"X" help:"Multiply by this last, as for an absolute scale."`
}

func (f profileFlags) module() (*detector.Profile, error) {
	if f == (profileFlags{}) {
		return nil, nil
	}
	profile := &detector.Profile{
		Bins: int(f.Bins), Unit: f.Unit, Log: f.LogBins, SolidAngle: f.SolidAngle, Split: strings.ToLower(f.Split), Errors: strings.ToLower(f.Errors), Clip: float64(f.Clip),
		Cake: int(f.Cake), Transmission: float64(f.Transmission), Scale: float64(f.Scale),
	}
	if f.Range != nil {
		profile.Min, profile.Max = f.Range[0], f.Range[1]
	}
	if f.Azimuth != nil {
		profile.AzimuthMin, profile.AzimuthMax = f.Azimuth[0], f.Azimuth[1]
	}
	if f.Polarisation != nil {
		profile.Polarisation, profile.PolarisationFactor = true, *f.Polarisation
	}
	if f.Background != "" {
		profile.Background = &curve.Curve{}
		return profile, profile.Background.UnmarshalText([]byte(f.Background))
	}
	return profile, nil
}

// A sector may end below its start, as in 170:-170.
type sector pair

func (s *sector) UnmarshalText(text []byte) error {
	if err := (*pair)(s).UnmarshalText(text); err != nil || s[0] != s[1] {
		return err
	}
	return fmt.Errorf("%q is a sector of no width", text)
}

type correctionFlags struct {
	Dark    string `placeholder:"FILE" help:"Subtract this dark frame, for profiles and regions."`
	Flat    string `placeholder:"FILE" help:"Divide by this flat field."`
	Monitor string `placeholder:"NAME|NUMBER" help:"Divide each frame by a data set or header key of the input, by exposure, which is its time in seconds, or by a number."`
}

func (f correctionFlags) corrections() (c detector.Corrections, err error) {
	c.Monitor = f.Monitor
	if f.Dark != "" {
		c.Dark = &pixelmap.Map{}
		err = c.Dark.UnmarshalText([]byte(f.Dark))
	}
	if f.Flat != "" && err == nil {
		c.Flat = &pixelmap.Map{}
		err = c.Flat.UnmarshalText([]byte(f.Flat))
	}
	return c, err
}
