package main

import (
	"cmp"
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
	Background   string     `single:"" placeholder:"FILE" help:"Subtract this profile: .xy, .xye, .chi or .dat."`
	Transmission positive   `placeholder:"X" help:"Divide by the sample's transmission, before the background is subtracted."`
	Scale        positive   `placeholder:"X" help:"Multiply by this last, as for an absolute scale."`
}

// pyFAINames has ours for pyFAI's, in lower case.
var pyFAINames = map[string]string{
	"q_a^-1": detector.UnitQ, "q_nm^-1": detector.UnitQNm, "2th_deg": detector.UnitTwoTheta, "2th": detector.UnitTwoTheta,
	"d_a": detector.UnitD, "r_mm": detector.UnitR, "no": "none",
}

// spelled gives a unit, a splitting or an error model as a profile names it.
func spelled(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(pyFAINames[name], name)
}

func (f profileFlags) module() (*detector.Profile, error) {
	if f == (profileFlags{}) {
		return nil, nil
	}
	profile := &detector.Profile{
		Bins: int(f.Bins), Unit: spelled(f.Unit), Log: f.LogBins, SolidAngle: f.SolidAngle, Split: spelled(f.Split), Errors: spelled(f.Errors), Clip: float64(f.Clip),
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
		if err := profile.Background.UnmarshalText([]byte(f.Background)); err != nil {
			return nil, fmt.Errorf("--background: %w", err)
		}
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
	Dark    string `single:"" placeholder:"FILE" help:"Subtract this dark frame. This group corrects profiles and regions, and not spots. Without --region it implies --profile."`
	Flat    string `single:"" placeholder:"FILE" help:"Divide by this flat field."`
	Monitor string `single:"" placeholder:"NAME|NUMBER" help:"Divide each frame by a number, or by its value in a data set or header key of the input. The name exposure stands for its time in seconds."`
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
